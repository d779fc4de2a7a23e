import csv
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import voxtrace as vt
from calls import call, saved, voice
from saved_answers import FIXTURES
from voxtrace import augment
from voxtrace.case import linking
from voxtrace.case.link_plot import link_figure
from voxtrace.case.lists import call_prints, voiceprints
from voxtrace.case.voice_scores import score_voiceprints
from voxtrace.models.pairs import Pairs
from voxtrace.speaker import speaker_list
from voxtrace.speaker.comparison_model import comparison_model
from voxtrace.speaker.conditions import CLASSES
from voxtrace.speaker.grouping import grouped
from voxtrace.speaker.print_columns import PrintColumns, summarised
from voxtrace.speaker.reference import Reference
from voxtrace.speaker.terms import TERMS


@pytest.fixture(scope="module")
def corpus(manifest):
    return [x for x in vt.read_corpus(manifest) if x.session in "14"]


@pytest.fixture(scope="module")
def listed(corpus, tmp_path_factory):
    vt.enrol(corpus, path := tmp_path_factory.mktemp("list") / "known.safetensors")
    return path


def test_a_list_built_in_steps_gives_the_ratios_of_its_recordings(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(speaker_list, "_BLOCK_RECORDINGS", 3)
    line = saved(
        tmp_path / "line.wav", augment.shift(voice("norman", 2), "pitch", 4).resampled(8000)
    )
    known, path = [*corpus, vt.Recording("line", line)], tmp_path / "known.safetensors"
    assert vt.enrol(known[::2], path) == (6, 6, 6, [], 0)
    assert vt.enrol(known[1:], path) == (6, 11, 5, [], 0)
    questioned = call("cori", "john", semitones=-4)[0]
    matches = vt.search(questioned, path)
    assert matches == vt.search(questioned, known)
    assert {match.speaker for match in matches[:2]} == {"cori", "john"}
    johns = [x for x in corpus if x.speaker == "john"]
    ratios = {match.speaker: match.log10_lr for match in vt.search(voice("john", 3), path)}
    assert ratios["john"] == vt.compare(johns, voice("john", 3)).log10_lr


def test_what_a_list_keeps_serves_every_term():
    sources = voice("cori", 1), augment.shift(voice("john", 1), "pitch", -5).resampled(8000)
    whole = [call_prints(None, x).as_known.result for x in (*sources, voice("john", 2))]
    kept = PrintColumns.of([*map(summarised, whole)]).prints("abc", [()] * 3)
    sides = np.triu_indices(3, 1)
    first, second = (comparison_model(None).conditions(x, *sides) for x in (whole, kept))
    for name, term in TERMS.items():
        np.testing.assert_array_equal(term(first), term(second), name)


def test_a_list_names_its_model_and_refuses_another(listed, corpus, example):
    other, before = FIXTURES / "comparison.safetensors", listed.read_bytes()
    told = "made with the shipped model.*this is the model comparison.safetensors"
    with pytest.raises(vt.InputError, match=told):
        vt.search(example("john-2"), listed, model=other)
    with pytest.raises(vt.InputError, match=told):
        vt.enrol(corpus, listed, model=other)
    assert listed.read_bytes() == before


def test_a_damaged_list_or_another_file_is_neither_searched_nor_replaced(listed, example, tmp_path):
    whole, path = listed.read_bytes(), tmp_path / "list.safetensors"
    flipped = whole[:-9000] + bytes([whole[-9000] ^ 1]) + whole[-8999:]
    for contents, cause in (
        (flipped, "checksum"),
        (whole[:-9000], "damaged"),
        (b"", "damaged"),
        ((FIXTURES / "voice.safetensors").read_bytes(), "kind 'voice'"),
    ):
        path.write_bytes(contents)
        for use in vt.search, vt.enrol:
            with pytest.raises(vt.InputError, match=cause):
                use(example("john-2"), path)
        assert path.read_bytes() == contents


def test_the_commands_keep_the_good_rows_and_notice_a_copy(cli, example, tmp_path):
    path, name = tmp_path / "a.safetensors", tmp_path / "suspect.opus"
    shutil.copy(example("john-1"), name)
    result = cli("enrol", name, "absent.wav", example("cori-1"), "-o", path)
    assert (result.exit_code, "absent.wav" in result.stderr) == (1, True)
    assert str(name) in cli("search", path, example("john-2")).stdout.splitlines()[2]
    assert "shares audio" in cli("search", path, example("john-1")).stderr
    assert "names a model or list" in cli("search", path, name, "--csv", path).stderr
    shutil.copy(example("norman-1"), name)
    assert "other audio of that name" in cli("enrol", name, "-o", path).stderr
    assert "must end in .safetensors" in cli("enrol", name, "-o", tmp_path / "a.csv").stderr


def test_a_search_with_nobody_usable_gives_the_reasons(example):
    [match] = vt.search(example("john-1"), ["absent.wav"])
    assert match.log10_lr is None
    assert "absent.wav" in match.error


def test_the_score_ranks_what_the_bound_ties_and_the_other_sex_stays_under_it(example, tmp_path):
    slower = augment.shift(voice("cori", 1), "tempo", -5)
    known = [vt.Recording(x, example(f"cori-{i}"), x) for i, x in ((2, "take"), (1, "original"))]
    best, second = vt.search(slower, known)
    assert (best.speaker, second.speaker) == ("original", "take")
    assert best.score > second.score > 1
    assert best.strangers < second.strangers < 0.1
    [man] = vt.search(slower, [replace(known[1], sex="M")])
    assert man.log10_lr < best.log10_lr - 0.5
    assert "different sexes" in man.cautions


def test_the_expected_share_of_strangers_is_that_of_the_reference_and_falls_on_past_it():
    pairs = Pairs.fair(np.arange(150).repeat(2).tolist(), range(300), [None] * 300)
    ratios = np.random.default_rng(0).normal(np.where(pairs.same, 2, -2))
    reference = Reference.of("", 150, pairs, ratios, np.zeros(len(ratios), np.intp))
    shares = reference.strangers_above(np.array([-9.0, -2, 0, 2, 3]), np.zeros(5, np.intp))
    assert shares[:3] == pytest.approx([1, 0.5, 0.02275], rel=0.1)
    assert shares[3] == pytest.approx(10 * shares[4])
    assert shares[3] > 3.2e-5  # the normal tail at 4 deviations
    assert reference.strangers_above(np.array([2.0]), np.array([len(CLASSES) - 1])) == 0.01


@pytest.mark.parametrize("sizes", [[1] * 200, [8] * 25, [60], [30, 5, 2, 2, *[1] * 20]], ids=len)
def test_grouping_finds_the_speakers_and_leaves_strangers_alone(sizes):
    who, rng = np.arange(len(sizes)).repeat(sizes), np.random.default_rng(0)
    # Normals of mean m and variance 2 m are calibrated ln LRs.
    ratios = np.triu(rng.normal(np.where(who == who[:, None], 8, -8), 4), 1)
    found = grouped(np.float32(ratios + ratios.T))[0]
    if max(sizes) > 1:
        assert adjusted_rand_score(who, found) > 0.95
    else:
        assert len(set(found)) > 0.9 * len(who)


def test_link_groups_through_a_disguise_and_gives_every_row(cli, example, tmp_path, monkeypatch):
    monkeypatch.setattr(linking, "_TILE_VOICES", 3)
    raised = saved(tmp_path / "=raised.wav", augment.shift(voice("john", 4), "pitch", 4))
    two = saved(tmp_path / "two.wav", call("cori", "john")[0])
    files = [example("john-1"), "absent.wav", example("cori-1"), raised, two, example("kristin-1")]
    result = cli("link", *files, "--csv", tmp_path / "a.csv", "--plot", tmp_path / "a.svg")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert result.exit_code == 1
    assert [row["path"] for row in rows] == list(map(str, files))
    assert [row["group"] for row in rows[:4] + rows[5:]] == ["1", "", "2", "1", "3"]
    assert {rows[4]["group"], rows[4]["other_groups"][-1]} == {"1", "2"}
    assert "absent.wav" in rows[1]["error"]
    assert "=raised.wav" in (tmp_path / "a.svg").read_text("utf-8")
    pair = vt.link([example("john-1"), raised])
    assert pair.rows[0].log10_lr == pytest.approx(vt.compare(files[0], raised).log10_lr, abs=1e-3)
    assert vt.link(["absent.wav", "gone.wav"]).groups == [None, None]


def test_rows_that_share_a_name_are_not_taken_for_one_speaker(example, tmp_path):
    john, cori = (voice(name, 1) for name in ("john", "cori"))
    both = tmp_path / "both.wav"
    vt.save(both, np.r_[john.samples, cori.samples], john.sample_rate)
    known = [
        vt.Recording("both.wav", both, end=john.seconds),
        vt.Recording("both.wav", both, start=john.seconds),
        vt.Recording("call.opus", example("norman-1")),
        vt.Recording("call.opus", example("kristin-1")),
    ]
    names = [f"both.wav ({edge} {john.seconds})" for edge in ("end", "start")]
    names += [str(example("norman-1")), str(example("kristin-1"))]
    path = tmp_path / "a.safetensors"
    assert vt.enrol(known, path).speakers == 4
    for given in known, path:
        found = [match.speaker for match in vt.search(example("john-2"), given)]
        assert (found[0], sorted(found)) == (names[0], sorted(names))
    assert [row.path for row in vt.link(known).rows] == names


def test_identical_known_recordings_count_once(example, tmp_path):
    shutil.copy(example("john-1"), copy := tmp_path / "copy.opus")
    files, questioned = [example("john-1"), example("john-3"), copy], example("norman-2")
    known = [vt.Recording(file.name, file, "john") for file in files]
    path = tmp_path / "a.safetensors"
    assert vt.enrol(known, path).added == 2
    [once] = vt.search(questioned, known[:2])
    for given in known, path:
        [match] = vt.search(questioned, given)
        assert (match.score, match.recordings) == (pytest.approx(once.score), 2)
    sides = np.array([[0], [3]])
    scores = score_voiceprints(voiceprints([*files, questioned]), *sides, {0: range(3)})
    assert scores.unbounded[0] / np.log(10) == pytest.approx(once.score, abs=1e-4)


def test_enrolling_again_corrects_the_sex_of_the_whole_speaker(example, tmp_path):
    right = [vt.Recording(str(i), example(f"cori-{i}"), "cori", "F") for i in (1, 2)]
    vt.enrol([replace(x, sex="M") for x in right], path := tmp_path / "a.safetensors")
    assert "different sexes" in vt.search(example("cori-3"), path)[0].cautions
    assert vt.enrol(right[:1], path) == (1, 2, 0, [], 1)
    assert vt.enrol(right[1:], path).corrected == 0
    assert vt.search(example("cori-3"), path) == vt.search(example("cori-3"), right)


def test_one_voice_of_an_interview_is_enrolled_as_compare_takes_it(cli, example, tmp_path):
    two, path = saved(tmp_path / "two.wav", call("cori", "john")[0]), tmp_path / "a.safetensors"
    assert "`enrol --voice`" in cli("enrol", two, "-o", path).stderr
    assert "for one recording" in cli("enrol", two, two, "--voice", 1, "-o", path).stderr
    added = cli("enrol", two, "--voice", 2, "--speaker", "A", "-o", path).stdout
    assert re.fullmatch(r"Added 1 recording; .* holds 1, of 1 speaker.\n", added)
    [(name, kept)] = speaker_list.load_list(path, speaker_list.Maker.of(None))
    assert (name, kept.parted) == ("A", True)
    [match] = vt.search(questioned := example("norman-4"), path)
    assert match.log10_lr == pytest.approx(vt.compare(two, questioned, known_voice=2).log10_lr)
    printed = cli("search", path, questioned)
    assert re.search(r"A +-?\d\.\d\d +-?\d+\.\d\d +\d\.\d{4} ", printed.stdout)
    assert "leads and not evidence" in printed.stderr
    with pytest.raises(vt.InputError, match="listed as B, and not as A"):
        vt.enrol([vt.Recording("two", two, "B")], path, speaker="A")


def test_link_marks_copies_and_gives_the_cautions_of_the_nearest_pair(cli, example, tmp_path):
    shutil.copy(example("cori-1"), copy := tmp_path / f"start{'-' * 80}end.opus")
    first, second = (voice("john", i).resampled(8000) for i in (1, 2))
    lines = [saved(tmp_path / "a.wav", first), tmp_path / "loop.wav"]
    vt.save(lines[1], np.tile(second.samples, 2), 8000)
    shutil.copy(copy, original := tmp_path / "original.opus")
    found = vt.link([*lines, original, copy])
    expected = vt.compare(*lines).cautions()
    assert expected
    assert found.rows[0].cautions.startswith(" ".join(expected))
    assert "strangers on a like line" in found.rows[0].cautions
    for row in found.rows[2:]:
        assert (row.log10_lr, "a copy" in row.cautions) == (None, True)
    figure = link_figure(found)
    labels = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert any(re.fullmatch("/.+…-+end.opus", label) for label in labels)
    assert "No ratio" in figure.legends[0].get_texts()[0].get_text()
    printed = cli("link", original, copy)
    assert ("1 group," in printed.stdout, "no ratio. [1]" in printed.stderr) == (True, True)


@pytest.mark.parametrize("length", [20, 45, 200])
def test_long_names_stay_inside_the_picture(length):
    names = ["a" * length + str(i) for i in range(12)]
    figure = link_figure(linking.Links([], names, np.arange(12) // 3 + 1, np.zeros((12, 12))))
    figure.draw_without_rendering()
    drawn = figure.get_tightbbox()
    assert 0 <= drawn.x0 < drawn.x1 <= figure.get_figwidth()
