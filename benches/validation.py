"""Whether the cross-validated Cllr of `validate` is what its model then gets on other speakers.

    python -m benches.validation MANIFEST [--steps pitch,phone] [--speakers 20] [--splits 4]

Each split draws so many speakers as the reference, and as many others to measure the written model
on. With --steps, the questioned side of both halves is degraded as by `validate --questioned-as`.
"""

from pathlib import Path

import click
import numpy as np

import voxtrace as vt
from voxtrace.case.reference_set import ReferenceSet
from voxtrace.case.validating import Validation
from voxtrace.speaker.adaptation import reprinted


def among(reference: ReferenceSet | None, speakers: np.ndarray) -> ReferenceSet | None:
    if reference is None:
        return None
    return ReferenceSet([x for x in reference.members if x.recording.speaker in speakers], [])


def cllr_of(model, known: ReferenceSet, questioned: ReferenceSet | None) -> float:
    both, pairs = known.paired(questioned)
    trials = model.conditions(reprinted(model, both.prints), pairs.known, pairs.questioned)
    ratios = model.calibration.bounded(model.log_ratios(trials), trials.classes())
    return vt.metrics.cllr(pairs.same, ratios, base=10)


@click.command(help=__doc__)
@click.argument("manifest", type=Path)
@click.option("--steps", help="Such as pitch,phone. The questioned side is also cut to 10 s.")
@click.option("--speakers", default=20)
@click.option("--splits", default=4)
def main(manifest: Path, steps: str | None, speakers: int, splits: int) -> None:
    known, questioned = ReferenceSet.of(vt.read_corpus(manifest), None), None
    if steps:
        how = [vt.Degradation(steps.split(","), seconds=10)] * len(known.members)
        questioned = known.degraded("questioned", how, None, seed=0)
    print("split  before  cross-validated (95%)  on the others  adapted")
    for split in range(splits):
        order = np.random.default_rng(split // 2).permutation(sorted(set(known.speakers)))
        halves = [order[:speakers], order[speakers : 2 * speakers]][:: -1 if split % 2 else 1]
        own, others = ((among(known, half), among(questioned, half)) for half in halves)
        found = Validation.of(*own, None, "half", seed=0)
        value, low, high = found.recalibrated_summary.cllr
        actual = cllr_of(found.recalibrated, *others)
        verdict = "within" if low <= actual <= high else "OUTSIDE"
        print(
            f"{split:5}  {found.summary.cllr.value:6.3f}  {value:.3f} ({low:.3f} to {high:.3f}) "
            f"{actual:14.3f}  {found.adapted!s:7}  {verdict}"
        )


if __name__ == "__main__":
    main()
