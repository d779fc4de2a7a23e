import numpy as np
import pytest
from scipy import signal

import voxtrace as vt
from voices import vowel
from voxtrace import augment

WHITE = vt.Audio(np.random.default_rng(0).normal(0, 0.1, 160_000), 16000)
RANDOM = ("room", "microphone", "noise", "random_band", "random_channel", "telephone")
RANDOM += ("suppress_noise",)


@pytest.mark.parametrize(
    ("method", "pitch", "length"), [("pitch", 2, 1), ("rate", 2, 0.5), ("tempo", 1, 0.5)]
)
def test_an_octave_by_each_method(method, pitch, length):
    changed = augment.shift(vt.Audio(vowel(120), 16000), method, 12)
    assert changed.seconds == length
    heard = np.nanmedian(vt.f0(changed.samples, 16000).frequencies)
    assert heard == pytest.approx(120 * pitch, rel=0.01)


def test_noise_has_the_ratio_asked_for():
    added = augment.noise(WHITE, np.random.default_rng(1), snr_db=17).samples - WHITE.samples
    assert 10 * np.log10(WHITE.samples.var() / np.mean(added**2)) == pytest.approx(17, abs=0.05)


def test_band_limit_has_butterworth_slopes():
    hertz, before = signal.welch(WHITE.samples, 16000, nperseg=1024)
    after = signal.welch(augment.band_limit(WHITE, 500, 3000).samples, 16000, nperseg=1024)[1]
    gains = np.interp([250, 500, 1200, 3000, 6000], hertz, 10 * np.log10(after / before))
    np.testing.assert_allclose(gains, [-24.1, -3, 0, -3, -24.1], atol=0.6)


def test_a_room_decays_60_db_in_the_stated_time():
    click = vt.Audio(np.eye(1, 16000)[0], 16000)
    echo = augment.room(click, np.random.default_rng(0), decay_seconds=0.6, level=0.5).samples
    assert np.linalg.norm(echo[1:]) == pytest.approx(0.5, rel=0.01)
    assert 20 * np.log10(echo[1:1601].std() / echo[4801:6401].std()) == pytest.approx(30, abs=1)


@pytest.mark.parametrize("name", augment.CODECS)
def test_a_codec_changes_the_samples_and_keeps_the_voice(name, example):
    audio = vt.load(example("john-1"), augment.CODECS[name][2], end=3)
    coded = augment.codec(audio, name)
    assert coded.seconds == audio.seconds
    assert 0.5 < np.corrcoef(audio.samples, coded.samples)[0, 1] < 0.99999


@pytest.mark.parametrize("name", RANDOM)
@pytest.mark.parametrize("length", [0, 1, 7, 4000])
@pytest.mark.parametrize("gain", [0, 1])
def test_random_changes_follow_the_seed_and_take_any_length(name, length, gain):
    audio = vt.Audio(gain * WHITE.samples[:length], 16000)
    first, second = (getattr(augment, name)(audio, np.random.default_rng(3)) for _ in range(2))
    np.testing.assert_array_equal(first.samples, second.samples)
    assert first.seconds == pytest.approx(audio.seconds, abs=2e-4)


SETTINGS = {
    "shift": {"method": "pitch", "semitones": 1},
    "excerpt": {"rng": np.random.default_rng(0), "seconds": 1},
    "equalize": {"response": np.zeros_like},
    "band_limit": {"low_hz": 100, "high_hz": 3000},
    "codec": {"name": "gsm"},
} | {name: {"rng": np.random.default_rng(0)} for name in RANDOM}


@pytest.mark.parametrize("name", SETTINGS)
def test_an_argument_of_the_wrong_type_is_named(name):
    faint = vt.Audio(np.full(99, 1e-42), 8000)
    change, good = getattr(augment, name), {"audio": faint, **SETTINGS[name]}
    assert np.abs(change(**good).samples).max() < 1e-30
    for key in good:
        for odd in (None, "x", np.nan, np.ones(5), lambda _: [np.nan]):
            with pytest.raises(vt.InputError, match="codec" if key == "name" else key):
                change(**good | {key: odd})


@pytest.mark.parametrize("make", [augment.hum, augment.fan, augment.music])
def test_a_background_has_the_level_that_was_asked_for(make, example):
    speech, rng = vt.load(example("john-1"), 16000), np.random.default_rng(0)
    sound = make(rng, 4)
    first, second = (augment.background(speech, rng, sound, snr_db=12) for _ in range(2))
    added = first.samples - speech.samples
    assert sound.seconds == 4
    assert 20 * np.log10(speech.samples.std() / added.std()) == pytest.approx(12, abs=0.1)
    assert not np.allclose(first.samples, second.samples)


@pytest.mark.parametrize("decay", [0.3, 1.2])
def test_a_room_decays_as_asked(decay):
    response = augment.room_response(np.random.default_rng(0), decay_seconds=decay, level=0.5)
    tail = response.samples[1:]
    middle = signal.sosfilt(signal.butter(4, [800, 1250], "band", fs=16000, output="sos"), tail)
    remaining = 10 * np.log10(np.cumsum(middle[::-1] ** 2)[::-1] / np.sum(middle**2) + 1e-30)
    assert 3 * np.mean((remaining < -5) & (remaining > -25)) * len(tail) / 16000 == pytest.approx(
        decay, rel=0.25
    )
    assert np.linalg.norm(tail) == pytest.approx(0.5)
    dry = vt.Audio(np.random.default_rng(1).normal(size=3000), 16000)
    wanted = np.convolve(dry.samples, response.samples)[:3000]
    np.testing.assert_allclose(augment.reverberate(dry, response).samples, wanted, atol=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_suppression_quietens_the_pauses_and_keeps_the_speech(seed):
    rng = np.random.default_rng(seed)
    burst = np.sin(np.arange(32000) / 3) * (np.arange(32000) >= 24000)
    noisy = vt.Audio(burst + rng.normal(0, 0.03, 32000), 16000)
    cleaned = augment.suppress_noise(noisy, rng).samples
    assert cleaned[:20000].std() < 0.85 * 0.03
    np.testing.assert_allclose(cleaned[25000:31000], burst[25000:31000], atol=0.15)


def test_a_harsh_suppressor_also_takes_soft_sounds():
    times = np.arange(48000)
    tones = np.sin(times / 3) * (times >= 40000) + 0.03 * np.sin(times / 2) * (times // 8000 == 3)
    noisy = vt.Audio(tones + np.random.default_rng(0).normal(0, 0.03, len(times)), 16000)

    def left_of_the_soft_one(harsh):
        rngs = map(np.random.default_rng, range(9))
        cleaned = [augment.suppress_noise(noisy, rng, harsh=harsh).samples for rng in rngs]
        return np.median(np.array(cleaned)[:, 24000:32000] @ tones[24000:32000])

    assert left_of_the_soft_one(harsh=True) < 0.7 * left_of_the_soft_one(harsh=False)
