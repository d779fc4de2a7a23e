"""No work is lost to a signal, an unwritable output, a narrow console or a closed pipe."""

import csv
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from voxtrace import progress
from voxtrace.io import examples

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and devices")
SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"]
VOICES = ["cori", "john", "kristin", "norman"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(examples.copy_to(tmp_path))
    Path("out").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "out"))
    pairs = "".join(f"{name}-1.opus,{name}-2.opus\n" for name in VOICES)
    Path("trials.csv").write_text(f"known,questioned\n{pairs}")
    listed = "".join(f"{name}-{i}.opus,{name}\n" for name in VOICES for i in (1, 2))
    Path("list.csv").write_text(f"path,speaker\n{listed}")


@pytest.fixture
def stopped(cli):
    """Runs a command on two threads, and signals it when its first batch has five results."""

    def run(words, name="SIGINT", disposition=signal.default_int_handler):
        def display(steps, *_):
            yield from islice(remaining := iter(steps), 5)
            signal.raise_signal(signal.Signals[name])
            yield from remaining

        before = signal.signal(signal.Signals[name], disposition)
        try:
            with progress.shown_by(display), threadpool_limits(2, user_api="voxtrace"):
                return cli(*words.split())
        finally:
            assert signal.signal(signal.Signals[name], before) == disposition

    return run


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def left():
    return sorted(str(path.relative_to("out")) for path in Path("out").rglob("*"))


@pytest.mark.parametrize(
    ("words", "name", "column", "finished"),
    [
        ("analyze list.csv --csv", "SIGINT", "path", 5),
        ("analyze list.csv --csv", "SIGTERM", "path", 5),
        ("score trials.csv --csv", "SIGHUP", "known", 2),
        # The fifth recording is one of two, and half a speaker would get another ratio.
        ("search list.csv john-3.opus --csv", "SIGINT", "speaker", 2),
        ("features list.csv --kind f0 --out", "SIGTERM", "path", 5),
    ],
)
def test_finished_rows_are_kept_beside_a_whole_table(cli, stopped, words, name, column, finished):
    assert cli(*words.split(), "out/rows.csv").exit_code == 0
    whole = rows("out/rows.csv")
    result = stopped(f"{words} out/rows.csv", name)
    assert result.exit_code == 128 + signal.Signals[name]
    assert "rows.partial.csv" in result.stderr
    assert left() == ["rows.csv", "rows.partial.csv"]
    assert rows("out/rows.csv") == whole
    kept = rows("out/rows.partial.csv")
    names = {row[column] for row in kept}
    assert len(names) == finished
    assert kept == [row for row in whole if row[column] in names]


def test_an_earlier_partial_table_stays(stopped):
    Path("out/rows.partial.csv").write_text("earlier")
    stopped("analyze list.csv --csv out/rows.csv")
    assert Path("out/rows.partial.csv").read_text() == "earlier"
    assert len(rows("out/rows.partial-2.csv")) == 5


def test_a_folder_of_features_gets_a_partial_index(stopped):
    stopped("features list.csv --out out")
    files = [row["features"] for row in rows("out/index.partial.csv")]
    assert len(files) == 5
    assert left() == sorted([*files, "index.partial.csv"])


def test_printed_findings_survive_and_say_that_they_are_incomplete(stopped):
    result = stopped("analyze list.csv")
    assert result.stdout.count(".opus\n") == 5
    assert result.stderr == "Stopped; the results are incomplete.\n"


def test_nohup_still_protects_a_run(stopped):
    assert stopped("analyze list.csv --csv out/rows.csv", "SIGHUP", signal.SIG_IGN).exit_code == 0
    assert len(rows("out/rows.csv")) == 8


@pytest.mark.parametrize("name", SIGNALS)
@pytest.mark.parametrize(
    "words",
    [
        "reproduce xing2010 manifest.csv --components 8 --csv out/table.csv",
        "validate manifest.csv -o out/figures",
        "train voice manifest.csv -o out/model",
    ],
)
def test_a_job_without_rows_leaves_nothing(stopped, words, name):
    assert stopped(words, name).exit_code == 128 + signal.Signals[name]
    assert left() == []


def test_a_stopped_training_leaves_only_what_it_resumes_from(stopped):
    result = stopped("train ubm manifest.csv -o out/model", "SIGTERM")
    assert "model.cache" in result.stderr
    assert {Path(name).suffix for name in left()} <= {".cache", ".TAG", ".npy"}
    assert not list(Path("out").rglob(".*"))


@pytest.mark.parametrize("place", ["loop", "john-1.opus", f"new/{'n' * 300}", "/dev/null"])
@pytest.mark.parametrize(
    "words",
    [
        "analyze list.csv --csv {}/a.csv",
        "analyze absent.wav --plot {}/a.png",
        "score trials.csv --csv {}/a.csv",
        "search list.csv absent.wav --csv {}/a.csv",
        "compare cori-1.opus absent.wav --report {}/a.html",
        "features list.csv --out {}/a.ark",
        "features list.csv --out {}/a",
        "validate manifest.csv -o {}",
        "train voice manifest.csv -o {}/a",
        "train comparison manifest.csv -o {}/a",
        "train ubm manifest.csv -o {}/a",
        "train verifier manifest.csv -o a --cache {}/a",
        "reproduce xing2010 manifest.csv --plot {}/a.png",
        "reproduce zhang2024 manifest.csv --csv {}/a.csv",
        "restore absent.wav {}/a.wav",
        "disguise absent.wav {}/a.wav",
    ],
)
def test_an_unwritable_output_is_refused_before_the_work(cli, words, place):
    """A batch that started would fail the test, and an absent input would be named first."""
    Path("loop").symlink_to("loop")
    with progress.shown_by(lambda *_: pytest.fail("the work began")):
        result = cli(*words.format(place).split())
    assert result.exit_code == 1
    assert result.stderr.startswith(f"Error: {place}")


@pytest.mark.parametrize(
    "words",
    [
        "analyze absent.wav --plot a.doc",
        "reproduce xing2010 manifest.csv --plot a.doc",
        "compare cori-1.opus absent.wav --report a.doc",
        "restore absent.wav a.doc",
        "disguise absent.wav a.doc",
    ],
)
def test_a_wrong_suffix_is_refused_before_the_work(cli, words):
    with progress.shown_by(lambda *_: pytest.fail("the work began")):
        assert cli(*words.split()).stderr.startswith("Error: a.doc: ")


def process(words, environment=(), **streams):
    command = [sys.executable, "-m", "voxtrace", *words.split()]
    return subprocess.run(command, env=os.environ | dict(environment), check=False, **streams)


@pytest.mark.parametrize(
    ("words", "written"),
    [
        ("restore john-1.opus out/a.wav", "a.wav"),
        ("validate scores.csv -o out", "ece.png"),
        ("search list.csv john-3.opus --csv out/a.csv", "a.csv"),
    ],
)
def test_files_are_written_though_nobody_reads_either_stream(words, written):
    Path("scores.csv").write_text("label,score\n" + "1,2\n0,-2\n" * 20 + "1,\n")
    reader, writer = os.pipe()
    os.close(reader)
    status = process(words, stdout=writer, stderr=writer).returncode
    os.close(writer)
    assert status == 0
    assert written in left()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_standard_output_is_an_error_that_costs_no_file():
    with Path("/dev/full").open("w") as full:
        done = process("restore john-1.opus out/a.wav", stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert done.stderr.startswith(b"Error: the standard output cannot be written")
    assert left() == ["a.wav"]


def test_a_narrow_console_spells_out_what_it_lacks():
    shutil.copy("john-1.opus", "é通.opus")
    done = process(
        "search é通.opus john-3.opus", {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert r"é\u901a" in done.stdout.decode("cp1252")
