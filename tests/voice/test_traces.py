import numpy as np
import pytest

import voxtrace as vt
from voxtrace import augment
from voxtrace.speech.front_end import CASEWORK, RATE
from voxtrace.voice.traces import frame_traces

JITTER, KURTOSIS, GAPS = 10, 12, 16


@pytest.fixture(scope="module")
def john(example):
    return vt.load(example("john-1"), RATE)


def voiced_means(audio):
    passage = CASEWORK.passage(audio.samples)
    return frame_traces(passage)[passage.voiced].mean(axis=0)


@pytest.mark.parametrize(
    ("method", "pitch", "trace", "sign"),
    [("resynthesis", 0, JITTER, -1), ("phase vocoder", 3, KURTOSIS, -1), ("psola", -8, GAPS, 1)],
)
def test_each_changer_leaves_its_trace(john, method, pitch, trace, sign):
    rng = np.random.default_rng(0)
    changed = augment.change_voice(john, rng, pitch=pitch, formants=0, method=method)
    assert sign * (voiced_means(changed) - voiced_means(john))[trace] > 0.15


def test_polarity_leaves_the_traces_alone(john):
    np.testing.assert_allclose(
        voiced_means(vt.Audio(-john.samples, RATE)), voiced_means(john), atol=1e-3
    )
