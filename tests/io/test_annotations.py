"""TextGrids, RTTM, Audacity's labels and tables of times, and the cautions that they bring."""

import numpy as np
import pytest

from voxtrace import InputError, Recording
from voxtrace.io.cautions import cautions_of
from voxtrace.io.textgrid import parse_textgrid

HEADER = 'File type = "ooTextFile"\nObject class = "TextGrid"\n'
TEXTS = ["", "", "Ann", "José", 'say "no"', "1 2 ! 3", "two\nlines", "<exists>", "😀", '"']


def grid(intervals, end=5):
    lines = "".join(f'{start} {stop} "{text}"\n' for start, stop, text in intervals)
    return f'{HEADER}0 {end} <exists> 1\n"IntervalTier" "who" 0 {end} {len(intervals)}\n{lines}'


def rttm(*turns):
    line = "SPEAKER {} {} {} {} <NA> <NA> {} <NA> <NA>\n"
    return "".join(line.format(*turn) for turn in turns)


def praats_intervals(textgrid, tier):
    call = pytest.importorskip("parselmouth").praat.call
    queries = ("start time", "end time", "label")
    intervals = [
        tuple(call(textgrid, f"Get {query} of interval", tier, number + 1) for query in queries)
        for number in range(call(textgrid, "Get number of intervals", tier))
    ]
    return [interval for interval in intervals if interval[2]]


@pytest.mark.parametrize("form", ["text", "short text", "chronological text", "binary"])
@pytest.mark.parametrize("seed", range(5))
def test_textgrids_that_praat_saves(form, seed, tmp_path):
    call, rng = pytest.importorskip("parselmouth").praat.call, np.random.default_rng(seed)
    texts = [text for text in TEXTS if seed % 2 or text.isascii()]
    saved = call("Create TextGrid", -2, 9.5, "one clicks three", "clicks")
    call(saved, "Insert point", 2, 1.0, "click")
    for tier in (1, 3):
        for number, time in enumerate(np.sort(np.r_[1e-5, rng.uniform(-2, 9, 8)]), 1):
            call(saved, "Insert boundary", tier, time)
            call(saved, "Set interval text", tier, number, str(rng.choice(texts)))
    call(saved, f"Save as {form} file", str(path := tmp_path / "a.TextGrid"))
    whole = parse_textgrid(data := path.read_bytes())
    assert whole.end == 9.5
    assert [(name, list(segments)) for name, segments in whole.tiers] == [
        ("one", praats_intervals(saved, 1)),
        ("three", praats_intervals(saved, 3)),
    ]
    if form != "chronological text":  # which does not say how many intervals it has
        for cut in rng.integers(len(data) - 12, size=40):
            with pytest.raises(InputError):
                parse_textgrid(data[:cut])


@pytest.mark.parametrize(
    "text",
    [
        HEADER + '! 3 "notes"\n0s 5s <exists> 1 tier\n"IntervalTier" "a" 0 5 1 ! 7\n+1 9/2 "x"',
        '"ooTextFile short"\r"TextGrid"\r0 5 <exists> 1 "IntervalTier" "a" 0 5 1 0 4 "x"',
        'ooTextFile\n"TextGrid 0" 0 5 <Exists> 1 "IntervalTier" "a" 0 5 1.0 at=2 [1]: 50% 1E0 "x"',
        grid([(3, 4, "late"), (-1, 1, "early"), (2, 2, "sp")]),
    ],
)
def test_free_text_is_read_as_praat_reads_it(text, file):
    theirs = pytest.importorskip("parselmouth").read(str(file("a.TextGrid", text)))
    assert sorted(parse_textgrid(text.encode()).tier(None)) == praats_intervals(theirs, 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_textgrid_selects_by_label_and_time(encoding, file, wav, speech):
    turns = [(-1, 1, "José"), (0.5, 1.5, "Jose\u0301 "), (1.5, 2, "Bob"), (3, 4, "José")]
    path = file("turns.TextGrid", grid(turns).replace("\n", "\r\n"), encoding)
    audio = Recording("call", wav, textgrid=path).load()
    np.testing.assert_array_equal(audio.samples, np.r_[speech[:32000], speech[48000:64000]])
    audio = Recording("call", wav, segments=path, tier="who", label="José", start=1, end=3.5).load()
    np.testing.assert_array_equal(audio.samples, np.r_[speech[16000:24000], speech[48000:56000]])


@pytest.mark.parametrize(
    "text",
    [
        rttm(("other", 1, 0, 5, "ann"), ("speech", 1, 3, 1, "ann"), ("speech", 1, 0.5, 1, "ann")),
        ";; by hand\nSPKR-INFO speech 1 <NA> <NA> <NA> unknown ann <NA>\n"
        + rttm(("a/speech.wav", 0, "0,5", 1, "ann"), ("a/speech.wav", 0, 3, 1, "ann")),
        "0.500\t1.500\tann\r\n\\\t100.0\t900.0\r\n2.0\t2.0\tann\r\n2\t3\tbob b\r\n3\t4\tann\r\n",
        "\ufeff0,500000\t1,500000\tann\n2,000000\t3,000000\t\n3,000000\t4,000000\tann",
        '"0.5"\t"1.5"\t"ann"\n"3"\t"4"\t"ann"\n',
        "0.5,1.5,ann\n3;4;ann\n",
        "0,5 1,5 ann\n 3  4  ann\n",
        "Speaker;Begin (ms);Duration (ms)\nann;500;1000\nbob;2000;500\nann;3000;1000\n",
        "Tier\tBegin Time - hh:mm:ss.ms\tEnd Time - hh:mm:ss.ms\n"
        "ann\t00:00:00.500\t00:00:01.500\nann\t00:00:03.000\t00:00:04.000\n",
    ],
)
def test_other_files_of_segments(text, file, wav, speech):
    recording = Recording("call", wav, segments=file("turns.txt", text), label="ann")
    np.testing.assert_array_equal(
        recording.load().samples, np.r_[speech[8000:24000], speech[48000:64000]]
    )
    assert cautions_of(recording) == []


def test_spaces_in_an_rttms_names(file, tmp_path):
    path = file("a.rttm", rttm(("call 2", 1, 3, 2, "Speaker 1"), ("call", 1, 0, 1, "Speaker 2")))
    call = Recording("a", tmp_path / "call 2.wav", segments=path)
    assert call.selection() == ((3, 5, "Speaker 1"),)


def test_an_rttm_of_two_channels_gives_the_chosen_ones_turns(file, wav):
    path = file("a.rttm", rttm(("speech", 1, 0, 2, "ann"), ("speech", 2, 2, 3, "bob")))
    assert Recording("call", wav, channel=0, segments=path).selection() == ((0, 2, "ann"),)
    assert Recording("call", wav, channel=1, segments=path).selection() == ((2, 5, "bob"),)


@pytest.mark.parametrize(
    ("text", "choice", "message"),
    [
        (grid([(0, 5, "é")]).encode("latin-1"), {}, "not UTF-8"),
        (grid([(0, 5, "a")]), {"tier": "words"}, r'no interval tier "words" \(found: who\)'),
        (grid([(0, 5, "a")]), {"label": "b"}, "labels: a"),
        (grid([(0, "4,5", "a")]), {}, "line 5 has 4,5 where a time"),
        (grid([(4, 2, "a")]), {}, "from 4 to 2"),
        (grid([(0, 2, "a")]) + '2 5 "a"', {}, "more intervals"),
        (HEADER.replace("TextGrid", "Pitch 1"), {}, "Pitch"),
        (rttm(("a", 1, 0, 1, "x"), ("b", 1, 0, 1, "x")), {}, r'"speech" \(found: a, b\)'),
        (rttm(("speech", 1, 0, 1, "x"), ("speech", 1, 2, -1, "x")), {}, "line 2"),
        ("0.5\t1.5\ta\n2\t3,600\ta\n", {}, 'line 2: "3,600" could be 3600 or 3.6'),
        ("notes\n", {}, 'line 1: "notes" is not a start'),
        ("", {}, "marks no stretch"),
    ],
)
def test_unusable_files_are_named(text, choice, message, file, wav):
    with pytest.raises(InputError, match=f"turns.*{message}"):
        Recording("call", wav, segments=file("turns", text), **choice).load()


@pytest.mark.parametrize(
    ("text", "choice", "caution"),
    [
        (grid([(0, 2, "a")], 5.2), {}, None),
        (grid([(0, 2, "a")], 50), {}, "longer than its audio: it ends at 50.0 s"),
        (grid([(0, 2, "a")], 2), {}, "shorter than its audio"),
        (grid([(0, 2, "Bob"), (2, 5, "Ann")]), {}, "labelled Ann, Bob"),
        (grid([(0, 2, "Bob: who is it"), (2, 5, "Ann: it is I")]), {}, "labelled Ann, Bob"),
        (grid([(0, 2, "Bob"), (2, 5, "Ann")]), {"label": "Ann"}, None),
        (grid([(0, 2, "Bob"), (2, 5, "Ann")]), {"end": 2}, None),
        (grid([(0, 2, "ann"), (2, 5, "Ann")]), {"label": "Ann"}, "ann are left out"),
        (grid([(0, 1, "yes"), (1, 1.2, "no"), (2, 5, "I was at home all day")]), {}, None),
        (rttm(("speech", 1, 0, 2, "a"), ("speech", 1, 9, 2, "b")), {"label": "a"}, "runs to 11.0"),
        (rttm(("waveform", 1, 0, 2, "a")), {}, 'lines are for "waveform"'),
        (None, {"end": 4000}, "runs to 4000.0 s, but the audio ends at 5.0 s"),
        (None, {"end": 5.1}, None),
    ],
)
def test_cautions(text, choice, caution, file, wav):
    recording = Recording("call", wav, segments=text and file("turns", text), **choice)
    assert [caution in line for line in cautions_of(recording)] == [True] * bool(caution)


def test_mangled_files_give_sound_or_our_error(file, wav):
    rng, outcomes = np.random.default_rng(0), set()
    samples = [
        grid([(0, 2, "a"), (2, 5, "b")]).encode(),
        b'"Praat chronological TextGrid text file" 0 5 1 "IntervalTier" "a" 0 5 1 0 2 "x"',
        b"ooBinaryFile\x08TextGrid" + bytes(16) + b"\1\0\0\0\1\x0cIntervalTier\xff\xff\0\1\xd8=",
        rttm(("speech", 1, 0, 2, "a"), ("speech", 2, 2, 1, "b")).encode(),
        b"0.5\t1.5\ta\n\\\t1\t2\n2\t3\tb\n",
        b"start,dur,side,label\n0:01,2 s,a,x\n",
    ]
    pieces = [*(bytes([x]) for x in b'0 9-.,:"!\n\t\0\xff/'), b"1e999", b"nan", b"9" * 5000, b""]
    for turn in range(900):
        data = samples[turn % len(samples)]
        for at in rng.integers(len(data), size=2):
            data = data[:at] + pieces[rng.integers(len(pieces))] + data[at + rng.integers(3) :]
        recording = Recording("call", wav, segments=file("turns", data))
        try:
            outcomes.add(0 < recording.load().seconds <= 5)
        except InputError:
            outcomes.add("error")
        assert all(isinstance(line, str) for line in cautions_of(recording))
    assert outcomes == {True, "error"}
