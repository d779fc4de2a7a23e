"""Times, sides, codes and numbers in manifests, trial lists and score files."""

import math

import numpy as np
import pytest

from voxtrace import InputError, Recording, read_corpus, read_trials
from voxtrace.io.cautions import cautions_of
from voxtrace.io.recording import selected
from voxtrace.io.scores import read_scores


@pytest.mark.parametrize(
    ("headings", "cells", "part"),
    [
        ("Start (s),End time", "2,7", (2, 7, None)),
        ("startTime,stopTime", "2,7", (2, 7, None)),
        ("onset,offset", "2,7", (2, 7, None)),
        ("offset,duration", "2,5", (2, 7, None)),
        ("from,to,side", "0:02,1:00:07.5,B", (2, 3607.5, 1)),
        ("begin_ms,dur [ms],chan", "2000,5000,1", (2, 7, 1)),
        ("tmin,tmax,track", "2 s,7000ms,left", (2, 7, 0)),
        ("start (min),end (min)", "0.5,1", (30, 60, None)),
        ("end,duration", "7,5", (2, 7, None)),
        ("start,end,duration", "2,7,5.01", (2, 7, None)),
        ("start,end,duration", "2,7,60", (2, 7, None)),
        ("start,end", '"1,5","3,600"', (1.5, 3.6, None)),
        ("start,end", '1.5,"3,600.5"', (1.5, 3600.5, None)),
        (
            "Begin Time - hh:mm:ss.ms,Begin Time - ss.msec,End Time - msec",
            "0:00:02,2,7000",
            (2, 7, None),
        ),
        ("from,to,start_date,channels,seconds,time", "Ann,Bob,2024-01-02,2,30,0.3", (None,) * 3),
        ("call_time,timezone,to_review,stop_words", "14:32,2,1,30", (None,) * 3),
        ("start,end,call_time", "2,7,14:32", (2, 7, None)),
        ("segment,gender,channel_type,start_frame", "3,F,phone,", (None,) * 3),
    ],
)
def test_selection_columns_are_used(headings, cells, part, file):
    (row,) = read_corpus(file("m.csv", f"path,{headings}\na.wav,{cells}"))
    assert (row.start, row.end, row.channel, row.error) == (*part, None)


@pytest.mark.parametrize(
    ("headings", "cells", "message"),
    [
        ("start_sample,end_sample", "16000,32000", '"start_sample" looks like'),
        ("speech starts,speech ends", "2,7", '"speech starts" looks like'),
        ("speechBegin,speechEnd", "2,7", '"speechBegin" looks like'),
        ("stime,etime", "2,7", '"stime" looks like'),
        ("TC In,TC Out", "0:00:02:00,0:00:07:00", '"TC In" looks like'),
        ("t1,t2", "2,7", '"t1" looks like'),
        ("segment", "0:02 - 0:07", '"segment" looks like'),
        ("time,duration", "2,5", '"time" looks like'),
        ("start,length", "2,5", '"length" looks like'),
        ("track", "1", '"track" looks like'),
        ("uem_filepath", "a.uem", '"uem_filepath" looks like'),
        ("start,offset", "2,7", '"offset" could be'),
        ("side", "caller", 'side is "caller"'),
        ("start,begin", "2,3", '"start" and "begin" disagree'),
        ("start,stop,duration", "0,48000,3", '"duration" disagrees'),
        ("start (hh:mm:ss)", "0.0007", "not a time"),
        ("start,end", '1.5,"3,600"', 'end "3,600" could be 3600 or 3.6'),
        ("start,end", '1,"3,600"', 'end "3,600" could be'),
        ("start,end", '"1,5",3.600', 'end "3.600" could be'),
    ],
)
def test_or_refused_by_name(headings, cells, message, file):
    with pytest.raises(InputError, match=f"m.csv.*{message}"):
        read_corpus(file("m.csv", f"path,{headings}\na.wav,{cells}"))[0].load()


def test_json_lines_and_a_column_of_segments(file, wav):
    line = f'{{"audio_filepath": "{wav.as_posix()}", "offset": 1, "duration": %s, %s}}\n'
    text = line % (2.5, '"text": "a, b"') + line % ("null", '"rttm_filepath": "a.txt"')
    file("a.txt", "0\t3\t\n")
    assert [row.load().seconds for row in read_corpus(file("m.json", text))] == [2.5, 2]


def test_options_narrow_a_row_and_never_widen_it(wav):
    row = Recording("a", wav, channel=0, start=1, end=4)
    assert selected(row, start=0, end=9).load().seconds == 3
    assert selected(row, start=2).load().seconds == 2
    for clash in ({"start": 4}, {"end": 0.5}, {"channel": 1}):
        with pytest.raises(InputError, match=next(iter(clash))):
            selected(row, **clash)


def test_unknown_sexes_and_names_that_differ_in_case_are_named(file):
    rows = read_corpus(file("m.csv", "path,speaker,sex\na,Ann,W\nb, ann ,2\nc,Bob,M\nd,Bob,"))
    assert [row.sex for row in rows] == ["F", None, "M", None]
    names, sex = cautions_of(*rows)
    assert '"Ann" and "ann"' in names
    assert 'sex "2"' in sex


def parts(trials, indices):
    members = ([trials.recordings[j] for j in trials.groups.get(i, [i])] for i in indices)
    return [
        [x.error or (x.path.parent.name, x.path.stem, x.channel) for x in own] for own in members
    ]


@pytest.mark.parametrize(
    "key",
    [
        "modelid\tsegmentid\tside\ttargettype\tgender\nm1\tc\ta\ttarget\tf\nm1\tc\tb\tnontarget\tf",
        "modelid segment side targettype\nm1 c.sph A target\nm1 c.sph B nontarget\n",
        "known,questioned,questioned_channel,label\nm1,c,0,1\nm1,c,1,0\n",
        "m1 f c A target\nm1 f c B nontarget\n",
        "m1 c:A target\nm1 c:B nontarget\n",
    ],
)
@pytest.mark.parametrize("models", ["modelid\tsegmentid\nm1\ta\nm1\tb\nm2\tc\n", "m1 a b\nm2 c\n"])
def test_nist_lists(key, models, file, tmp_path):
    for name in "abc":
        file(f"data/{name}.sph", b"\0" * 9)
    trials = read_trials(file("key", key), tmp_path / "data", enrolment=file("models", models))
    assert parts(trials, trials.known) == [[("data", "a", None), ("data", "b", None)]] * 2
    assert parts(trials, trials.questioned) == [[("data", "c", 0)], [("data", "c", 1)]]
    assert trials.labels.tolist() == [1, 0]


@pytest.mark.parametrize("models", ["modelid,segmentid,side\nm,x,a\nm,y,b\n", "m x A\nm y B\n"])
def test_an_enrolment_list_may_give_sides(models, file):
    trials = read_trials(file("key", "m z\n"), enrolment=file("models", models))
    members = [trials.recordings[i] for i in trials.groups[trials.known[0]]]
    assert [(x.name, x.channel) for x in members] == [("x", 0), ("y", 1)]


def test_separate_enrolment_and_test_folders(file, tmp_path):
    for name in ("enrol/ann/1", "enrol/ann/2", "test/ann/1", "test/ann/3", "test/x.1"):
        file(f"{name}.wav", b"\0" * 9)
    listed = file("trials", "ann 3\n2 1\n3 x.1\n2 x.2\n2 3.1\n")
    trials = read_trials(listed, [tmp_path / "enrol", tmp_path / "test"])

    def paths(indices):
        rows = (trials.recordings[i] for i in indices)
        return [None if x.error else x.path.relative_to(tmp_path).as_posix() for x in rows]

    assert paths(trials.groups[trials.known[0]]) == ["enrol/ann/1.wav", "enrol/ann/2.wav"]
    assert paths(trials.known[1:3]) == ["enrol/ann/2.wav", "test/ann/3.wav"]
    assert paths(trials.questioned[1:]) == ["test/ann/1.wav", "test/x.1.wav", None, None]


def test_times_in_a_trial_list_need_a_side(file):
    trials = read_trials(file("t.csv", "known,questioned,known_end\na,b,5\na,b,\na,b,x\n"))
    assert [trials.recordings[i].end for i in trials.known] == [5, None, None]
    assert "line 4: known_end" in trials.recordings[trials.known[2]].error
    for heading in ("start", "channel", "test_offset"):
        with pytest.raises(InputError, match=f'"{heading}"'):
            read_trials(file("t.csv", f"known,questioned,{heading}\na,b,1\n"))


@pytest.mark.parametrize(
    ("heading", "hundred", "never", "words"),
    [
        ("Log10(LR)", 2, "-inf", "log10"),
        ("LLR", math.log(100), "-Infinity", "natural"),
        ("log2_lr", math.log2(100), "\N{MINUS SIGN}\N{INFINITY}", "base 2"),
        ("LR", 100, "0", "not logarithms"),
    ],
)
def test_the_base_of_a_ratio_is_stated(heading, hundred, never, words, file):
    scores = read_scores(file("s.csv", f"targettype,{heading}\ntarget,{hundred}\nimp,{never}\n"))
    np.testing.assert_allclose(scores.log10_lr, [2, -np.inf])
    assert words in scores.reading


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,log LR\n1,2\n0,-2", "names no base"),
        ("label,LR\n1,2\n0,-2", "negative"),
        ('label,LR\n1,"1,200"\n0,0.5', 'line 2: "1,200" could be'),
    ],
)
def test_ambiguous_scores_are_refused(text, message, file):
    with pytest.raises(InputError, match=message):
        read_scores(file("s.csv", text))
