import csv
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

import voxtrace as vt
from voxtrace import augment
from voxtrace.case.reference_set import ReferenceSet
from voxtrace.case.validating import Validation
from voxtrace.models.pairs import Pairs
from voxtrace.speaker import recalibration
from voxtrace.speaker.adaptation import Adaptation, reprinted
from voxtrace.speaker.comparison_model import comparison_model
from voxtrace.validation import forecast_cllr

RATE = 16_000


@pytest.fixture(scope="module")
def recorded(manifest):
    return ReferenceSet.of(vt.read_corpus(manifest), None)


def pairs_of(speakers, takes=3):
    who = np.arange(speakers).repeat(takes).tolist()
    return Pairs.fair(who, range(len(who)), [None] * len(who))


def cross_validated(pairs, ratios):
    return recalibration._cross_validated(pairs, ratios, np.zeros(len(ratios), np.intp))


def test_a_trial_is_calibrated_without_any_trial_of_its_speakers():
    pairs, rng = pairs_of(12), np.random.default_rng(0)
    ratios = rng.normal(2.0 * pairs.same, 1)
    theirs = (pairs.speakers[[pairs.known, pairs.questioned]] == 3).any(axis=0)
    watched = np.flatnonzero(theirs)[::7]
    spoilt = np.where(theirs, -ratios, ratios)
    spoilt[watched] = ratios[watched]
    first, second = cross_validated(pairs, ratios), cross_validated(pairs, spoilt)
    np.testing.assert_array_equal(first[watched], second[watched])
    assert (first[~theirs] != second[~theirs]).mean() > 0.5


def test_leaving_speakers_out_finds_the_cllr_of_a_known_system():
    pairs, rng = pairs_of(40, takes=4), np.random.default_rng(0)
    scores = rng.normal(np.where(pairs.same, 1, -1), 1)
    # Unit normals 2 apart have the ln LR 2 * score.
    ideal = vt.metrics.cllr(pairs.same, 2 * scores / np.log(10), base=10)
    found = vt.metrics.cllr(pairs.same, cross_validated(pairs, 7 * scores + 5), base=10)
    assert ideal - 0.01 < found < ideal + 0.04


def test_the_forecast_covers_other_speakers_when_a_few_make_most_of_the_cost():
    pairs, rng = pairs_of(20), np.random.default_rng(0)
    sides = pairs.speakers[[pairs.known, pairs.questioned]]

    def forecast():
        changeable = (rng.random(20) < 0.08)[sides[0]]
        means = np.where(pairs.same, np.where(changeable, -0.3, 1.2), -1.2)
        return forecast_cllr(pairs.same, rng.normal(means, 0.3), *sides)

    found = [forecast() for _ in range(20)]
    assert np.mean([a.low <= b.value <= a.high for a in found for b in found]) > 0.9
    assert np.median([x.high - x.low for x in found]) < 0.5


def test_an_adapted_model_ignores_the_speakers_that_it_may_not_use(recorded):
    model, speakers = comparison_model(None), np.arange(5).repeat(4)
    swapped = recorded.prints[:16] + recorded.prints[:4]

    def score(prints, allowed):
        adapted = Adaptation(model, prints, speakers).to(np.arange(5) < allowed)
        trial = adapted.conditions(reprinted(adapted, recorded.prints[:2]), *np.array([[0], [1]]))
        return adapted.log_ratios(trial)[0]

    assert score(recorded.prints, 4) == score(swapped, 4)
    assert score(recorded.prints, 5) != pytest.approx(score(swapped, 5), abs=0.01)


def test_an_adapted_model_opens_and_scores_as_it_was_measured(recorded, tmp_path):
    ends, others = recorded.members[-2:], recorded.prints[:-2]
    adapted = Adaptation(comparison_model(None), others, np.arange(18)).to(np.ones(18, bool))
    adapted.save(path := tmp_path / "adapted.safetensors")
    prints = reprinted(adapted, [member.voiceprint for member in ends])
    measured = adapted.log_ratios(adapted.conditions(prints, *np.array([[0], [1]])))
    (trials := tmp_path / "t.csv").write_text(
        "known,questioned\n" + ",".join(str(member.recording.path) for member in ends)
    )
    saved, shipped = (vt.score(vt.read_trials(trials), model=x).unbounded for x in (path, None))
    assert saved == pytest.approx(measured, abs=0.1)
    assert shipped != pytest.approx(measured, abs=0.1)


def test_speakers_who_are_not_told_apart_give_no_ratio(recorded):
    mixed = [
        member._replace(recording=replace(member.recording, speaker=f"n{i % 4}", session=str(i)))
        for i, member in enumerate(recorded.members)
    ]
    assert not Validation.of(ReferenceSet(mixed, []), None, None, "", 0).informative
    assert Validation.of(recorded, None, None, "", 0).informative


def test_the_command_writes_the_trials_behind_both_figures(cli, manifest, tmp_path):
    printed = cli("validate", manifest, "-o", tmp_path).stdout
    figures, trials = (
        list(csv.DictReader((tmp_path / name).read_text().splitlines()))
        for name in ("metrics.csv", "trials.csv")
    )
    figures = {row["measure"]: float(row["value"]) for row in figures}
    same = np.array([row["known_speaker"] == row["questioned_speaker"] for row in trials])
    for measure, column in ("Cllr", "log10_lr"), ("cllr_recalibrated", "log10_lr_recalibrated"):
        ratios = 10 ** np.array([float(row[column]) for row in trials])
        cllr = (np.log2(1 + 1 / ratios[same]).mean() + np.log2(1 + ratios[~same]).mean()) / 2
        assert figures[measure] == pytest.approx(cllr)
        assert f"{cllr:.4g}" in printed
    again = cli("validate", tmp_path / "trials.csv", "-o", tmp_path / "again").stdout
    assert f"{figures['Cllr']:.4g}" in again


def test_a_reference_without_sexes_pairs_no_man_with_a_woman_and_leaves_out_a_dialogue(
    manifest, tmp_path
):
    corpus = [replace(r, sex=None) for r in vt.read_corpus(manifest) if r.session in "12"]
    voices = [vt.load(manifest.parent / f"{x}.opus", RATE).samples for x in ("john-3", "cori-4")]
    vt.save(two := tmp_path / "two.wav", np.concatenate(voices), RATE)
    found = vt.validate([*corpus, vt.Recording("two", two, "john", session="3")])
    assert (found.summary.same_trials, found.summary.different_trials) == (5, (3 + 1) * 4)
    assert "2 voices" in found.left_out[0]


def test_noise_from_pauses_has_their_colour_and_level_and_is_not_added_twice(example):
    rng, clean = np.random.default_rng(0), vt.load(example("cori-1"), RATE)
    hiss = augment.band_limit(vt.Audio(rng.normal(size=RATE), RATE), 1000, 2000, order=20)
    call = augment.background(vt.load(example("john-1"), RATE), rng, hiss, snr_db=15)
    degrade = vt.Degradation(noise=call)
    once = degrade(clean, rng)
    added = once.samples - clean.samples
    hertz, power = signal.welch(added, RATE)
    assert power[(hertz > 900) & (hertz < 2200)].sum() > 0.9 * power.sum()
    assert 20 * np.log10(clean.samples.std() / added.std()) == pytest.approx(15, abs=2.5)
    assert (degrade(once, rng).samples - once.samples).std() < 0.5 * added.std()


def test_a_degradation_names_its_codec_and_its_net_speech(example):
    rng, clean = np.random.default_rng(0), vt.load(example("cori-1"), RATE)
    coded = vt.Degradation(["phone"], codec="mu-law")(clean, rng)
    assert len(np.unique(coded.samples)) <= 256
    short = vt.Degradation(speech_seconds=3)(clean, rng)
    assert vt.analyze(short).speech_seconds == pytest.approx(3, abs=0.4)
