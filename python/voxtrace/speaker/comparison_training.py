"""Trains the comparison model: UBMs and NAP on some speakers, and the calibration on others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np
from sklearn.linear_model import LogisticRegression

from voxtrace import arguments, augment, batch
from voxtrace.arguments import Floats
from voxtrace.errors import InputError, RefusalError
from voxtrace.io.audio import Audio
from voxtrace.io.corpus import Recording
from voxtrace.io.paths import PathLike
from voxtrace.models.mixture import train_mixture
from voxtrace.models.pairs import Pairs, fit_calibration
from voxtrace.speaker.back_end import BackEnd
from voxtrace.speaker.comparison_model import ComparisonModel
from voxtrace.speaker.conditions import TERMS, Conditions, speech_seconds
from voxtrace.speaker.novelty import Novelty, occupancy
from voxtrace.speaker.reference import Reference
from voxtrace.speaker.scorer import Band, Scorer, ShiftSearch
from voxtrace.speaker.supervector_estimator import Supervectors
from voxtrace.speaker.supervectors import SupervectorEmbedder
from voxtrace.speaker.voiceprint import Voiceprint
from voxtrace.speech.cepstral_view import CepstralView
from voxtrace.speech.filter_bank import FilterBank
from voxtrace.speech.front_end import CASEWORK, RATE
from voxtrace.speech.passages import Speech
from voxtrace.speech.quality import MIN_SPEECH_SECONDS
from voxtrace.voice.voice_model import VoiceModel, voice_model

Job = tuple[Recording, np.random.SeedSequence]

_TELEPHONE = partial(FilterBank, band_hz=(110, 3800))
_WHOLE = partial(FilterBank, band_hz=(50, 7600))
_VIEW = partial(CepstralView, delta_reach=2)
_VIEWS = (
    (
        _VIEW(_TELEPHONE(knee_hz=300, filters=28), cepstra=18, delta_orders=2, floor=3e-3),
        _VIEW(_TELEPHONE(knee_hz=300, filters=20), 12, delta_orders=2, delta_reach=3, floor=1e-2),
        _VIEW(_TELEPHONE(knee_hz=500, filters=36), cepstra=24, delta_orders=1, floor=2e-3),
    ),
    (
        _VIEW(_WHOLE(knee_hz=900, filters=48), cepstra=28, delta_orders=1, floor=1e-4),
        _VIEW(_WHOLE(knee_hz=300, filters=40), cepstra=22, delta_orders=2, floor=1e-4),
    ),
)
_NARROW, _WIDE = 0, 1
_WIDEBAND_HZ, _WIDE_SHARE = 4400, 0.7
_SEARCH = ShiftSearch(step_semitones=1.0, least_probability=0.02, sharpness=1.5)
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
    ubm: PathLike | None = None,
    n_components: int = 128,
    seed: int = 0,
) -> ComparisonModel:
    """Fit the model that `compare` uses to undisguised recordings with speakers and sessions.

    Up to a third of the speakers, among those with several sessions, are kept out of the UBMs and
    NAP, and give the calibration. `population` describes them in reports. Recordings of another
    `corpus` than theirs teach the model to notice speech that is unlike theirs. `voice` guides
    the shift search, and is by default the shipped voice model. `ubm` is a file from `train ubm`,
    whose features and model then make the only band.
    """
    seeds = np.random.SeedSequence(arguments.seed(seed))
    guide, (background, sessions) = voice_model(voice), _split(recordings)
    jobs = list(zip(background, seeds.spawn(len(background)), strict=True))
    embedders = [Supervectors.load(ubm).embedder_] if ubm else _embedders(jobs, n_components, seed)
    familiar = {session[0].corpus for session in sessions}
    scorer = Scorer(guide, *_fit_bands(embedders, jobs, familiar))
    copies = list(zip(sessions, seeds.spawn(len(sessions)), strict=True))
    made = list(batch.each(partial(_session_prints, scorer), copies, "Calibration trials"))
    owners = [(i, session[0]) for i, session in enumerate(sessions) for _ in made[i]]
    speakers, sexes = [r.speaker for _, r in owners], [r.sex for _, r in owners]
    pairs = Pairs.fair(speakers, [i for i, _ in owners], sexes)
    scorer, prints = _with_standard_novelty(scorer, [*chain(*made)])
    trials = Conditions(prints, pairs.known, pairs.questioned)
    scores, terms = scorer.scores(prints, pairs.known, pairs.questioned), trials.terms(TERMS)
    calibration = fit_calibration(pairs, scores, terms, trials.classes())
    ratios = calibration.unbounded(scores, terms)
    if scorer.novelty:
        ratios = scorer.novelty.discounted(ratios, scorer.novelty.doubt(trials))
    outcomes = pairs.same, calibration.bounded(ratios), trials.classes()
    reference = Reference.of(population, len(set(speakers)), *outcomes)
    everyone = guide.speakers | {str(recording.speaker) for recording in recordings}
    return ComparisonModel(scorer, calibration, reference, everyone)


def _embedders(jobs: Sequence[Job], n_components: int, seed: int) -> list[SupervectorEmbedder]:
    """Train each view's UBM on disguised and degraded copies."""
    sample = partial(_frames, _UBM_FRAMES // len(jobs) + 1)
    frames = zip(*batch.each(sample, jobs, "Sampling frames"), strict=True)
    ubms = (train_mixture(np.vstack(x), n_components, iterations=12, seed=seed) for x in frames)
    weighting = {"relevance": 2.0, "count_exponent": 0.3, "unit_length": True}
    return [
        SupervectorEmbedder(CASEWORK, views, tuple(islice(ubms, len(views))), **weighting)  # type: ignore[arg-type]
        for views in _VIEWS
    ]


def _fit_bands(
    embedders: Sequence[SupervectorEmbedder], jobs: Sequence[Job], familiar: set[str | None]
) -> tuple[tuple[Band, ...], ShiftSearch, float, Novelty | None]:
    """Each band's NAP and cohort, and what sets the `familiar` corpora apart from the others."""
    vectors, shares = zip(*batch.each(partial(_embed, embedders), jobs, "Embedding"), strict=True)
    bands = []
    for i, embedder in enumerate(embedders):
        speakers = np.repeat([str(r.speaker) for r, _ in jobs], [len(x[i]) for x in vectors])
        back_end = BackEnd.fit([row for x in vectors for row in x.pop(i)], speakers, _RANK)
        bands.append(Band(embedder, back_end, *((_WIDEBAND_HZ, _WIDE_SHARE) if i else (0, 1))))
    foreign = np.repeat([r.corpus not in familiar for r, _ in jobs], [*map(len, shares)])
    if foreign.all() or not foreign.any():
        return tuple(bands), _SEARCH, _WIDEBAND_HZ, None
    # Strong shrinkage favours what the other corpora share over what marks out each one.
    rows, fitted = np.array([*chain(*shares)]), LogisticRegression(class_weight="balanced")
    weights = fitted.set_params(max_iter=500).fit(rows - rows.mean(axis=0), foreign).coef_[0]
    novelty = Novelty(np.append(weights, 0.0), 0.7, 1.7, 8, inflation=5, kept=0.15, kept_beyond=0.5)
    return tuple(bands), _SEARCH, _WIDEBAND_HZ, novelty


def _with_standard_novelty(
    scorer: Scorer, prints: list[Voiceprint]
) -> tuple[Scorer, list[Voiceprint]]:
    """Scale the novelty by the reference, which took no part in fitting it."""
    typical = [one.novelty for one in prints if speech_seconds(one) >= 5]
    if not scorer.novelty or len(typical) < 2:
        return replace(scorer, novelty=None), prints
    mean, spread = float(np.mean(typical)), float(np.std(typical))
    weights = np.append(scorer.novelty.weights[:-1], -mean) / spread
    scaled = [replace(one, novelty=(one.novelty - mean) / spread) for one in prints]
    return replace(scorer, novelty=replace(scorer.novelty, weights=weights)), scaled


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


def _copies(job: Job, every: bool) -> Iterator[tuple[Sequence[int], Speech, float]]:
    """Pieces of a recording under each condition, or one piece, with the bands that each trains."""
    audio, rng = job[0].load(RATE, one_speaker=True), np.random.default_rng(job[1])
    pieces = np.array_split(audio.samples, max(1, round(audio.seconds / _PIECE_SECONDS)))
    for i in rng.permutation(len(pieces))[: _MOST_PIECES if every else 1]:
        piece = Audio(pieces[i], RATE)
        shifted, semitones = _shifted(piece, rng)
        for bands, copy, shift in (
            ((_NARROW, _WIDE), piece, 0.0),
            ((_NARROW,), augment.telephone(piece, rng), 0.0),
            ((_NARROW,), augment.telephone(shifted, rng), semitones),
            ((_WIDE,), augment.random_channel(piece, rng, harsh=False), 0.0),
            ((_WIDE,), shifted, semitones),
        ):
            speech = Speech(copy)
            if sum(x.speech_seconds for x in speech.passages(CASEWORK)) >= MIN_SPEECH_SECONDS:
                yield bands, speech, shift


def _frames(most: int, job: Job) -> list[Floats]:
    parts = {view: [np.empty((0, view.width), np.float32)] for view in chain(*_VIEWS)}
    for bands, speech, shift in _copies(job, every=False):
        for view in chain(*(_VIEWS[i] for i in bands)):
            parts[view] += [view.frames(passage, shift) for passage in speech.passages(CASEWORK)]
    return [rows[:: len(rows) // most + 1].copy() for rows in map(np.vstack, parts.values())]


def _embed(
    embedders: Sequence[SupervectorEmbedder], job: Job
) -> tuple[dict[int, list[Floats]], list[Floats]]:
    vectors: dict[int, list[Floats]] = {i: [] for i in range(len(embedders))}
    shares = []
    for bands, speech, shift in _copies(job, every=True):
        shares.append(occupancy(embedders[_NARROW], speech, shift))
        for i in {min(band, len(embedders) - 1) for band in bands}:
            vectors[i].extend(embedders[i].embed(speech, np.array([shift])))
    return vectors, shares


def _session_prints(
    scorer: Scorer, job: tuple[list[Recording], np.random.SeedSequence]
) -> list[Voiceprint]:
    """Copies of one session, each through the very procedure that a case goes through."""
    recordings, rng = job[0], np.random.default_rng(job[1])
    parts = [
        r.load(RATE, one_speaker=True).samples[: max(_SECONDS) * RATE] for r in recordings[:20]
    ]
    session = Audio(np.concatenate(parts), RATE)
    # A voice model that had heard the speaker would guess the shift better than in a real case.
    unbiased = replace(scorer, voice=scorer.voice.without(recordings[0].speaker))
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
            prints.append(unbiased.voiceprint(audio))
        except RefusalError:
            continue
    return prints
