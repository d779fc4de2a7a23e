import pickle

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

import voxtrace as vt


def test_the_joint_preset_learns_saves_and_serves_analyze(manifest, tmp_path):
    corpus = vt.read_corpus(manifest)
    labels = np.array(["Female" if r.sex == "F" else "male" for r in corpus])
    seen, unseen = [r for r in corpus if r.session != "4"], corpus[3::4]
    model = vt.SexClassifier().fit(seen, labels[[r.session != "4" for r in corpus]])
    assert model.score(unseen, labels[3::4]) >= 0.8
    model.save(path := tmp_path / "own.safetensors")
    expected = model.predict_proba(unseen)
    for other in (vt.SexClassifier.load(path), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(other.predict_proba(unseen), expected)
        assert other.classes_.tolist() == ["Female", "male"]
    assert vt.analyze(unseen[0], model=path).p_female == expected[0, 0]


def test_the_papers_preset_in_a_grid_search(example, tmp_path):
    labels = np.arange(8) % 2 == 0
    voices = [vt.load(example(f"{name}-{i}")) for i in range(1, 5) for name in ("cori", "john")]
    steps = Pipeline([("sex", vt.SexClassifier("zhang2024", max_iter=30))])
    grid = {"sex__activation": ["sigmoid", "relu"], "sex__hidden_layer_sizes": [(4, 4, 4), (8,)]}
    search = GridSearchCV(steps, grid, cv=2, scoring="roc_auc").fit(voices, labels)
    assert search.best_score_ > 0.9
    (best := search.best_estimator_[0]).save(path := tmp_path / "paper.safetensors")
    loaded = vt.SexClassifier.load(path)
    assert loaded.get_params() == best.get_params()
    np.testing.assert_array_equal(loaded.predict_proba(voices), best.predict_proba(voices))
    with pytest.raises(vt.InputError, match="not a joint model"):
        vt.analyze(voices[0], model=path)


@pytest.mark.parametrize(
    ("settings", "labels", "message"),
    [
        ({}, ["F", "F"], "one for men"),
        ({}, ["F", "child"], "a sex must be"),
        ({}, ["F"], "2 labels"),
        ({"activation": "tanh"}, ["F", "M"], "zhang2024"),
        ({"preset": "other"}, ["F", "M"], "preset"),
        ({"effort": 1e9}, ["F", "M"], "effort"),
    ],
)
def test_bad_fits_say_why(example, settings, labels, message):
    with pytest.raises(vt.InputError, match=message):
        vt.SexClassifier(**settings).fit([example("cori-1"), example("john-1")], labels)


@pytest.mark.parametrize("y", [["M", "F", "F"], ["male", "Female", "f"], [False, True, True]])
def test_accuracy_does_not_depend_on_how_the_sexes_are_spelt(example, y):
    recordings = [example(name) for name in ("john-1", "ljspeech-1", "john-2")]
    assert vt.SexClassifier.load().score(recordings, y, [1, 2, 1]) == 0.75
    with pytest.raises(vt.InputError, match="3 labels, a sex for each"):
        vt.SexClassifier().fit(recordings, [*y[:2], None])
