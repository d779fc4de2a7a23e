"""A list of trials, and what the two sides of each have in common."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp.products import matmul
from voxtrace.speaker.tiling import tiled_scores
from voxtrace.speaker.voiceprint import Voiceprint

_SPLIT_SECONDS = (5, 15)
CLASSES = tuple(
    f"{band}; {disguise}; {length} of speech in the shorter"
    for band, disguise, length in product(
        ("both wideband", "one narrowband", "both narrowband"),
        ("no shift found", "a shift found"),
        ("under 5 s", "5 to 15 s", "15 s or more"),
    )
)

T = TypeVar("T")
Measure = Callable[[Voiceprint], float]


class Conditions:
    """The trials that two arrays of indices name. Swapping the sides changes nothing.

    `typical_patterns` is the mean of `Scene.patterns` over a model's speakers.
    """

    def __init__(
        self,
        prints: Sequence[Voiceprint],
        known: NDArray[np.intp],
        questioned: NDArray[np.intp],
        typical_patterns: Floats | None = None,
    ) -> None:
        self.prints, self.known, self.questioned = prints, known, questioned
        self.typical_patterns = typical_patterns
        self._results: dict[Callable[[Conditions], Any], Any] = {}
        self._paired: dict[tuple[np.ufunc, Measure], Doubles] = {}

    def once(self, compute: Callable[["Conditions"], T]) -> T:
        """`compute(self)`, which is kept for the next caller."""
        if compute not in self._results:
            self._results[compute] = compute(self)
        return cast(T, self._results[compute])

    def paired(self, combine: np.ufunc, measure: Measure) -> Doubles:
        """A measure of each recording, combined over the two sides of each trial."""
        if (combine, measure) not in self._paired:
            values = np.array([measure(one) for one in self.prints], np.float64)
            self._paired[combine, measure] = combine(values[self.known], values[self.questioned])
        return self._paired[combine, measure]

    def products(self, vectors: Floats) -> Doubles:
        """The dot product of each trial's two rows of (recordings, n) vectors."""
        ones = np.ones(len(vectors), np.intp)
        sides = self.known, self.questioned
        return tiled_scores(vectors.__getitem__, lambda a, b: matmul(a, b.T), ones, *sides)

    def classes(self) -> NDArray[np.intp]:
        """The place of each trial in `CLASSES`."""
        length = np.digitize(self.paired(np.minimum, speech_seconds), _SPLIT_SECONDS)
        shifted = self.paired(np.maximum, p_disguised) >= 0.5
        return np.asarray(6 * self.paired(np.add, narrowband) + 3 * shifted + length, np.intp)


def speech_seconds(one: Voiceprint) -> float:
    """Net speech."""
    return one.assessment.quality.speech_seconds


def narrowband(one: Voiceprint) -> float:
    """1 if it has only a telephone's band."""
    return not one.wideband


def p_disguised(one: Voiceprint) -> float:
    """The probability of a shift."""
    return one.assessment.posterior.p_disguised
