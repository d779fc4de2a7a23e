import csv
import shutil

import numpy as np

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
    assert list(tables[0][0]) == ["kernel", "eer", "min_dcf"]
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
    result = cli("train", "ubm", corpus / "manifest.csv", "-o", corpus / "cori-1.opus")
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
