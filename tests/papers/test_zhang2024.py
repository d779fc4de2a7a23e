import csv
import shutil

import pytest

from voxtrace.io import examples
from voxtrace.io.corpus import read_corpus
from voxtrace.papers import formant_training
from voxtrace.papers.zhang2024 import reproduce


@pytest.fixture
def manifest(tmp_path, monkeypatch):
    monkeypatch.setattr(formant_training, "TRAINING_FRAMES", 200)
    lines = ["path,speaker,sex", "lost.wav,cori,F"]
    for recording in read_corpus(examples.folder() / "manifest.csv")[::2]:
        shutil.copy(recording.path, tmp_path)
        lines.append(f"{recording.name},{recording.speaker},{recording.sex}")
    (tmp_path / "corpus.csv").write_text("\n".join(lines))
    return tmp_path / "corpus.csv"


def test_the_command_prints_and_writes_all_three_tables(cli, manifest, tmp_path):
    result = cli("reproduce", "zhang2024", manifest, "--csv", tmp_path / "out.csv")
    assert result.exit_code == 0
    assert all(text in result.stdout for text in ("Table 2", "Table 4", "0.9937", "leaky"))
    assert "2 unseen speakers, after training on 3" in result.stdout
    assert "lost.wav" in result.stderr
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["table"] for row in rows] == ["2"] * 4 + ["3"] * 12 + ["4"] * 12
    assert min(float(row["leaky_frame_auc"]) for row in rows if row["setting"] == "tempo") > 0.8


def test_only_the_training_speakers_copies_are_fitted(manifest, monkeypatch):
    fitted, original = [], formant_training.checkpoints

    def spy(classifier, frames, is_female, iterations):
        fitted.append(len(frames))
        return original(classifier, frames, is_female, range(1, len(iterations) + 1))

    monkeypatch.setattr(formant_training, "checkpoints", spy)
    tables = reproduce(read_corpus(manifest))
    assert not set(tables.train_speakers) & set(tables.test_speakers)
    assert set(fitted) == {2 * len(tables.train_speakers), 6 * len(tables.train_speakers)}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("cori-1.opus,a,F\njohn-1.opus,b,M\nnorman-1.opus,c,M", "at least 2 women and 2 men"),
        ("cori-1.opus,a,F\njohn-1.opus,b,M\nnorman-1.opus,c,M\nlost.wav,d,F", "lost.wav"),
    ],
)
def test_too_few_speakers_is_a_clear_error(cli, manifest, rows, message):
    manifest.write_text(f"path,speaker,sex\n{rows}")
    result = cli("reproduce", "zhang2024", manifest)
    assert result.exit_code == 1
    assert message in result.stderr


def test_the_manifest_is_never_overwritten(cli, manifest):
    before = manifest.read_text()
    assert cli("reproduce", "zhang2024", manifest, "--csv", manifest).exit_code == 1
    assert manifest.read_text() == before
