import hashlib
import html
import json
import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import voxtrace as vt
from calls import saved, voice
from voxtrace import augment, progress
from voxtrace.case import case_reference, matching
from voxtrace.case.case_reference import CaseReference
from voxtrace.case.exhibits import Exhibit, Heard
from voxtrace.case.reference_set import ReferenceSet
from voxtrace.case.trial_cautions import OTHER_SEX
from voxtrace.io import examples
from voxtrace.io.file_format import FileFormat
from voxtrace.io.recording import as_recording

TYPED = "<script>x</script> & {{7*7}} " + "long" * 60
CASE = f"""\
case = "{TYPED}"
examiner = "<i>É</i>"
[propositions]
same = "<b>one"
different = "two</b>"
[[known]]
path = "john-1.opus"
[[questioned]]
exhibit = "<u>AB/1"
path = "call.wav"
[[questioned]]
path = "john-3.opus"
end = 1
[reference]
path = "others.csv"
population = "<em>voices"
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = examples.copy_to(tmp_path_factory.mktemp("case"))
    saved(folder / "call.wav", augment.shift(voice("john", 2), "pitch", 5))
    lines = (folder / "manifest.csv").read_text().splitlines(keepends=True)
    kept = [line for line in lines if not re.search("john|-[34].opus", line)]
    (folder / "others.csv").write_text("".join(kept))
    (folder / "case.toml").write_text(CASE, "utf-8")
    return folder


@pytest.fixture(scope="module")
def findings(folder):
    return vt.read_case(folder / "case.toml").examine()


@pytest.fixture(scope="module")
def report(folder, findings):
    vt.write_report(path := folder / "report.html", findings)
    return path


def voices_of(*sources):
    exhibits = [Exhibit(x if isinstance(x, vt.Audio) else as_recording(x)) for x in sources]
    return [heard.known_voice for heard in Heard.each(exhibits, None)]


def test_a_case_gives_each_exhibit_what_compare_gives_it(folder, findings, cli):
    first, second = findings.results
    paths = (folder / name for name in ("john-1.opus", "call.wav"))
    alone = json.loads(
        cli("compare", *paths, "--reference", folder / "others.csv", "--json").stdout
    )
    assert first.comparison.log10_lr == alone["log10_lr"]
    assert 0 < alone["log10_lr"] <= np.log10(4)  # four speakers support no more
    assert first.validation.summary() == alone["validation"]
    assert re.search(r"pitch shifted by \+[3-6]", alone["validation"]["questioned_side"])
    assert second.comparison is None
    assert "1.5 s is needed" in second.refusal


def test_the_report_holds_the_case_as_text_and_its_command_repeats_it(
    folder, findings, report, cli
):
    page = report.read_text("utf-8")
    assert not re.search(r'<(script|i|b|u|em|link)\b|src=|href="(?!#)', page)
    text = html.unescape(page)
    cllr = findings.results[0].validation.validation.recalibrated_summary.cllr
    for expected in (
        *(TYPED, "<i>É</i>", "<b>one", "<u>AB/1", "<em>voices", "16-bit PCM, 16,000 Hz, mono"),
        f"Cllr {cllr.value:.2f} (95% interval {cllr.low:.2f} to {cllr.high:.2f}) on 4 speakers",
        *("No ratio can be given", "must not be multiplied", "ENFSI", "Signature"),
    ):
        assert expected in text
    for name in "john-1.opus", "call.wav", "john-3.opus", "case.toml", "others.csv":
        assert hashlib.sha256((folder / name).read_bytes()).hexdigest() in page
    words = shlex.split(re.search(r"<code>(voxtrace case .*)</code>", text)[1])
    again = cli(*words[1:], "--json")
    assert again.exit_code == 1
    assert json.loads(again.stdout) == json.loads(json.dumps(findings.summary()))


def test_the_report_prints_on_a4_with_nothing_in_the_margins(report, program, tmp_path):
    pdf, browser = tmp_path / "report.pdf", [program("chromium"), "--headless", "--no-sandbox"]
    options = [
        f"--user-data-dir={tmp_path}",
        "--disable-background-networking",
        f"--print-to-pdf={pdf}",
    ]
    subprocess.run(
        [*browser, *options, "--no-pdf-header-footer", report], check=True, capture_output=True
    )
    boxes = subprocess.check_output([program("pdftotext"), "-bbox", pdf, "-"], text=True)
    assert {round(float(x)) for x in re.findall(r'page width="([\d.]+)', boxes)} == {595}
    assert max(map(float, re.findall(r'xMax="([\d.]+)', boxes))) < 595 - 40
    assert "long" * 60 in "".join(re.findall(r">([^<]*)</word>", boxes))
    pages = subprocess.check_output([program("pdftotext"), pdf, "-"], text=True).split("\f")[:-1]
    assert all(TYPED[:28] in page for page in pages)
    assert "seems to have been disguised" in pages[0]
    assert "Known, K1" in next(page for page in pages if "Exhibits, their quality" in page)


def test_each_caution_stands_once_above_the_ratios_and_a_wrong_voice_leads(findings, tmp_path):
    first = findings.results[0]
    common = first.comparison.cautions()
    last = replace(
        first,
        exhibit=first.exhibit._replace(title="Q9"),
        comparison=replace(first.comparison, _cautions=(*common, OTHER_SEX)),
    )
    vt.write_report(path := tmp_path / "two.html", replace(findings, results=(first, last)))
    text = html.unescape(path.read_text("utf-8"))
    listed = re.findall("<li>(.*)<strong>(.*)</strong>", text.partition("likelihood ratio")[0])
    assert listed == [("For Q9: ", OTHER_SEX), *(("", caution) for caution in common)]
    assert {text.count(caution) for caution in common} == {1}


@pytest.mark.parametrize("typed", ["2", '"S2"', '"s2"', '"2"'])
def test_a_voice_is_named_as_diarize_prints_it(tmp_path, typed):
    (file := tmp_path / "case.toml").write_text(
        CASE.replace("end = 1", f"voice = {typed}"), "utf-8"
    )
    assert vt.read_case(file).questioned[1].voice == 2


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("end = 1", "ende = 1", r'\[\[questioned\]\] number 2: has no key "ende"; .* "end"'),
        ("[reference]", "[referense]", 'did you mean "reference"'),
        ("population", "model", "belongs at the top"),
        ("end = 1", 'end = "0:30"', "must be a number of seconds"),
        ("end = 1", "voice = true", "must be a whole number"),
        ("end = 1", 'voice = "suspect"', 'number 2: "voice" must be .*"S2"'),
        ("end = 1", "end = 1\nstart = 2", "number 2: .*end"),
        ("end = 1", 'exhibit = "K1"', 'two exhibits are called "K1"'),
        ('same = "<b>one"', "", r'\[propositions\]: needs "same"'),
        ("call.wav", r"calls\new.wav", "write paths with /"),
        ("call.wav", r"C:\Users\call.wav", "line 10.*write paths with /"),
        ('"call.wav"', '""', '"path" is empty'),
    ],
)
def test_a_slip_in_a_case_file_is_named(tmp_path, old, new, cause):
    (file := tmp_path / "case.toml").write_text(CASE.replace(old, new), "utf-8")
    with pytest.raises(vt.InputError, match=f"case.toml: .*{cause}"):
        vt.read_case(file)


def test_a_missing_exhibit_gives_no_report_and_none_replaces_an_input(folder, cli):
    (file := folder / "wrong.toml").write_text(CASE.replace("call.wav", "absent.wav"), "utf-8")
    assert "absent.wav" in cli("case", file, "--report", folder / "wrong.html").stderr
    assert not (folder / "wrong.html").exists()
    for name in "wrong.toml", "others.csv", "cori-1.opus", "john-3.opus":
        assert "would replace the input" in cli("case", file, "--report", folder / name).stderr


def test_a_reference_that_tells_nobody_apart_gives_no_ratio(folder):
    corpus = [x for x in vt.read_corpus(folder / "manifest.csv") if x.sex == "F"]
    mixed = [replace(x, speaker=x.session, session=x.speaker) for x in corpus]
    known, call = (replace(as_recording(folder / f"john-{i}.opus"), sex="F") for i in (1, 2))
    with pytest.raises(vt.RefusalError, match=r"no ratio can be given.*Cllr"):
        vt.compare(known, call, reference=mixed)


def test_a_reference_of_the_other_sex_is_refused(folder):
    women = [x for x in vt.read_corpus(folder / "others.csv") if x.sex == "F"]
    with pytest.raises(vt.RefusalError, match="in sex"):
        vt.compare(folder / "norman-1.opus", folder / "call.wav", reference=women)


def test_the_case_s_audio_is_left_out_and_its_suspect_is_noticed(folder, tmp_path):
    corpus = [x for x in vt.read_corpus(folder / "manifest.csv") if x.session in "12"]
    call = shutil.copy(folder / "norman-2.opus", tmp_path / "renamed.opus")
    known, questioned = voices_of(folder / "john-3.opus", Path(call))
    found = CaseReference(corpus, [known], [questioned], None).validated([questioned])
    assert '"norman" has norman-2.opus, which shares audio' in found.cautions[0]
    assert '"john" seems to be the known speaker' in found.cautions[1]
    assert {x.speaker for x in found.validation.recordings} == {
        "cori",
        "john",
        "kristin",
        "ljspeech",
    }


def test_every_listed_recording_is_used_or_counted_under_one_reason(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(case_reference, "LEAST_TO_ADAPT", 2)
    corpus = [x for x in vt.read_corpus(folder / "manifest.csv") if x.session in "12"]
    both = [voice("kristin", 3), voice("norman", 3)]
    vt.save(
        two := tmp_path / "two.wav", np.concatenate([x.samples for x in both]), both[0].sample_rate
    )
    corpus += [
        vt.Recording("hers", two, "kristin"),
        vt.Recording("his", two, "norman"),
        vt.Recording("brief", folder / "kristin-4.opus", "kristin", end=1),
        vt.Recording("absent", tmp_path / "absent.wav", "kristin"),
    ]
    known, questioned = voices_of(folder / "cori-1.opus", folder / "cori-3.opus")
    found = CaseReference(corpus, [known], [questioned], None).validated([questioned])
    assert set(found.left_out_in_words()) == {
        "1 recording with more than one voice: hers",
        "1 recording with too little usable speech: brief",
        "1 recording that could not be read as listed: absent",
        '2 recordings of "cori", to keep the case out',
        "5 recordings of speakers who are not women",
    }
    assert (found.used, len(found.recordings)) == (4, 14)
    assert not re.search("known recording|his:", " ".join(found.validation.left_out))


@pytest.mark.parametrize(
    ("codec", "words"),
    [
        ("gsm_ms in wav", "GSM telephone audio (WAV file)"),
        ("gsm in gsm", "GSM telephone audio"),
        ("pcm_s24be in aiff", "uncompressed 24-bit PCM (AIFF file)"),
        ("pcm_16 in flac", "lossless FLAC"),
        ("aac in mov,mp4,m4a,3gp,3g2,mj2", "AAC (MP4 file)"),
    ],
)
def test_a_format_is_stated_plainly(codec, words):
    assert FileFormat(codec, 8000, 1, 1.0, 1).in_words().startswith(f"{words}, 8,000 Hz")


def test_a_reference_gets_the_conditions_of_the_case_but_not_twice(folder, tmp_path):
    rng = np.random.default_rng(0)
    line = augment.band_limit(augment.noise(voice("john", 2), rng, snr_db=15), 300, 3400)
    vt.save(
        path := tmp_path / "call.wav", line.resampled(8000).samples[:40_000], 8000, encoding="ULAW"
    )
    [call] = voices_of(path)
    recorded = ReferenceSet.of(vt.read_corpus(folder / "others.csv")[:5], None)
    applied = matching.degradations([call], recorded)
    assert {(how.steps, how.codec) for how in applied} == {(("phone",), "mu-law")}
    degraded = recorded.degraded("questioned", applied, None, 0)
    case, found = (matching.Measures.of(x) for x in ([call.voiceprint], degraded.prints))
    assert found.speech_seconds == pytest.approx(case.speech_seconds, abs=0.4)
    assert found.snr_db == pytest.approx(case.snr_db, abs=3)
    assert not list(matching.misfits("questioned", case, found))
    assert not any(how and how.steps for how in matching.degradations([call], degraded))

    [interview] = voices_of(voice("john", 1, 3))
    told = " ".join(matching.misfits("known", matching.Measures.of([interview.voiceprint]), found))
    assert re.findall(r"speech in (\w+):", told) == ["bandwidth", "length", "noise"]


def test_each_long_step_shows_its_progress(folder):
    labels = []

    def display(steps, label, total):
        labels.append(label)
        return steps

    with progress.shown_by(display):
        vt.compare(folder / "john-1.opus", folder / "call.wav", reference=folder / "others.csv")
    steps = "Analysing the reference", "Degrading the questioned side", "Leaving speakers out"
    assert set(labels) >= {"Analysing", *steps}
