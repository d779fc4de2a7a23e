"""Music and crowds are no voice, and a voice over them still is one."""

from pathlib import Path

import numpy as np
import pytest

import voxtrace as vt
from calls import RATE, voice
from voxtrace import augment
from voxtrace.augment.conversations import crowd

NAMES = ("cori", "john", "kristin", "ljspeech", "norman")
HOLD_MUSIC = Path("/usr/share/asterisk/moh")
UNDER_A_VOICE = {
    "music": lambda x, rng: augment.background(x, rng, augment.song(rng, 10), snr_db=15),
    "a crowd": lambda x, rng: augment.background(x, rng, many(rng), snr_db=15),
    "a fan": lambda x, rng: augment.background(x, rng, augment.fan(rng, 10), snr_db=10),
    "a hall": lambda x, rng: augment.reverberate(x, augment.room_response(rng, decay_seconds=1.3)),
    "a telephone": augment.telephone,
    "raised": lambda x, _: augment.shift(x, "pitch", 8),
    "slowed": lambda x, _: augment.shift(x, "rate", -8),
}


def many(rng):
    return crowd([voice(name, take) for name in NAMES for take in (1, 4)], rng, 10)


def refused(audio, cause):
    assert vt.diarize(audio).voices == 0
    with pytest.raises(vt.RefusalError, match=f"no speech: it holds .*{cause}"):
        vt.analyze(audio)
    with pytest.raises(vt.RefusalError, match=f"questioned audio: no speech: it holds .*{cause}"):
        vt.compare(voice("john", 2), audio)


@pytest.mark.parametrize("seed", range(4))
def test_music_alone_is_refused(seed):
    tune = augment.song(rng := np.random.default_rng(seed), 10)
    refused(augment.telephone(tune, rng) if seed % 2 else tune, "")


@pytest.mark.skipif(not HOLD_MUSIC.is_dir(), reason="needs Debian's asterisk-moh-opsound-wav")
def test_real_music_which_no_training_heard_is_refused():
    for path in HOLD_MUSIC.glob("*.wav"):
        refused(vt.load(path, start=20, end=30), "")


@pytest.mark.parametrize("seed", range(2))
def test_a_crowd_is_refused(seed):
    noise = many(rng := np.random.default_rng(seed))
    refused(augment.telephone(noise, rng) if seed else noise, "(crowd|noise)")


@pytest.mark.parametrize("condition", UNDER_A_VOICE)
def test_one_voice_stays_whole(condition):
    rng = np.random.default_rng(0)
    for name in NAMES:
        found = vt.diarize(UNDER_A_VOICE[condition](voice(name, 1), rng))
        assert (found.voices, found.left_out) == (1, ())


@pytest.mark.parametrize("gain", [1e-4, 1, 3e4])
def test_music_between_turns_is_timed_at_any_level(gain):
    speech, tune = voice("john", 1).samples, augment.music(np.random.default_rng(1), 6).samples
    tune *= speech.std() / tune.std()
    samples = np.r_[np.zeros(3 * RATE), speech, tune, voice("john", 2).samples]
    found = vt.analyze(vt.Audio(gain * samples, RATE))
    [(start, end, kind)] = found.part.diarization.left_out
    assert kind == "music"
    assert [start, end] == pytest.approx(len(speech) / RATE + np.array([3, 9]), abs=0.45)
    assert found.music_seconds == pytest.approx(6, abs=0.7)
    assert not found.part.stretches.crop(start, end)
    assert "s of music" in found.in_words()["Left out"]


@pytest.mark.parametrize("length", [1, 159, 400, 3200, 3201, RATE])
def test_a_scrap_or_silence_has_no_voice(length):
    hiss = np.random.default_rng(0).normal(0, 0.1, length)
    assert [vt.diarize(vt.Audio(x, RATE)).turns for x in (hiss, 0 * hiss)] == [(), ()]
