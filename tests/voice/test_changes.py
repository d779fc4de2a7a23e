from types import SimpleNamespace

import numpy as np
import pytest

from voxtrace.io.stream import Stream
from voxtrace.speech.front_end import CASEWORK, RATE
from voxtrace.voice.changes import ChangeFinder
from voxtrace.voice.stretches import Timeline

FINDER = ChangeFinder(block_frames=10, spread=2, penalty=7, least_semitones=3, least_frames=100)


def starts(levels, lengths, seed=0):
    shifts = np.repeat(levels, lengths) + np.random.default_rng(seed).standard_t(4, sum(lengths))
    return FINDER.starts(shifts, np.ones(len(shifts)))


@pytest.mark.parametrize("seed", range(10))
def test_it_finds_a_staircase_also_a_short_step_in_a_long_recording(seed):
    assert starts([0, 6, -4, 0], [900, 20, 40, 500], seed) == pytest.approx([900, 920, 960], abs=2)


@pytest.mark.parametrize(
    ("levels", "lengths"),
    [([3], [5000]), ([0], [1]), ([0, 2], [300, 300]), ([0, 9, 0], [50, 7, 50]), ([9, 0], [7, 50])],
)
def test_noise_a_small_step_and_a_brief_one_are_no_change(levels, lengths):
    assert starts(levels, lengths) == []


def test_spans_count_frames_in_each_passage_and_seconds_from_before_the_silence():
    timeline = Timeline()
    for seconds in 60, 60, 20:
        timeline.add(SimpleNamespace(samples=range(seconds * RATE), front_end=CASEWORK))
    stream = Stream((np.zeros(150 * RATE, np.float32), RATE), ranges=[(0, 143)])
    stream.read()
    first, second, third = (
        timeline.span(*ends, stream) for ends in [(0, 6000), (6000, 12_500), (12_500, 14_000)]
    )
    assert (first.start, first.end, first.frames) == (0, 63, {0: range(6000)})
    assert (second.start, second.end, second.frames) == (63, 128, {1: range(6000), 2: range(500)})
    assert (third.start, third.end, third.frames) == (128, 143, {2: range(500, 2000)})
