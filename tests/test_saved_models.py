"""Models saved by commit 2479eba. Every later release must open them and give their answers."""

import copy
import json
import shutil
from collections import defaultdict

import numpy as np
import pytest

import voxtrace as vt
from saved_answers import ANSWERS, FIXTURES, QUESTIONS, probes
from voxtrace.io.modelfile import opened_model, save_model

EXPECTED = json.loads(ANSWERS.read_text())
TOLERANCE = 2e-3
"""Processors round differently."""
KINDS = {name: name.split("-")[0].replace("sex", "voice") for name in QUESTIONS}
NOT_SETTINGS = {"folds", "speakers", "parameters", "classes", "reference", "terms"}


def contents(name):
    with opened_model(FIXTURES / f"{name}.safetensors", KINDS[name]) as saved:
        return saved


def moves(name, path, tolerance=TOLERANCE):
    pairs = zip(QUESTIONS[name](path), EXPECTED[name], strict=True)
    return any(not np.allclose(found, wanted, 0, tolerance) for found, wanted in pairs)


def settings(tree, place=()):
    """Where each number and switch stands."""
    if isinstance(tree, dict | list):
        for key, part in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from () if key in NOT_SETTINGS else settings(part, (*place, key))
    elif isinstance(tree, int | float):
        yield place


def changed(tree, place, factor):
    branch = tree = copy.deepcopy(tree)
    for key in place[:-1]:
        branch = branch[key]
    value = branch[place[-1]]
    other = not value if isinstance(value, bool) else type(value)(value * factor or factor)
    branch[place[-1]] = other
    return tree


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_format_1_model_gives_its_answers_also_when_saved_again(name, tmp_path):
    for found, wanted in zip(
        QUESTIONS[name](FIXTURES / f"{name}.safetensors"), EXPECTED[name], strict=True
    ):
        np.testing.assert_allclose(found, wanted, atol=TOLERANCE)
    save_model(again := tmp_path / "again", KINDS[name], contents(name))
    assert not moves(name, again)
    assert np.ptp(np.concatenate(EXPECTED[name])) > 100 * TOLERANCE


def test_changing_any_setting_moves_an_answer(tmp_path):
    def matters(name, place, factor):
        path = tmp_path / f"{name}{place}{factor}"
        save_model(path, KINDS[name], changed(trees[name], place, factor))
        try:
            return moves(name, path)
        except vt.InputError:  # the arrays no longer fit
            return True

    trees, uses = {name: contents(name) for name in QUESTIONS}, defaultdict(list)
    for name, tree in trees.items():
        for place in settings(tree):
            uses[[key for key in place if isinstance(key, str)][-1]].append((name, place))
    idle = [
        setting
        for setting, places in uses.items()
        if not any(matters(*use, factor) for factor in (0.5, 3, 0.01) for use in places[::-1])
    ]
    assert len(uses) > 50
    assert not idle


def test_a_setting_or_a_term_from_a_later_release_is_never_ignored(tmp_path):
    later, audio = [contents("comparison") for _ in range(2)], probes()["natural"]
    later[0]["scorer"]["search"]["new_step"] = True
    later[1]["calibration"]["terms"][-1] = "new_term"
    for i, tree in enumerate(later):
        save_model(tmp_path / str(i), "comparison", tree)
        with pytest.raises(vt.InputError, match=r"this release .*new_(step|term)"):
            vt.compare(audio, probes()["call"], model=tmp_path / str(i))


def test_the_voice_file_also_opens_as_a_classifier():
    loaded = vt.SexClassifier.load(FIXTURES / "voice.safetensors")
    [[p_female, _]] = loaded.predict_proba([probes()["natural"]])
    assert p_female == pytest.approx(EXPECTED["voice"][0][0], abs=TOLERANCE)


def test_a_saved_list_gives_its_answers_also_when_added_to(tmp_path, example):
    expected = {
        "lowered": {"cori": 1.7077, "john": -1.0704},
        "call": {"john": 1.2032, "cori": -1.4808},
    }
    path = shutil.copy(FIXTURES / "speakers.safetensors", tmp_path)
    model = FIXTURES / "comparison.safetensors"
    for _ in range(2):
        for probe, scores in expected.items():
            found = {x.speaker: x.score for x in vt.search(probes()[probe], path, model=model)}
            assert {name: found[name] for name in scores} == pytest.approx(scores, abs=TOLERANCE)
        assert vt.enrol(example("norman-1"), path, model=model).speakers == 3
