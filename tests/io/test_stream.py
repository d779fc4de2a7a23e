"""Mixing, selection, resampling in blocks, and what a pass measures."""

import pickle
import tracemalloc

import numpy as np
import pytest
import soundfile
from scipy.signal import chirp, fftconvolve
from scipy.signal.windows import tukey

import voxtrace as vt
from voxtrace.io.corpus import Recording, as_audio, as_stream

RATE = 16000
TIME = np.arange(8 * RATE) / RATE


@pytest.fixture
def written(tmp_path):
    def write(*channels, rate=RATE, encoding="FLOAT"):
        soundfile.write(path := tmp_path / "call.wav", np.transpose(channels), rate, encoding)
        return path

    return write


def noise(level, seed=0):
    return level * np.random.default_rng(seed).standard_normal(len(TIME))


def in_a_room(voice, seed):
    response = noise(0.02, seed)[:8000] * 10 ** (-6 * TIME[:8000])
    return 0.5 * voice + fftconvolve(voice, response)[: len(voice)]


def test_stereo_is_averaged_and_channels_count_from_zero(voices, written):
    path = written(*voices)
    np.testing.assert_array_equal(vt.load(path).samples, (voices[0] + voices[1]) / 2)
    np.testing.assert_array_equal(vt.load(path, channel=1).samples, voices[1])
    with pytest.raises(vt.InputError, match="has no channel 2: it has 2, counted from 0"):
        vt.load(path, channel=2)


def test_opposite_polarity_does_not_cancel(voices, written):
    voice = np.pad(voices[0], (200_000, 0))
    np.testing.assert_array_equal(vt.load(written(voice, -voice), one_speaker=True).samples, voice)
    found = vt.load(written(0 * voice, voice + 0.2, 0.2 - voice)).samples
    assert found[200_000:].std() > 0.6 * voices[0].std()


@pytest.mark.parametrize(
    "channels",
    [
        lambda a: (a, 0.3 * a),
        lambda a: (a, np.roll(a, 2000)),
        lambda a: (in_a_room(a, 1), in_a_room(np.roll(a, 60), 2)),
        lambda a: (a, in_a_room(a, 2) + noise(0.01)),
        lambda a: (a, 0 * a),
        lambda a: (noise(0.003) + 0.1, a),
        lambda a: (a, noise(0.1) * (abs(TIME - 3) < 0.05)),
    ],
)
def test_one_speaker_is_mixed(channels, voices, written):
    for voice in voices:
        assert vt.load(written(*channels(voice)), one_speaker=True).seconds == 8


@pytest.mark.parametrize("delay", [1, 7, 60, 500])
def test_a_delayed_channel_leaves_no_comb(delay, voices, written):
    path = written(voices[0], np.roll(voices[0], delay))
    np.testing.assert_array_equal(vt.load(path, one_speaker=True).samples, voices[0])


@pytest.mark.parametrize(
    "poor",
    [lambda a: 0 * a, lambda a: noise(0.1), lambda a: 2 * a + noise(0.03), lambda a: 1e-3 * a],
)
def test_the_clearest_channel_is_taken(poor, voices, written):
    path = written(poor(voices[0]), voices[0])
    np.testing.assert_array_equal(vt.load(path, one_speaker=True).samples, voices[0])


def test_the_channel_is_chosen_where_the_speech_is(voices, written):
    voice = np.pad(np.tile(voices[0], 2), (100 * RATE, 0))
    samples = vt.load(written(np.resize(noise(1e-3), len(voice)), voice), one_speaker=True).samples
    np.testing.assert_array_equal(samples[100 * RATE :], voice[100 * RATE :])


@pytest.mark.parametrize("crosstalk", [0, 0.1, 0.25])
@pytest.mark.parametrize("turn", [None, 2, 4])
def test_two_speakers_are_refused(crosstalk, turn, voices, written):
    a, b = voices if turn is None else (v * (TIME // turn % 2 == i) for i, v in enumerate(voices))
    path = written(a + crosstalk * b + noise(1e-3, 1), 0.2 * (b + crosstalk * a + noise(1e-3, 2)))
    with pytest.raises(vt.RefusalError, match=r"call.wav: .*--channel \(0 to 1\)"):
        vt.load(path, one_speaker=True)
    with pytest.raises(vt.RefusalError):
        list(as_stream(path, one_speaker=True).blocks())
    assert vt.load(path, channel=0, one_speaker=True).seconds == 8


@pytest.mark.parametrize(
    ("rate", "to"), [(48000, 8000), (44100, 8000), (8000, 11025), (16000, 8000), (16001, 8000)]
)
def test_resampling_in_blocks_equals_resampling_at_once(rate, to, written):
    # Within the passband, because the resampler's band edge varies with the input's length.
    samples = chirp(np.arange(1_300_003) / rate, 50, 1_300_003 / rate, 3500)
    samples = (samples * tukey(len(samples), 0.01)).astype("f4")
    path = written(samples, rate=rate)
    whole = vt.load(path, to).samples
    np.testing.assert_allclose(whole, vt.resample(samples, rate, to), rtol=0, atol=1e-5)
    blocks = list(as_stream(path).blocks(to, seconds=7))
    assert {len(block) for block in blocks[:-1]} == {7 * to}
    np.testing.assert_array_equal(np.concatenate(blocks), whole)


def test_memory_stays_near_that_of_the_result(tmp_path):
    soundfile.write(path := tmp_path / "long.wav", np.ones((48000 * 300, 2), "i2"), 48000)
    vt.load(path, 8000, end=1)
    tracemalloc.start()
    size = vt.load(path, 8000, one_speaker=True).samples.nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size + 12e6


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (0.1, 0.05)])
def test_clipping_is_measured_before_mixing_at_any_gain(gain, offset, voices, written):
    loud = np.clip(6 * voices[0], -1, 1)
    stream = as_stream(written(gain * loud + offset, 0.5 * voices[0], rate=22050))
    list(stream.blocks(8000))
    assert (stream.sample_rate, stream.channels, stream.seconds) == (22050, 2, len(loud) / 22050)
    assert stream.clipped == pytest.approx(np.mean(abs(loud) == 1), rel=0.02)
    stream = as_stream(written(gain * voices[0], np.sign(noise(1)) * 2**-15))
    list(stream.blocks())
    assert stream.clipped == 0


def test_start_and_end(wav, speech):
    np.testing.assert_array_equal(vt.load(wav, start=4.5, end=9).samples, speech[72000:])
    for times, message in [((6, None), "ends at 5.00 s"), ((2, 1), "after"), ((-1, 1), "start")]:
        with pytest.raises(vt.InputError, match=message):
            vt.load(wav, start=times[0], end=times[1])


def test_objects_pickle(wav, speech):
    recording = Recording("call", wav, "ann", "F", end=1.0)
    for source in (recording, recording.load()):
        found = as_audio(pickle.loads(pickle.dumps(source)))
        np.testing.assert_array_equal(found.samples, speech[:RATE])
    assert len(pickle.loads(pickle.dumps(recording.stream())).read()) == RATE
