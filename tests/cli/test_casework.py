import csv
import hashlib
import html
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pytest

import voxtrace as vt
from voxtrace import progress
from voxtrace.io import examples


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(examples.copy_to(tmp_path))
    return tmp_path


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_analyze_gives_a_row_for_each_input_and_status_1_for_a_failure(cli, folder):
    vt.save("=quiet.wav", np.zeros(40_000), 8000)
    (folder / "in.csv").write_text("path\njohn-1.opus\n=quiet.wav\nabsent.wav\ncori-1.opus\n")
    assert cli("analyze", "in.csv", "--csv", "out.csv").exit_code == 1
    good, quiet, absent, last = rows(folder / "out.csv")
    assert list(good)[:4] == ["path", "p_female", "p_disguised", "semitones"]
    assert float(good["p_female"]) == pytest.approx(vt.analyze("john-1.opus").p_female, abs=1e-6)
    assert (quiet["path"], quiet["p_female"]) == ("'=quiet.wav", "")
    assert "silent" in quiet["error"]
    assert "absent.wav" in absent["error"]
    assert (last["path"], last["error"]) == ("cori-1.opus", "")


@pytest.mark.parametrize(
    "words",
    [
        "analyze manifest.csv --csv manifest.csv",
        "restore john-1.opus john-1.opus",
        "compare john-1.opus john-2.opus --report john-1.opus",
        "search manifest.csv john-1.opus --csv manifest.csv",
        "train voice manifest.csv -o manifest.csv",
        "train comparison manifest.csv -o manifest.csv",
    ],
)
def test_no_output_replaces_an_input(cli, words):
    result = cli(*words.split())
    assert result.exit_code == 1
    assert "would replace the input" in result.output


def test_a_channel_applies_to_the_stereo_file_and_a_time_range_to_its_side(cli):
    john, cori = (vt.load(f"{name}-2.opus", 16000, end=6).samples for name in ("john", "cori"))
    vt.save("call.wav", [np.r_[cori, 0 * john], np.r_[0 * cori, john]], 16000)
    assert "--channel" in cli("compare", "john-1.opus", "call.wav").output
    words = ["compare", "john-1.opus", "call.wav", "--json", "--channel", 1, "--known-end", 5]
    found = json.loads(cli(*words).stdout)
    assert found["log10_lr"] > 1
    assert (found["known"][0]["seconds"], found["questioned"]["seconds"]) == (5, 12)


def test_the_report_stands_alone_keeps_names_as_text_and_its_command_repeats_it(cli, folder):
    shutil.copy("john-2.opus", name := "&lt; it's {{7}}.opus")
    first = cli("compare", "john-1.opus", name, "--report", "case.html", "--questioned-end", 6)
    page = (folder / "case.html").read_text("utf-8")
    assert "Questioned: &amp;lt; it&#39;s {{7}}.opus" in page
    assert hashlib.sha256((folder / name).read_bytes()).hexdigest() in page
    assert page.count("<svg") == 2
    assert not re.search(r'<script|<link|src=|href="(?!#)', page)
    assert "read speech" in page
    command = html.unescape(re.search(r"<code>(voxtrace compare .*)</code>", page)[1])
    assert cli(*shlex.split(command)[1:]).stdout == first.stdout


def test_scores_of_a_list_with_speakers_feed_validate(cli, folder):
    pairs = [(a, b) for a in ("john", "norman") for b in ("john", "norman")]
    lines = [f"{a} {b}-4.opus {'target' if a == b else 'nontarget'}\n" for a, b in pairs]
    (folder / "trials").write_text("".join(lines))
    lines = (folder / "manifest.csv").read_text().splitlines(keepends=True)
    (folder / "known.csv").write_text("".join(line for line in lines if "-4.opus" not in line))
    corpora = "--corpus", "known.csv", "--corpus", "manifest.csv"
    assert cli("score", "trials", *corpora, "--csv", "s.csv").exit_code == 0
    known = [f"john-{i}.opus" for i in range(1, 4)]
    assert (
        float(rows(folder / "s.csv")[1]["log10_lr"]) == vt.compare(known, "norman-4.opus").log10_lr
    )
    assert cli("validate", "s.csv").exit_code == 0
    assert rows(folder / "validation/metrics.csv")[0]["value"] == "0.0"


def test_trained_models_serve_the_other_commands(cli, folder):
    assert cli("train", "voice", "manifest.csv", "-o", "v.model", "--effort", 0.002).exit_code == 0
    words = ["manifest.csv", "-o", "c.model", "--voice", "v.model", "--components", 8]
    assert cli("train", "comparison", *words).exit_code == 0
    cli("disguise", "john-1.opus", "call.wav", "--pitch", 1)
    cli("search", "manifest.csv", "call.wav", "--model", "c.model", "--csv", "ranks.csv")
    ratios = [float(row["log10_lr"]) for row in rows(folder / "ranks.csv")]
    assert rows(folder / "ranks.csv")[0]["speaker"] == "john"
    assert ratios == sorted(ratios, reverse=True)
    assert 0 < ratios[0] <= np.log10(4)  # three calibration speakers support no more
    assert "flatter" in cli("validate", "manifest.csv", "--model", "c.model").output
    assert (
        "kind 'voice'" in cli("compare", "john-1.opus", "john-2.opus", "--model", "v.model").output
    )


def test_the_demo_favours_the_right_speaker(cli, folder):
    shown = cli("demo").stdout
    right, wrong, one_of_two, *validated = map(float, re.findall(r"log10 LR ([-+][\d.]+):", shown))
    assert min(right, one_of_two, *validated) > 0 > wrong
    assert shown.count("Measured for these conditions") == len(validated) == 2
    assert "S2 of 2" in shown
    assert "s of music" in shown
    written = {path.name for path in (folder / "voxtrace-demo").iterdir()}
    assert written >= {"report.html", "call.png", "restored.wav"}
    assert cli("demo").exit_code == 0


def test_a_comparison_of_wav_files_imports_nothing_heavy():
    for name, take in ("a.wav", "john-1.opus"), ("b.wav", "john-2.opus"):
        vt.save(name, vt.load(take, 16000).samples, 16000)
    command = [sys.executable, "-X", "importtime", "-m", "voxtrace", "compare", "a.wav", "b.wav"]
    imports = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert not re.findall(r"\| +(sklearn|scipy|matplotlib|av|joblib)$", imports, re.MULTILINE)


@pytest.mark.parametrize("name", ["call.wav", "report.html", "examples/manifest.csv"])
def test_the_demo_replaces_nothing_of_a_case(cli, folder, name):
    (folder / "case/examples").mkdir(parents=True)
    (own := folder / "case" / name).write_text("evidence")
    assert "the demo would replace it" in cli("demo", "-o", "case").output
    assert own.read_text() == "evidence"
    assert len(list((folder / "case").rglob("*.*"))) == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("compare john-1.opus john-2.opus --textgrid a.TextGrid", "use --known-textgrid"),
        ("compare john-1.opus john-3.opus john-2.opus --known-textgrid a.TextGrid", "one file"),
        ("analyze manifest.csv --textgrid a.TextGrid", "a.TextGrid: a TextGrid describes one file"),
        ("compare john-1.opus ./cori-1.opus cori-1.opus", "cori-1.opus: shares audio with"),
        ("compare john-1.opus john-2.opus --report a.pdf", "a.pdf: a report is HTML"),
        ("analyze john-1.opus --channel -1", "--channel"),
        ("analyze john-1.opus --csv a.png --plot a.png", "a.png: is named for two outputs"),
        ("validate manifest.csv -o john-1.opus", "john-1.opus: is a file"),
        ("validate manifest.csv --semitones 4 --questioned-as phone", "--semitones needs pitch"),
        ("validate john-1.opus", "john-1.opus: is not a manifest"),
        ("validate bare.txt", "add --scores"),
        ("validate bare.txt --scores", "bare.txt: needs both kinds of trial"),
    ],
)
def test_a_slip_that_would_mislead_is_refused_with_its_cause(cli, folder, words, cause):
    (folder / "bare.txt").write_text("target 2.5\ntarget -1.5\n")
    result = cli(*words.split())
    assert result.exit_code
    assert cause in result.stderr
    assert not result.stdout


def test_one_textgrid_can_select_both_sides_from_one_file(cli):
    grid = 'ooTextFile\n"TextGrid" 0 7 <exists> 1 "IntervalTier" "who" 0 7 2 0 3 "a" 3 7 "b"'
    Path("a.TextGrid").write_text(grid)
    words = "john-1.opus john-1.opus --textgrid a.TextGrid --known-label a --questioned-label b"
    found = json.loads(cli("compare", *words.split(), "--json").stdout)
    assert (found["known"][0]["seconds"], found["questioned"]["seconds"]) == (3, 4)


def test_nothing_is_printed_while_a_progress_bar_shows(cli):
    def bar(steps, *_):
        yield from steps
        click.echo("done")

    with progress.shown_by(bar):
        result = cli("analyze", "john-1.opus", "absent.wav", "cori-1.opus")
    assert result.output.startswith("done\njohn-1.opus\n")


@pytest.mark.filterwarnings("error")
def test_a_plot_spells_out_what_its_font_lacks(cli, folder):
    shutil.copy("john-1.opus", "通é.opus")
    assert cli("analyze", "通é.opus", "--plot", "a.svg").exit_code == 0
    assert r"\u901aé.opus" in (folder / "a.svg").read_text("utf-8")


@pytest.mark.parametrize(
    "words", ["train comparison manifest.csv -o", "reproduce xing2010 manifest.csv --csv"]
)
def test_a_given_ubm_is_an_input(cli, folder, words):
    (folder / "ubm").write_text("a model")
    assert "would replace the input" in cli(*words.split(), "ubm", "--ubm", "ubm").stderr
