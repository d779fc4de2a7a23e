"""From `train comparison --encoder` to every command that takes the model."""

import csv
import hashlib
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import voxtrace as vt
from networks import save_network, weights
from voxtrace.augment.conversations import conversation
from voxtrace.cli import main
from voxtrace.io.tables import write_table
from voxtrace.speaker import comparison_training, encoder_training
from voxtrace.speaker.comparison_model import SHIPPED, comparison_model
from voxtrace.speaker.encoder import NeuralEmbedder
from voxtrace.speaker.terms import TERMS
from voxtrace.speech.front_end import RATE


def rows_of(table):
    with table.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def calls_of(monkeypatch, owner, name):
    """A list that gains the arguments of each call of a method."""
    calls, method = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(args) or method(*args))
    return calls


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    return save_network(tmp_path_factory.mktemp("encoder") / "tiny.onnx", matrix=weights(heard=50))


@pytest.fixture(scope="module")
def model(network, manifest):
    path = network.with_name("neural.safetensors")
    words = ["train", "comparison", manifest, "--encoder", network, "-o", path]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(comparison_training, "_ENCODER_EFFORT", comparison_training._Effort(3, 2))
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return path


@pytest.fixture
def with_turns(model, manifest, monkeypatch):
    """Five speakers are too few to count voices by, so `model` has the shipped turn model."""
    monkeypatch.setattr(encoder_training, "_LEAST_TURN_SPEAKERS", 5)
    plain, path = comparison_model(model), model.with_name("turns.safetensors")
    embedder, recordings = plain.scorer.bands[0].embedder, vt.read_corpus(manifest)
    diarizer = encoder_training.train_encoder_diarizer(embedder, recordings, [], seed=0)
    replace(plain, scorer=replace(plain.scorer, diarizer=diarizer)).save(path)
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
    write_table(known, ["path", "speaker"], rows)
    cli("disguise", example("john-2"), call := tmp_path / "call.wav", "--pitch", 5)
    saved = tmp_path / "list.safetensors"
    assert cli("enrol", known, "-o", saved, "--model", model).exit_code == 0
    assert cli("search", saved, call, "--model", model, "--csv", tmp_path / "o.csv").exit_code == 0
    found = {row["speaker"]: float(row["score"]) for row in rows_of(tmp_path / "o.csv")}
    assert found["john"] > max(found[name] for name in ("cori", "kristin", "ljspeech"))


def test_a_shared_script_withholds_support_but_gives_none_for_two_speakers(model):
    second, scores = comparison_model(model).corroboration, np.array([1e3, -1e3])
    varied = dict.fromkeys(TERMS, np.zeros(2))
    scripted = varied | {"shared script": np.full(2, 1.5)}
    lost = second.ceilings(scores, varied) - second.ceilings(scores, scripted)
    np.testing.assert_allclose(lost, [1.5 * np.log(10), 0])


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


@pytest.mark.parametrize(
    ("change", "passes"),
    [({}, {1}), ({"pitch": -5.5}, {1, 2}), ({"pitch": 7, "formants": 0}, {1, 2})],
)
def test_a_voice_is_embedded_at_most_twice(change, passes, model, example, monkeypatch):
    samples = vt.disguise(vt.load(example("john-1"), RATE).samples, RATE, **change)
    calls = calls_of(monkeypatch, NeuralEmbedder, "_summed")
    found = comparison_model(model).scorer.voiceprint(vt.Audio(samples, RATE))
    assert len(calls) in passes
    assert len(found.log_weights) > 2 or not change


def test_the_encoder_finds_turns_but_is_spared_one_plain_voice(with_turns, example, monkeypatch):
    voices = [vt.load(example(name), RATE) for name in ("cori-1", "norman-1")]
    call, truth = conversation(voices, np.random.default_rng(0), turn_seconds=(2, 3))
    calls = calls_of(monkeypatch, NeuralEmbedder, "embed_windows")
    vt.compare(example("kristin-3"), example("kristin-4"), model=with_turns)
    assert not calls
    errors = vt.diarization_error(truth, vt.diarize(call, speakers=2, model=with_turns).turns)
    assert errors[2] < 0.1 * errors[3]
    assert len(calls) == 1
    vt.compare(example("kristin-3"), call, model=with_turns)
    assert len(calls) == 2


def test_validate_scores_each_trial_by_a_model_that_lacks_its_speakers(
    network, manifest, cli, tmp_path, monkeypatch
):
    halves = [
        [x.path, f"{x.speaker}{i % 2}", x.sex] for i, x in enumerate(vt.read_corpus(manifest))
    ]
    write_table(table := tmp_path / "ten.csv", ["path", "speaker", "sex"], halves)
    monkeypatch.setattr(comparison_training, "_ENCODER_EFFORT", comparison_training._Effort(3, 1))
    fits = calls_of(monkeypatch, encoder_training, "numbered_speakers")
    words = "validate", table, "--encoder", network, "-o", tmp_path
    assert "not both" in cli(*words, "--model", SHIPPED).output
    assert cli(*words).exit_code == 0
    heard = [{x.recording.speaker for x, rows in zip(*fit, strict=True) if rows} for fit in fits]
    trials = rows_of(tmp_path / "trials.csv")
    assert {row["label"] for row in trials} == {"0", "1"}
    for row in trials:
        assert any(not {row["known_speaker"], row["questioned_speaker"]} & own for own in heard)
    written = comparison_model(tmp_path / "model.safetensors")
    assert str(network) in written.scorer.describe()
    assert written.speakers >= heard[-1] == {speaker for _, speaker, _ in halves}
