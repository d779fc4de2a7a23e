"""Groups the windows of one recording by voice, in time that grows only with their number.

A group is split in two for as long as the halves prove to be two voices. The Bayesian HMM of VBx
(Landini et al., 2022) then places the turns. Its own count of voices rises with the length of a
recording, so a classifier that was fitted to whole calls decides that.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxtrace import _native, arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.errors import InputError

Labels = NDArray[np.intp]
MOST_VOICES = 20
N_CONTRASTS = 6
_NEAR_SURE = 0.7


class Track(NamedTuple):
    """Windows in order. One voice's vectors have unit variance in every direction."""

    vectors: Floats
    seconds: Doubles
    """The net speech that each stands for."""
    after_pause: NDArray[np.bool_]
    is_repeat: NDArray[np.bool_]
    """A loop would make each of its sentences look like a voice, so it counts once."""

    def take(self, chosen: NDArray[np.bool_]) -> "Track":
        """Some of the windows. What is left out between them counts as a pause."""
        after_pause = self.after_pause | ~np.concatenate([chosen[-1:], chosen[:-1]])
        flags = after_pause[chosen], self.is_repeat[chosen]
        return Track(self.vectors[chosen], self.seconds[chosen], *flags)


def contrasts(first: Track, second: Track, ample_seconds: float) -> Doubles:
    """What tells whether two groups are two voices: how far apart they lie, and how surely."""
    distance, along, around = _native.models.separation(first, second)
    distinct = (x.seconds[~x.is_repeat].sum() for x in (first, second))
    shorter, longer = sorted(min(max(1, seconds), ample_seconds) for seconds in distinct)
    logs = np.log([distance, along + 0.01, around + 0.01])
    return np.array([1, *logs, shorter**-0.5, longer**-0.5])


@dataclass(frozen=True, eq=False)
class Clustering:
    """The HMM's settings, and the classifier of pairs of groups."""

    voice_variances: Floats
    """How much the voices of one recording differ in each direction."""
    weight: float
    """Windows overlap, so a second of them counts as only so many independent ones."""
    change_in_pause: float
    change_in_speech: float
    """The probability that the speaker is drawn afresh before a window."""
    least_seconds: float
    """Less net speech than this makes no voice of its own."""
    ample_seconds: float
    """More makes a difference no surer, since one voice also drifts from minute to minute."""
    two_voices: Doubles
    """The log odds of two voices, as coefficients of `contrasts`."""
    sure_odds: float
    """From here up, two voices are all but certain. A third voice must come near that, because
    the turns that a first split misplaces make each half look like two."""

    def __post_init__(self) -> None:
        arguments.number("least_seconds", self.least_seconds, 0.01, self.ample_seconds)
        if self.two_voices.shape != (N_CONTRASTS,) or self.voice_variances.min() < 0:
            raise InputError("the parts of the clustering do not fit together")

    def voices(self, track: Track, count: int | None = None) -> tuple[Labels, float]:
        """Each window's voice, numbered by first turn; and the log odds that there are several.

        With a `count` there are that many, if there is speech enough.
        """
        labels = np.zeros(len(track.seconds), np.intp)
        splits = [self.split(track)]
        odds = splits[0][0]
        while len(splits) < (count or MOST_VOICES):
            best = max(range(len(splits)), key=lambda group: splits[group][0])
            if splits[best][0] <= (-np.inf if count else self._least_odds(len(splits) + 1)):
                break
            labels[np.flatnonzero(labels == best)[splits[best][1] == 1]] = len(splits)
            splits[best] = self.split(track.take(labels == best))
            splits.append(self.split(track.take(labels == len(splits))))
        if len(splits) > 2 and count is None:
            labels = self._merged(track, labels)
        elif len(splits) > 2 and (refined := self._refined(track, labels)).max() == labels.max():
            labels = refined
        return by_first_turn(labels), odds

    def odds(self, first: Track, second: Track) -> float:
        """The log odds that two groups are two voices."""
        shorter, longer = sorted(x.seconds.sum() for x in (first, second))
        if shorter < self.least_seconds:
            return -np.inf
        # The longer one voice speaks, the more chances it has of a few odd seconds.
        brevity, chances = 1 - shorter / self.ample_seconds, longer / self.ample_seconds
        discount = max(0, brevity) * np.log(max(1, chances))
        return float(self.two_voices @ contrasts(first, second, self.ample_seconds) - discount)

    def split(self, track: Track) -> tuple[float, Labels]:
        """The best way to part a group, as its log odds of being two voices and a 0 or 1 each."""
        best = -np.inf, np.zeros(len(track.seconds), np.intp)
        if track.seconds.sum() >= 2 * self.least_seconds:
            for start in _native.models.first_cuts(track.vectors):
                # A single voice may leave one state empty, but a given count still needs a split.
                refined = self._refined(track, start)
                labels = refined if refined.any() else start
                if (odds := self.odds(track.take(labels == 0), track.take(labels == 1))) > best[0]:
                    best = odds, labels
        return best

    def _least_odds(self, voices: int) -> float:
        return 0.0 if voices <= 2 else _NEAR_SURE * self.sure_odds

    def _refined(self, track: Track, labels: Labels) -> Labels:
        """VBx: estimate each voice from its windows, and the windows from the voices, in turn."""
        weights, variances = self.weight * track.seconds, np.asarray(self.voice_variances, "f4")
        changes = np.where(track.after_pause, self.change_in_pause, self.change_in_speech)
        return by_first_turn(
            _native.models.refined(track.vectors, weights, changes, variances, labels)
        )

    def _merged(self, track: Track, labels: Labels) -> Labels:
        """An early split among many voices may cut through one, whose halves then meet again."""
        while (labels := self._refined(track, labels)).any():
            groups = [track.take(labels == voice) for voice in range(labels.max() + 1)]
            pairs = combinations(range(len(groups)), 2)
            odds, kept, gone = min((self.odds(groups[a], groups[b]), a, b) for a, b in pairs)
            if odds > self._least_odds(len(groups)):
                break
            labels = by_first_turn(np.where(labels == gone, kept, labels))
        return labels


def by_first_turn(labels: Labels) -> Labels:
    """The same groups, numbered from 0 in the order in which they start."""
    groups = list(dict.fromkeys(labels.tolist()))
    numbers = np.zeros(max(groups, default=0) + 1, np.intp)
    numbers[groups] = range(len(groups))
    return numbers[labels]
