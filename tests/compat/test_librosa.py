import inspect
import io
import sys
from operator import attrgetter

import numpy as np
import pytest
import soundfile

from signals import assert_within_range, babble, cents, decibels, draw, strongest_hertz, tone
from tools import reference
from voxtrace import InputError
from voxtrace.compat import librosa

peer = pytest.importorskip("librosa")
pytestmark = pytest.mark.filterwarnings("ignore:Empty filters", "ignore:n_fft=")
SEEDS = range(60)


def audio(rng):
    shape = draw(rng, of=[(), (), (2,), (2, 3)])["of"]
    sound = babble(rng, int(np.prod(shape)) * rng.integers(2500, 9000)).reshape(*shape, -1)
    return sound.astype(rng.choice(["f4", "f8"]))


def mel_options(rng):
    size = int(rng.choice([256, 400, 441, 512, 600, 1024, 1102, 2048]))
    length = int(rng.integers(size // 2, size + 1))
    return draw(
        rng,
        sr=[8000, 16000, 22050, 44100],
        n_fft=[size],
        win_length=[length],
        hop_length=[None, 80, 160, 333, 512],
        window=["hann", "hamming", ("kaiser", 6.0), 4.0, np.bartlett, rng.uniform(size=length)],
        center=[True, False],
        pad_mode=["constant", "reflect", "edge", "symmetric"],
        power=[2.0, 2.0, 1, 1.5],
        n_mels=[20, 40, 80, 128],
        fmin=[0.0, 20, 133.3],
        fmax=[None, 3800, 7600],
        htk=[False, True],
    )


@pytest.mark.parametrize(
    "name",
    [
        f"{module}.{name}"
        for module in ("core", "feature", "effects")
        for name in reference.public(f"voxtrace.compat.librosa.{module}")
    ],
)
def test_signatures_match(name):
    def described(module):
        found = inspect.signature(attrgetter(name)(module)).parameters.values()
        # The default of yin's `win_length` is a private marker of librosa's.
        plain = {each.name: repr(each.default) for each in found} | {"y": "", "win_length": ""}
        return [(each.name, each.kind, plain[each.name]) for each in found]

    assert described(librosa) == described(peer)


@pytest.mark.parametrize("seed", SEEDS)
def test_melspectrogram(seed):
    rng = np.random.default_rng(seed)
    options = mel_options(rng) | draw(rng, norm=["slaney", None, 1, 2, np.inf], dtype=["f4", "f8"])
    options["dtype"], y = np.dtype(options["dtype"]), audio(rng)
    for given in {"y": y}, {"S": np.abs(peer.stft(y, n_fft=512)) ** 2}:
        expected = peer.feature.melspectrogram(**given, **options)
        assert_within_range(librosa.feature.melspectrogram(**given, **options), expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_mfcc(seed):
    rng = np.random.default_rng(seed)
    options = draw(
        rng, n_mfcc=[5, 13, 20], dct_type=[1, 2, 2, 3], norm=["ortho", None], lifter=[0, 22]
    )
    # One channel, because releases differ on whether channels share the 80 dB floor.
    y = babble(rng, 9000).astype(rng.choice(["f4", "f8"])) * (np.arange(9000) > 3000)
    mel = mel_options(rng) | draw(rng, mel_norm=["slaney", None])
    for given in (
        {"y": y, **mel},
        {"S": peer.power_to_db(peer.feature.melspectrogram(y=audio(rng)))},
    ):
        expected = peer.feature.mfcc(**given, **options)
        assert_within_range(librosa.feature.mfcc(**given, **options), expected)


def test_defaults_on_stereo():
    y = babble(np.random.default_rng(0), 40000).reshape(2, -1)
    assert_within_range(librosa.feature.mfcc(y=y), peer.feature.mfcc(y=y))
    assert_within_range(librosa.feature.melspectrogram(y=y), peer.feature.melspectrogram(y=y))


@pytest.mark.parametrize("seed", SEEDS)
def test_delta(seed):
    rng = np.random.default_rng(seed)
    data = (100 * rng.normal(size=(11, 13, 40))).astype(rng.choice(["f4", "f8", "i4"]))
    modes = ["interp", "interp", "nearest", "mirror", "wrap", "constant"]
    options = draw(rng, width=[5, 9, 11], order=[1, 2, 3], axis=[-1, 0, 1], mode=modes)
    options |= draw(rng, more=[{}, {"polyorder": 3, "delta": 0.01, "cval": 7.0}])["more"]
    assert_within_range(
        librosa.feature.delta(data, **options), peer.feature.delta(data, **options), 1e-5
    )


@pytest.mark.parametrize("seed", range(12))
def test_preemphasis(seed):
    rng = np.random.default_rng(seed)
    y = audio(rng)
    options = draw(rng, coef=[0.97, 0.5], zi=[None, y[..., :1]], return_zf=[True])
    found, expected = (
        librosa.effects.preemphasis(y, **options),
        peer.effects.preemphasis(y, **options),
    )
    assert_within_range(np.concatenate(found, -1), np.concatenate(expected, -1), 1e-6)


@pytest.mark.parametrize("order", [2, 16])
def test_lpc(order):
    y = babble(np.random.default_rng(0), 4000).astype(float).reshape(2, -1)
    assert_within_range(librosa.lpc(y.T, order=order, axis=0), peer.lpc(y.T, order=order, axis=0))


@pytest.mark.parametrize("seed", range(30))
def test_resample(seed):
    rng = np.random.default_rng(seed)
    rates, y = [8000, 11025, 16000, 22050, 48000, 12345.6], audio(rng)
    options = draw(rng, orig_sr=rates, target_sr=rates, fix=[True, False], scale=[True, False])
    found, expected = (module.resample(y.T, axis=0, **options) for module in (librosa, peer))
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert decibels((found - expected)[:-1], expected) < -40


@pytest.mark.parametrize("sr", [8000, 22050, 48000])
def test_effects_match_in_length_and_pitch(sr):
    y = np.stack([tone(90, 1.5, sr)] * 2).astype(float)
    for name, options, hertz in [
        ("time_stretch", {"rate": 0.7}, 90),
        ("time_stretch", {"rate": 1.6}, 90),
        ("pitch_shift", {"sr": sr, "n_steps": 7, "bins_per_octave": 24}, 90 * 2 ** (7 / 24)),
    ]:
        found, expected = (
            getattr(module.effects, name)(y, **options) for module in (librosa, peer)
        )
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        assert cents(strongest_hertz(found[1], sr), hertz) < 3
        assert abs(decibels(found, y)) < 0.2


def stft_options(rng):
    options = mel_options(rng)
    return {
        name: options[name]
        for name in ("n_fft", "win_length", "hop_length", "window", "center", "pad_mode")
    }


@pytest.mark.parametrize("seed", range(40))
def test_stft_and_istft(seed):
    rng = np.random.default_rng(seed)
    y, options = audio(rng), stft_options(rng)
    found, expected = librosa.stft(y, **options), peer.stft(y, **options)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert np.abs(found - expected).max() < 1e-5 * np.abs(expected).max()
    # A changed spectrogram, under a window whose small ends do not magnify rounding.
    changed = expected * rng.uniform(size=expected.shape).astype(y.dtype)
    options |= draw(rng, length=[None, 1000, 12000], window=["hamming", ("kaiser", 3.0)])
    del options["pad_mode"]
    assert_within_range(librosa.istft(changed, **options), peer.istft(changed, **options), 1e-5)


def test_a_long_signal_comes_back_from_its_stft_and_fills_the_given_arrays():
    y = babble(np.random.default_rng(0), 300_000)
    spectra, back = np.zeros((1025, 600), np.complex64), np.empty_like(y)
    found = librosa.stft(y, out=spectra)
    assert found.shape == (1025, 586)
    librosa.istft(spectra[:, :586], length=len(y), out=back)
    assert_within_range(back, y, 1e-6)


@pytest.mark.parametrize("name", ["power_to_db", "amplitude_to_db"])
@pytest.mark.parametrize("seed", range(12))
def test_decibels(name, seed):
    rng = np.random.default_rng(seed)
    values = np.abs(peer.stft(audio(rng) * 30000.0)) ** 2 * rng.integers(2, size=(1025, 1))
    options = draw(rng, ref=[1.0, 30, np.max, np.mean], amin=[1e-10, 1e-3], top_db=[80.0, 30, None])
    ours, theirs = getattr(librosa, name), getattr(peer, name)
    assert_within_range(ours(values, **options), theirs(values, **options), 1e-6)
    assert ours(100, **options) == pytest.approx(theirs(100, **options))


@pytest.mark.parametrize("seed", range(30))
def test_spectral_shapes(seed):
    rng = np.random.default_rng(seed)
    y, framing = audio(rng), stft_options(rng)
    y[..., :1500] *= seed % 3 > 0
    bins = framing["n_fft"] // 2 + 1
    hertz = draw(rng, sr=[8000, 22050], freq=[None, None, np.geomspace(30, 4000, bins)])
    for name, options in [
        ("centroid", hertz),
        ("bandwidth", hertz | draw(rng, p=[2, 1, 3.5], norm=[True, False])),
        ("rolloff", hertz | draw(rng, roll_percent=[0.85, 0.1, 0.99])),
        ("flatness", draw(rng, power=[2.0, 1, 1.5], amin=[1e-10, 1e-4])),
    ]:
        ours, theirs = (getattr(each.feature, f"spectral_{name}") for each in (librosa, peer))
        for given in {"y": y}, {"S": np.abs(peer.stft(y, **framing))}:
            found, expected = (f(**given, **framing, **options) for f in (ours, theirs))
            if name == "rolloff":  # rounding can tip a sum into the next bin
                assert np.sum(~np.isclose(found, expected, rtol=1e-6)) <= 1 + found.size // 100
                found = np.where(np.abs(found - expected) < 90, expected, found)
            assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
            np.testing.assert_allclose(found, expected, rtol=1e-3, err_msg=name)


@pytest.mark.parametrize("seed", range(30))
def test_rms_and_zero_crossing_rate(seed):
    rng = np.random.default_rng(seed)
    y = np.round(audio(rng), 2)
    framing = draw(rng, frame_length=[2048, 401, 7], hop_length=[512, 160], center=[True, False])
    options = framing | draw(rng, pad_mode=["constant", "reflect", "wrap"], dtype=["f4", "f8"])
    for given in {"y": y}, {"S": peer.stft(y, n_fft=framing["frame_length"])}:
        found, expected = (each.feature.rms(**given, **options) for each in (librosa, peer))
        assert_within_range(found, expected, 1e-5)
    options = framing | draw(
        rng, threshold=[1e-10, 0.015], pad=[False, True], zero_pos=[True, False]
    )
    found, expected = (each.feature.zero_crossing_rate(y, **options) for each in (librosa, peer))
    assert_within_range(found, expected, 1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_trim_and_split(seed):
    rng = np.random.default_rng(seed)
    y = audio(rng) * (seed > 0)
    options = draw(
        rng,
        top_db=[60, 20, 8, -3],
        ref=[np.max, 0.1],
        frame_length=[2048, 400],
        hop_length=[512, 100],
        aggregate=[np.max, np.mean],
    )
    for name in "trim", "split":
        found, expected = (getattr(each.effects, name)(y, **options) for each in (librosa, peer))
        np.testing.assert_equal(found, expected)


def yin_options(rng):
    return draw(
        rng,
        sr=[16000, 22050],
        fmin=[65, 80.5],
        fmax=[400, 2093],
        frame_length=[2048, 1024, 777],
        hop_length=[None, 160],
        center=[True, False],
        pad_mode=["constant", "reflect"],
    )


@pytest.fixture(scope="module")
def speech(example):
    """Two channels, of which the second starts in digital silence."""
    first, second = (librosa.load(example(name), sr=16000)[0] for name in ("john-1", "cori-1"))
    return np.stack([first[8000:24000], np.r_[np.zeros(4000, "f4"), second[8000:20000]]])


@pytest.mark.parametrize("seed", range(16))
def test_yin(seed, speech):
    rng = np.random.default_rng(seed)
    options = yin_options(rng) | draw(rng, trough_threshold=[0.1, 0.3])
    found, expected = librosa.yin(speech, **options), peer.yin(speech, **options)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert np.mean(cents(found, expected) < 0.1) > 0.98


@pytest.mark.parametrize("seed", range(8))
def test_pyin(seed, speech):
    rng = np.random.default_rng(seed)
    options = yin_options(rng) | draw(
        rng,
        n_thresholds=[100, 30],
        beta_parameters=[(2, 18), (2.5, 9)],
        boltzmann_parameter=[2, 0.5],
        resolution=[0.2, 0.34],
        max_transition_rate=[35.92, 20],
        switch_prob=[0.01, 0.1],
        no_trough_prob=[0.01, 0.2],
        fill_na=[np.nan, 0],
    )
    found, expected = librosa.pyin(speech, **options), peer.pyin(speech, **options)
    assert expected[1].mean() > 0.2
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        assert np.isclose(ours, theirs, atol=1e-6, equal_nan=True).mean() > 0.98


@pytest.mark.parametrize("seed", range(24))
def test_load(seed, tmp_path):
    rng = np.random.default_rng(seed)
    path = tmp_path / f"a.{rng.choice(['wav', 'flac'])}"
    sound = babble(rng, 24000).reshape(rng.choice([1, 2, 3]), -1)
    soundfile.write(path, sound.T, 16000, rng.choice(["PCM_16", "PCM_24"]))
    options = draw(
        rng,
        sr=[22050, None, 16000, 8000],
        mono=[True, False],
        offset=[0.0, 0.12345],
        duration=[None, 0.25555, 100],
        dtype=[np.float32, np.float64],
    )
    (found, rate), (expected, own) = librosa.load(path, **options), peer.load(path, **options)
    assert (found.shape, found.dtype, rate) == (expected.shape, expected.dtype, own)
    assert decibels(found - expected, expected) < (-130 if rate == 16000 else -40)


def wav_in_memory():
    soundfile.write(file := io.BytesIO(), tone(200), 16000, format="WAV")
    return io.BytesIO(file.getvalue())


LEFT_TO_LIBROSA = [
    lambda module: module.hz_to_midi(440.0),
    lambda module: module.util.normalize(tone(200)),
    lambda module: module.feature.poly_features(y=tone(200)),
    lambda module: module.effects.deemphasis(tone(200)),
    lambda module: module.resample(tone(200), orig_sr=2, target_sr=1, res_type="fft"),
    lambda module: module.effects.time_stretch(tone(200), rate=2, n_fft=512),
    lambda module: module.feature.spectral_bandwidth(y=tone(200), centroid=np.ones((1, 32))),
    lambda module: module.load(wav_in_memory())[0],
]


@pytest.mark.parametrize("use", LEFT_TO_LIBROSA)
def test_the_rest_is_left_to_librosa_and_its_absence_is_named(use, monkeypatch):
    np.testing.assert_array_equal(use(librosa), use(peer))
    for name in [name for name in sys.modules if name.partition(".")[0] == "librosa"]:
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(InputError, match=r"leaves .+ to librosa, which is not installed"):
        use(librosa)
    assert not hasattr(librosa, "display")


def test_mistaken_arguments_are_errors():
    y = tone(200)
    for call in [
        lambda: librosa.resample(y, orig_sr=2, target_sr=1, res_type="best"),
        lambda: librosa.effects.time_stretch(y, rate=2, nfft=512),
        lambda: librosa.feature.mfcc(y=y, n_mel=40),
        lambda: librosa.feature.mfcc(y=np.full(4096, 1e11), power=4),
        lambda: librosa.feature.mfcc(y=y.astype(np.int16)),
    ]:
        with pytest.raises(InputError):
            call()


def test_empty_filters_warn_as_in_librosa():
    with pytest.warns(UserWarning, match="Empty filters"):
        librosa.feature.melspectrogram(y=tone(200), n_fft=64)
