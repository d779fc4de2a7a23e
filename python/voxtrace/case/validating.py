"""Recalibrates a comparison model to the user's own speakers, and measures the result."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments
from voxtrace.arguments import Doubles
from voxtrace.case.degradation import Degradation
from voxtrace.case.pair_scores import Model
from voxtrace.case.reference_set import SIDES, ReferenceSet
from voxtrace.errors import InputError
from voxtrace.io.cautions import cautions_of
from voxtrace.io.corpus import Corpus, Recording, as_corpus
from voxtrace.io.paths import PathLike
from voxtrace.models.bounds import LEAST_SPEAKERS
from voxtrace.models.pairs import Pairs
from voxtrace.speaker.comparison_model import ComparisonModel, comparison_model
from voxtrace.speaker.encoder import NeuralEmbedder
from voxtrace.speaker.recalibration import recalibrate, recalibrate_by_folds
from voxtrace.validation import Summary, forecast_cllr, summarize

if TYPE_CHECKING:
    from voxtrace.speaker.comparison_training import Training

POPULATION = "the user's reference recordings"
_USELESS_CLLR = 0.9
"""A ratio of 1 for every trial has a Cllr of 1."""


@dataclass(frozen=True, eq=False)
class Validation:
    """How a model performs on the trials of a reference set, before and after recalibration."""

    summary: Summary
    same: NDArray[np.bool_]
    log10_lr: Doubles
    """These three are of the model as it was given."""
    recalibrated: ComparisonModel
    """The model with its scale, offset, bounds and reference trials taken from this set."""
    left_out: list[str]
    """Why some recordings, or pairs of them, could not be used."""
    cautions: list[str]
    """What is doubtful in their selections, names and sex codes, or in their number."""
    recalibrated_summary: Summary
    recalibrated_log10_lr: Doubles
    """Those of `recalibrated`, fitted for each trial without either of its speakers. The interval
    of the Cllr is that of `validation.forecast_cllr`: it is for as many other speakers."""
    adapted: bool
    """Whether `recalibrated` has also taken its mean and some of its cohort from this set."""
    recordings: list[Recording] = field(repr=False)
    pairs: Pairs = field(repr=False)
    """The trials, as places in `recordings`."""

    @classmethod
    def of(
        cls,
        known: ReferenceSet,
        questioned: ReferenceSet | None,
        model: Model,
        population: str,
        seed: int,
        training: "Training | None" = None,
    ) -> Self:
        """From the two sides of a reference, or from one that serves as both.

        Give the model's `training` if that was on this very reference.
        """
        given, (both, pairs) = comparison_model(model), known.paired(questioned)
        if training:
            pairs, unheard = training.unheard_trials(pairs, both.speakers)
            found = recalibrate_by_folds(given, unheard, both.prints, pairs, population)
        else:
            found = recalibrate(given, both.prints, pairs, population)
        recordings = [member.recording for member in both.members]
        cautions = cautions_of(*recordings[: len(known.members)])
        if not all(recording.session for recording in recordings):
            cautions.append(
                "Reference files with no session each count as one. If some share one, the "
                "figures flatter."
            )
        if not found.model.reference.counts.any():
            cautions.append(
                f"No conditions have same-speaker trials of {LEAST_SPEAKERS} speakers. The figures "
                "hold for these voices only, and the recalibrated model's ratios are not validated."
            )
        speakers = pairs.speakers[pairs.known], pairs.speakers[pairs.questioned]
        after = pairs.same, found.after, *speakers, seed
        cllr = forecast_cllr(*after)
        if cllr.value < _USELESS_CLLR and (cllr.high or 0) >= 1:
            cautions.append(
                "The interval of the Cllr reaches 1: on other speakers the ratios may be useless."
            )
        return cls(
            summarize(pairs.same, found.before, *speakers, seed),
            pairs.same,
            found.before,
            replace(found.model, speakers=given.speakers | set(both.speakers)),
            both.left_out,
            cautions,
            replace(summarize(*after), cllr=cllr),
            found.after,
            found.adapted,
            recordings,
            pairs,
        )

    @property
    def informative(self) -> bool:
        """Whether the recalibrated model's Cllr is under 0.9."""
        return self.recalibrated_summary.cllr.value < _USELESS_CLLR

    def trials(self) -> dict[str, NDArray[Any]]:
        """The columns of a table with a row for each trial."""
        names, speakers = np.array([(r.name, r.speaker) for r in self.recordings], object).T
        sides = dict(zip(SIDES, (self.pairs.known, self.pairs.questioned), strict=True))
        return {
            **{side: names[places] for side, places in sides.items()},
            **{f"{side}_speaker": speakers[places] for side, places in sides.items()},
            "label": self.same.astype(int),
            "log10_lr": self.log10_lr,
            "log10_lr_recalibrated": self.recalibrated_log10_lr,
        }


def validate(
    recordings: Corpus,
    *,
    model: Model = None,
    encoder: PathLike | None = None,
    known: Degradation | None = None,
    questioned: Degradation | None = None,
    population: str = POPULATION,
    seed: int = 0,
) -> Validation:
    """Score every fair pair of `recordings`, recalibrate to them, and measure both models.

    `recordings` is a manifest, a folder or a list, of speakers that the model has not seen. One
    speaker is paired only across sessions, and two only if their sex, as given or else as heard, is
    the same. Recordings with no session each count as one of their own, and two that share audio
    are no trial. `population` is for reports.

    With a neural `encoder` (a file, a folder or a Hugging Face name), a model is first trained on
    the recordings, and only pairs that one of its folds left out together are trials.
    """
    comparison_model(model)
    seed, population = arguments.seed(seed), arguments.instance("population", population, str)
    degradations = dict(zip(SIDES, (known, questioned), strict=True))
    for side, how in degradations.items():
        if how is not None:
            arguments.instance(side, how, Degradation)
    listed, training = as_corpus(recordings), None
    if encoder is not None:
        if model is not None:
            raise InputError("give a model to validate or an encoder to train one on, not both")
        training = _trained(NeuralEmbedder.open(encoder), listed, population, seed)
        model = replace(training.model, speakers=training.model.scorer.voice.speakers)
    recorded = ReferenceSet.of(listed, model)
    if not (known or questioned):
        return Validation.of(recorded, None, model, population, seed, training)
    first, second = (
        recorded.degraded(side, [how] * len(recorded.members), model, seed)
        for side, how in degradations.items()
    )
    return Validation.of(first, second, model, population, seed, training)


def _trained(
    encoder: NeuralEmbedder, recordings: list[Recording], population: str, seed: int
) -> "Training":
    """On those that hold one usable voice."""
    from voxtrace.speaker.comparison_training import train_comparison_model

    usable = [member.recording for member in ReferenceSet.of(recordings, None).members]
    return train_comparison_model(usable, population=population, encoder=encoder, seed=seed)
