"""Which pairs of labelled recordings are fair trials, and the calibration that they give."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from voxtrace.arguments import Doubles
from voxtrace.errors import InputError
from voxtrace.models.calibration import Calibration, Terms

MOST_TRIALS = 2_000_000


@dataclass(frozen=True, eq=False)
class Pairs:
    """Trials between recordings, by their positions."""

    known: NDArray[np.intp]
    questioned: NDArray[np.intp]
    speakers: NDArray[np.intp]
    sessions: NDArray[np.intp]
    """A number for each recording's speaker, and for its session."""

    @classmethod
    def fair(
        cls,
        speakers: Sequence[Any],
        sessions: Sequence[Any],
        sexes: Sequence[str | None],
        is_known: NDArray[np.bool_] | None = None,
    ) -> Self:
        """Pair one speaker only across sessions, and never a man with a woman.

        Anything else would flatter the system. `is_known` splits the recordings into two sides;
        without it, each pair counts once. Past `MOST_TRIALS`, different-speaker pairs are sampled.
        """
        who, when = _numbered(speakers), _numbered(list(zip(speakers, sessions, strict=True)))
        sex = np.array([{"F": 1, "M": -1}.get(label or "", 0) for label in sexes])
        everyone, rng = np.arange(len(who)), np.random.default_rng(0)
        left = everyone if is_known is None else everyone[is_known]
        share = MOST_TRIALS / max(1, len(left) * len(who) / 2)
        partners = []
        for i in left:
            strangers = (sex * sex[i] >= 0) & (rng.random(len(who)) < share)
            fair = np.where(who == who[i], when != when[i], strangers)
            partners.append(everyone[fair & (everyone > i if is_known is None else ~is_known)])
        known = np.repeat(left, [len(own) for own in partners])
        pairs = cls(known, np.concatenate([everyone[:0], *partners]), who, when)
        if not pairs.same.any():
            raise InputError("no speaker has usable recordings from two sessions")
        if pairs.same.all():
            raise InputError("there are no two speakers of one sex with usable recordings")
        return pairs

    @property
    def same(self) -> NDArray[np.bool_]:
        """Which trials have one speaker."""
        return np.asarray(self.speakers[self.known] == self.speakers[self.questioned])

    def distinct(self) -> Doubles:
        """The numbers of pairs of one speaker's sessions, and of pairs of speakers."""
        counts = []
        for ids, chosen in ((self.sessions, self.same), (self.speakers, ~self.same)):
            a, b = ids[self.known[chosen]], ids[self.questioned[chosen]]
            counts.append(len(np.unique(np.minimum(a, b) * len(ids) + np.maximum(a, b))))
        return np.array(counts, np.float64)


def fit_calibration(
    pairs: Pairs,
    scores: Doubles,
    terms: Terms | None = None,
    classes: NDArray[np.intp] | None = None,
) -> Calibration:
    """Minimise Cllr, with both kinds of trial weighing the same in each of `classes`.

    As in `Calibration.bounded`, one pair of each kind is taken to be mislabelled, which keeps the
    slope finite on a few well-separated speakers.
    """
    named = {"constant": np.ones(len(scores)), **(terms or {})}
    values = np.stack(list(named.values()), axis=1)
    cells = np.zeros(len(scores), np.intp) if classes is None else classes
    same, counts = pairs.same, pairs.distinct()
    sizes = np.bincount(2 * cells + same, minlength=2 * cells.max() + 2).reshape(-1, 2)
    weights = np.sqrt(sizes.min(axis=1))[cells] / sizes[cells, same.astype(np.intp)]
    weights /= weights.sum()
    scale = max(scores.std(), 1e-9)
    standard = scores / scale
    doubt = 0.5 / (counts + 2)
    truth = np.where(same, 1 - doubt[0], doubt[1])
    penalty = np.tile(np.r_[1e-6, np.full(len(named) - 1, 0.02 / counts[0])], 2)

    def cost(parameters: Doubles) -> tuple[float, Doubles]:
        slope, offset = parameters.reshape(2, -1) @ values.T
        scaled = np.exp(slope.clip(-50, 50)) * standard
        ratios = scaled + offset
        miss = weights * (special.expit(ratios) - truth)
        loss = weights @ (np.logaddexp(0, ratios) - truth * ratios) + penalty @ parameters**2
        return loss, np.r_[(miss * scaled) @ values, miss @ values] + 2 * penalty * parameters

    found = optimize.minimize(cost, np.zeros(len(penalty)), jac=True, method="BFGS")
    slope, offset = found.x.reshape(2, -1)
    slope[0] -= np.log(scale)
    return Calibration(tuple(named), slope, offset, counts)


def require_unseen(speakers: Iterable[Any], seen: Collection[str]) -> None:
    """Refuse to measure a model on speakers that it was fitted to."""
    if shared := sorted({str(name) for name in speakers if str(name) in seen}):
        raise InputError(
            f"the model was trained or calibrated on {len(shared)} of these speakers "
            f"({', '.join(shared[:5])}), which would flatter it; leave them out"
        )


def _numbered(labels: Sequence[Any]) -> NDArray[np.intp]:
    numbers: dict[Any, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.intp)
