"""The model behind `compare`: a scorer, its calibration, and the trials that stand behind it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self, cast

import numpy as np

from voxtrace.arguments import Doubles
from voxtrace.errors import InputError
from voxtrace.io.modelfile import opened_model, save_model
from voxtrace.io.paths import PathLike, Version, as_path, version_of
from voxtrace.io.records import built
from voxtrace.models.calibration import Calibration
from voxtrace.speaker.conditions import TERMS, Conditions
from voxtrace.speaker.reference import Reference
from voxtrace.speaker.scorer import Scorer
from voxtrace.voice import voice_model

KIND = "comparison"
SHIPPED = voice_model.SHIPPED.with_name("comparison.safetensors")


@dataclass(frozen=True, eq=False)
class ComparisonModel:
    """All that a comparison needs. `voxtrace train comparison` and `voxtrace validate` make one."""

    scorer: Scorer
    calibration: Calibration
    reference: Reference
    speakers: frozenset[str]
    """Everyone that any part was fitted to."""

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.calibration.terms[1:]) - TERMS.keys()):
            raise InputError(f'this release has no calibration term "{unknown[0]}"')

    def trusting(self) -> Self:
        """This model without its discount for speech unlike the reference."""
        return replace(self, scorer=replace(self.scorer, novelty=None))

    def undiscounted(self, trials: Conditions) -> Doubles:
        """The unbounded ln LR of each trial, before that discount."""
        scores = self.scorer.scores(trials.prints, trials.known, trials.questioned)
        return self.calibration.unbounded(scores, trials.terms(self.calibration.terms))

    def doubt(self, trials: Conditions) -> Doubles:
        """How much of that discount each trial gets, from 0 to 1."""
        novelty = self.scorer.novelty
        return novelty.doubt(trials) if novelty else np.zeros(len(trials.known))

    def discounted(self, log_ratios: Doubles, trials: Conditions) -> Doubles:
        """Apply it."""
        novelty = self.scorer.novelty
        return novelty.discounted(log_ratios, novelty.doubt(trials)) if novelty else log_ratios

    def save(self, path: PathLike, inputs: Iterable[Any] = ()) -> None:
        """Write a model file."""
        save_model(path, KIND, self, inputs)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a model file."""
        with opened_model(path, KIND) as saved:
            return cast(Self, built(cls, saved))


def comparison_model(model: ComparisonModel | PathLike | None) -> ComparisonModel:
    """Return a model as it is, the one in a file, or for None the shipped one."""
    if isinstance(model, ComparisonModel):
        return model
    path = SHIPPED if model is None else as_path(model)
    return _loaded(path, version_of(path))


@lru_cache(maxsize=2)
def _loaded(path: PathLike, _version: Version) -> ComparisonModel:
    """Kept, so that a cluster's workers each read the file once and are never sent the model."""
    return ComparisonModel.load(path)
