import csv
import shutil

import numpy as np
import pytest

import voxtrace as vt
from voxtrace.io import examples
from voxtrace.papers.xing2010 import split

MANIFEST = examples.folder() / "manifest.csv"
SMALL = ["--components", 8, "--iterations", 2]


def test_reproduce_prints_the_table_and_draws_the_curves(cli, tmp_path):
    tables = []
    for name, options in ("plain", []), ("channel", ["--random-channel"]):
        out = tmp_path / f"{name}.csv"
        result = cli(
            "reproduce", "xing2010", MANIFEST, *SMALL, "--nap-rank=2", "--csv", out, *options
        )
        assert result.exit_code == 0
        assert "4.56" in result.output
        assert (tmp_path / f"{name}-det.png").read_bytes().startswith(b"\x89PNG")
        tables.append(list(csv.DictReader(out.read_text().splitlines())))
    assert [row["kernel"] for row in tables[0]] == ["linear", "poly", "rbf", "kl", "nap"]
    assert list(tables[0][0]) == ["kernel", "eer", "min_dcf", "normalised_min_dcf", "note"]
    assert "target prior 0.01; not normalised" in result.stdout
    for row in tables[1]:
        assert float(row["normalised_min_dcf"]) == pytest.approx(10 * float(row["min_dcf"]))
    assert float(tables[0][-1]["eer"]) < min(0.15, float(tables[1][-1]["eer"]))


def test_no_test_segment_trains():
    speakers = list("ababababcccd")
    train, test = split(speakers, seed=1)
    assert sorted(train + test) == list(range(12))
    assert sorted(speakers[i] for i in test) == list("aabbc")


def test_a_ubm_and_then_a_verifier(cli, tmp_path):
    assert cli("train", "ubm", MANIFEST, "-o", tmp_path / "ubm", *SMALL).exit_code == 0
    for name, options in ("given", ["--ubm", tmp_path / "ubm"]), ("own", SMALL):
        result = cli("train", "verifier", MANIFEST, "-o", tmp_path / name, "--nap-rank=2", *options)
        assert result.exit_code == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["given", "own", "ubm"]
    given, own = (vt.SpeakerVerifier.load(tmp_path / name) for name in ("given", "own"))
    probe = [examples.folder() / "norman-2.opus"]
    assert given.predict(probe) == ["norman"]
    assert np.array_equal(given.scores(probe), own.scores(probe))


def test_a_bad_file_costs_one_recording_and_no_input_is_replaced(cli, tmp_path):
    corpus = shutil.copytree(examples.folder(), tmp_path / "corpus")
    (corpus / "cori-2.opus").write_text("not audio")
    result = cli("train", "ubm", corpus / "manifest.csv", "-o", tmp_path / "ubm", *SMALL)
    assert result.exit_code == 1
    assert "cori-2.opus" in result.stderr
    assert vt.Supervectors.load(tmp_path / "ubm").n_components == 8
    result = cli("train", "ubm", corpus / "manifest.csv", "-o", corpus / "manifest.csv")
    assert "would replace the input" in result.stderr


def test_a_ubm_also_serves_a_comparison_model_and_the_experiment(cli, tmp_path):
    ubm, model, table = (tmp_path / name for name in ("ubm", "model", "table.csv"))
    assert cli("train", "ubm", MANIFEST, "-o", ubm, "--preset=xing2010", *SMALL).exit_code == 0
    assert cli("train", "comparison", MANIFEST, "-o", model, "--ubm", ubm).exit_code == 0
    call = vt.augment.shift(vt.load(examples.folder() / "john-2.opus"), "pitch", 3)
    right, wrong = (
        vt.compare(examples.folder() / f"{name}-1.opus", call, model=model)
        for name in ("john", "cori")
    )
    assert "20-5512.5 Hz with 1 UBMs of 8 components" in right.settings
    assert right.log10_lr > wrong.log10_lr
    words = ["reproduce", "xing2010", MANIFEST, "--nap-rank=2", "--ubm", ubm, "--csv", table]
    assert cli(*words).exit_code == 0
    assert float([*csv.DictReader(table.read_text().splitlines())][-1]["eer"]) < 0.15


def test_nap_that_cannot_be_fitted_is_said_and_not_shown_as_a_result(cli, tmp_path):
    def corpus(count):
        names = ("john", "cori", "norman")
        rows = [f"{MANIFEST.parent}/{x}-{i + 1}.opus,{x}" for x in names for i in range(count)]
        (path := tmp_path / "corpus.csv").write_text("\n".join(["path,speaker", *rows]))
        return path

    table = tmp_path / "table.csv"
    for training, fitted in (1, False), (2, True):
        result = cli("reproduce", "xing2010", corpus(2 * training), *SMALL, "--csv", table)
        assert ("NAP could not be fitted" not in result.stdout) == fitted
        nap = list(csv.DictReader(table.read_text().splitlines()))[-1]
        assert (nap["kernel"], bool(nap["eer"])) == ("nap", fitted)
        result = cli("train", "verifier", corpus(training), *SMALL, "-o", tmp_path / "model")
        assert ("NAP could not be fitted" not in result.stderr) == fitted


def test_validate_defines_both_forms_of_min_dcf(cli, tmp_path):
    # Missing one target in four, with no false alarm, costs 10 * 0.01 / 4.
    (tmp_path / "s.csv").write_text("label,log10_lr\n1,3\n1,3\n1,3\n1,-1\n0,0\n0,-2\n")
    result = cli("validate", tmp_path / "s.csv", "-o", tmp_path)
    costs = "miss cost 10, false alarm cost 1, target prior 0.01"
    assert f"minDCF: {costs}; not normalised" in result.stdout
    table = csv.DictReader((tmp_path / "metrics.csv").read_text().splitlines())
    rows = {row["measure"]: row for row in table}
    for name, value in ("minDCF", 0.025), ("normalised minDCF", 0.25):
        assert float(rows[name]["value"]) == pytest.approx(value)
        assert costs in rows[name]["note"]
