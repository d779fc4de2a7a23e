import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

import voxtrace as vt
from voxtrace.io import examples
from voxtrace.io.modelfile import opened_model, save_model
from voxtrace.papers import formant_training as training
from voxtrace.papers.formant_mlp import frame_features

LABELS = [True, False, False] * 3
FIXTURE = Path(__file__).parents[1] / "fixtures/sex-zhang2024.safetensors"


def example(name, take):
    return vt.load(examples.folder() / f"{name}-{take}.opus", 16000)


@pytest.fixture(scope="module")
def voices():
    return [example(name, take) for take in (1, 2, 3) for name in ("cori", "john", "norman")]


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu"])
def test_tells_unseen_recordings_at_any_gain(voices, activation):
    model = training.fit_formant_mlp(voices, LABELS, activation=activation, max_iter=30)
    woman, man = example("cori", 4), example("john", 4)
    assert model.p_female(man) < 0.4 < 0.6 < model.p_female(woman)
    found = pickle.loads(pickle.dumps(model)).p_female(vt.Audio(man.samples / 64, 16000))
    np.testing.assert_allclose(found, model.p_female(man), atol=1e-3)


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_frozen_network_is_scikit_learns_at_equal_priors(voices, activation):
    frames = [frame_features(audio) for audio in voices]
    classifier = training.untrained([5, 4, 3], activation, 1.0, 0)
    with training.fitting_repeatably():
        *_, model = training.checkpoints(classifier, frames, LABELS, [3, 8])
    rows = np.concatenate(frames, dtype=float)
    counts = np.bincount(LABELS, [len(own) for own in frames])
    standard = (rows - rows.mean(0)) / rows.std(0)
    settings = {"solver": "lbfgs", "alpha": 1.0, "random_state": 0, "warm_start": True}
    theirs = MLPClassifier([5, 4, 3], activation.replace("sigmoid", "logistic"), **settings)
    for iterations in 3, 5:
        theirs.set_params(max_iter=iterations).fit(standard, np.repeat(LABELS, [*map(len, frames)]))
    men, women = (theirs.predict_proba(standard) / counts).T
    np.testing.assert_allclose(model.frame_log_odds(rows), np.log(women / men), atol=1e-3)


@pytest.mark.parametrize(
    "settings",
    [
        {"is_female": [True] * 9},
        {"is_female": ["F", "M", "M"] * 3},
        {"is_female": [True, False]},
        {"recordings": "a.wav"},
        {"hidden_layer_sizes": (10**6,)},
        {"hidden_layer_sizes": "wide"},
        {"activation": "gelu"},
        {"max_iter": 0},
        {"alpha": np.nan},
        {"random_state": "x"},
    ],
)
def test_bad_settings_are_our_errors(voices, settings):
    with pytest.raises(vt.InputError):
        training.fit_formant_mlp(**{"recordings": voices, "is_female": LABELS} | settings)


def test_an_inconsistent_model_is_refused(tmp_path):
    with opened_model(FIXTURE, "voice") as saved:
        network = saved["model"]["network"]
    damaged = [network | {"activation": "gelu"}]
    for name in "weights", "biases":
        first, second = network[name]
        damaged += [network | {name: cut} for cut in ([first], [first[1:], second], [first, "x"])]
    for saved["model"]["network"] in damaged:
        save_model(tmp_path / "cut", "voice", {"model": saved["model"]})
        with pytest.raises(vt.InputError, match="inconsistent"):
            vt.SexClassifier.load(tmp_path / "cut")


def test_audio_without_a_voice_is_refused():
    bursts = np.random.default_rng(0).normal(size=32000) * np.repeat([0.001, 0.1] * 2, 8000)
    for samples in (np.zeros(16000), bursts, np.sin(np.arange(16000) / 9), []):
        with pytest.raises(vt.RefusalError):
            frame_features(vt.Audio(samples, 16000))
