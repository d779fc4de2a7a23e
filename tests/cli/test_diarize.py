import csv
import json

import pytest

import voxtrace as vt
from calls import call, saved
from voxtrace.io.annotations import read_annotation
from voxtrace.speaker.comparison_model import SHIPPED


@pytest.fixture
def file(tmp_path):
    return saved(tmp_path / "the call.wav", call("cori", "norman", hold_seconds=6)[0])


def test_turns_can_be_handed_back_in_every_form(cli, file, tmp_path):
    forms = {"--rttm": "a.rttm", "--praat": "a.TextGrid", "--audacity": "a.txt", "--plot": "a.png"}
    result = cli("diarize", file, *(f"{flag}={tmp_path / name}" for flag, name in forms.items()))
    assert result.exit_code == 0
    assert all(word in result.stdout for word in ("S1", "S2", "s of music"))
    assert (tmp_path / forms.pop("--plot")).read_bytes().startswith(b"\x89PNG")
    [wanted] = json.loads(cli("analyze", file, "--voice", "S2", "--json").stdout)
    for name in forms.values():
        handed = cli("analyze", file, "--segments", tmp_path / name, "--label", "S2", "--json")
        [row] = json.loads(handed.stdout)
        assert (row["sex"], row["voices"], row["cautions"]) == ("male", 1, None)
        assert row["speech_seconds"] == wanted["speech_seconds"]


def test_one_rttm_holds_a_batch_despite_a_bad_file(cli, file, tmp_path, example):
    (bad := tmp_path / "bad.wav").write_text("no audio")
    result = cli("diarize", file, bad, example("norman-1"), "--rttm", out := tmp_path / "all.rttm")
    assert result.exit_code == 1
    assert "bad.wav" in result.stderr
    voices = [
        {x.label for x in read_annotation(out, [n]).segments} for n in ("the call", "norman-1")
    ]
    assert voices == [{"S1", "S2"}, {"S1"}]


def test_mistakes_are_refused_before_the_work(cli, file, tmp_path, example):
    for words, message in (
        (("diarize", file, "--rttm", file), "names a recording"),
        (("diarize", file, example("norman-1"), "--praat", tmp_path / "a"), "only --rttm"),
        (("diarize", file, "--plot", tmp_path / "a.gif"), "must end in"),
        (("diarize", file, "--model", SHIPPED.with_name("voice.safetensors")), "of kind 'voice'"),
        (("analyze", file, "--voice", "first"), "is no voice"),
        (("analyze", file, "--voice", 1, "--each-voice"), "exclude"),
    ):
        result = cli(*words)
        assert result.exit_code
        assert message in result.stderr


def test_a_batch_has_a_row_for_each_recording_or_for_each_voice(cli, file, tmp_path, example):
    def rows(*options):
        cli("analyze", file, example("norman-1"), "--csv", tmp_path / "out.csv", *options)
        with (tmp_path / "out.csv").open(encoding="utf-8-sig") as table:
            return [(row["voices"], row["voice"], row["sex"]) for row in csv.DictReader(table)]

    each = rows("--each-voice")
    assert each == [("2", "1", "female"), ("2", "2", "male"), ("1", "", "male")]
    assert rows() == [each[vt.analyze(file).voice - 1], each[2]]


def test_compare_shows_each_voice_and_takes_the_one_that_is_chosen(cli, file, example):
    known = example("norman-1")
    shown = cli("compare", known, file).stdout
    found = json.loads(cli("compare", known, file, "--json").stdout)
    for voice in found["voices"]:
        assert f"S{voice['voice']} of 2, at {voice['stretches'][0][0]:.1f}-" in shown
        assert f"{voice['log10_lr']:+.2f}" in shown
    chosen = json.loads(cli("compare", known, file, "--questioned-voice", 2, "--json").stdout)
    assert chosen["log10_lr"] == pytest.approx(found["voices"][1]["log10_lr"])
    assert "--known-voice" in cli("compare", file, known).stderr
    assert cli("compare", file, known, "--known-voice", "S2").exit_code == 0


def test_a_trained_model_serves_diarize(cli, file, tmp_path, example, monkeypatch):
    from voxtrace.speaker import diarizer_training, frame_training
    from voxtrace.speech import content_training

    monkeypatch.setattr(content_training, "_MOST_GROUPS", 3)
    monkeypatch.setattr(frame_training, "_STEPS_PER_SCENE", 40)
    monkeypatch.setattr(diarizer_training, "_CALLS_PER_RECORDING", 14)
    paths = sorted(example("norman-1").parent.glob("*.opus"))
    rows = "".join(f"{path},{path.stem}\n" for path in paths)
    (table := tmp_path / "list.csv").write_text(f"path,speaker\n{rows}")
    model = tmp_path / "turns"
    assert cli("train", "turns", table, "-o", model).exit_code == 0
    truth = call("cori", "norman")[1]
    found = vt.diarize(call("cori", "norman")[0], speakers=2, model=model)
    assert vt.diarization_error(truth, found.turns, collar=0.25).rate < 0.2
    assert cli("diarize", file, "--model", model).exit_code == 0
    few = cli(
        "train", "turns", example("norman-1").with_name("manifest.csv"), "-o", tmp_path / "few"
    )
    assert "12 speakers or more" in few.stderr
