"""Segments, and the files that give them."""

import numpy as np
import pytest

from voxtrace import InputError, Recording
from voxtrace.io.selection import Segment, Segments


@pytest.mark.parametrize("seed", range(20))
def test_segments_select_the_samples_that_a_mask_does(seed, wav, speech):
    rng = np.random.default_rng(seed)
    edges = np.sort(rng.integers(0, 50, (12, 2))) * 1600
    labels, (first, last) = rng.choice(["a", "b"], 12), rng.integers([0, 30], [20, 50]) * 1600
    mask = np.zeros(len(speech), bool)
    for start, end in edges[labels == "a"]:
        mask[max(start, first) : min(end, last)] = True
    segments = Segments(map(Segment, *(edges / 16000).T, labels))
    chosen = Recording(
        "a", wav, start=first / 16000, end=last / 16000, label="a", segments=segments
    )
    np.testing.assert_array_equal(chosen.load().samples, speech[mask])


def test_an_absent_label_lists_those_there_are(wav):
    segments = Segments([Segment(0, 1, "bob"), Segment(1, 2, "ann")])
    with pytest.raises(InputError, match=r"'cy'.*labels: ann, bob"):
        Recording("a", wav, label="cy", segments=segments).load()


def test_a_plain_list_serves_and_is_checked(wav):
    assert Recording("a", wav, segments=[(0, 1), (3, 4.5, "ann")]).load().seconds == 2.5
    for bad in ([(2, 1)], [(0, np.nan)], [(1,)], [3], [("0", "1")]):
        with pytest.raises(InputError, match="segment"):
            Recording("a", wav, segments=bad)
