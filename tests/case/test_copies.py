"""Shared and repeated audio, small references, and the cautions of lists."""

import csv
import subprocess
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import voxtrace as vt
from voxtrace import augment
from voxtrace.case.lists import voiceprints
from voxtrace.case.voice_scores import score_voiceprints
from voxtrace.speaker.comparison_model import comparison_model

RATE = 16_000


@pytest.fixture(scope="module")
def voices(manifest):
    return {r.path.stem: r.load(RATE).samples for r in vt.read_corpus(manifest)}


def audio(*parts):
    return vt.Audio(np.concatenate(parts, dtype=np.float32), RATE)


def refused(sources):
    """Which pairs of `sources` get no ratio."""
    known, questioned = np.triu_indices(len(sources), 1)
    ratios = score_voiceprints(voiceprints(sources), known, questioned, {}).log10_lr
    return [(i, j) for i, j, x in zip(known, questioned, ratios, strict=True) if np.isnan(x)]


@pytest.mark.parametrize("seed", range(12))
def test_a_degraded_excerpt_of_a_long_recording_gets_no_ratio(voices, seed, tmp_path):
    rng, long = np.random.default_rng(seed), audio(*voices.values())
    copy = augment.excerpt(long, rng, 5)
    copy = augment.noise(audio(0.05 * copy.samples), rng, snr_db=20)
    copy = augment.codec(augment.band_limit(copy, 300, 3400), ("gsm", "mu-law", "opus")[seed % 3])
    for known, questioned in (long, copy), (copy, long):
        # Either may hold several voices, and only as a selection can it then be the known one.
        vt.save(path := tmp_path / "known.wav", known.samples, known.sample_rate)
        pair = vt.Recording("known", path, start=0), questioned
        with pytest.raises(vt.RefusalError, match="shares audio"):
            vt.compare(*pair)


@pytest.mark.parametrize("name", ["copy.mp3", "copy.m4a", "copy.opus"])
def test_a_recoded_file_gets_no_ratio(example, program, tmp_path, name):
    command = [program("ffmpeg"), "-v", "error", "-i", example("cori-1"), "-b:a", "24k", name]
    subprocess.run(command, cwd=tmp_path, check=True)
    with pytest.raises(vt.RefusalError, match=rf"{name}: shares audio with .*cori-1"):
        vt.compare(example("cori-1"), tmp_path / name)


def test_selections_of_one_file_are_refused_only_if_they_overlap(example):
    spans = [(0, 4), (4, 8), (2, 6)]
    parts = [vt.Recording("a", example("john-1"), start=start, end=end) for start, end in spans]
    assert refused(parts) == [(0, 2), (1, 2)]


@pytest.mark.parametrize("kind", ["tune", "whine", "noise"])
def test_a_shared_background_is_no_shared_speech(voices, kind):
    rng, length = np.random.default_rng(0), 20 * RATE
    hertz = np.repeat(220 * 2 ** (rng.integers(0, 12, 100) / 12), length // 100)
    phase = 2 * np.pi * np.cumsum(hertz if kind == "tune" else np.full(length, 700)) / RATE
    behind = rng.normal(size=length) if kind == "noise" else np.sin(phase) + np.sin(2 * phase) / 2
    behind *= 10 ** (-15 / 20) / behind.std()
    assert not refused([audio(x + x.std() * behind[: len(x)]) for x in voices.values()])


def test_only_the_rows_with_a_copy_fail(cli, manifest, example, tmp_path):
    result = cli("search", manifest, example("john-2"), "--csv", table := tmp_path / "ranks.csv")
    rows = {row["speaker"]: row for row in csv.DictReader(table.read_text().splitlines())}
    assert result.exit_code == 1
    assert [name for name, row in rows.items() if not row["log10_lr"]] == ["john"]
    assert "shares audio with john-2.opus" in rows["john"]["error"]
    assert rows["john"]["error"] in result.stderr


@pytest.mark.parametrize("gap", [0, 37, 9001])
def test_a_looped_clip_is_too_little_speech(voices, gap):
    clip = np.pad(voices["cori-1"][RATE : 2 * RATE], (0, gap))
    with pytest.raises(vt.RefusalError, match="the rest repeats it"):
        vt.analyze(audio(np.tile(clip, 100)))


def test_a_clip_is_found_again_after_pauses_of_any_length(voices):
    rng = np.random.default_rng(0)
    for samples in voices.values():
        clip = samples[RATE : round(1.8 * RATE)]
        with pytest.raises(vt.RefusalError, match="speech"):
            vt.analyze(audio(*(np.pad(clip, (0, gap)) for gap in rng.integers(8000, size=13))))


def test_repeated_speech_counts_once(voices):
    first, second, known = voices["john-1"], voices["john-2"], audio(voices["john-3"])
    once = vt.compare(known, audio(first, second))
    twice = vt.compare(known, audio(first, second, np.zeros(77), 0.5 * first))
    assert twice.questioned.speech_seconds == pytest.approx(once.questioned.speech_seconds, abs=0.3)
    assert not any("counts once" in line for line in once.cautions())
    assert any("counts once" in line for line in twice.cautions())


@pytest.mark.parametrize(("how", "lost"), [(None, 1), (vt.Degradation(["pitch"]), 2)])
def test_validation_makes_no_trial_of_a_copy(manifest, how, lost):
    corpus = [r for r in vt.read_corpus(manifest) if r.sex == "M"]
    corpus.append(replace(corpus[0], name="again", session="another"))
    found = vt.validate(corpus, questioned=how)
    pairs = sum(a.speaker == b.speaker for a, b in combinations(corpus, 2))
    assert found.summary.same_trials == lost * (pairs - 1)
    assert found.left_out == [f"the pair of again and {corpus[0].name}: they share audio"]


def test_a_refused_degraded_copy_is_named_as_such(manifest):
    with pytest.raises(vt.InputError, match=r"cori-1.opus, as degraded for the known side: 0"):
        vt.validate(vt.read_corpus(manifest)[:4], known=vt.Degradation(seconds=1))


def test_many_trials_of_few_speakers_validate_nothing(manifest, example):
    found = vt.validate(manifest)
    assert found.summary.same_trials == 30
    assert "not validated" in found.cautions[-1]
    shipped = comparison_model(None)
    for model in (
        found.recalibrated,
        replace(shipped, reference=replace(shipped.reference, speakers=2)),
    ):
        case = vt.compare(example("john-1"), example("john-2"), model=model)
        assert not case.validated
        assert "at least 10 are needed" in case.cautions()[0]


def test_lists_give_each_row_the_cautions_of_compare(cli, example, voices, tmp_path):
    shipped, model = comparison_model(None), tmp_path / "wideband.safetensors"
    counts = shipped.reference.counts.copy()
    counts[6:] = 0
    replace(shipped, reference=replace(shipped.reference, counts=counts)).save(model)
    vt.save(call := tmp_path / "call.wav", audio(voices["john-2"]).resampled(8000).samples, 8000)
    vt.save(loop := tmp_path / "loop.wav", np.tile(voices["john-3"], 2), RATE)
    pairs = list(combinations([example("john-1"), example("norman-1"), loop, call], 2))
    expected = [" ".join(vt.compare(*pair, model=model).cautions()) for pair in pairs]
    assert not expected[0]
    assert len(set(expected)) >= 4

    trials, table = tmp_path / "trials.csv", tmp_path / "scores.csv"
    trials.write_text("known,questioned\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    cli("score", trials, "--model", model, "--csv", table)
    assert [row["cautions"] for row in csv.DictReader(table.read_text().splitlines())] == expected
    printed = cli("search", loop, call, "--model", model)
    assert f"{expected[-1]} [1]" in printed.stderr
    assert printed.stdout.split()[-1] == "1"
