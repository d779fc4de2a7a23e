"""Manifests, folders, Kaldi data folders, trial lists and score files."""

import csv
import shutil

import numpy as np
import pytest

from voxtrace import InputError, VoxtraceError
from voxtrace.io import examples
from voxtrace.io.corpus import read_corpus
from voxtrace.io.scores import read_scores
from voxtrace.io.trials import read_trials

MANIFEST = "path,speaker,sex,start\na/1.wav,José,F,0.5\nb/1.wav,007,M,1.5\n"


@pytest.fixture
def kaldi(file, wav):
    file("data/wav.scp", f"r1 {wav}\nr2 touch {wav.parent / 'ran'} |\n")
    file("data/segments", "u1 r1 0.5 2\nu2 r1 3 -1\nu3 r2 0 1\nu4 r9 0 1\nu5 r1 x 1\n")
    file("data/utt2spk", "u1 ann\nu2 ann\nu3 bob\nu4 cy\nu5 cy\n")
    return file("data/spk2gender", "ann f\nbob m\n").parent


@pytest.mark.parametrize(
    "text",
    [
        MANIFEST,
        "\ufeff" + MANIFEST.replace("\n", "\r\n"),
        MANIFEST.replace("\n", "\r"),
        MANIFEST.replace(",", "\t"),
        MANIFEST.replace(",", " , "),
        MANIFEST.replace(",F", ",female").replace(",M", ",Male").replace("é", "e\u0301"),
        "sep=;\n" + MANIFEST.replace(",", ";").replace(".5", ",5") + ";;;\n\n",
        "Speaker\n\n" + MANIFEST.replace("path,speaker,sex", "Path,SPEAKER,Gender"),
        'notes,start,sex,speaker,path\n"a,\nb",.5,f,José,a/1.wav\n,"1.5" ,m,007,b/1.wav',
    ],
)
def test_manifests_as_spreadsheets_save_them(text, file, tmp_path):
    found = read_corpus(file("m.CSV", text), require=("speaker", "sex"))
    assert [(r.name, r.path, r.speaker, r.sex, r.start, r.error) for r in found] == [
        ("a/1.wav", tmp_path / "a/1.wav", "José", "F", 0.5, None),
        ("b/1.wav", tmp_path / "b/1.wav", "007", "M", 1.5, None),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("c.wav,x,boy,0", 'sex is "boy"'),
        ("c.wav,x,F,soon", 'start is "soon"'),
        ("c.wav,x,F,0,5", "5 cells under 4"),
        (",x,F,0", '"path" is empty'),
        ('"c.wav,x,F,0', '"speaker" is empty'),
    ],
)
def test_a_bad_row_costs_one_row(row, message, file):
    path = file("m.csv", MANIFEST.replace("b/", f"{row}\nb/"))
    found = read_corpus(path, require=("speaker", "sex"))
    assert [r.error is None for r in found] == [True, False, True]
    with pytest.raises(InputError, match=f"m.csv, line 3: .*{message}"):
        found[1].load()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("path,speaker\n", "no rows"),
        ("path,name\na,b\n", r'line 1: no column "speaker" \(found: path, name\)'),
        ("path,speaker,Path\na,b,c\n", "two columns"),
        (MANIFEST.encode("cp1252"), "CSV UTF-8"),
        (MANIFEST.encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_unusable_manifests(text, message, file):
    with pytest.raises(InputError, match=f"m.csv.*{message}"):
        read_corpus(file("m.csv", text), require=["speaker"])


def test_selection_columns_and_windows_paths(file, wav, speech):
    file("sub/a.wav", wav.read_bytes())
    (found,) = read_corpus(file("m.csv", "path,channel,start,end,label\nsub\\a.wav,0,1,2,spoof\n"))
    np.testing.assert_array_equal(found.load().samples, speech[16000:32000])


def test_folder_per_speaker(file, wav, tmp_path):
    for name in ("b/1.wav", "a/s1/1.wav", "a/noext", "a/odd.csv", "a/._1.wav", ".git/x.wav"):
        file(name, wav.read_bytes())
    file("a/notes.txt", "words"), file("README", "words"), file("b/scan.pdf", b"\0" * 9)
    (tmp_path / "b/loop").symlink_to(tmp_path)
    found = read_corpus(tmp_path, require=["speaker"])
    assert [(r.path.name, r.speaker, r.session) for r in found] == [
        ("noext", "a", None),
        ("odd.csv", "a", None),
        ("1.wav", "a", "s1"),
        ("1.wav", "b", None),
    ]
    assert read_corpus(tmp_path / "a/odd.csv")[0].load().seconds == 5
    assert len(read_corpus(tmp_path / "missing.wav", tmp_path / "README", wav)) == 3
    with pytest.raises(InputError, match="has no sex; give a manifest"):
        read_corpus(tmp_path, require=["sex"])


def test_kaldi_folder(kaldi, wav):
    found = read_corpus(kaldi, require=("speaker", "sex"))
    assert [(r.name, r.speaker, r.sex, r.load().seconds) for r in found[:2]] == [
        ("u1", "ann", "F", 1.5),
        ("u2", "ann", "F", 2.0),
    ]
    for recording, message in zip(found[2:], ["never runs", "r9", "start"], strict=True):
        with pytest.raises(InputError, match=message):
            recording.load()
    assert not (wav.parent / "ran").exists()
    (kaldi / "segments").unlink()
    assert [r.name for r in read_corpus(kaldi / "wav.scp")] == ["r1", "r2"]


def test_the_examples_are_small_and_whole():
    found = read_corpus(examples.folder() / "manifest.csv", require=("speaker", "sex", "session"))
    assert len(found) == len(read_corpus(examples.folder())) == 20
    assert all(6 < recording.load().seconds < 14 for recording in found)
    assert sum(path.stat().st_size for path in examples.folder().iterdir()) < 10**6


@pytest.mark.parametrize(
    "text",
    [
        "known,questioned,same\na/1.wav,b/1.wav,0\na/1.wav,a/2.wav,1\n",
        "Label;Questioned;Known\r\nFALSE;b/1.wav;a/1.wav\r\nTRUE; a/2.wav ;a/1.wav\r\n",
        "a/1.wav b/1.wav nontarget\na/1.wav\ta/2.wav target\n",
        "0 a/1.wav b/1.wav\n\n1 a/1.wav a/2.wav",
    ],
)
def test_trial_lists(text, file, tmp_path):
    trials = read_trials(path := file("trials", text))
    assert [r.path for r in trials.recordings] == [
        tmp_path / name for name in ("a/1.wav", "b/1.wav", "a/2.wav")
    ]
    assert np.array([trials.known, trials.questioned, trials.labels]).tolist() == [
        [0, 0],
        [1, 2],
        [0, 1],
    ]
    trials.write(out := tmp_path / "out.csv", {"log10_lr": np.array([-1.5, np.nan])})
    assert list(csv.reader(out.read_text().splitlines()))[1:] == [
        ["a/1.wav", "b/1.wav", "-1.5"],
        ["a/1.wav", "a/2.wav", ""],
    ]
    with pytest.raises(InputError, match="would replace the input"):
        trials.write(path, {})


def test_trial_ids_are_found_in_a_corpus(kaldi, file, wav):
    trials = read_trials(file("data/trials", "ann u2 target\nu1 u2 target\nu1\nu1 u2 what\n"))
    speaker = trials.known[0]
    assert [trials.recordings[i].name for i in trials.groups[speaker]] == ["u1", "u2"]
    assert trials.recordings[trials.known[1]].load().seconds == 1.5
    assert "line 3" in trials.recordings[trials.questioned[2]].error
    assert np.isnan(trials.labels[3])
    shutil.copy(wav, vox := file("vox/id1/clip/00001.m4a"))
    trials = read_trials(
        file("list.txt", "1 id1/clip/00001.wav id1/clip/00001.wav"), vox.parents[2]
    )
    assert [(r.name, r.path) for r in trials.recordings] == [("id1/clip/00001.wav", vox)]


@pytest.mark.parametrize(
    "text",
    [
        "known,questioned,log10_lr,same\na,b,-2.5,0\na,c,,1\na,d,1e0,1\n",
        "Score;Label\n-2,5;nontarget\n#N/A;target\n1;target\n",
        "a b -2.5 nontarget\na c nan target\na d 1.0 target\n",
        "0 -2.5\n1 NaN\n1 1.000\n",
    ],
)
def test_score_files(text, file):
    found = read_scores(file("scores", text))
    assert (found.labels.tolist(), found.log10_lr.tolist()) == ([False, True], [-2.5, 1.0])
    assert len(found.skipped) == 1
    assert "scores, line" in found.skipped[0]


def test_ambiguous_lists_are_errors(file):
    with pytest.raises(InputError, match="2 of 3 rows are unusable"):
        read_scores(file("scores", "score,label\n1.5,1\n(2.5),0\n(1.5),0\n"))
    with pytest.raises(InputError, match="cannot tell"):
        read_scores(file("scores", "1 0\n0 1\n"))
    with pytest.raises(InputError, match=r'no column "questioned" \(found: known, test\)'):
        read_trials(file("t.csv", "known,test\na,b\n"))


def test_random_text_gives_a_result_or_our_error(file):
    rng = np.random.default_rng(0)
    words = [
        *',,,;\t  \n\n\n\r"\0|\\/.é',
        "1",
        "0",
        "-1",
        "nan",
        "1e999",
        "9" * 5000,
        "target",
        "²",
        *("a", ":", "3,600", "inf", "ms", "}", "[0]"),
    ]
    heads = [
        "",
        "path,start,channel,textgrid\n",
        "known,questioned,label\n",
        "score,label\n",
        "a a ",
        "path;Onset (ms);offset;dur;side;segments\n",
        "modelid segmentid side targettype\n",
        "known,questioned,known_start,questioned_side\n",
        '{"audio_filepath": "a", "offset": ',
        "LR;label\n",
    ]

    def text():
        return rng.choice(heads) + "".join(words[i] for i in rng.integers(len(words), size=20))

    def load_all(*inputs):
        return [recording.load() for recording in read_corpus(*inputs)]

    outcomes = set()
    for turn in range(400):
        path = file("t.csv" if turn % 2 else "t", text())
        for name in ("wav.scp", "segments", "utt2spk"):
            folder = file(f"k/{name}", text()).parent
        for read, source in [
            *((read, path) for read in (read_corpus, load_all, read_trials, read_scores)),
            (load_all, folder),
            (lambda names, path=path: read_trials(path, enrolment=names), folder / "utt2spk"),
            (lambda names, folder=folder: read_trials(folder / "utt2spk", enrolment=names), path),
            (lambda corpus, path=path: read_trials(path, corpus), folder),
        ]:
            try:
                outcomes.add(type(read(source)).__name__)
            except VoxtraceError:
                outcomes.add("error")
    assert outcomes >= {"list", "Trials", "error"}
