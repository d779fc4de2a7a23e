import numpy as np
import pytest

from voxtrace.models import nap
from voxtrace.models.nap_estimator import NAP


def embeddings(count, width, offset=0.0):
    rng = np.random.default_rng(1)
    speakers = rng.permutation(count) // 4
    channels = rng.normal(size=(count, 6)) @ rng.normal(size=(6, width))
    vectors = 3 * rng.normal(size=(count, width))[speakers] + channels + offset
    return (vectors + 0.3 * rng.normal(size=(count, width))).astype(np.float32), speakers


@pytest.mark.parametrize("exact_size", [1500, 10], ids=["exact", "randomised"])
@pytest.mark.parametrize(("count", "width", "offset"), [(80, 700, 0), (400, 60, 0), (80, 90, 1e3)])
def test_matches_an_explicit_projection(count, width, offset, exact_size, monkeypatch):
    monkeypatch.setattr(nap, "_EXACT_SIZE", exact_size)
    vectors, speakers = embeddings(count, width, offset)
    within = vectors - np.array([vectors[speakers == s].mean(0, dtype=float) for s in speakers])
    directions = np.linalg.svd(within)[2][:6]
    projected = vectors @ (np.eye(width) - directions.T @ directions)
    products = projected @ projected.T
    found = nap.fit_nap(vectors, speakers, 6)
    for ours, wanted in [
        (found.project(vectors), projected),
        (found.project(vectors[3]), projected[3]),
        (found.kernel(vectors), products),
        (found.kernel(vectors[:5], vectors[9:]), products[:5, 9:]),
    ]:
        np.testing.assert_allclose(ours, wanted, rtol=0, atol=1e-5 * np.abs(wanted).max())


@pytest.mark.parametrize(
    ("count", "width", "offset", "one_gram"),
    [(80, 700, 0, True), (80, 700, 3, True), (80, 700, 1e3, False), (400, 60, 0, False)],
)
def test_the_fit_with_its_kernel_matches_an_svd(count, width, offset, one_gram, monkeypatch):
    vectors, speakers = embeddings(count, width, offset)
    within = vectors - np.array([vectors[speakers == s].mean(0, dtype=float) for s in speakers])
    directions = np.linalg.svd(within)[2][:6]
    projected = vectors - vectors @ directions.T @ directions
    if one_gram:
        monkeypatch.delattr(nap, "fit_nap")
    products = (model := NAP(6)).fit_kernel(vectors, speakers)
    for ours, wanted in (products, projected @ projected.T), (model.transform(vectors), projected):
        np.testing.assert_allclose(ours, wanted, rtol=0, atol=1e-5 * np.abs(wanted).max())


def test_the_rounding_of_a_gram_matrix_is_not_taken_for_a_direction():
    vectors, speakers = embeddings(40, 300)
    found, _ = nap.fit_nap_kernel(np.tile(vectors, (2, 1)), np.tile(speakers, 2), 50)
    assert len(found.directions) == 30


@pytest.mark.parametrize("gain", [1e-30, 1, 1e9])
def test_the_rank_is_at_most_recordings_less_speakers(gain):
    vectors, speakers = embeddings(40, 300)
    directions = nap.fit_nap(gain * vectors, speakers, 1000).directions
    np.testing.assert_allclose(directions @ directions.T, np.eye(30), atol=1e-5)


def test_vectors_that_do_not_vary_lose_nothing():
    vectors = np.float32([[1, 2, 3], [1, 2, 3], [4, 5, 7]])
    for speakers in "aab", "abc":
        assert np.array_equal(nap.fit_nap(vectors, list(speakers), 2).project(vectors), vectors)
