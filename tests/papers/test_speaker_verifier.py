import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import voxtrace as vt
from voxtrace.io import records
from voxtrace.io.modelfile import opened_model, save_model
from voxtrace.papers import svm

KERNELS = ["linear", "poly", "rbf", "kl", "nap", "gmm"]
RNG = np.random.default_rng(0)
VOICES, SOUNDS = RNG.normal(size=(9, 6)), 4 * RNG.normal(size=(4, 6))


def features(speakers):
    rng = np.random.default_rng(len(speakers))
    sounds = SOUNDS.repeat(40, axis=0)
    return [sounds + VOICES[s] + rng.normal(size=sounds.shape) for s in speakers]


Y = np.arange(8).repeat(4)
X, TESTS = features(Y), features(range(9))


def fitted(kernel):
    return vt.SpeakerVerifier(kernel, n_components=4, nap_rank=3, iterations=3).fit(X, Y)


@pytest.mark.parametrize("kernel", KERNELS)
def test_enrolment_saving_and_pickling(kernel, tmp_path):
    model = fitted(kernel)
    before = model.scores(TESTS)
    model.save(tmp_path / "model")
    loaded = vt.SpeakerVerifier.load(tmp_path / "model").enrol(8, features([8, 8, 8]))
    after = model.enrol(8, features([8, 8, 8])).scores(TESTS)
    np.testing.assert_allclose(after[:, :8], before, atol=1e-6)
    assert model.predict(TESTS[:8]).tolist() == list(range(8))
    assert after[:, 8].argmax() == 8
    assert np.array_equal(model.scores(TESTS[4:5]), after[4:5])
    assert np.array_equal(loaded.scores(TESTS), after)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).scores(TESTS), after)
    assert np.array_equal(clone(loaded).fit(X, Y).scores(TESTS), before)
    np.testing.assert_allclose(model.enrol(2, X[8:12]).scores(TESTS), after, atol=0.01)


@pytest.mark.parametrize("kernel", KERNELS[:5])
def test_machines_match_svc_on_an_explicit_kernel(kernel, monkeypatch):
    monkeypatch.setattr(svm, "_WORKING_SET", 2)
    model = fitted(kernel)
    encoder = model.supervectors_
    vectors = encoder.transform(X + TESTS).astype(float)
    if kernel in ("linear", "poly", "rbf"):
        vectors = np.array(
            [(encoder.ubm_.adapt(x, 4).means - encoder.ubm_.means) for x in X + TESTS]
        )
        vectors = vectors.reshape(len(vectors), -1)
    vectors /= np.sqrt(np.square(vectors[:32]).sum(axis=1).mean())
    if kernel == "nap":
        vectors = vt.NAP(3).fit(vectors[:32], Y).transform(vectors)
    products = vectors @ vectors[:32].T
    products = {
        "poly": (products + 1) ** 3,
        "rbf": rbf_kernel(vectors, vectors[:32], gamma=0.5 / 1.6**2),
    }.get(kernel, products)
    for speaker, scores in enumerate(model.scores(TESTS).T):
        machine = SVC(C=10, kernel="precomputed", tol=1e-6).fit(products[:32], speaker == Y)
        np.testing.assert_allclose(scores, machine.decision_function(products[32:]), atol=0.01)


def test_grid_search_over_a_pipeline_and_a_verifier():
    steps = make_pipeline(vt.Supervectors(4, iterations=2), vt.NAP(), SVC(kernel="linear"))
    search = GridSearchCV(steps, {"nap__rank": [1, 3]}, cv=2, error_score="raise").fit(X, Y)
    assert search.score(TESTS[:8], range(8)) == 1
    verifier = vt.SpeakerVerifier(n_components=4, nap_rank=2, iterations=2)
    search = GridSearchCV(verifier, {"kernel": ["nap", "gmm"]}, cv=2, error_score="raise")
    assert search.fit(X, Y).best_score_ == 1


def test_an_unusable_recording_is_named_or_skipped(tmp_path):
    vt.save(tmp_path / "quiet.wav", np.zeros(16000), 16000)
    model = vt.SpeakerVerifier("kl", n_components=4, iterations=3)
    with pytest.raises(vt.RefusalError, match=r"quiet\.wav: 0.0 s of speech"):
        model.fit([tmp_path / "quiet.wav", *X], [99, *Y])
    model.set_params(errors="skip").fit([tmp_path / "quiet.wav", *X], [99, *Y])
    assert list(model.skipped_) == [0]
    assert np.array_equal(model.scores(TESTS), fitted("kl").scores(TESTS))


@pytest.mark.parametrize("kernel", ["nap", "rbf", "gmm"])
def test_an_inconsistent_file_is_refused(kernel, tmp_path):
    fitted(kernel).save(tmp_path / "model")
    with opened_model(tmp_path / "model", "verifier") as saved:
        saved = records.flattened(saved, arrays := {})
    for name, array in arrays.items():
        cut = records.with_arrays(saved, arrays | {name: array[..., :1]})
        save_model(tmp_path / "cut", "verifier", cut)
        with pytest.raises(vt.InputError, match="inconsistent"):
            vt.SpeakerVerifier.load(tmp_path / "cut")
