"""Moves what a model takes for typical toward another population: the mean and the cohort."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Floats
from voxtrace.dsp.products import matmul
from voxtrace.models.discriminant import group_means
from voxtrace.speaker.back_end import BackEnd, Directions, Prints, unit
from voxtrace.speaker.comparison_model import ComparisonModel
from voxtrace.speaker.voiceprint import Voiceprint

_RELEVANCE = 16
"""As in MAP adaptation: so many speakers move a mean half of the way."""
_COHORT_ROWS = 3
"""For each speaker. With more, a few voices would fill the nearest part of the cohort."""
_PRINTS_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class _Sample:
    """A population in one band."""

    speakers: NDArray[np.intp]
    means: Floats
    """One for each of `speakers`."""
    owners: NDArray[np.intp]
    members: Floats
    """Embeddings for the cohort, each of the speaker in `owners`. If the back end has a subspace,
    only their parts in it, which every centre merely moves."""

    @classmethod
    def of(
        cls, prints: Sequence[Voiceprint], speakers: NDArray[np.intp], band: int, back_end: BackEnd
    ) -> Self | None:
        reaching = [i for i, one in enumerate(prints) if one.bands[band]]
        if not reaching:
            return None
        likeliest = [_embeddings(prints[i], band)[prints[i].log_weights.argmax()] for i in reaching]
        rows = unit(np.array(likeliest, np.float32))
        numbers, groups = np.unique(speakers[reaching], return_inverse=True)
        theirs = (np.flatnonzero(groups == group) for group in range(len(numbers)))
        chosen = np.concatenate([own[:: -(-len(own) // _COHORT_ROWS)] for own in theirs])
        members = back_end.remove_nuisance(rows[chosen]) if back_end.subspace else rows[chosen]
        return cls(numbers, group_means(rows, groups), numbers[groups[chosen]], members)

    def adapt(self, back_end: BackEnd, allowed: NDArray[np.bool_]) -> BackEnd:
        if not allowed[self.speakers].any():
            return back_end
        moved = replace(
            back_end, centre=_moved(back_end.centre, self.means[allowed[self.speakers]])
        )
        members = self.members[allowed[self.owners]]
        if subspace := moved.subspace:
            centred = members - moved.remove_nuisance(moved.centre[None].copy())
            added = Directions.of(matmul(centred, subspace.axes))
            cohort = np.concatenate([subspace.cohort, added.codes])
            return replace(moved, subspace=replace(subspace, cohort=cohort))
        return replace(moved, cohort=np.concatenate([moved.cohort, moved.prints(members).codes]))


class Adaptation:
    """Adapts a model to any subset of some speakers, whose prints have kept their embeddings."""

    def __init__(
        self, model: ComparisonModel, prints: Sequence[Voiceprint], speakers: NDArray[np.intp]
    ) -> None:
        self._model = model
        self._samples = [
            _Sample.of(prints, speakers, i, band.back_end)
            for i, band in enumerate(model.scorer.bands)
        ]
        self._patterns = group_means(np.array([one.scene.patterns for one in prints]), speakers)

    def to(self, allowed: NDArray[np.bool_]) -> ComparisonModel:
        """The model for the speakers whose numbers are true here. It needs a new calibration."""
        model, typical = self._model, self._model.typical_patterns
        bands = tuple(
            replace(band, back_end=sample.adapt(band.back_end, allowed)) if sample else band
            for band, sample in zip(model.scorer.bands, self._samples, strict=True)
        )
        if typical is not None:
            typical = _moved(typical, self._patterns[allowed])
        return replace(model, scorer=replace(model.scorer, bands=bands), typical_patterns=typical)


def reprinted(model: ComparisonModel, prints: Sequence[Voiceprint]) -> list[Voiceprint]:
    """The voiceprints as an adapted model would have made them."""
    bands: list[list[Prints | None]] = [[None] * len(one.bands) for one in prints]
    for number, band in enumerate(model.scorer.bands):
        reaching = [i for i, one in enumerate(prints) if one.bands[number]]
        for first in range(0, len(reaching), _PRINTS_AT_ONCE):
            chosen = reaching[first : first + _PRINTS_AT_ONCE]
            rows = [_embeddings(prints[i], number) for i in chosen]
            joined, start = band.back_end.prints(np.concatenate(rows, dtype=np.float32)), 0
            for i, own in zip(chosen, rows, strict=True):
                bands[i][number] = joined.take(slice(start, start + len(own)))
                start += len(own)
    return [replace(one, bands=tuple(own)) for one, own in zip(prints, bands, strict=True)]


def _embeddings(one: Voiceprint, band: int) -> NDArray[np.int8]:
    return cast(NDArray[np.int8], one.embeddings[band])


def _moved(prior: Floats, speaker_means: Floats) -> Floats:
    total = _RELEVANCE * prior + speaker_means.sum(axis=0)
    return np.asarray(total / (_RELEVANCE + len(speaker_means)), np.float32)
