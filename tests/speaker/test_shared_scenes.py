"""Strangers who share their surroundings get no more support for that."""

import numpy as np
import pytest

import voxtrace as vt
from voxtrace import augment
from voxtrace.speaker.comparison_model import comparison_model
from voxtrace.speaker.likeness import SHARED_SCENE
from voxtrace.speaker.terms import terms_of


def scene(kind, seed):
    """A function that records a voice in one scene."""
    rng = np.random.default_rng(seed)
    if kind == "room":
        response = augment.room_response(rng, decay_seconds=0.8, level=1)
        return lambda audio: augment.reverberate(audio, response)
    sound = getattr(augment, kind)(rng, 60)
    return lambda audio: augment.background(audio, rng, sound, snr_db=14)


@pytest.mark.parametrize(
    ("kind", "term"),
    [("fan", "shared background"), ("music", "shared notes"), ("room", "shared room")],
)
def test_a_term_tells_one_scene_from_two(example, kind, term):
    model, here, there = comparison_model(None), scene(kind, 0), scene(kind, 1)
    first, second = (vt.load(example(name), 16000) for name in ("john-1", "cori-2"))
    prints = [*map(model.scorer.voiceprint, (here(first), here(second), there(second)))]
    trials = model.conditions(prints, np.array([0, 0]), np.array([1, 2]))
    shared, apart = terms_of(trials, SHARED_SCENE)[term]
    assert shared > 2 * apart + 0.05


def scored_strangers(shared, kind, tmp_path):
    listed = vt.read_corpus(shared / "speech/manifest.csv")
    men = [*{r.speaker: r for r in listed if r.sex == "M" and "dev/" in r.name}.values()]
    record, names = scene(kind, 7), [f"{i}.wav" for i in range(len(men))]
    for name, man in zip(names, men, strict=True):
        audio = record(vt.Audio(man.load(16000).samples[:240_000], 16000))
        vt.save(tmp_path / name, audio.samples, 16000, encoding="FLOAT")
    lines = [f"{a},{b}\n" for i, a in enumerate(names) for b in names[:i]]
    (tmp_path / "trials.csv").write_text("known,questioned\n" + "".join(lines))
    return vt.score(vt.read_trials(tmp_path / "trials.csv"))


@pytest.mark.parametrize("kind", ["hum", "fan", "music", "room"])
def test_real_strangers_in_one_scene_seldom_pass_ten(shared, kind, tmp_path):
    found = scored_strangers(shared, kind, tmp_path)
    assert np.isfinite(found.log10_lr).all()
    assert np.mean(found.log10_lr > 1) < 0.02
    if kind == "fan":
        assert any("share a background" in (text or "") for text in found.cautions)


UNMET = pytest.mark.xfail(strict=True, reason="under this sound, the median ratio is nearer to 1")


@pytest.mark.parametrize("kind", ["hum", "room", "fan", pytest.param("music", marks=UNMET)])
def test_most_real_strangers_in_one_scene_are_told_apart(shared, kind, tmp_path):
    assert np.median(scored_strangers(shared, kind, tmp_path).log10_lr) < -0.3
