import numpy as np
import pytest

from signals import assert_within_range, babble, draw
from voxtrace import InputError
from voxtrace.compat import kaldi

peer = pytest.importorskip("kaldi_native_fbank")
SOUND = 30000 * babble(np.random.default_rng(0), 9000)
# Where the library's field is named otherwise than Kaldi's option.
FIELDS = {
    "sample_frequency": "samp_freq",
    "frame_length": "frame_length_ms",
    "frame_shift": "frame_shift_ms",
    "preemphasis_coefficient": "preemph_coeff",
    "num_mel_bins": "num_bins",
}


def reference(kind, sound, **options):
    settings = getattr(peer, f"{kind}Options")()
    for name, value in ({"dither": 0} | options).items():
        field, groups = FIELDS.get(name, name), (settings.frame_opts, settings.mel_opts, settings)
        setattr(next(group for group in groups if hasattr(group, field)), field, value)
    online = getattr(peer, f"Online{kind}")(settings)
    online.accept_waveform(settings.frame_opts.samp_freq, sound)
    online.input_finished()
    return np.array([online.get_frame(i) for i in range(online.num_frames_ready)], np.float32)


def test_defaults():
    assert_within_range(kaldi.mfcc(SOUND), reference("Mfcc", SOUND))
    assert_within_range(kaldi.fbank(SOUND), reference("Fbank", SOUND))


@pytest.mark.parametrize("seed", range(100))
def test_features(seed):
    rng, either = np.random.default_rng(seed), [True, False]
    sound = np.r_[SOUND[: rng.integers(3000, 9000)] + 50, np.zeros(rng.choice([0, 2000]))]
    rate = rng.choice([8000, 11025, 16000, 22050, 44100, 48000]).item()
    options = draw(
        rng,
        sample_frequency=[rate],
        frame_length=[20, 25, 32],
        frame_shift=[5, 10, 12.5, 40],
        preemphasis_coefficient=[0, 0.9, 0.97],
        remove_dc_offset=either,
        window_type=["povey", "hamming", "hanning", "sine", "blackman", "rectangular"],
        blackman_coeff=[0.42, 0.4],
        round_to_power_of_two=either if rate % 8000 == 0 else [True],
        snip_edges=either,
        num_mel_bins=[20, 23, 30],
        low_freq=[0, 20, 100],
        high_freq=[0, -200, 3700],
        use_energy=either,
        raw_energy=either,
        energy_floor=[0, 1, 1e7],
        htk_compat=either,
    )
    more = draw(rng, num_ceps=[7, 13, 20], cepstral_lifter=[0, 22])
    assert_within_range(
        kaldi.mfcc(sound, **options, **more), reference("Mfcc", sound, **options, **more)
    )
    more = draw(rng, use_log_fbank=either, use_power=either)
    found, expected = (
        kaldi.fbank(sound, **options, **more),
        reference("Fbank", sound, **options, **more),
    )
    assert_within_range(found, expected)
    if options["use_energy"]:
        column = -1 if options["htk_compat"] else 0
        np.testing.assert_allclose(found[:, column], expected[:, column], atol=1e-3)


@pytest.mark.parametrize("warp", [0.85, 1.15])
def test_warped_filters(warp):
    settings = peer.FbankOptions()
    filters = peer.MelBanks(settings.mel_opts, settings.frame_opts, warp).get_matrix()
    plain = {"window_type": "rectangular", "preemphasis_coefficient": 0, "remove_dc_offset": False}
    expected = np.log(filters @ np.abs(np.fft.rfft(SOUND[:400], 512))[: filters.shape[1]] ** 2)
    assert_within_range(kaldi.fbank(SOUND, vtln_warp=warp, **plain)[0], expected.astype(np.float32))


def test_subtract_mean():
    expected = reference("Mfcc", SOUND)
    assert_within_range(kaldi.mfcc(SOUND, subtract_mean=True), expected - expected.mean(0))


@pytest.mark.parametrize("options", [{"dither": 1.0}, {"num_mel_bins": 200}, {"channel": 1}])
def test_dither_empty_filters_and_unknown_options_are_errors(options):
    with pytest.raises(InputError):
        kaldi.fbank(SOUND, **options)


def test_torchaudios_shapes_are_taken_and_a_second_channel_must_be_chosen():
    stereo = babble(np.random.default_rng(0), 8000).reshape(2, -1)
    for function in kaldi.mfcc, kaldi.fbank:
        np.testing.assert_array_equal(function(stereo[:1]), function(stereo[0]))
        np.testing.assert_array_equal(function(stereo, channel=1), function(stereo[1]))
        for ambiguous in stereo, stereo[:1].T:
            with pytest.raises(InputError, match="shape"):
                function(ambiguous)
