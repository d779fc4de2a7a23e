"""The model behind `compare`: a scorer, its calibration, and the trials that stand behind it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles, Floats
from voxtrace.errors import InputError, naming
from voxtrace.io.modelfile import opened_model, save_model
from voxtrace.io.paths import PathLike, Version, as_path, version_of
from voxtrace.io.records import built
from voxtrace.models.calibration import Calibration
from voxtrace.speaker import encoder_diarizer  # noqa: F401 (the kinds that a file may hold)
from voxtrace.speaker.conditions import CLASSES, Conditions
from voxtrace.speaker.corroboration import Corroboration
from voxtrace.speaker.encoder_band import EncoderBand
from voxtrace.speaker.likeness import PHRASING
from voxtrace.speaker.reference import Reference
from voxtrace.speaker.scorer import Scorer
from voxtrace.speaker.terms import TERMS, terms_of
from voxtrace.speaker.voiceprint import Voiceprint
from voxtrace.voice import voice_model

KIND = "comparison"
SHIPPED = voice_model.SHIPPED.with_name("comparison.safetensors")
_WHOLE_DOUBT = 0.5
"""Support that is cut by this much log10 LR counts as wholly cut."""


@dataclass(frozen=True, eq=False)
class ComparisonModel:
    """All that a comparison needs. `voxtrace train comparison` and `voxtrace validate` make one."""

    scorer: Scorer
    calibration: Calibration
    reference: Reference
    speakers: frozenset[str]
    """Everyone that any part was fitted to."""
    corroboration: Corroboration | None = None
    typical_patterns: Floats | None = None
    """The mean of `Scene.patterns` over its speakers."""
    parted: tuple[float, float] = (1.0, 0.0)
    """The slope and the offset for the ln LR of a voice that was told apart from others."""

    def __post_init__(self) -> None:
        if unknown := sorted(set(self._term_names) - {"constant", *TERMS}):
            raise InputError(f'this release has no calibration term "{unknown[0]}"')
        if len(self.calibration.limits) not in (1, len(CLASSES)):
            raise InputError("the bounds do not fit the classes of conditions")

    @property
    def _term_names(self) -> tuple[str, ...]:
        second = self.corroboration.calibration.terms if self.corroboration else ()
        return self.calibration.terms + second

    def conditions(
        self, prints: Sequence[Voiceprint], known: NDArray[np.intp], questioned: NDArray[np.intp]
    ) -> Conditions:
        """The trials between these of `prints`."""
        return Conditions(prints, known, questioned, self.typical_patterns)

    def log_ratios(self, trials: Conditions) -> Doubles:
        """The ln LR of each trial, before the bounds."""
        ratios, novelty = self._calibrated(trials), self.scorer.novelty
        return novelty.discounted(ratios, novelty.doubt(trials)) if novelty else ratios

    def withheld(self, trials: Conditions, names: Collection[str]) -> Doubles:
        """How much more support for one speaker, in log10 LR, these terms at 0 would give."""
        if not set(names) & set(self._term_names):
            return np.zeros(len(trials.known))
        classes = trials.once(Conditions.classes)
        without, actual = (self._calibrated(trials, x).clip(0) for x in (names, ()))
        return self.calibration.bounded(without, classes) - self.calibration.bounded(
            actual, classes
        )

    def doubt(self, trials: Conditions) -> Doubles:
        """From 0 to 1: how far support is cut for speech that is unlike the reference's."""
        if self.scorer.novelty:
            return self.scorer.novelty.doubt(trials)
        return (self.withheld(trials, PHRASING) / _WHOLE_DOUBT).clip(0, 1)

    def trusting(self) -> Self:
        """This model without the discount that `Novelty` gives."""
        return replace(self, scorer=replace(self.scorer, novelty=None))

    def followed_by(self, correction: Calibration) -> Self:
        """This model with its ratios scaled, moved and bounded anew."""
        second = self.corroboration and replace(
            self.corroboration,
            calibration=self.corroboration.calibration.followed_by(correction),
            free=float(correction.unbounded(np.array(self.corroboration.free))),
        )
        return replace(
            self, calibration=self.calibration.followed_by(correction), corroboration=second
        )

    def _calibrated(self, trials: Conditions, ignored: Collection[str] = ()) -> Doubles:
        scores = trials.once(self.scorer.scores)
        terms = {**terms_of(trials, self._term_names), **dict.fromkeys(ignored, np.zeros(1))}
        ratios = self.calibration.unbounded(scores[0], terms)
        if self.corroboration:
            ratios = self.corroboration.limited(ratios, scores[-1], terms)
        slope, offset = self.parted
        return np.where(trials.paired(np.maximum, _is_parted), slope * ratios + offset, ratios)

    def save(self, path: PathLike, inputs: Iterable[Any] = ()) -> None:
        """Write a model file."""
        save_model(path, KIND, self, inputs)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a model file, and the neural encoder that it names, if any."""
        with opened_model(path, KIND) as saved:
            model = cast(Self, built(cls, saved))
        with naming(path):
            for band in model.scorer.bands:
                if isinstance(band, EncoderBand):
                    band.embedder.load()
        return model


def _is_parted(one: Voiceprint) -> float:
    return one.parted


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
