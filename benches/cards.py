"""Prints the accuracy figures of the README and the model cards.

    python -m benches.cards [--model FILE] FOLDER...

A folder holds any of these tables, with paths that count from it:

- trials-NAME.csv: known, questioned and same (1 or 0)
- copies.csv: the same and copy, which is "wav" for a call's original and names each other format
- cases-NAME.csv: path, sex, and semitones or formant_semitones. Detection is measured against
  cases-clean.csv, or cases-phone.csv for a NAME that ends in "phone"

A refusal counts as no information. With a comparison model, the cases are left out.
"""

import csv
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path

import click
import numpy as np

import voxtrace as vt
from voxtrace import batch, metrics
from voxtrace.cli._output import print_table
from voxtrace.speaker.comparison_model import comparison_model

NATURAL = ("cases-clean", "cases-phone")


def column(table: Path, name: str) -> np.ndarray:
    with table.open(newline="", encoding="utf-8") as file:
        return np.array([row.get(name, "") for row in csv.DictReader(file)])


def ratios(table: Path, model: Path | None) -> np.ndarray:
    return np.nan_to_num(vt.score(vt.read_trials(table), model=model).log10_lr)


def trial_row(table: Path, model: Path | None) -> list[object]:
    same, found = column(table, "same") == "1", ratios(table, model)
    row: list[object] = [table.stem, *(f"{np.mean(found[~same] > x):.1%}" for x in (1, 2))]
    if same.any():
        cllr = metrics.cllr(same, found, base=10)
        row += [f"{np.mean(found[same] < -1):.1%}", f"{metrics.eer(same, found):.1%}"]
        row += [f"{cllr:.3f}", f"{cllr - metrics.min_cllr(same, found):.3f}"]
    return row


def copy_rows(table: Path, model: Path | None) -> Iterator[list[object]]:
    kinds, found = column(table, "copy"), ratios(table, model)
    for kind in sorted(set(kinds) - {"wav"}):
        yield [kind, np.quantile(np.abs(found[kinds == kind] - found[kinds == "wav"]), 0.9)]


def case_rows(folder: Path) -> Iterator[list[object]]:
    p_disguised = {}
    for table in sorted(folder.glob("cases-*.csv"), key=lambda x: x.stem not in NATURAL):
        heading = "semitones" if column(table, "semitones")[0] else "formant_semitones"
        neutral = {"p_female": 0.5, "p_disguised": 0.5, heading: 0}
        rows = [x.row() if isinstance(x, vt.Analysis) else neutral for x in analysed(table)]
        female, disguised, shift = (np.array([x[name] for x in rows]) for name in neutral)
        p_disguised[table.stem] = disguised
        sex, truth = column(table, "sex"), column(table, heading)
        labels, female = sex[sex != ""] == "F", female[sex != ""]
        natural = p_disguised.get(NATURAL[table.stem.endswith("phone")], disguised)
        kinds = np.repeat([0, 1], [len(natural), len(disguised)])
        yield [
            table.stem,
            metrics.auc(labels, female) if 0 < labels.mean() < 1 else None,
            f"{np.mean(np.abs(female - labels) > 0.9):.1%}",
            np.abs(shift - truth.astype(float)).mean() if truth[0] else None,
            "" if natural is disguised else f"{metrics.eer(kinds, np.r_[natural, disguised]):.1%}",
            f"{np.mean(disguised >= 0.5):.1%}",
            f"{np.mean(disguised < 0.1):.1%}",
        ]


def analysed(table: Path) -> Iterator[vt.Analysis | vt.VoxtraceError]:
    return batch.each_or_error(vt.analyze, [table.parent / x for x in column(table, "path")], "")


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=Path)
@click.option("--model", type=Path)
def main(folders: tuple[Path, ...], model: Path | None) -> None:
    checks = map(astuple, comparison_model(model).reference.checks)
    print_table("Left out of the calibration", ["corpus", "strangers >10", "Cllr"], checks)
    for folder in folders:
        names = ["trials", "strangers >10", ">100", "true <0.1", "EER", "Cllr", "above its minimum"]
        tables = sorted(folder.glob("trials-*.csv"))
        print_table(folder.name, names, (trial_row(table, model) for table in tables))
        for table in folder.glob("copies.csv"):
            print_table(folder.name, ["copy", "90% move under"], copy_rows(table, model))
        if model:
            continue
        names = ["cases", "sex AUC", "sure, wrong", "shift error", "EER", "disguised", "natural"]
        print_table(folder.name, names, case_rows(folder))


if __name__ == "__main__":
    main()
