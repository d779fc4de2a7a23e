"""Trains the comparison model: UBMs and NAP on some speakers, and the calibration on others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from voxtrace import arguments, augment, batch
from voxtrace.arguments import Floats
from voxtrace.errors import InputError, RefusalError
from voxtrace.io.audio import Audio
from voxtrace.io.corpus import Recording
from voxtrace.io.paths import PathLike
from voxtrace.models.mixture import Mixture, train_mixture
from voxtrace.models.pairs import Pairs, fit_calibration
from voxtrace.speaker.back_end import Backend
from voxtrace.speaker.comparison_model import ComparisonModel
from voxtrace.speaker.conditions import Conditions
from voxtrace.speaker.encoder import Band, Encoder
from voxtrace.speaker.novelty import discounted
from voxtrace.speaker.novelty_training import fit_novelty
from voxtrace.speaker.reference import Reference
from voxtrace.speaker.supervectors import NARROW, WIDE, Views, occupancy, statistics, supervector
from voxtrace.speaker.voiceprint import Voiceprint, trial_scores
from voxtrace.speech.passages import FRAMES_PER_SECOND, RATE, Passage
from voxtrace.speech.quality import MIN_SPEECH_SECONDS
from voxtrace.voice.voice_model import VoiceModel, voice_model

Job = tuple[Recording, np.random.SeedSequence]

_RANK = 60
_PIECE_SECONDS, _MOST_PIECES = 10, 6
_MOST_RECORDINGS = 1200
"""More background recordings than this are sampled, a speaker at a time, which bounds memory."""
_UBM_FRAMES = 300_000
_MOST_CALIBRATION_SPEAKERS, _MOST_SESSIONS = 60, 4
_SECONDS = (3, 3, 5, 7, 10, 10, 10, 15, 20, 30, 30, 30, 150)
"""The lengths of the copies of each calibration session."""


def train_comparison_model(
    recordings: Sequence[Recording],
    *,
    population: str,
    voice: VoiceModel | PathLike | None = None,
    n_components: int = 128,
    seed: int = 0,
) -> ComparisonModel:
    """Fit the model that `compare` uses to undisguised recordings with speakers and sessions.

    Up to a third of the speakers, among those with several sessions, are kept out of the UBMs and
    NAP, and give the calibration. `population` describes them in reports. Recordings of another
    `corpus` than theirs teach the model to notice speech that is unlike theirs. `voice` guides
    the shift search, and is by default the shipped voice model.
    """
    seeds = np.random.SeedSequence(arguments.seed(seed))
    guide, (background, sessions) = voice_model(voice), _split(recordings)
    jobs = list(zip(background, seeds.spawn(len(background)), strict=True))
    narrow, wide, occupancies = fit_bands(jobs, n_components, seed)
    encoder = Encoder(guide, narrow, wide)
    copies = list(zip(sessions, seeds.spawn(len(sessions)), strict=True))
    made = list(batch.each(partial(_session_prints, encoder), copies, "Calibration trials"))
    owners = [(i, own[0]) for i, own in enumerate(sessions) for _ in made[i]]
    speakers, sexes = [r.speaker for _, r in owners], [r.sex for _, r in owners]
    pairs = Pairs.fair(speakers, [i for i, _ in owners], sexes)
    prints = [one for own in made for one in own]
    scores = trial_scores(prints, pairs.known, pairs.questioned)
    conditions = Conditions.of([x.assessment for x in prints]).paired(pairs.known, pairs.questioned)
    terms, classes = conditions.terms(), conditions.classes()
    calibration = fit_calibration(pairs, scores, terms, classes)
    familiar = {own[0].corpus for own in sessions}
    foreign = np.repeat([r.corpus not in familiar for r in background], [*map(len, occupancies)])
    novelty = fit_novelty(np.array([*chain(*occupancies)]), foreign, prints)
    doubt = novelty.doubt(prints, pairs.known, pairs.questioned)
    ratios = calibration.bounded(discounted(calibration.unbounded(scores, terms), doubt))
    reference = Reference.of(population, len(set(speakers)), pairs.same, ratios, classes)
    everyone = guide.speakers | {str(recording.speaker) for recording in recordings}
    return ComparisonModel(encoder, calibration, novelty, reference, everyone)


def fit_bands(
    jobs: Sequence[Job], n_components: int, seed: int
) -> tuple[Band, Band, list[list[Floats]]]:
    """Each view's UBM, then each band's NAP and cohort, from disguised and degraded copies.

    Last come the occupancies of each recording's copies.
    """
    sample = partial(_frames, _UBM_FRAMES // len(jobs) + 1)
    frames = zip(*batch.each(sample, jobs, "Sampling frames"), strict=True)
    fitted = {
        view: train_mixture(np.concatenate(own), n_components, iterations=12, seed=seed)
        for view, own in zip(NARROW + WIDE, frames, strict=True)
    }
    ubms = {views: tuple(map(fitted.__getitem__, views)) for views in (NARROW, WIDE)}
    vectors, heard = zip(
        *batch.each(partial(_supervectors, ubms), jobs, "Supervectors"), strict=True
    )
    bands = []
    for views in ubms:
        speakers = [
            r.speaker for (r, _), own in zip(jobs, vectors, strict=True) for _ in own[views]
        ]
        rows = np.array([row for own in vectors for row in own.pop(views)])
        bands.append(Band(views, ubms[views], Backend.fit(rows, np.array(speakers), _RANK)))
    return bands[0], bands[1], list(heard)


def _split(recordings: Sequence[Recording]) -> tuple[list[Recording], list[list[Recording]]]:
    """The background recordings, and the sessions of the calibration speakers."""
    corpus: dict[str | None, dict[object, list[Recording]]] = defaultdict(lambda: defaultdict(list))
    for recording in recordings:
        corpus[recording.speaker][recording.session or recording.path].append(recording)
    repeated = sorted(
        (name for name in corpus if len(corpus[name]) > 1), key=lambda x: -len(corpus[x])
    )
    held = repeated[: min(_MOST_CALIBRATION_SPEAKERS, max(3, len(corpus) // 3), len(corpus) - 2)]
    if len(corpus) < 4 or len(held) < 2:
        raise InputError(
            f"training needs at least 4 speakers, 2 of them with two sessions or more; found "
            f"{len(corpus)} and {len(repeated)}"
        )
    ranked = [
        (rank, recording)
        for name in corpus
        if name not in held
        for rank, recording in enumerate(r for session in corpus[name].values() for r in session)
    ]
    ranked.sort(key=lambda entry: entry[0] // 4)
    sessions = [own for name in held for own in list(corpus[name].values())[:_MOST_SESSIONS]]
    return [recording for _, recording in ranked[:_MOST_RECORDINGS]], sessions


def _shifted(audio: Audio, rng: np.random.Generator) -> tuple[Audio, float]:
    semitones = rng.choice([-1, 1]) * rng.uniform(1.5, 8.5)
    return augment.shift(audio, "pitch" if rng.random() < 0.6 else "rate", semitones), semitones


def _copies(job: Job, every: bool) -> Iterator[tuple[Sequence[Views], Passage, float]]:
    """Pieces of a recording under each condition, or one piece, with the bands that each trains."""
    audio, rng = job[0].load(RATE, one_speaker=True), np.random.default_rng(job[1])
    pieces = np.array_split(audio.samples, max(1, round(audio.seconds / _PIECE_SECONDS)))
    for i in rng.permutation(len(pieces))[: _MOST_PIECES if every else 1]:
        piece = Audio(pieces[i], RATE)
        shifted, semitones = _shifted(piece, rng)
        for bands, copy, shift in (
            ((NARROW, WIDE), piece, 0.0),
            ((NARROW,), augment.telephone(piece, rng), 0.0),
            ((NARROW,), augment.telephone(shifted, rng), semitones),
            ((WIDE,), augment.random_channel(piece, rng, harsh=False), 0.0),
            ((WIDE,), shifted, semitones),
        ):
            passage = Passage.of(copy.resampled(RATE).samples)
            if len(passage.power) >= MIN_SPEECH_SECONDS * FRAMES_PER_SECOND:
                yield bands, passage, shift


def _frames(most: int, job: Job) -> list[Floats]:
    found = {view: [np.empty((0, view.width), np.float32)] for view in NARROW + WIDE}
    for bands, passage, shift in _copies(job, every=False):
        for view in chain(*bands):
            found[view].append(view.frames(passage, shift))
    return [rows[:: len(rows) // most + 1].copy() for rows in map(np.concatenate, found.values())]


def _supervectors(
    ubms: dict[Views, tuple[Mixture, ...]], job: Job
) -> tuple[dict[Views, list[Floats]], list[Floats]]:
    found: dict[Views, list[Floats]] = {views: [] for views in ubms}
    heard = []
    for bands, passage, shift in _copies(job, every=True):
        sums = {x: statistics(x, ubms[x], passage, shift) for x in {NARROW, *bands}}
        heard.append(occupancy(sums[NARROW]))
        for views in bands:
            found[views].append(supervector(ubms[views], sums[views]))
    return found, heard


def _session_prints(
    encoder: Encoder, job: tuple[list[Recording], np.random.SeedSequence]
) -> list[Voiceprint]:
    """Copies of one session, each through the very procedure that a case goes through."""
    recordings, rng = job[0], np.random.default_rng(job[1])
    parts = [
        r.load(RATE, one_speaker=True).samples[: max(_SECONDS) * RATE] for r in recordings[:20]
    ]
    session = Audio(np.concatenate(parts), RATE)
    # A voice model that had heard the speaker would guess the shift better than in a real case.
    unbiased = replace(encoder, voice=encoder.voice.without(recordings[0].speaker))
    prints = []
    for seconds in _SECONDS:
        audio, (disguise, channel) = augment.excerpt(session, rng, seconds), rng.random(2)
        if disguise < 0.33:
            audio = _shifted(audio, rng)[0]
        elif disguise < 0.42:
            audio = augment.shift(audio, "tempo", rng.uniform(-8, 8))
        if channel < 0.38:
            audio = augment.telephone(audio, rng)
        elif channel < 0.5:
            audio = augment.random_channel(audio, rng, harsh=channel < 0.44)
        elif channel < 0.57:
            audio = augment.random_band(audio, rng)
        try:
            prints.append(unbiased(audio))
        except RefusalError:
            continue
    return prints
