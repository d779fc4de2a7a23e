"""The grouping of windows, on vectors whose voices are known."""

import numpy as np
import pytest

import voxtrace as vt
from calls import call, voice
from voxtrace import _native
from voxtrace.models.hmm import state_posteriors
from voxtrace.speaker import diarizer_training
from voxtrace.speaker.clustering import Track, by_first_turn, contrasts
from voxtrace.speaker.comparison_model import comparison_model
from voxtrace.speaker.diarizer import Windowing, shipped_diarizer
from voxtrace.speaker.frame_training import contrast_gradient
from voxtrace.speech.passages import Speech


def track_of(voices, rng):
    variances = shipped_diarizer().clustering.voice_variances
    signs = rng.choice([-1, 1], (voices.max() + 1, len(variances)))
    vectors = 1.5 * (signs * np.sqrt(variances))[voices] + rng.normal(
        size=(len(voices), len(signs.T))
    )
    after_pause, is_repeat = rng.random(len(voices)) < 0.1, np.zeros(len(voices), bool)
    return Track(vectors.astype(np.float32), np.full(len(voices), 0.2), after_pause, is_repeat)


@pytest.mark.parametrize("count", [1, 2, 3, 6])
@pytest.mark.parametrize("turns", [30, 3000])
def test_the_count_of_voices_does_not_depend_on_the_length(count, turns):
    rng = np.random.default_rng(count)
    voices = by_first_turn(rng.permutation(np.arange(turns) % count).repeat(15))
    found, odds = shipped_diarizer().clustering.voices(track_of(voices, rng))
    assert found.max() + 1 == count
    assert np.mean(found == voices) > 0.99
    assert (odds > 0) == (count > 1)


def test_ten_seconds_of_another_voice_are_found_in_an_hour():
    voices = np.repeat([0, 1, 0], [9000, 50, 9000])
    found, _ = shipped_diarizer().clustering.voices(track_of(voices, np.random.default_rng(0)))
    assert np.count_nonzero(found != voices) < 5


@pytest.mark.parametrize("count", [1, 2, 4])
def test_a_given_count_is_kept(count):
    voices = np.tile([0, 1, 2], 10).repeat(15)
    track = track_of(voices, np.random.default_rng(0))
    assert shipped_diarizer().clustering.voices(track, count)[0].max() + 1 == count


def test_steps_cover_the_speech_and_never_span_a_pause():
    windowing = Windowing(step=10, reach=5, pause=3, margin=2, longest_pause=8)
    frames = np.r_[4:36, 42:44, 60:79]
    steps, after_pause = windowing.steps(frames)
    assert steps.tolist() == [[0, 10], [10, 21], [21, 32], [32, 34], [34, 43], [43, 53]]
    assert after_pause.tolist() == [True, False, False, True, True, False]
    voices = windowing.spread(frames, np.repeat([0, 1], [32, 21]), 85)
    assert voices.tolist() == np.repeat([-1, 0, 1, -1, 1, -1], [2, 37, 7, 12, 23, 4]).tolist()


def test_the_training_gradient_is_that_of_its_loss():
    def loss(rows):
        directions = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        twins = np.kron(np.eye(3), [[0, 1], [1, 0]])
        odds = np.exp(12 * (directions @ directions.T - 0.1 * twins)) * (1 - np.eye(6))
        return -np.log((odds * twins).sum(axis=1) / odds.sum(axis=1)).mean()

    rows, nudges = np.random.default_rng(0).normal(size=(6, 4)), 1e-6 * np.eye(24).reshape(-1, 6, 4)
    wanted = [(loss(rows + nudge) - loss(rows - nudge)) / 2e-6 for nudge in nudges]
    np.testing.assert_allclose(contrast_gradient(rows.astype("f4")).ravel(), wanted, atol=1e-4)


def test_a_window_of_all_the_speech_is_the_whole_embedding():
    speech = Speech(voice("john", 1))
    for embedder in comparison_model(None).scorer.bands[0].embedder, shipped_diarizer().embedder:
        [passage] = speech.passages(embedder.front_end)
        windows = np.array([[0, len(passage.frames)], [0, 90], [40, 130]])
        [wanted], found = (
            embedder.embed(speech, np.array([2.0])),
            embedder.embed_windows(passage, windows, 2.0),
        )
        np.testing.assert_allclose(found[0], wanted, atol=1e-4 * np.abs(wanted).max())
        alone = embedder.embed_windows(passage, windows[2:], 2.0)
        np.testing.assert_allclose(found[2:], alone, atol=1e-4 * np.abs(alone).max())


def test_supervectors_can_serve_as_the_embedder_of_a_diarizer(manifest, monkeypatch):
    monkeypatch.setattr(diarizer_training, "_CALLS_PER_RECORDING", 2)
    embedder, rng = comparison_model(None).scorer.bands[0].embedder, np.random.default_rng(0)
    recordings = [x for x in vt.read_corpus(manifest) if x.session in "14"] * 2
    content, backgrounds = shipped_diarizer().content, [vt.augment.fan(rng, 5)]
    recipe = diarizer_training.RECIPE
    fitted = diarizer_training.fit_diarizer(content, embedder, recordings, backgrounds, rng, recipe)
    audio, truth = call("cori", "john")
    found = vt.diarize(audio, speakers=2, model=fitted)
    assert vt.diarization_error(truth, found.turns, collar=0.25).rate < 0.1


def drawn_track(seed, windows):
    rng = np.random.default_rng(seed)
    voices = rng.integers(3, size=windows // 10).repeat(10)
    vectors = 0.5 * rng.normal(size=(3, 40))[voices] + rng.normal(size=(windows, 40)) + 1
    flags = rng.random((2, windows)) < 0.2
    return Track(vectors.astype(np.float32), rng.uniform(0.1, 0.3, windows), *flags)


@pytest.mark.parametrize("windows", [30, 200])
def test_the_first_cuts_equal_a_plain_reference(windows):
    vectors = drawn_track(0, windows).vectors
    centred = vectors - vectors.mean(axis=0, dtype=float)
    unusual = centred[np.linalg.norm(centred, axis=1).argmax()]
    direction = np.linalg.matrix_power(centred.T @ centred, 8) @ unusual
    wanted = [centred @ direction > 0, centred @ unusual > unusual @ unusual / 2]
    np.testing.assert_array_equal(_native.models.first_cuts(vectors), wanted[: 1 + (windows > 100)])


@pytest.mark.parametrize("seed", range(4))
def test_refining_equals_a_plain_vbx(seed):
    (vectors, seconds, after_pause, _), rng = drawn_track(seed, 200), np.random.default_rng(seed)
    variances, changes = rng.uniform(0.1, 2, 40).astype("f4"), np.where(after_pause, 0.3, 0.05)
    labels = start = rng.integers(2 + seed, size=200)
    centred, shares = vectors - vectors.mean(axis=0, dtype=float), np.eye(2 + seed)[start]
    for _ in range(10):
        evidence = seconds[:, None] * shares
        doubts = 1 / (1 / variances + evidence.sum(axis=0)[:, None])
        means = doubts * (evidence.T @ centred)
        logs = centred @ means.T - (means**2 + doubts).sum(axis=1) / 2
        priors = (shares.sum(axis=0) + 1) / (202 + seed)
        shares = state_posteriors(seconds[:, None] * logs, changes, priors)
        if np.array_equal(labels, labels := shares.argmax(axis=1)):
            break
    assert _native.models.refined(vectors, seconds, changes, variances, start).tolist() == [*labels]


def test_the_contrasts_equal_a_plain_reference():
    groups = drawn_track(1, 120), drawn_track(2, 30)
    means = [np.average(x.vectors, 0, x.seconds) for x in groups]
    between, offsets = np.subtract(*means), [x.vectors - means[i] for i, x in enumerate(groups)]
    along = np.mean([np.mean((x @ between) ** 2) for x in offsets]) / (between @ between)
    around = np.mean([np.mean(x**2) for x in offsets])
    shorter = groups[1].seconds[~groups[1].is_repeat].sum()
    logs = np.log([between @ between, along + 0.01, around + 0.01])
    np.testing.assert_allclose(contrasts(*groups, 15), [1, *logs, shorter**-0.5, 15**-0.5], 1e-5)
