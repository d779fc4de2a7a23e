"""Selections and lists on the command line, and the cautions that reach its user."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import voxtrace as vt
from voxtrace.io import examples

TURNS = [("john-1", 0, 3, "Ann"), ("john-1", 3, 4, "B<b>"), ("john-2", 1, 5, "Ann")]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(examples.copy_to(tmp_path))
    lines = ("SPEAKER {} 1 {} {} <NA> <NA> {} <NA> <NA>\n".format(*turn) for turn in TURNS)
    Path("all.rttm").write_text("".join(lines))
    Path("known.csv").write_text("path,speaker,segments\njohn-1.opus,john,all.rttm\n")
    Path("trials.csv").write_text("known,questioned\njohn,john-2.opus\n")


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def test_files_share_an_rttm_and_each_needs_its_lines(cli):
    words = "john-1.opus john-2.opus john-3.opus --segments all.rttm --label Ann --json"
    first, second, third = json.loads(cli("analyze", *words.split()).stdout)
    assert (first["seconds"], second["seconds"], first["cautions"]) == (3, 5, None)
    assert 'no line for "john-3"' in third["error"]


@pytest.mark.parametrize(
    "command",
    [
        "analyze known.csv",
        "compare john-1.opus john-2.opus --segments all.rttm",
        "restore john-1.opus out.wav --semitones 2 --segments all.rttm",
        "score trials.csv --corpus known.csv",
        "search known.csv john-2.opus",
        "features known.csv --kind f0 --out out.npy",
    ],
)
def test_every_command_passes_on_a_caution(command, cli):
    result = cli(*command.split())
    assert result.exit_code == 0
    assert (result.stdout + result.stderr).count("labelled Ann, B<b>.") == 1


def test_so_do_the_report_the_tables_and_python(cli):
    words = "john-1.opus john-2.opus --known-segments all.rttm --report a.html --json"
    assert "Ann, B<b>" in json.loads(cli("compare", *words.split()).stdout)["cautions"][0]
    assert "Ann, B&lt;b&gt;" in Path("a.html").read_text("utf-8")
    cli("score", "trials.csv", "--corpus", "known.csv", "--csv", "out.csv")
    assert "Ann, B<b>" in rows("out.csv")[0]["cautions"]
    with pytest.warns(UserWarning, match="Ann, B<b>"):
        vt.restore(*vt.read_corpus("known.csv"), 2)


def test_each_side_of_a_call_scores_as_that_speaker(cli):
    john, cori = (vt.load(f"{name}-2.opus", 16000).samples[:96000] for name in ("john", "cori"))
    vt.save("call.wav", np.stack([john, cori]), 16000)
    Path("models").write_text("m1 john-1 john-3\n")
    Path("key").write_text("modelid\tsegmentid\tside\nm1\tcall\ta\nm1\tcall\tb\n")
    cli("score", "key", "--corpus", ".", "--enrolment", "models", "--csv", "out.csv")
    assert [(row["side"], float(row["log10_lr"]) > 0) for row in rows("out.csv")] == [
        ("a", True),
        ("b", False),
    ]


def test_validate_counts_and_draws_infinite_ratios(cli):
    Path("scores.csv").write_text("label,llr\n" + "1,2\n0,-2\n" * 3 + "0,inf\n1,-inf\n")
    result = cli("validate", "scores.csv")
    figures = {row["measure"]: float(row["value"]) for row in rows("validation/metrics.csv")}
    assert (result.exit_code, figures["EER"], figures["Cllr"]) == (0, 0.25, np.inf)
    assert "natural logarithms" in result.stdout
