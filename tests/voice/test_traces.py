import numpy as np
import pytest

import voxtrace as vt
from voxtrace import augment
from voxtrace.speech.front_end import CASEWORK, RATE
from voxtrace.voice.sliders import Splicing
from voxtrace.voice.traces import N_TRACES, frame_traces, splice_terms

JITTER, KURTOSIS, GAPS = 10, 12, 16


@pytest.fixture(scope="module")
def john(example):
    return vt.load(example("john-1"), RATE)


def voiced_means(audio):
    passage = CASEWORK.passage(audio.samples)
    return frame_traces(passage)[passage.voiced].mean(axis=0)


def splices(audio):
    passage = CASEWORK.passage(audio.samples)
    return splice_terms(passage.frames, frame_traces(passage), CASEWORK.hop_ms)


@pytest.mark.parametrize(
    ("method", "pitch", "trace", "sign"),
    [("resynthesis", 0, JITTER, -1), ("phase vocoder", 3, KURTOSIS, -1), ("psola", -8, GAPS, 1)],
)
def test_each_changer_leaves_its_trace(john, method, pitch, trace, sign):
    rng = np.random.default_rng(0)
    changed = augment.change_voice(john, rng, pitch=pitch, formants=0, method=method)
    assert sign * (voiced_means(changed) - voiced_means(john))[trace] > 0.15


def test_raising_by_splices_repeats_at_a_steady_rate_and_faster_playback_does_not(john):
    by_pitch, by_rate = (splices(augment.shift(john, method, 4)) for method in ("pitch", "rate"))
    assert (by_pitch[1:] > by_rate[1:] + 0.5).all()


def test_polarity_leaves_the_traces_alone(john):
    np.testing.assert_allclose(
        voiced_means(vt.Audio(-john.samples, RATE)), voiced_means(john), atol=1e-3
    )


@pytest.mark.parametrize("frames", [[5], [5, 6], [5, 90]])
def test_a_few_frames_give_finite_terms(frames):
    traces = np.zeros((len(frames), N_TRACES), np.float32)
    assert np.isfinite(splice_terms(np.array(frames), traces, 10)).all()


def test_splices_count_for_no_more_than_changes_of_tempo_allow():
    splicing = Splicing(np.array([[0.0, 0, 0, 0, 0], [0, 1, 0, 0, 0]]), 0.5, 0.2)
    np.testing.assert_allclose(splicing.ratios(np.zeros(4)), [1, 1])
    # Nine in ten raisings by pitch repeat pieces, and one in ten of the other recordings.
    assert splicing.ratios(np.array([99.0, 0, 0, 0]))[1] == pytest.approx(0.5 + 0.5 * 9, rel=0.01)
