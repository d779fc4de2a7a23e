import pickle

import numpy as np
import pytest
from sklearn.base import clone

import voxtrace as vt


@pytest.fixture(scope="module")
def corpus():
    """Speakers under a nuisance, in two directions, that dwarfs their differences."""
    rng, speakers = np.random.default_rng(0), np.arange(1500) // 5
    nuisance = 2 * rng.normal(size=(1500, 2)) @ rng.normal(size=(2, 64))
    vectors = rng.normal(size=(300, 64))[speakers] + 1.3 * rng.normal(size=(1500, 64)) + nuisance
    return vectors + 3, speakers


def test_nap_pays_and_the_ratios_are_calibrated_on_new_speakers(corpus):
    vectors, speakers = corpus
    plain, found = (
        vt.EmbeddingComparer(rank)
        .fit(vectors[:1000], speakers[:1000])
        .validate(vectors[1000:], speakers[1000:])
        for rank in (0, None)
    )
    assert found.eer.high < plain.eer.low
    assert found.cllr.value - found.min_cllr.value < 0.03


def test_it_saves_pickles_clones_and_refuses_its_own_speakers(corpus, tmp_path):
    vectors, speakers = corpus
    model = vt.EmbeddingComparer().fit(vectors[:300], speakers[:300])
    model.save(path := tmp_path / "m.safetensors")
    again = clone(model).fit(vectors[:300], speakers[:300])
    expected = model.log10_lr(vectors[-9:], vectors[-5:])
    for other in (vt.EmbeddingComparer.load(path), pickle.loads(pickle.dumps(model)), again):
        np.testing.assert_array_equal(other.log10_lr(vectors[-9:], vectors[-5:]), expected)
        with pytest.raises(vt.InputError, match="flatter"):
            other.validate(vectors[295:320], speakers[295:320])


@pytest.mark.parametrize(
    "bad", [None, "x", [[np.nan] * 64], np.ones((2, 3)), np.ones(64), np.zeros((1, 64))]
)
def test_bad_embeddings_are_input_errors(corpus, bad):
    model = vt.EmbeddingComparer().fit(corpus[0][:50], corpus[1][:50])
    with pytest.raises(vt.InputError):
        model.log10_lr(bad, corpus[0][:2])
    with pytest.raises(vt.InputError):
        clone(model).fit(bad, [0, 1])


def test_sessions_and_sexes_leave_out_the_easy_pairs(corpus):
    vectors, speakers = corpus
    model = vt.EmbeddingComparer().fit(vectors[:50], speakers[:50])
    labels = speakers[50:70], [1, 1, 1, 2, 2] * 4, np.repeat(["female", "M"], 10)
    found = model.validate(vectors[50:70], *labels)
    assert (found.same_trials, found.different_trials) == (4 * 6, 2 * 25)
