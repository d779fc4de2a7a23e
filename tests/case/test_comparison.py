import pickle
import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import voxtrace as vt
from voxtrace import augment
from voxtrace.speaker import tiling
from voxtrace.speaker.comparison_model import ComparisonModel


@pytest.fixture(scope="module")
def corpus(manifest):
    return vt.read_corpus(manifest)


@pytest.mark.parametrize("semitones", [0, -6, 6])
@pytest.mark.parametrize("by_phone", [False, True])
def test_the_right_speaker_wins_through_disguise_and_telephone(example, semitones, by_phone):
    call = augment.shift(vt.load(example("john-2")), "pitch", semitones)
    call = augment.telephone(call, np.random.default_rng(0)) if by_phone else call
    right, wrong = (vt.compare(example(name), call) for name in ("john-1", "norman-1"))
    assert right.log10_lr > max(1, wrong.log10_lr + 1)
    assert ("narrowband" in right.conditions) == by_phone
    assert vt.compare(call, example("john-1")).log10_lr == pytest.approx(right.log10_lr, abs=1e-5)


def test_the_likest_pair_stays_within_the_bounds(example):
    slower = augment.shift(vt.load(example("cori-1")), "tempo", -5)
    found = pickle.loads(pickle.dumps(vt.compare(example("cori-1"), slower)))
    assert found.log10_lr == pytest.approx(found.bounds[1], abs=1e-3)
    assert found.bounds[1] < 3


def test_repeating_a_known_recording_adds_no_evidence(example):
    known, call = example("cori-1"), example("kristin-1")
    assert vt.compare([known] * 3, call).log10_lr == pytest.approx(vt.compare(known, call).log10_lr)


def test_known_recordings_of_two_speakers_are_refused(corpus):
    with pytest.raises(vt.InputError, match="5 speakers"):
        vt.compare(corpus, corpus[0])


def test_a_refusal_names_its_side(example):
    with pytest.raises(vt.RefusalError, match=r"questioned.*silent"):
        vt.compare(example("john-1"), vt.Audio(np.zeros(50_000), 8000))


@pytest.mark.parametrize("tile", [3, 768])
def test_a_trial_scores_the_same_alone_and_in_a_list(example, tmp_path, monkeypatch, tile):
    monkeypatch.setattr(tiling, "_TILE_ROWS", tile)
    audio = augment.shift(vt.load(example("cori-2"), 8000), "pitch", -5)
    vt.save(call := tmp_path / "call.wav", audio.samples, 8000)
    files = [example("cori-1"), call, example("john-1"), tmp_path / "absent.wav"]
    pairs = [(a, b) for a in files for b in files]
    (table := tmp_path / "t.csv").write_text(
        "".join(f"{a},{b}\n" for a, b in [("known", "questioned"), *pairs])
    )
    found = vt.score(vt.read_trials(table))
    for pair, ratio, error in zip(pairs, found.log10_lr, found.errors, strict=True):
        if files[-1] in pair:
            assert np.isnan(ratio)
            assert "absent.wav" in error
        elif pair[0] == pair[1]:
            assert np.isnan(ratio)
            assert "shares audio" in error
        else:
            assert (ratio, error) == (vt.compare(*pair).log10_lr, None)


def test_search_ranks_speakers_and_reports_bad_files(corpus, tmp_path):
    bad = [vt.Recording(name, tmp_path / name, name) for name in ("norman", "nobody")]
    theirs = [r for r in corpus if r.speaker == "norman"]
    matches = vt.search(theirs[0], [*bad, *(r for r in corpus if r != theirs[0])])
    assert matches[0][:3] == ("norman", vt.compare(theirs[1:], theirs[0]).log10_lr, 3)
    assert matches[0].error
    assert matches[-1][:3] == ("nobody", None, 0)


def test_validation_pairs_fairly_and_its_model_opens(corpus, tmp_path):
    short = vt.Degradation(["pitch", "phone"], seconds=5)
    found = vt.validate(corpus, questioned=short, population="five synthetic voices")
    assert not found.left_out
    assert (found.summary.same_trials, found.summary.different_trials) == (5 * 12, (6 + 2) * 16)
    costs = [
        np.log2(1 + 10 ** (sign * found.log10_lr[found.same == (sign < 0)])) for sign in (-1, 1)
    ]
    assert found.summary.cllr.value == pytest.approx((costs[0].mean() + costs[1].mean()) / 2)
    found.recalibrated.save(path := tmp_path / "own.safetensors")
    case = vt.compare(corpus[0], corpus[1], model=path)
    assert case.log10_lr == vt.compare(corpus[0], corpus[1], model=found.recalibrated).log10_lr
    assert -np.log10(5) <= case.bounds[0] < 0 < case.bounds[1] <= np.log10(5)  # five speakers
    assert not case.validated
    assert ComparisonModel.load(path).reference.population == "five synthetic voices"
    with pytest.raises(vt.InputError, match="calibrated on 5 of these speakers"):
        vt.validate(corpus, model=path)


def test_validation_needs_two_sessions(corpus):
    with pytest.raises(vt.InputError, match="two sessions"):
        vt.validate([replace(r, session="1") for r in corpus[:6]])


@pytest.mark.parametrize("odd", [3, np.nan, "absent", [None], np.ones(5), {}, b"x"], ids=repr)
def test_an_argument_of_the_wrong_type_is_an_input_error(odd, manifest, tmp_path):
    audio, rng = vt.Audio(np.zeros(8), 8000), np.random.default_rng(0)
    for call in (
        vt.score,
        vt.validate,
        vt.Degradation,
        lambda x: vt.search(audio, x),
        lambda x: vt.validate(manifest, known=x),
        lambda x: vt.validate(manifest, questioned=x),
        lambda x: vt.write_report(tmp_path / "case.html", x),
        lambda x: vt.Degradation("phone")(x, rng),
        lambda x: vt.Degradation("phone")(audio, x),
    ):
        with pytest.raises(vt.InputError):
            call(odd)


def test_a_search_takes_paths_as_it_takes_recordings(example):
    paths = [example("cori-1"), example("john-1")]
    matches = vt.search(example("john-2"), paths)
    assert matches == vt.search(example("john-2"), vt.read_corpus(*paths))
    assert matches[0].speaker == str(paths[1])


def test_a_validation_with_nothing_to_pair_says_what_was_left_out(manifest):
    with pytest.raises(vt.InputError, match=r"4 left out, such as .*cori-1.* 1.5 s is needed"):
        vt.validate(vt.read_corpus(manifest)[:4], questioned=vt.Degradation(seconds=1))


def test_support_is_cut_for_scripted_speech_and_not_for_varied_speech(shared):
    listed = vt.read_corpus(shared / "speech/manifest.csv", shared / "world/train.csv")

    def doubted(corpus):
        own = [r for r in listed if r.corpus == corpus][:24]
        pairs = [(a, b) for a, b in pairwise(own) if a.speaker == b.speaker]
        return sum(vt.compare(a, b).unfamiliar >= 0.25 for a, b in pairs)

    assert doubted("librispeech") == 0
    assert doubted("arabic-commands") >= 2


def test_voices_of_different_sexes_bring_a_caution_whatever_the_ratio(example):
    woman, man, call = example("cori-1"), example("john-1"), example("john-2")
    wrong = vt.compare(woman, call)
    assert wrong.log10_lr < 0
    assert re.search("different sexes.*wrongly chosen voice", " ".join(wrong.cautions()))
    assert (
        "known recordings seem to be of different" in vt.compare([man, woman], call).cautions()[0]
    )
    assert "sexes" not in " ".join(vt.compare(example("norman-1"), call).cautions())


@pytest.mark.parametrize(
    ("log10_lr", "is_at_bound"), [(1.146, True), (-0.99, True), (1.0, False), (-0.5, False)]
)
def test_a_ratio_at_its_bound_says_so(example, log10_lr, is_at_bound):
    found = vt.compare(example("john-1"), example("john-2"))
    words = replace(found, log10_lr=log10_lr, bounds=(-1.0, 1.149)).bounds_in_words()
    assert "-1.00 to +1.15" in words
    assert ("the most that this reference supports" in words) == is_at_bound
