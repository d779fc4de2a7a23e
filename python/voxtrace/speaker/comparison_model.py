"""The model behind `compare`: an encoder, its calibration, and the trials that stand behind it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments
from voxtrace.arguments import Doubles
from voxtrace.errors import InputError, naming
from voxtrace.io.modelfile import opened_model, save_model
from voxtrace.io.paths import PathLike, as_path, open_input
from voxtrace.models.calibration import Calibration
from voxtrace.speaker.conditions import N_TERMS, Conditions
from voxtrace.speaker.encoder import Band, Encoder
from voxtrace.speaker.novelty import Novelty, discounted
from voxtrace.speaker.reference import Reference
from voxtrace.speaker.supervectors import NARROW, WIDE
from voxtrace.speaker.voiceprint import Voiceprint, trial_scores
from voxtrace.voice import voice_model as voice
from voxtrace.voice.voice_model import VoiceModel

KIND = "comparison"
SHIPPED = voice.SHIPPED.with_name("comparison.safetensors")


@dataclass(frozen=True, eq=False)
class ComparisonModel:
    """All that a comparison needs. `voxtrace train comparison` and `voxtrace validate` make one."""

    encoder: Encoder
    calibration: Calibration
    novelty: Novelty
    reference: Reference
    speakers: frozenset[str]
    """Everyone that any part was fitted to."""

    def __post_init__(self) -> None:
        if len(self.calibration.slope) != N_TERMS:
            raise InputError(f"the calibration must have {N_TERMS} terms")
        components = sum(len(ubm.weights) for ubm in self.encoder.narrow.ubms)
        if len(self.novelty.weights) != components + 1:
            raise InputError("the measure of novelty does not fit the UBMs")

    def trusting(self) -> Self:
        """This model without its discount for speech unlike the reference."""
        return replace(self, novelty=Novelty(np.zeros_like(self.novelty.weights)))

    def log_ratios(
        self, prints: Sequence[Voiceprint], known: NDArray[np.intp], questioned: NDArray[np.intp]
    ) -> tuple[Doubles, Conditions]:
        """The unbounded ln LR and the conditions of the pairs that two arrays of indices name."""
        ratios, conditions = self.undiscounted(prints, known, questioned)
        return discounted(ratios, self.novelty.doubt(prints, known, questioned)), conditions

    def undiscounted(
        self, prints: Sequence[Voiceprint], known: NDArray[np.intp], questioned: NDArray[np.intp]
    ) -> tuple[Doubles, Conditions]:
        """Like `log_ratios`, before the discount for speech unlike the reference."""
        conditions = Conditions.of([own.assessment for own in prints]).paired(known, questioned)
        scores = trial_scores(prints, known, questioned)
        return self.calibration.unbounded(scores, conditions.terms()), conditions

    def save(self, path: PathLike, inputs: Iterable[Any] = ()) -> None:
        """Write a model file."""
        arrays, settings = self.encoder.voice.to_arrays()
        tables, notes = self.reference.to_arrays()
        arrays |= self.encoder.narrow.to_arrays("narrow.") | self.encoder.wide.to_arrays("wide.")
        arrays |= tables | self.calibration.to_arrays("calibration.")
        arrays["novelty"] = self.novelty.weights
        save_model(
            path, KIND, arrays, settings | notes | {"speakers": sorted(self.speakers)}, inputs
        )

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a model file."""
        with opened_model(path, KIND) as (arrays, settings):
            narrow = Band.from_arrays(NARROW, arrays, "narrow.")
            wide = Band.from_arrays(WIDE, arrays, "wide.")
            return cls(
                Encoder(VoiceModel.from_arrays(arrays, settings), narrow, wide),
                Calibration.from_arrays(arrays, "calibration."),
                Novelty(arguments.array("novelty", arrays["novelty"], 1, np.float64)),
                Reference.from_arrays(arrays, settings),
                frozenset(map(str, settings["speakers"])),
            )


def comparison_model(model: ComparisonModel | PathLike | None) -> ComparisonModel:
    """Return a model as it is, the one in a file, or for None the shipped one."""
    if isinstance(model, ComparisonModel):
        return model
    path = SHIPPED if model is None else as_path(model)
    with naming(path), open_input(path) as file:
        status = os.fstat(file.fileno())
    return _loaded(path, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=2)
def _loaded(path: PathLike, _version: tuple[int, ...]) -> ComparisonModel:
    """Kept, so that a cluster's workers each read the file once and are never sent the model."""
    return ComparisonModel.load(path)
