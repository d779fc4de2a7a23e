import pickle

import numpy as np
import pytest
from scipy import signal

import voxtrace as vt
from voxtrace import augment
from voxtrace.case.analysis import COLUMNS, analyze_all

RATE = 16000
TIME = np.arange(6 * RATE) / RATE
NOISE = np.random.default_rng(0).normal(0, 0.1, len(TIME))
SYLLABLES = np.abs(np.sin(2 * np.pi * 2 * TIME))


def tone(hertz, harmonics=1):
    phase = 2 * np.pi * np.cumsum(np.broadcast_to(hertz, TIME.shape)) / RATE
    return 0.2 * sum(np.sin(k * phase) / k for k in range(1, harmonics + 1))


NOT_SPEECH = {
    "silence": 0 * TIME,
    "offset": 0 * TIME + 0.3,
    "hiss": NOISE,
    "bursts": NOISE * SYLLABLES,
    "rumble": signal.lfilter([0.02], [1, -0.995], NOISE) * SYLLABLES,
    "resonance": signal.lfilter(*signal.butter(2, [250, 350], "band", fs=RATE), NOISE) * SYLLABLES,
    "tone": tone(220),
    "dial tones": (tone(697) + tone(1209)) * (SYLLABLES > 0.5),
    "siren": tone(400 + 200 * np.sin(6 * TIME)) * SYLLABLES,
    "buzz": tone(150 + 40 * np.sin(6 * TIME), 20) * SYLLABLES,
    "melody": tone(220 * 2 ** (TIME * 4 // 1 * 5 % 12 / 12), 8) * np.exp(-14 * (TIME % 0.25)),
}


@pytest.fixture(scope="module")
def john(example):
    return vt.load(example("john-1"), RATE)


@pytest.mark.parametrize(("name", "sex"), [("john", "male"), ("ljspeech", "female")])
@pytest.mark.parametrize("method", ["pitch", "rate"])
@pytest.mark.parametrize("semitones", [-7, 7])
def test_it_sees_through_a_disguise(example, name, sex, method, semitones):
    audio = vt.load(example(f"{name}-1"), RATE)
    natural, found = vt.analyze(audio), vt.analyze(augment.shift(audio, method, semitones))
    assert natural.p_disguised < 0.5 < found.p_disguised
    assert found.semitones == pytest.approx(semitones, abs=1.5)
    assert found.semitones_low <= found.semitones <= found.semitones_high
    assert (found.p_female > 0.5) == (sex == "female")
    assert found.f0_hz / natural.f0_hz == pytest.approx(2 ** (semitones / 12), rel=0.04)
    assert found.restored_f0_hz == pytest.approx(natural.f0_hz, rel=0.1)


def test_restoring_brings_back_the_pitch_and_for_rate_the_length(john):
    restored = vt.restore(augment.shift(john, "rate", 7), method="rate")
    assert restored.seconds == pytest.approx(john.seconds, rel=0.1)
    assert vt.analyze(restored).f0_hz == pytest.approx(vt.analyze(john).f0_hz, rel=0.1)


@pytest.mark.parametrize("high", [3400, 5000, 6500])
def test_a_band_limit_is_no_disguise(john, high):
    found = vt.analyze(augment.band_limit(john, 0, high, order=60))
    assert found.p_disguised < 0.5
    assert found.bandwidth_hz == pytest.approx(high, rel=0.06)


def test_quality_follows_noise_and_clipping(john):
    noisy = vt.analyze(augment.noise(john, np.random.default_rng(0), snr_db=15))
    assert noisy.snr_db == pytest.approx(15, abs=4)
    limit = np.quantile(np.abs(john.samples), 0.95)
    clipped = vt.analyze(vt.Audio(john.samples.clip(-limit, limit), RATE)).clipped
    assert clipped == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize(
    ("gain", "offset", "lead"),
    [(1e-4, 0, 0), (-30, 0, 0), (1, 0.2, 0), (1, 0, 1234), (1, 0.1, 70 * RATE)],
)
def test_gain_offset_and_leading_silence_change_nothing(john, gain, offset, lead):
    changed = vt.Audio(gain * np.pad(john.samples, (lead, 0)) + offset, RATE)
    before, after = vt.analyze(john), vt.analyze(changed)
    for name in ("p_female", "p_disguised", "semitones_low", "speech_seconds", "snr_db", "f0_hz"):
        assert getattr(after, name) == pytest.approx(getattr(before, name), rel=2e-3, abs=2e-3)


@pytest.mark.parametrize("name", NOT_SPEECH)
@pytest.mark.parametrize("hiss", [0, 0.03])
def test_what_is_not_speech_is_refused(name, hiss):
    with pytest.raises(vt.RefusalError, match="speech"):
        vt.analyze(vt.Audio(NOT_SPEECH[name] + hiss * NOISE[::-1], RATE))


@pytest.mark.parametrize("length", [1, 100, 500, RATE])
def test_too_little_speech_is_refused(john, length):
    with pytest.raises(vt.RefusalError, match="speech"):
        vt.analyze(vt.Audio(john.samples[RATE:][:length], RATE))


@pytest.mark.parametrize("name", ["tone", "melody"])
def test_tones_before_the_speech_are_left_out(john, name):
    before = vt.analyze(john)
    after = vt.analyze(vt.Audio(np.r_[3 * NOT_SPEECH[name], john.samples], RATE))
    assert after.f0_hz == pytest.approx(before.f0_hz, rel=0.03)
    assert after.p_disguised == pytest.approx(before.p_disguised, abs=0.05)


def test_a_quiet_lead_does_not_flatter_the_noise(john):
    noisy = augment.noise(john, np.random.default_rng(0), snr_db=20)
    after = vt.analyze(vt.Audio(np.r_[0.005 * NOISE, noisy.samples], RATE))
    assert after.snr_db == pytest.approx(vt.analyze(noisy).snr_db, abs=3)


def test_two_speakers_on_two_channels_need_a_choice(john, example, tmp_path):
    other = vt.load(example("ljspeech-1"), RATE).samples
    sides = [np.pad(john.samples, (0, len(other))), np.pad(other, (len(john.samples), 0))]
    vt.save(path := tmp_path / "call.wav", sides, RATE)
    with pytest.raises(vt.RefusalError, match=r"call\.wav.*--channel"):
        vt.analyze(path)
    assert vt.analyze(path, channel=0).p_female < 0.5 < vt.analyze(path, channel=1).p_female


def test_a_long_recording_adds_up_its_passages(john, example):
    parts = [vt.load(path, RATE) for path in sorted(example("john-1").parent.glob("*.opus"))]
    voices = vt.analyze_voices(vt.Audio(np.concatenate([part.samples for part in parts]), RATE))
    seconds = sum(vt.analyze(part).speech_seconds for part in parts)
    assert sum(voice.speech_seconds for voice in voices) == pytest.approx(seconds, rel=0.05)
    once, often = vt.analyze(john), vt.analyze(vt.Audio(np.tile(john.samples, 20), RATE))
    assert often.semitones_low == pytest.approx(once.semitones_low, abs=0.3)


def test_a_batch_gives_the_single_results_and_keeps_its_errors(example, tmp_path):
    paths = [example("cori-1"), tmp_path / "absent.wav", example("norman-2")]
    first, missing, last = analyze_all(paths)
    assert (first, last) == (vt.analyze(paths[0]), vt.analyze(paths[2]))
    assert "absent.wav" in str(missing)
    assert list(pickle.loads(pickle.dumps(first)).row()) == COLUMNS


@pytest.mark.parametrize("source", [None, 3, b"", np.zeros(9), [], "", "."])
@pytest.mark.parametrize("task", [vt.analyze, vt.restore, lambda x: vt.compare(x, x)])
def test_a_wrong_source_is_an_input_error(task, source):
    with pytest.raises(vt.InputError):
        task(source)
