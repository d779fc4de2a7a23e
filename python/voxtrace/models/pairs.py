"""Which pairs of labelled recordings are fair trials."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from voxtrace.errors import InputError

MOST_TRIALS = 2_000_000


@dataclass(frozen=True, eq=False)
class Pairs:
    """Trials between recordings, by their positions."""

    known: NDArray[np.intp]
    questioned: NDArray[np.intp]
    speakers: NDArray[np.intp]
    """A number for each recording's speaker."""

    @classmethod
    def fair(
        cls,
        speakers: Sequence[Any],
        sessions: Sequence[Any],
        sexes: Sequence[str | None],
        is_known: NDArray[np.bool_] | None = None,
        populations: Sequence[Any] | None = None,
    ) -> Self:
        """Pair one speaker only across sessions, and two only of one sex and population.

        Anything else would flatter the system. `is_known` splits the recordings into two sides;
        without it, each pair counts once. Past `MOST_TRIALS`, different-speaker pairs are sampled.
        """
        who, when = _numbered(speakers), _numbered(list(zip(speakers, sessions, strict=True)))
        sex = np.array([{"F": 1, "M": -1}.get(label or "", 0) for label in sexes])
        whence = _numbered(populations or [None] * len(who))
        everyone, rng = np.arange(len(who)), np.random.default_rng(0)
        left = everyone if is_known is None else everyone[is_known]
        share = MOST_TRIALS / max(1, len(left) * len(who) / 2)
        partners = []
        for i in left:
            strangers = (sex * sex[i] >= 0) & (whence == whence[i]) & (rng.random(len(who)) < share)
            fair = np.where(who == who[i], when != when[i], strangers)
            partners.append(everyone[fair & (everyone > i if is_known is None else ~is_known)])
        known = np.repeat(left, np.array([len(own) for own in partners], np.intp))
        return cls(known, np.concatenate([everyone[:0], *partners]), who)

    def of_both_kinds(self) -> Self:
        """These trials, unless they lack a kind."""
        if not self.same.any():
            raise InputError("no speaker has usable recordings from two sessions")
        if self.same.all():
            raise InputError("there are no two speakers of one sex with usable recordings")
        return self

    def only(self, chosen: NDArray[np.bool_]) -> Self:
        """Some of the trials."""
        return replace(self, known=self.known[chosen], questioned=self.questioned[chosen])

    @property
    def same(self) -> NDArray[np.bool_]:
        """Which trials have one speaker."""
        return np.asarray(self.speakers[self.known] == self.speakers[self.questioned])

    def speaker_counts(self, chosen: NDArray[np.bool_]) -> tuple[int, int]:
        """How many speakers the chosen trials of one speaker have, and those of two."""
        sides = self.speakers[[self.known, self.questioned]]
        true, false = (len(np.unique(sides[:, chosen & x])) for x in (self.same, ~self.same))
        return true, false

    @classmethod
    def joined(cls, parts: "Sequence[Pairs]") -> Self:
        """Trials among separate sets of recordings and speakers, numbered on in order."""
        starts = np.cumsum([0, *(len(part.speakers) for part in parts[:-1])])
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate([*map(np.add, column, starts)]) for column in columns))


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
