"""The tables, the plots and the model that a validation leaves in a folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxtrace import metrics
from voxtrace.arguments import Doubles
from voxtrace.case.figures import save_figure
from voxtrace.case.performance_plots import det_figure, ece_figure, tippett_figure
from voxtrace.case.validating import Validation
from voxtrace.io.tables import write_columns, write_table
from voxtrace.validation import Summary

OF_SCORES = ("metrics.csv", "det.png", "tippett.png", "ece.png")
OF_RECORDINGS = (*OF_SCORES, "trials.csv", "model.safetensors")
_RECALIBRATED_NOTE = "of model.safetensors, fitted for each trial without its speakers"


def write_scores(
    folder: Path,
    name: str,
    same: NDArray[np.bool_],
    log10_lr: Doubles,
    summary: Summary,
    inputs: Sequence[Any],
) -> None:
    """Write `OF_SCORES` for the system of this `name`."""
    _write(folder, _rows(summary), {name: log10_lr}, same, inputs)


def write_validation(folder: Path, found: Validation, inputs: Sequence[Any]) -> None:
    """Write `OF_RECORDINGS`."""
    after = found.recalibrated_summary
    estimates = {"eer": after.eer, "cllr": after.cllr, "min_cllr": after.min_cllr}
    rows = [[f"{name}_recalibrated", *x, _RECALIBRATED_NOTE] for name, x in estimates.items()]
    systems = {"Recalibrated": found.recalibrated_log10_lr, "Before": found.log10_lr}
    _write(folder, _rows(found.summary) + rows, systems, found.same, inputs)
    trials, model = OF_RECORDINGS[len(OF_SCORES) :]
    write_columns(folder / trials, found.trials(), inputs)
    found.recalibrated.save(folder / model, inputs)


def _rows(summary: Summary) -> list[list[Any]]:
    return [[*row, metrics.DCF_NOTES.get(row[0])] for row in summary.rows()]


def _write(
    folder: Path,
    rows: list[list[Any]],
    systems: dict[str, Doubles],
    same: NDArray[np.bool_],
    inputs: Sequence[Any],
) -> None:
    table, *plots = OF_SCORES
    write_table(folder / table, ["measure", "value", "low", "high", "note"], rows, inputs)
    ratios, before = next(iter(systems.values())), [*systems.values(), None][1]
    earlier = None if before is None else (before[same], before[~same])
    figures = (
        det_figure({name: (same, own) for name, own in systems.items()}),
        tippett_figure(ratios[same], ratios[~same], before=earlier),
        ece_figure(same, ratios, before=before),
    )
    for name, figure in zip(plots, figures, strict=True):
        save_figure(folder / name, figure, inputs)
