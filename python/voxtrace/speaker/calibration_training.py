"""Calibrates a comparison model on the sittings of every fold, and checks it corpus by corpus."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from voxtrace import metrics
from voxtrace.arguments import Doubles, Floats
from voxtrace.models.calibration import Calibration, Terms
from voxtrace.models.calibration_fitting import balanced, bounded_by_class, fit_calibration
from voxtrace.models.pairs import Pairs
from voxtrace.speaker.conditions import CLASSES, Conditions
from voxtrace.speaker.corroboration import Corroboration
from voxtrace.speaker.reference import CorpusCheck
from voxtrace.speaker.scorer import Scorer
from voxtrace.speaker.sittings import Copy, population_of
from voxtrace.speaker.terms import TERMS, terms_of

_SECOND_TERMS = [name for name in TERMS if name != "shared script"]
_FIRST_TERMS = [name for name in _SECOND_TERMS if name != "shared phrasing"]
"""People repeat their own turns of phrase, so that term would blunt the first score."""
_MARGIN = 3
"""The second score's ratio is divided by this. On held-out speakers that leaves Cllr as it is, and
under half as many strangers pass 10 in a shared scene."""
_SCRIPT_MARGIN = 10
"""An only score is also divided by this for each unit of "shared script". Too few corpora have one
for a fit to see it. On held-out speakers, strangers who share one then pass 10 no more than others.
"""
_STRANGERS_ACROSS_SCENES = 60_000
"""In each fold."""
_WEIGHTS = np.array([2.0, 4.0, 1.0])
"""Of each kind of trial: within a scene, of speech as it was recorded, and across scenes."""


@dataclass(frozen=True, eq=False)
class ScoredTrials:
    """Each was scored by bands that had heard neither of its speakers."""

    pairs: Pairs
    scores: Doubles
    terms: Terms
    classes: NDArray[np.intp]
    kinds: NDArray[np.intp]
    corpora: NDArray[Any]
    typical_patterns: Floats

    @classmethod
    def of(cls, scorers: Sequence[Scorer], folds: Sequence[Sequence[Copy]]) -> Self:
        """Pair the copies within each fold."""
        paired = [_pairs(copies) for copies in folds]
        scores = [
            scorer.scores(Conditions([x.voiceprint for x in copies], own.known, own.questioned))
            for scorer, copies, own in zip(scorers, folds, paired, strict=True)
        ]
        pairs, copies = Pairs.joined(paired).of_both_kinds(), [*chain(*folds)]
        prints = [copy.voiceprint for copy in copies]
        typical = np.mean([one.scene.patterns for one in prints], axis=0)
        trials = Conditions(prints, pairs.known, pairs.questioned, typical)
        first, second = np.array([copy.scene for copy in copies])[[pairs.known, pairs.questioned]]
        kinds = np.where(first == second, first == 0, 2)
        corpora = np.array([copy.recording.corpus or "" for copy in copies])[pairs.known]
        terms = terms_of(trials, TERMS)
        return cls(pairs, np.hstack(scores), terms, trials.classes(), kinds, corpora, typical)

    def fitted(self) -> tuple[Calibration, Corroboration]:
        """The calibration of each score, with the bounds that the two together support."""
        weights = balanced(self.pairs.same, len(_WEIGHTS) * self.classes + self.kinds)
        weights *= _WEIGHTS[self.kinds]
        terms = {name: self.terms[name] for name in _SECOND_TERMS}
        sturdy = fit_calibration(self.pairs, self.scores[-1], terms, weights)
        sturdy = sturdy.lowered("constant", math.log(_MARGIN))
        if len(self.scores) == 1:
            sturdy = sturdy.lowered("shared script", math.log(_SCRIPT_MARGIN))
        second = Corroboration(sturdy, free=math.log(7), kept=0.05)
        ceilings = second.ceilings(self.scores[-1], self.terms)
        terms = {name: self.terms[name] for name in _FIRST_TERMS}
        first = fit_calibration(self.pairs, self.scores[0], terms, weights, ceilings, second.kept)
        ratios = self._log_ratios(first, second)
        return bounded_by_class(first, self.pairs, ratios, self.classes, len(CLASSES)), second

    def log10_lr(self, calibration: Calibration, corroboration: Corroboration) -> Doubles:
        """What a model with these parts would report."""
        return calibration.bounded(self._log_ratios(calibration, corroboration), self.classes)

    def checks(self) -> Iterator[CorpusCheck]:
        """Calibrate on all corpora but one, and measure on that one's speech as it was recorded."""
        for corpus in np.unique(self.corpora):
            others = self.only(self.corpora != corpus)
            own = self.only((self.corpora == corpus) & (self.kinds == 1))
            if len(np.unique(others.pairs.same)) == 2 and not (same := own.pairs.same).all():
                ratios = own.log10_lr(*others.fitted())
                cllr = metrics.cllr(same, ratios, base=10) if same.any() else None
                yield CorpusCheck(str(corpus), float(np.mean(ratios[~same] > 1)), cllr)

    def _log_ratios(self, first: Calibration, second: Corroboration) -> Doubles:
        ratios = first.unbounded(self.scores[0], self.terms)
        return second.limited(ratios, self.scores[-1], self.terms)

    def only(self, chosen: NDArray[np.bool_]) -> Self:
        """Some of the trials."""
        return replace(
            self,
            pairs=self.pairs.only(chosen),
            scores=self.scores[:, chosen],
            terms={name: values[chosen] for name, values in self.terms.items()},
            classes=self.classes[chosen],
            kinds=self.kinds[chosen],
            corpora=self.corpora[chosen],
        )


def _pairs(copies: Sequence[Copy]) -> Pairs:
    """All fair pairs within a scene, and a sample of the strangers across scenes."""
    p_female = defaultdict(list)
    for copy in copies:
        p_female[copy.recording.speaker].append(copy.voiceprint.assessment.posterior.p_female)
    recordings = [copy.recording for copy in copies]
    pairs = Pairs.fair(
        [x.speaker for x in recordings],
        [x.session or x.path for x in recordings],
        # A man against a woman is easy, also where the corpus does not say which is which.
        [x.sex or ("F" if np.mean(p_female[x.speaker]) > 0.5 else "M") for x in recordings],
        populations=[*map(population_of, recordings)],
    )
    scenes = np.array([copy.scene for copy in copies])
    needed = pairs.same | (scenes[pairs.known] == scenes[pairs.questioned])
    share = _STRANGERS_ACROSS_SCENES / max(1, len(needed))
    return pairs.only(needed | (np.random.default_rng(0).random(len(needed)) < share))
