import numpy as np
import pytest

import voxtrace as vt


def random_turns(rng, speakers):
    """Different speakers overlap, and each has gaps."""
    edges = (np.sort(rng.uniform(0, 60, (2 * rng.integers(1, 8),))) for _ in range(speakers))
    return [(a, b, f"{who}") for who, own in enumerate(edges) for a, b in own.reshape(-1, 2)]


@pytest.mark.filterwarnings("ignore:'uem' was approximated")
@pytest.mark.parametrize("collar", [0, 0.25])
@pytest.mark.parametrize("seed", range(12))
def test_every_part_equals_that_of_pyannote(seed, collar):
    peer = pytest.importorskip("pyannote.metrics.diarization")
    core, rng = pytest.importorskip("pyannote.core"), np.random.default_rng(seed)
    sides = random_turns(rng, rng.integers(1, 5)), random_turns(rng, rng.integers(5))
    annotations = core.Annotation(), core.Annotation()
    for annotation, turns in zip(annotations, sides, strict=True):
        for start, end, label in turns:
            annotation[core.Segment(start, end), label] = label
    wanted = peer.DiarizationErrorRate(collar=2 * collar)(*annotations, detailed=True)
    found = vt.diarization_error(*sides, collar=collar)
    names = "missed detection", "false alarm", "confusion", "total", "diarization error rate"
    assert [*found, found.rate] == pytest.approx([wanted[name] for name in names], abs=1e-4)


def test_no_speech_has_no_rate():
    assert vt.diarization_error([], [(0, 2, "S1")])[:2] == (0, 2)
    assert np.isnan(vt.diarization_error([], []).rate)
