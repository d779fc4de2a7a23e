"""From `train comparison --encoder` to every command that takes the model."""

import csv
import hashlib

import pytest
from click.testing import CliRunner

import voxtrace as vt
from networks import save_network, weights
from voxtrace.cli import main


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    return save_network(tmp_path_factory.mktemp("encoder") / "tiny.onnx", matrix=weights(heard=50))


@pytest.fixture(scope="module")
def model(network, manifest):
    path = network.with_name("neural.safetensors")
    words = ["train", "comparison", manifest, "--encoder", network, "-o", path]
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return path


def test_the_report_names_the_encoder(model, network, cli, example, tmp_path):
    words = example("john-1"), example("john-2"), "--model", model, "--report", tmp_path / "r.html"
    assert cli("compare", *words).exit_code == 0
    page = (tmp_path / "r.html").read_text("utf-8")
    assert str(network) in page
    assert hashlib.sha256(network.read_bytes()).hexdigest() in page


def test_a_disguised_voice_is_found_among_others(model, manifest, cli, example, tmp_path):
    known = tmp_path / "known.csv"
    rows = [[x.path, x.speaker] for x in vt.read_corpus(manifest) if x.name != "john-2.opus"]
    with known.open("w", newline="") as file:
        csv.writer(file).writerows([["path", "speaker"], *rows])
    cli("disguise", example("john-2"), call := tmp_path / "call.wav", "--pitch", 5)
    assert cli("search", known, call, "--model", model, "--csv", tmp_path / "o.csv").exit_code == 0
    with (tmp_path / "o.csv").open(encoding="utf-8-sig") as file:
        found = {row["speaker"]: float(row["log10_lr"]) for row in csv.DictReader(file)}
    assert found["john"] > max(found[name] for name in ("cori", "kristin", "ljspeech"))


def test_a_changed_encoder_is_one_error(model, cli, example, tmp_path):
    other = {"VOXTRACE_ENCODER": str(save_network(tmp_path / "other.onnx", matrix=weights(seed=1)))}
    (copy := tmp_path / "copy.safetensors").write_bytes(model.read_bytes())
    result = cli("diarize", example("john-1"), "--model", copy, env=other)
    assert result.exit_code == 1
    assert "other.onnx: is not the encoder" in " ".join(result.output.split())


def test_training_spares_the_encoder_and_mixes_no_methods(network, manifest, cli, tmp_path):
    before, words = network.read_bytes(), ["train", "comparison", manifest, "--encoder", network]
    assert cli(*words, "-o", network).exit_code == 1
    assert network.read_bytes() == before
    assert "takes the place of" in cli(*words, "--components=8", "-o", tmp_path / "m").output
