"""Turns that we write come back through our readers, and through other programs'."""

from pathlib import Path

import numpy as np
import pytest

import voxtrace as vt
from voxtrace.io import turn_files
from voxtrace.io.annotations import read_annotation
from voxtrace.io.selection import Segments
from voxtrace.io.stream import Stream

TURNS = Segments.of([(0.25, 1.5, "S1"), (1.5, 4.125, "S2"), (3600.001, 3601, "Zoë")])


def same(found, wanted=TURNS):
    assert [x[2] for x in found] == [x[2] for x in wanted]
    np.testing.assert_allclose([x[:2] for x in found], [x[:2] for x in wanted], atol=1e-9)


def test_our_readers_take_back_every_form(tmp_path):
    turn_files.write_rttm(tmp_path / "a.rttm", [(("my call", 1), TURNS), (("b", 1), TURNS[:1])])
    turn_files.write_labels(tmp_path / "a.txt", TURNS)
    turn_files.write_textgrid(tmp_path / "a.TextGrid", TURNS, 3700.5)
    for file in tmp_path.iterdir():
        annotation = read_annotation(file, ["my call"])
        same(annotation.segments)
        assert annotation.other_id is None


def test_praat_opens_the_textgrid(tmp_path):
    parselmouth = pytest.importorskip("parselmouth")
    quoted = Segments.of([*TURNS, (3650, 3700.5, 'say "no"')])
    turn_files.write_textgrid(path := tmp_path / "a.TextGrid", quoted, 3700.5)
    grid, ask = parselmouth.read(str(path)), parselmouth.praat.call
    parts = ("start time", "end time", "label")
    count = ask(grid, "Get number of intervals", 1)
    rows = [[ask(grid, f"Get {x} of interval", 1, i + 1) for x in parts] for i in range(count)]
    same([row for row in rows if row[2]], quoted)
    assert [row[0] for row in rows] == [0, *(row[1] for row in rows[:-1])]


def test_pyannote_opens_the_rttm(tmp_path):
    util = pytest.importorskip("pyannote.database.util")
    turn_files.write_rttm(path := tmp_path / "a.rttm", [(("my call", 1), TURNS)])
    tracks = util.load_rttm(path)["my_call"].itertracks(yield_label=True)
    same([(span.start, span.end, label) for span, _, label in tracks])


def test_a_tier_cannot_hold_an_overlap(tmp_path):
    with pytest.raises(vt.InputError, match="overlap at 1 s"):
        turn_files.write_textgrid(tmp_path / "a", Segments.of([(0, 2, "a"), (1, 3, "b")]), 5)


def test_files_of_one_stem_and_channels_stay_apart(tmp_path):
    names = [("a/1.wav", None), ("b/1.wav", None), ("c.wav", 0), ("c.wav", 1)]
    recordings = [vt.Recording(name, Path(name), channel=channel) for name, channel in names]
    turns = [Segments.of([(i, i + 1, "S1")]) for i in range(4)]
    keys = turn_files.rttm_keys(recordings)
    turn_files.write_rttm(path := tmp_path / "all.rttm", zip(keys, turns, strict=True))
    for recording, own in zip(recordings, turns, strict=True):
        same(read_annotation(path, recording.ids, channel=recording.channel).segments, own)
    with pytest.raises(vt.InputError, match='2 inputs would all be "c"'):
        turn_files.rttm_keys([recordings[2]] * 2)


def test_times_in_a_selection_become_times_in_the_file():
    stream = Stream((np.zeros(8000, np.float32), 8000), ranges=[(2, 5), (10, 11), (20, None)])
    found = stream.in_file(Segments.of([(0, 1, "a"), (2.5, 6, "b")]))
    same(found, [(2, 3, "a"), (4.5, 5, "b"), (10, 11, "b"), (20, 22, "b")])
