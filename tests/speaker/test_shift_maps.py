"""The maps that move an embedding to another shift, and the band that uses them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import linalg

import voxtrace as vt
from networks import save_network, weights
from voxtrace import augment
from voxtrace.speaker.back_end import unit
from voxtrace.speaker.band_training import Material
from voxtrace.speaker.encoder import NeuralEmbedder
from voxtrace.speaker.encoder_training import train_encoder_bands
from voxtrace.speaker.shift_maps import LADDER, ShiftMaps
from voxtrace.speaker.shift_search import Readings
from voxtrace.speech.front_end import RATE
from voxtrace.speech.passages import Speech
from voxtrace.voice.voice_model import voice_model

WIDTH = 12


def turned(rows, semitones):
    """Each semitone is one fixed rotation."""
    matrix = np.random.default_rng(1).normal(0, 0.08, (WIDTH, WIDTH))
    return (rows @ linalg.expm(semitones * (matrix - matrix.T))).astype(np.float32)


def ladders(voices):
    rows = unit(np.random.default_rng(0).normal(size=(voices, WIDTH)))
    return np.stack([turned(rows, x) for x in LADDER], axis=1)


@pytest.mark.parametrize("step", [-6, -1, 0, 2, 5])
def test_a_rotation_is_learnt(step):
    voice = unit(np.ones((1, WIDTH), np.float32))
    found = ShiftMaps.fit(ladders(3000)).predicted(5 * voice, np.array([step]))
    np.testing.assert_allclose(found, turned(voice, step)[0], atol=0.02)


def test_the_nearer_embedding_counts_and_a_far_step_is_cut():
    noisy = ladders(500) + np.random.default_rng(2).normal(0, 0.1, (500, 7, WIDTH))
    maps, rows = ShiftMaps.fit(noisy.astype(np.float32)), np.eye(2, WIDTH, dtype=np.float32)
    np.testing.assert_allclose(maps.predicted(rows, np.array([3, 0])), rows[1], atol=1e-3)
    far, farthest = (maps.predicted(rows[:1], np.array([x])) for x in (20, 6))
    np.testing.assert_array_equal(far, farthest)


def test_without_voices_nothing_changes():
    maps, row = ShiftMaps.fit(ladders(0)), np.eye(1, WIDTH, dtype=np.float32)
    np.testing.assert_allclose(maps.predicted(row, np.array([4])), row[0])


@pytest.mark.parametrize(("changes", "errors"), [(3, [1, 1]), (2, [1, 1]), (0, []), (1, [1e-30])])
def test_maps_that_do_not_fit_together_are_an_error(changes, errors):
    with pytest.raises(vt.InputError, match="do not fit together"):
        ShiftMaps(np.zeros((changes, WIDTH + 1, WIDTH), np.float32), np.float32(errors))


def test_a_band_runs_the_network_twice_and_predicts_the_rest(manifest, tmp_path, monkeypatch):
    embedder = NeuralEmbedder.open(save_network(tmp_path / "low.onnx", matrix=weights(heard=30)))
    recordings = vt.read_corpus(manifest)
    materials = [Material(x, np.random.SeedSequence(i), []) for i, x in enumerate(recordings[1:])]
    [[band]] = train_encoder_bands(materials, [()], embedder)
    speech = Speech(augment.shift(recordings[0].load(RATE), "rate", 4))
    posterior, shifts = voice_model(None).assess(speech).posterior, np.arange(1.0, 8.0)
    readings = Readings([speech], np.ones(1), shifts[None], np.full(7, -np.log(7)))
    exact, embed, run = embedder.embed(speech, shifts), NeuralEmbedder.embed, []
    monkeypatch.setattr(NeuralEmbedder, "embed", lambda *x: run.extend(x[2]) or embed(*x))
    found = unit(band.embedded(readings, posterior))
    assert len(run) == 2
    nearer = exact[[int(min(run, key=lambda x: abs(x - shift))) - 1 for shift in shifts]]
    assert np.square(found - exact).sum() < 0.8 * np.square(nearer - exact).sum()
    with pytest.raises(vt.InputError, match="do not fit the encoder"):
        replace(band, maps=ShiftMaps.fit(np.zeros((0, 3, embedder.dimensions + 1), np.float32)))
