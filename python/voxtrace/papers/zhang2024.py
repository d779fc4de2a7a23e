"""The experiments of Zhang and Guan (2024): sex from the formants of disguised speech."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from voxtrace import arguments, augment, batch
from voxtrace.arguments import Floats
from voxtrace.errors import InputError, VoxtraceError
from voxtrace.io.audio import Audio
from voxtrace.io.corpus import Recording
from voxtrace.metrics import auc
from voxtrace.papers import formant_training as training
from voxtrace.papers.formant_mlp import FormantMlp

METHODS = ("pitch", "rate", "tempo")
SEMITONES = (2.0, 8.0)
_WIDTH = 32
_ALPHA = 1e-4
_TEST_SHARE = 0.3
_FRAMES_PER_COPY = 300


class Fit(NamedTuple):
    """One network, and the disguises that it is trained and tested on."""

    layers: int = 2
    activation: str = "relu"
    methods: tuple[str, ...] = METHODS


_LONG, _SHORT = (500, 1000, 1500, 2000), (250, 500, 750, 1000)
# table, setting, network, iteration counts, the published AUC at each
_PUBLISHED = (
    (2, "1 layer", Fit(layers=1), (1000,), (0.9306,)),
    (2, "2 layers", Fit(), (1000,), (0.9628,)),
    (2, "3 layers", Fit(layers=3), (1000,), (0.9717,)),
    (2, "4 layers", Fit(layers=4), (1000,), (0.9789,)),
    (3, "sigmoid", Fit(activation="sigmoid"), _LONG, (0.9241, 0.9467, 0.9696, 0.9696)),
    (3, "tanh", Fit(activation="tanh"), _LONG, (0.9220, 0.9303, 0.9303, 0.9303)),
    (3, "relu", Fit(), _LONG, (0.9622, 0.9628, 0.9673, 0.9673)),
    (4, "pitch", Fit(methods=("pitch",)), _SHORT, (0.9196, 0.9464, 0.9463, 0.9530)),
    (4, "rate", Fit(methods=("rate",)), _SHORT, (0.9140, 0.9330, 0.9330, 0.9330)),
    (4, "tempo", Fit(methods=("tempo",)), _SHORT, (0.9222, 0.9861, 0.9867, 0.9937)),
)


class Row(NamedTuple):
    """One cell of the paper's tables, beside ours."""

    table: int
    setting: str
    iterations: int
    published_auc: float
    recording_auc: float
    """On unseen speakers, with the frames of each disguised recording pooled."""
    frame_auc: float
    """On single frames of unseen speakers."""
    leaky_frame_auc: float
    """On other frames of the training recordings, as a random split of frames would give."""


@dataclass(frozen=True)
class Tables:
    """What `reproduce` measured, and on whom."""

    rows: list[Row]
    train_speakers: list[str]
    test_speakers: list[str]
    skipped: list[str]
    """Why each recording that was left out was left out."""


class _Copy(NamedTuple):
    method: str
    is_female: bool
    frames: Floats


def reproduce(recordings: Sequence[Recording], *, seed: int = 0) -> Tables:
    """Disguise every recording three ways, fit on 70% of the speakers, and test on the rest.

    Recordings need a speaker and a sex, and there must be two women and two men at least. Each
    disguise goes up or down by a random 2 to 8 semitones, or by that factor.
    """
    seed = arguments.seed(seed)
    labelled = [r for r in recordings if r.speaker and r.sex]
    skipped = [
        f"{r.name}: has no speaker or no sex" for r in recordings if not (r.speaker and r.sex)
    ]
    _speakers_by_sex(labelled, skipped)
    rng = np.random.default_rng(seed)
    shape = len(labelled), len(METHODS)
    shifts = rng.uniform(*SEMITONES, shape) * rng.choice([-1, 1], shape)
    jobs = list(zip(labelled, shifts.tolist(), strict=True))
    copies = []
    for recording, found in zip(
        labelled, batch.each_or_error(_copies, jobs, "Disguising"), strict=True
    ):
        if isinstance(found, VoxtraceError):
            skipped.append(str(found))
        else:
            copies.append((recording, found))

    unseen: set[str] = set()
    groups = _speakers_by_sex([recording for recording, _ in copies], skipped)
    for speakers in groups:
        unseen.update(rng.permutation(speakers)[: round(_TEST_SHARE * len(speakers))].tolist())
    train = [copy for recording, own in copies if recording.speaker not in unseen for copy in own]
    test = [copy for recording, own in copies if recording.speaker in unseen for copy in own]

    # Table 3 comes after Table 2, so the network that they share runs to Table 3's counts.
    runs = {fit: counts for _, _, fit, counts, _ in _PUBLISHED}
    with training.fitting_repeatably():
        scores = batch.each(
            partial(_run, train, test, seed), list(runs.items()), "Fitting", local=True
        )
        measured = dict(zip(runs, scores, strict=True))
    rows = [
        Row(table, setting, count, figure, *measured[fit][count])
        for table, setting, fit, counts, figures in _PUBLISHED
        for count, figure in zip(counts, figures, strict=True)
    ]
    return Tables(rows, sorted(set().union(*groups) - unseen), sorted(unseen), skipped)


def _speakers_by_sex(recordings: Sequence[Recording], skipped: Sequence[str]) -> list[list[str]]:
    women, men = ({str(r.speaker) for r in recordings if r.sex == sex} for sex in "FM")
    if both := women & men:
        raise InputError(f"speaker {min(both)} is listed as both F and M")
    if min(len(women), len(men)) < 2:
        cause = f" ({len(skipped)} recordings were left out; {skipped[0]})" if skipped else ""
        raise InputError(
            "testing on unseen speakers needs at least 2 women and 2 men; the usable recordings "
            f"hold {len(women)} and {len(men)}{cause}"
        )
    return [sorted(women), sorted(men)]


def _copies(job: tuple[Recording, Sequence[float]]) -> list[_Copy]:
    recording, shifts = job

    def disguised(audio: Audio) -> list[_Copy]:
        shifted = (augment.shift(audio, *way) for way in zip(METHODS, shifts, strict=True))
        frames = map(partial(training.spread_frames, _FRAMES_PER_COPY), shifted)
        return [_Copy(m, recording.sex == "F", f) for m, f in zip(METHODS, frames, strict=True)]

    return training.measured(disguised, recording)


def _run(
    train: Sequence[_Copy], test: Sequence[_Copy], seed: int, run: tuple[Fit, Sequence[int]]
) -> dict[int, tuple[float, float, float]]:
    """The three AUCs of a `Row` after each count of iterations."""
    fit, counts = run
    train, test = ([c for c in copies if c.method in fit.methods] for copies in (train, test))
    seen, leaky = [], []
    for copy in train:
        size = len(copy.frames)
        taken = training.spread(size, min(training.frames_each(len(train)), size * 7 // 10))
        seen.append(copy.frames[taken])
        leaky.append(copy._replace(frames=np.delete(copy.frames, taken, axis=0)))
    classifier = training.untrained([_WIDTH] * fit.layers, fit.activation, _ALPHA, seed)
    models = training.checkpoints(classifier, seen, [copy.is_female for copy in train], counts)
    return {
        count: (*_aucs(model, test), _aucs(model, leaky)[1])
        for count, model in zip(counts, models, strict=True)
    }


def _aucs(model: FormantMlp, copies: Sequence[_Copy]) -> tuple[float, float]:
    """By recording and by frame."""
    scores = [model.frame_log_odds(copy.frames) for copy in copies]
    labels = [copy.is_female for copy in copies]
    frame_labels = np.repeat(labels, [len(own) for own in scores])
    return auc(labels, [own.mean() for own in scores]), auc(frame_labels, np.concatenate(scores))
