import numpy as np
import pytest

import voxtrace as vt
from voxtrace.speech.front_end import CASEWORK, RATE


@pytest.mark.parametrize("hertz", [(1234.5,), (2000.1, 3456.7), (50, 100)])
def test_whines_go_and_the_speech_stays(example, hertz):
    speech = vt.load(example("cori-1"), RATE).samples
    whines = np.sin(2 * np.pi * np.outer(hertz, np.arange(len(speech)) / RATE)).sum(axis=0)
    whines *= 0.2 * speech.std() / whines.std()
    cleaned = CASEWORK.whines(np.float32(speech + whines), RATE)
    assert np.std(cleaned - speech) < 0.25 * whines.std()


@pytest.mark.parametrize("name", ["john-1", "kristin-2", "norman-3"])
def test_a_voice_is_no_whine(example, name):
    speech = vt.load(example(name), RATE).samples
    np.testing.assert_array_equal(CASEWORK.whines(speech, RATE), speech)


@pytest.mark.parametrize("length", [1, 9000, 50_000])
def test_silence_and_scraps_pass(length):
    assert not CASEWORK.whines(np.zeros(length, np.float32), RATE).any()
