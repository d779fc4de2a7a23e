"""`voxtrace features`."""

import csv
import shutil

import numpy as np
import pytest

import voxtrace as vt
from voxtrace.io import examples

JOHN, CORI = (examples.folder() / f"{name}-1.opus" for name in ("john", "cori"))


def expected(path, kind):
    sound = vt.load(path, 16000).samples, 16000
    if kind == "formants":
        found = vt.formants(*sound)
        return np.hstack([found.frequencies, found.bandwidths, found.intensities])
    return vt.mfcc(*sound) if kind == "mfcc" else vt.f0(*sound).frequencies[:, None]


@pytest.fixture
def tree(tmp_path):
    for name, source in [("a b/1.opus", JOHN), ("c/1.opus", CORI), ("c/1.wav", JOHN)]:
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, tmp_path / "in" / name)
    (tmp_path / "in/c/0.wav").write_text("broken")
    return tmp_path / "in"


@pytest.mark.parametrize("kind", ["mfcc", "formants", "f0"])
def test_csv_and_npy_hold_the_features(kind, cli, tmp_path):
    for out in (tmp_path / "x.csv", tmp_path / "x.npy"):
        assert not cli(
            "features", JOHN, "--kind", kind, "--sample-rate", 16000, "-o", out
        ).exit_code
    np.testing.assert_array_equal(np.load(tmp_path / "x.npy"), expected(JOHN, kind))
    table = np.genfromtxt(tmp_path / "x.csv", delimiter=",", skip_header=1)
    np.testing.assert_array_equal(table[:, 2:].astype("f4"), expected(JOHN, kind))
    np.testing.assert_allclose(np.diff(table[:, 1]), 0.01, atol=1e-6)


def test_ark_opens_in_kaldiio_and_a_bad_file_costs_one_entry(tree, cli, tmp_path):
    kaldiio = pytest.importorskip("kaldiio")
    result = cli("features", tree, "--sample-rate", 16000, "-o", out := tmp_path / "x.ark")
    assert result.exit_code == 1
    assert "0.wav: is not a recording" in result.stderr
    found = dict(kaldiio.load_ark(str(out)))
    assert list(found) == ["a_b-1", "c-1", "c-1-2"]
    np.testing.assert_array_equal(found["c-1"], expected(CORI, "mfcc"))


def test_a_folder_gets_a_file_each_and_an_index(tree, cli, tmp_path):
    cli("features", tree, "-o", out := tmp_path / "out")
    rows = list(csv.DictReader((out / "index.csv").read_text().splitlines()))
    assert [row["features"] for row in rows] == ["a_b-1.npy", "", "c-1.npy", "c-1-2.npy"]
    assert np.load(out / "c-1.npy").shape == (int(rows[2]["frames"]), 13)


def test_inputs_and_earlier_results_are_kept(tree, cli, tmp_path):
    (manifest := tmp_path / "m.csv").write_text(f"path\n{JOHN}\n")
    assert "would replace the input" in cli("features", manifest, "-o", manifest).stderr
    assert cli("features", tree / "c/0.wav", "-o", manifest).exit_code == 1
    assert manifest.read_text() == f"path\n{JOHN}\n"


@pytest.mark.parametrize("name", ["out.npy", "out.csv", "out.ark", "out"])
def test_a_second_export_replaces_the_first(cli, example, tmp_path, name):
    def written():
        return {p.name: p.read_bytes() for p in tmp_path.rglob("*") if p.is_file()}

    results = []
    for kind in ("mfcc", "f0"):
        assert not cli(
            "features", example("john-1"), "--kind", kind, "-o", tmp_path / name
        ).exit_code
        results.append(written())
    assert results[0].keys() == results[1].keys()
    assert sum(map(len, results[1].values())) < sum(map(len, results[0].values()))
