"""Trains a `Diarizer` on calls that it makes up from recordings of one voice each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from voxtrace import arguments, augment, batch
from voxtrace.arguments import Doubles, Floats
from voxtrace.augment.conversations import any_disguise, any_line, conversation
from voxtrace.errors import InputError
from voxtrace.io.audio import Audio
from voxtrace.io.corpus import Recording
from voxtrace.io.selection import Segments
from voxtrace.speaker.back_end import unit
from voxtrace.speaker.clustering import N_CONTRASTS, Clustering, Labels, Track, contrasts
from voxtrace.speaker.diarizer import Diarizer, Sliding, Windowing
from voxtrace.speaker.embedder import Embedder
from voxtrace.speaker.frame_training import train_frame_embedder
from voxtrace.speech.content import ContentModel
from voxtrace.speech.content_training import train_content_model
from voxtrace.speech.front_end import RATE
from voxtrace.speech.passages import Speech

Rng = np.random.Generator
Call = tuple[list[Recording], Rng]
"""One recording of each voice, and what decides the rest."""

WINDOWING = Windowing(step=20, reach=18, pause=15, margin=20, longest_pause=100)
_HMM = {
    "weight": 1.5,
    "change_in_pause": 0.3,
    "least_seconds": 1.5,
    "ample_seconds": 15.0,
}
_SLIDING = Sliding(most_changes=3, semitones=(1, 2, 3, 4, 5, 6, 7), steps=50, one_voice_odds=-2.5)
_LEAST_CLARITY = 0.8
_LEAST_SPEAKERS, _HELD_SHARE = 12, 6
"""One speaker in so many is kept from the embedder, to fit the rest on."""
_CALLS_PER_RECORDING, _SAMPLED_WINDOWS = 6, 16
_SURELY_IN_ERROR = 0.004
"""The share of one-voice recordings that reach `sure_odds`."""


class Recipe(NamedTuple):
    """What `fit_diarizer` does differently for each kind of embedder."""

    most_calls: int
    projection_share: float
    """The projection is fitted to further calls, so many for each of those."""
    shrinkage: float
    """This share of a voice's mean spread is added in every direction."""
    dimensions: int
    change_in_speech: float
    split_in_error: float
    """The share of one-voice recordings that reach the odds of 0. They include poor lines and
    accounts that several people use, so clean recordings do better."""


RECIPE = Recipe(
    1800,
    projection_share=0.25,
    shrinkage=0.05,
    dimensions=40,
    change_in_speech=0.05,
    split_in_error=0.03,
)
_MOST_PRINCIPAL = 256


def train_diarizer(
    recordings: Sequence[Recording], *, noises: Sequence[Recording] = (), seed: int = 0
) -> Diarizer:
    """Fit every part to undisguised recordings with speakers. `noises` hold no speech."""
    rng = np.random.default_rng(arguments.seed(seed))
    speakers = sorted({str(recording.speaker) for recording in recordings})
    if len(speakers) < _LEAST_SPEAKERS:
        raise InputError(f"training needs {_LEAST_SPEAKERS} speakers or more, not {len(speakers)}")
    held = set(rng.permutation(speakers)[::_HELD_SHARE].tolist())
    ambient = [augment.excerpt(noise.load(RATE), rng, 30) for noise in noises]
    backgrounds = made_up_backgrounds(rng) + ambient
    for_content, for_embedder, for_rest = rng.spawn(3)
    content = train_content_model(recordings, backgrounds, ambient, for_content)
    fitting = [recording for recording in recordings if recording.speaker not in held]
    embedder = train_frame_embedder(fitting, backgrounds, for_embedder)
    unheard = [recording for recording in recordings if recording.speaker in held]
    return fit_diarizer(content, embedder, unheard, backgrounds, for_rest, RECIPE)


def made_up_backgrounds(rng: Rng) -> list[Audio]:
    """Some music to lie under speech."""
    return [(augment.song if i % 2 else augment.music)(rng, 15) for i in range(12)]


def fit_diarizer(
    content: ContentModel,
    embedder: Embedder,
    recordings: Sequence[Recording],
    backgrounds: Sequence[Audio],
    rng: Rng,
    recipe: Recipe,
) -> Diarizer:
    """Fit the projection and the clustering of any embedder, on speakers that it has not heard."""
    count = min(recipe.most_calls, _CALLS_PER_RECORDING * len(recordings))
    calls = [draw_call(recordings, 2, rng) for _ in range(int(count * recipe.projection_share))]
    samples = batch.each(partial(_sampled_windows, embedder, backgrounds), calls, "Embedding calls")
    projection, variances = _projection([voices for voices in samples if len(voices) > 1], recipe)
    clustering = Clustering(
        variances,
        two_voices=np.zeros(N_CONTRASTS),
        sure_odds=0.0,
        change_in_speech=recipe.change_in_speech,
        **_HMM,
    )
    diarizer = Diarizer(
        content, embedder, WINDOWING, projection, clustering, _SLIDING, _LEAST_CLARITY
    )
    calls = [
        draw_call(recordings, voices, rng) for voices in np.resize([1, 2, 1, 1, 2, 1, 3], count)
    ]
    tracks = batch.each(partial(_labelled_track, diarizer, backgrounds), calls, "Splitting calls")
    return _with_classifier(diarizer, list(tracks), recipe.split_in_error)


def draw_call(recordings: Sequence[Recording], voices: int, rng: Rng) -> Call:
    """So many different speakers, if there are so many, and mostly of one corpus."""
    shuffled = [recordings[i] for i in rng.permutation(len(recordings))]
    if rng.random() < 0.8:
        corpus = shuffled[0].corpus
        shuffled.sort(key=lambda recording: recording.corpus != corpus)
    by_speaker: dict[str | None, Recording] = {}
    for recording in shuffled:
        by_speaker.setdefault(recording.speaker, recording)
    return list(by_speaker.values())[:voices], rng.spawn(1)[0]


def _staged(backgrounds: Sequence[Audio], call: Call) -> tuple[Speech, Segments]:
    recordings, rng = call
    voices = []
    for recording in recordings:
        seconds = rng.choice([4, 7, 10, 10, 20, 20, 30, 30])
        voice = augment.excerpt(recording.load(RATE, one_speaker=True), rng, seconds)
        voices.append(any_disguise(voice, rng) if rng.random() < 0.2 else voice)
    audio, truth = conversation(voices, rng, turn_seconds=(1, rng.choice([5, 10])))
    return Speech(any_line(audio, rng, backgrounds)), truth


def _true_voices(truth: Segments, seconds: Doubles) -> Labels:
    voices = np.array([int(segment.label) for segment in truth])
    return np.asarray(voices[np.searchsorted([segment.end for segment in truth[:-1]], seconds)])


def _sampled_windows(embedder: Embedder, backgrounds: Sequence[Audio], call: Call) -> list[Floats]:
    """For each voice in the first passage, the embeddings of some windows that are all its own."""
    speech, truth = _staged(backgrounds, call)
    start, _, passage = next(speech.placed(embedder.front_end))
    if not len(passage.frames):
        return []
    windows = WINDOWING.windows(WINDOWING.steps(passage.frames)[0])
    seconds = start + passage.frames * embedder.front_end.hop_ms / 1000
    first, last = _true_voices(truth, seconds[windows - np.arange(2)]).T
    own = (windows[(first == voice) & (last == voice)] for voice in np.unique(first))
    sampled = (x[:: len(x) // _SAMPLED_WINDOWS + 1] for x in own if len(x) > 8)
    return [unit(embedder.embed_windows(passage, chosen)) for chosen in sampled]


def _projection(calls: Sequence[Sequence[Floats]], recipe: Recipe) -> tuple[Floats, Floats]:
    """The directions that part the voices of one call, and the voices' variance in each.

    Each call loses its own mean, so its line is neither a nuisance nor a sign of anyone.
    """
    if not calls:
        raise InputError("training needs recordings with 5 s of speech or more")
    centred = np.vstack([rows - rows.mean(axis=0) for rows in map(np.vstack, calls)])
    basis = randomized_svd(centred, min(_MOST_PRINCIPAL, *centred.shape), random_state=0)[2].T
    voices = [[(rows @ basis).astype(np.float64) for rows in call] for call in calls]
    within = np.vstack([rows - rows.mean(axis=0) for rows in chain(*voices)])
    between = np.array([call[0].mean(axis=0) - call[1].mean(axis=0) for call in voices]) / 2**0.5
    scatter = within.T @ within / len(within)
    scatter += recipe.shrinkage * np.trace(scatter) / len(scatter) * np.eye(len(scatter))
    variances, directions = linalg.eigh(between.T @ between / len(between), scatter)
    # Each call shows one direction. Any more would be picked by rounding alone.
    count = min(recipe.dimensions, len(calls))
    projection = basis @ directions[:, -count:]
    return projection.astype(np.float32), variances[-count:].clip(0).astype(np.float32)


def _labelled_track(
    diarizer: Diarizer, backgrounds: Sequence[Audio], call: Call
) -> tuple[Track, Labels]:
    speech, truth = _staged(backgrounds, call)
    front_end = diarizer.embedder.front_end
    passages = [diarizer.hear(placed) for placed in speech.placed(front_end)]
    steps = [(x, diarizer.steps_of(x).sum(axis=1) // 2) for x in passages]
    seconds = [
        x.start_seconds + x.frames[middles] * front_end.hop_ms / 1000 for x, middles in steps
    ]
    return diarizer.track_of(passages), _true_voices(truth, np.concatenate([[], *seconds]))


def _with_classifier(
    diarizer: Diarizer, tracks: Sequence[tuple[Track, Labels]], split_in_error: float
) -> Diarizer:
    """Learn from the splits that the clustering itself proposes."""
    clustering = diarizer.clustering
    # Until there is a classifier, the split whose halves lie furthest apart is the best.
    clustering = replace(clustering, two_voices=np.eye(N_CONTRASTS)[1])
    examples = [x for track in tracks for x in _proposals(clustering, *track)]
    if len({is_two for _, is_two in examples}) < 2:
        raise InputError("training needs more speech, to make calls of one voice and of two")
    rows, is_two = map(np.array, zip(*examples, strict=True))
    weights = (
        LogisticRegression(C=30, fit_intercept=False, max_iter=1000).fit(rows, is_two).coef_[0]
    )
    clustering = replace(clustering, two_voices=weights)
    alone = np.array([clustering.split(x)[0] for x, truth in tracks if not truth.any()]).clip(-50)
    usual, sure = np.quantile(alone, [1 - split_in_error, 1 - _SURELY_IN_ERROR])
    weights = weights - usual * np.eye(N_CONTRASTS)[0]
    clustering = replace(clustering, two_voices=weights, sure_odds=float(sure - usual))
    return replace(diarizer, clustering=clustering)


def _proposals(
    clustering: Clustering, track: Track, truth: NDArray[np.intp]
) -> Iterator[tuple[Doubles, bool]]:
    """The `contrasts` of a split and whether it parts two voices; if so, of its halves too."""
    odds, labels = clustering.split(track)
    if odds == -np.inf:
        return
    halves = [(track.take(labels == half), truth[labels == half]) for half in (0, 1)]
    first, second = (np.bincount(own).argmax() for _, own in halves)
    yield contrasts(halves[0][0], halves[1][0], clustering.ample_seconds), bool(first != second)
    for half in halves if first != second else ():
        yield from _proposals(clustering, *half)
