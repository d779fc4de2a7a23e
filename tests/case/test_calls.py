"""Whole calls: the turns, and what every job makes of several voices."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import voxtrace as vt
from calls import RATE, call, saved, spoken, voice
from saved_answers import FIXTURES
from voxtrace import augment
from voxtrace.case.timeline import timeline_figure
from voxtrace.speaker import call_calibration
from voxtrace.speaker.comparison_model import comparison_model

PAIRS = [("cori", "norman"), ("norman", "john"), ("kristin", "ljspeech")]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    """Cori, lowered, and then Norman, around music."""
    audio, _ = call("cori", "norman", semitones=-4, hold_seconds=6)
    return saved(tmp_path_factory.mktemp("calls") / "call.wav", audio)


@pytest.mark.parametrize(
    ("names", "by_telephone"),
    [
        *product(PAIRS, [False, True]),
        (("cori", "norman", "kristin"), False),
    ],
)
def test_the_turns_are_found_without_being_told_how_many(names, by_telephone):
    audio, truth = call(*names, hold_seconds=6)
    if by_telephone:  # a codec with a memory gives other audio wherever the last bit differs
        line = augment.telephone(audio, np.random.default_rng(0), coded=False)
        audio = augment.codec(line, "mu-law")
    found = vt.diarize(audio)
    assert list(dict.fromkeys(x.label for x in found.turns)) == ["S1", "S2", "S3"][: len(names)]
    assert vt.diarization_error(spoken(truth), found.turns, collar=0.25).rate < 0.08
    assert found.seconds_of("music") == pytest.approx(6, abs=1)


def test_the_turns_are_found_through_any_codec():
    errors = []
    for names, seed in product(PAIRS, range(4)):
        audio, truth = call(*names, hold_seconds=6)
        found = vt.diarize(augment.telephone(audio, np.random.default_rng(seed)))
        errors.append(vt.diarization_error(spoken(truth), found.turns, collar=0.25).rate)
    assert np.mean(errors) < 0.05


def test_times_hold_over_passages_silence_and_a_selection(tmp_path):
    audio, truth = call("cori", "norman")
    period, lead = audio.seconds + 20, 17.3
    repeated = np.tile(np.pad(audio.samples, (0, 20 * RATE)), 4)
    path = saved(tmp_path / "long.wav", vt.Audio(np.pad(repeated, (round(lead * RATE), 0)), RATE))
    turns = [(a + t, b + t, who) for t in lead + period * np.arange(4) for a, b, who in truth]
    assert vt.diarization_error(turns, vt.diarize(path).turns, collar=0.25).rate < 0.05
    later = vt.diarize(vt.Recording("long", path, start=lead + period - 1)).turns
    assert vt.diarization_error(turns[len(truth) :], later, collar=0.25).rate < 0.05


def test_a_disguise_that_changes_is_one_voice_and_a_new_speaker_is_not():
    def followed_by(name, semitones):
        first = augment.shift(voice("norman", 1), "pitch", 5).samples
        return vt.Audio(
            np.r_[first, augment.shift(voice(name, 2), "pitch", semitones).samples], RATE
        )

    assert vt.diarize(followed_by("norman", -4)).voices == 1
    assert vt.diarize(followed_by("kristin", -4)).voices == 2


def test_a_known_number_of_speakers_is_kept_or_refused(file):
    assert [vt.diarize(file, speakers=count).voices for count in (1, 2, 3)] == [1, 2, 3]
    with pytest.raises(vt.InputError, match="cannot be parted into 9 voices"):
        vt.diarize(voice("norman", 1), speakers=9)
    with pytest.raises(vt.InputError, match="speakers"):
        vt.diarize(file, speakers=0)


def test_speakers_on_two_channels_are_both_heard(tmp_path):
    left, right = voice("cori", 1).samples, voice("norman", 1).samples
    channels = np.stack([np.pad(left, (0, len(right))), np.pad(right, (len(left), 0))])
    vt.save(path := tmp_path / "stereo.wav", channels, RATE)
    assert [x.label for x in vt.diarize(path).turns] == ["S1", "S2"]
    assert vt.diarize(vt.Recording("right", path, channel=1)).voices == 1


def test_each_voice_gets_its_own_findings(file):
    first, second = vt.analyze_voices(file)
    assert [(x.voice, x.voices, x.sex) for x in (first, second)] == [
        (1, 2, "female"),
        (2, 2, "male"),
    ]
    assert [first.semitones, second.semitones] == pytest.approx([-4, 0], abs=1.5)
    assert vt.analyze(file, voice=2) == second
    longest = vt.analyze(file)
    assert longest.speech_seconds == max(first.speech_seconds, second.speech_seconds)
    assert "holds 2 voices" in longest.cautions[0]
    with pytest.raises(vt.InputError, match=r"call.wav: has no voice 3; it holds 2 voices \(S1 at"):
        vt.analyze(file, voice=3)


def test_the_ratio_is_the_mean_of_the_voices_ratios(file):
    for name, number in ("cori", 1), ("norman", 2), ("john", None):
        known = voice(name, 1, 4)
        found = vt.compare(known, file)
        own = [vt.compare(known, file, questioned_voice=n).log10_lr for n in (1, 2)]
        assert [x.log10_lr for x in found.voices] == pytest.approx(own)
        assert found.log10_lr == pytest.approx(np.log10(np.mean(np.power(10, own))))
        assert (
            found.log10_lr > 0.5 and found.questioned.voice == number if number else max(own) < 0.5
        )
        assert "one of them" in found.cautions()[0]


def test_a_voice_that_cannot_be_compared_might_be_anyone(tmp_path):
    brief = voice("norman", 2).samples[RATE // 2 :][: round(1.4 * RATE)]
    audio = vt.Audio(np.r_[voice("cori", 2).samples, np.tile(brief, 4)], RATE)
    found = vt.compare(voice("john", 1), audio)
    first, second = found.voices
    assert (second.log10_lr, second.analysis) == (None, None)
    assert found.log10_lr == pytest.approx(np.log10((10**first.log10_lr + 1) / 2))
    assert re.search(r"S2: .*repeats it.* ratio of 1", " ".join(found.cautions()))


def test_a_known_recording_of_two_voices_is_refused_until_one_is_chosen(file):
    other = voice("norman", 1, 4)
    with pytest.raises(
        vt.RefusalError, match=r"call.wav: holds 2 voices \(S1 at .*S2 at .*-known-voice"
    ):
        vt.compare(file, other)
    ratios = [vt.compare(file, other, known_voice=number).log10_lr for number in (1, 2)]
    assert ratios[0] < 0 < ratios[1]
    with pytest.raises(vt.InputError, match="one known recording"):
        vt.compare([file, other], other, known_voice=1)


def test_a_selection_is_respected_with_a_caution(file):
    selection = vt.Recording("call", file, start=0.1)
    found = vt.compare(selection, voice("norman", 1))
    assert found.known[0].voice is None
    assert found.known[0].speech_seconds > 1.5 * vt.analyze(file).speech_seconds
    assert "call: the selection seems to hold 2 voices" in found.cautions()[0]
    assert len(vt.compare(voice("norman", 1), selection).voices) == 1
    assert vt.analyze(selection, voice=2).sex == "male"
    own = replace(
        selection, segments=call("cori", "norman", semitones=-4, hold_seconds=6)[1], label="1"
    )
    assert not vt.analyze(own).cautions


def test_a_known_recording_cut_from_the_call_gives_no_ratio(file):
    with pytest.raises(vt.RefusalError, match="shares audio"):
        vt.compare(voice("norman", 2), file)


def test_lists_and_searches_answer_as_compare_does(file, tmp_path, example):
    norman, cori = example("norman-1"), example("cori-1")
    pairs = [
        (norman, file),
        (norman, example("norman-4")),
        (file, norman),
        (cori, file),
        (tmp_path / "no", file),
    ]
    (table := tmp_path / "trials.csv").write_text(
        "known,questioned\n" + "".join(f"{a},{b}\n" for a, b in pairs)
    )
    scores = vt.score(vt.read_trials(table))
    wanted = [vt.compare(*pairs[i]) for i in (0, 1, 3)]
    assert scores.log10_lr[[0, 1, 3]] == pytest.approx([x.log10_lr for x in wanted])
    assert [list(x) for x in scores.caution_lines[[0, 1, 3]]] == [x.cautions() for x in wanted]
    assert np.isnan(scores.log10_lr[[2, 4]]).all()
    assert "holds 2 voices" in scores.errors[2]
    assert [bool(error) for error in scores.errors] == [False, False, True, False, True]
    matches = {x.speaker: x for x in vt.search(file, [norman, cori])}
    assert matches[str(cori)].log10_lr == pytest.approx(wanted[2].log10_lr)
    assert vt.search(file, [norman, cori], voice=2)[0].speaker == str(norman)
    [refused] = vt.search(norman, [file])
    assert (refused.log10_lr, refused.recordings) == (None, 0)


def test_a_saved_model_also_answers_for_each_voice(file):
    model = FIXTURES / "comparison.safetensors"
    assert len(vt.compare(voice("norman", 1), file, model=model).voices) == 2
    with pytest.raises(vt.RefusalError, match="holds 2 voices"):
        vt.compare(file, voice("norman", 1), model=model)


def test_restore_undoes_each_voices_own_shift(file):
    def pitch(audio, label):
        _, truth = call("cori", "norman", semitones=-4, hold_seconds=6)
        own = [
            audio.samples[round(a * RATE) : round(b * RATE)] for a, b, _ in truth.labelled(label)
        ]
        return 12 * np.log2(np.nanmedian(vt.f0(np.concatenate(own), RATE).frequencies))

    before, after = vt.load(file), vt.restore(file)
    assert len(after.samples) == len(before.samples)
    assert [pitch(after, x) - pitch(before, x) for x in "01"] == pytest.approx([4, 0], abs=1.5)
    second = sum(b - a for a, b, _ in vt.diarize(file).turns_of(2))
    for semitones in None, 2:
        assert vt.restore(file, semitones, voice=2).seconds == pytest.approx(second, abs=0.01)


def test_the_report_shows_the_timeline_and_every_stretch_used(file, tmp_path):
    found = vt.compare(voice("norman", 1), file)
    vt.write_report(page := tmp_path / "case.html", found)
    text = page.read_text()
    assert "one of the 2 voices" in text
    assert "Who spoke when" in text
    for start, end, _ in vt.diarize(file).turns:
        assert f"{start:.1f}-{end:.1f}" in text
    for each in found.voices:
        assert f"{each.log10_lr:+.2f}" in text
    vt.write_report(page, vt.compare(voice("norman", 1), file, questioned_voice=2))
    assert "questioned_voice=2" in page.read_text()


def test_the_timeline_spans_hours(file):
    found = vt.diarize(file)
    [axes] = timeline_figure(replace(found, heard=(found.heard[0]._replace(end=18_000),))).axes
    assert axes.get_xlim() == (0, 18_000)
    assert [label.get_text().split(":")[0] for label in axes.get_yticklabels()] == [
        "S1",
        "S2",
        "music",
    ]
    assert "5:00:00" in [label.get_text() for label in axes.get_xticklabels()]
    assert sum(len(row.get_paths()) for row in axes.collections) == len(
        found.turns + found.left_out
    )


def test_the_correction_moves_only_voices_that_were_parted(file):
    model, known = comparison_model(None), voice("john", 1)
    plain, lowered = (replace(model, parted=(1.0, offset)) for offset in (0.0, -3.0))
    for questioned, moves in (file, True), (voice("norman", 1), False):
        before, after = (vt.compare(known, questioned, model=x).log10_lr for x in (plain, lowered))
        assert after < before if moves else after == before


def test_the_correction_is_fitted_to_make_the_mean_honest(monkeypatch):
    def trials(_model, _recordings, _most_calls, rng):
        """Honest normal log ratios, then doubled and raised by 1."""
        for same in [True, False] * 3000:
            yield same, 2 * rng.normal([2 if same else -2, -2], 2) + 1

    monkeypatch.setattr(call_calibration, "_trials", trials)
    fitted = call_calibration.fit_parted([(None, [])], 0, np.random.default_rng(0))
    assert fitted == pytest.approx((0.5, -0.5), abs=0.1)


@pytest.mark.parametrize("name", ["cori", "john", "kristin", "ljspeech", "norman"])
def test_the_sentences_of_a_loop_are_not_taken_for_voices(name):
    assert vt.diarize(vt.Audio(np.tile(voice(name, 1).samples, 15), RATE)).voices == 1
