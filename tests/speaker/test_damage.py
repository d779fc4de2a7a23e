import numpy as np
import pytest

from voxtrace.speaker.back_end import BackEnd, Prints
from voxtrace.speaker.damage import with_damage

WIDTH, COPIES = 400, 6


def population(speakers, seed):
    """Each original, then copies that noise has moved one way and blurred in all the others."""
    rng = np.random.default_rng(seed)
    noise = rng.uniform(0, 2, (speakers, COPIES, 1)) * (np.arange(COPIES) > 0)[:, None]
    blur = rng.normal(size=(speakers, COPIES, WIDTH)) + 6 * np.eye(WIDTH)[0]
    rows = (rng.normal(size=(speakers, 1, WIDTH)) + noise * blur).reshape(-1, WIDTH)
    return rows.astype(np.float32), np.arange(speakers).repeat(COPIES), noise.ravel()


def taught(speakers):
    rows, groups, _ = population(speakers, seed=0)
    return with_damage(BackEnd.fit_with_subspace(rows, groups, 12), rows, COPIES * groups)


def test_the_damage_of_new_speakers_is_read_from_one_recording():
    rows, _, noise = population(100, seed=1)
    prints = taught(500).prints(rows)
    lost = 1 - 1 / np.sqrt(1 + noise**2)
    assert np.corrcoef(prints.damage, lost)[0, 1] > 0.7
    assert prints.damage.mean() == pytest.approx(lost.mean(), abs=0.05)
    halves = [prints.take(own) for own in np.split(np.arange(len(rows)), 2)]
    assert np.array_equal(Prints.joined(halves).damage, prints.damage)


def test_a_small_corpus_teaches_no_damage():
    assert taught(50).prints(population(5, seed=1)[0]).damage is None
