import inspect
import pickle

import numpy as np
import pytest

import voxtrace as vt
from voxtrace import _native
from voxtrace.compat import praat
from voxtrace.io import examples

parselmouth = pytest.importorskip("parselmouth")
PATH = examples.folder() / "kristin-1.opus"

OTHERS = "tracks", "name", "class_name"


def sound_at(rate, length=None):
    samples = vt.load(PATH, rate).samples[rate // 2 :][: length or rate + 11]
    return parselmouth.Sound(samples, rate)


def table(formant, query="get_value_at_time"):
    return np.array([[getattr(formant, query)(n, t) for n in range(1, 6)] for t in formant.xs()])


@pytest.mark.parametrize(
    ("rate", "settings"),
    [
        (16000, ()),
        (8000, ()),
        (44100, (0.01, 5, 5000)),
        (16000, (None, 5.5, 0)),
        (16000, (0.0031, 4, 4123.4, 0.04, 120)),
        (22050, (0.002, 6, 11025, 0.003)),
    ],
)
def test_frames_and_values_are_praats(rate, settings):
    sound = sound_at(rate)
    ours, theirs = praat.to_formant_burg(sound, *settings), sound.to_formant_burg(*settings)
    np.testing.assert_allclose(ours.xs(), theirs.xs(), atol=1e-9)
    for query in ("get_value_at_time", "get_bandwidth_at_time"):
        found, expected = table(ours, query), table(theirs, query)
        assert np.mean(np.isnan(found) != np.isnan(expected)) < 0.01
        assert np.nanpercentile(np.abs(found - expected), 90) < 0.5


def test_a_recording_too_long_to_resample_whole_stays_close(monkeypatch):
    monkeypatch.setattr(_native.voice, "MAX_PRAAT_SAMPLES", 0)
    sound = sound_at(16000, 48000)
    differences = table(praat.to_formant_burg(sound)) - table(sound.to_formant_burg())
    assert 0.01 < np.nanmedian(np.abs(differences)) < 3


def test_queries_match_on_a_stereo_sound_that_starts_late():
    mono = sound_at(11000).values[0]
    sound = parselmouth.Sound([mono, np.roll(mono, 3)], 11000, start_time=2.0)
    ours, theirs = pickle.loads(pickle.dumps(praat.to_formant_burg(sound))), sound.to_formant_burg()
    for time in np.r_[1.99, 2.001, np.random.default_rng(0).uniform(2, 3, 60), 2.999, 3.1]:
        for query in ("get_value_at_time", "get_bandwidth_at_time"):
            for unit in parselmouth.FormantUnit.__members__.values():
                found, expected = (
                    [getattr(f, query)(n, time, unit) for n in (1, 3, 5, 6)] for f in (ours, theirs)
                )
                np.testing.assert_allclose(found, expected, rtol=2e-3)
    for name in (name for name in dir(ours) if name[0] != "_" and name not in OTHERS):
        found, expected = getattr(ours, name), getattr(theirs, name)
        if callable(found):
            given = [2] * sum(
                p.default is p.empty for p in inspect.signature(found).parameters.values()
            )
            found, expected = found(*given), expected(*given)
        np.testing.assert_allclose(found, expected, err_msg=name)


def test_a_sound_shorter_than_the_window_is_one_frame():
    sound = sound_at(16000, 501)
    np.testing.assert_allclose(
        table(praat.to_formant_burg(sound)), table(sound.to_formant_burg()), 0, 1
    )


def test_a_path_and_an_audio_get_praats_values():
    audio = vt.load(PATH)
    expected = table(parselmouth.Sound(audio.samples, audio.sample_rate).to_formant_burg())
    for source in (PATH, audio):
        assert np.nanmedian(np.abs(table(praat.to_formant_burg(source)) - expected)) < 0.5
