"""The back end's removal of directions, and the cohort that an adaptation adds."""

from types import SimpleNamespace

import numpy as np
import pytest

from voxtrace.speaker.adaptation import _Sample
from voxtrace.speaker.back_end import BackEnd, Directions, unit

SPEAKERS = np.arange(90) // 3


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    return np.float32(rng.normal(size=(30, 203))[SPEAKERS] + rng.normal(size=(90, 203)) + 0.5)


def test_removing_directions_matches_float64_and_no_row_depends_on_another(rows):
    back_end, left = BackEnd.fit(rows, SPEAKERS, rank=7), rows.copy()
    directions = back_end.nuisance / np.linalg.norm(back_end.nuisance, axis=1, keepdims=True)
    inside = back_end.remove_nuisance(left)
    np.testing.assert_allclose(inside, rows @ directions.T, atol=1e-5)
    np.testing.assert_allclose(left, rows - rows @ directions.T @ directions, atol=1e-5)
    for row in 0, 6, 89:
        alone = rows[[row]]
        np.testing.assert_array_equal(back_end.remove_nuisance(alone), inside[[row]])
        np.testing.assert_array_equal(alone, left[[row]])


def test_the_added_cohort_is_what_the_adapted_back_end_prints(rows):
    back_end = BackEnd.fit_with_subspace(rows[:45], SPEAKERS[:45], rank=12)
    codes, speakers = Directions.of(rows[45:] + 1).codes, SPEAKERS[:45]
    prints = [SimpleNamespace(bands=[1], embeddings=[[x]], log_weights=np.zeros(1)) for x in codes]
    allowed = np.arange(15) % 4 > 0
    adapted = _Sample.of(prints, speakers, 0, back_end).adapt(back_end, allowed)
    wanted = adapted.prints(unit(np.float32(codes[allowed[speakers]]))).inner.codes
    np.testing.assert_allclose(adapted.subspace.cohort[45:], wanted, atol=1)
    assert not np.allclose(adapted.centre, back_end.centre, atol=1e-3)
