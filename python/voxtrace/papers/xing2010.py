"""The experiment of Xing and Li (2010): five SVM kernels on GMM supervectors."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments, augment, metrics
from voxtrace.arguments import Floats
from voxtrace.errors import InputError
from voxtrace.io.paths import PathLike
from voxtrace.io.recording import Recording, named
from voxtrace.models.cache import Entry, cached_features
from voxtrace.models.mixture import check_size
from voxtrace.models.ubm import train_ubm
from voxtrace.papers.svm import KERNELS, SpeakerSvms
from voxtrace.speaker.presets import PRESETS, Preset
from voxtrace.speaker.supervector_estimator import Supervectors
from voxtrace.speaker.supervectors import whole_frames

PUBLISHED = {
    "linear": (0.1123, 0.0558),
    "poly": (0.0986, 0.0492),
    "rbf": (0.0757, 0.0322),
    "kl": (0.0533, 0.0201),
    "nap": (0.0456, 0.0143),
}
"""EER and minDCF, from the paper's Table 1."""
PRESET = PRESETS["xing2010"]


@dataclass(frozen=True, eq=False)
class Trials:
    """Every test segment against every speaker, for one kernel."""

    labels: NDArray[np.bool_]
    scores: Floats

    @property
    def errors(self) -> tuple[float, float]:
        """EER and minDCF, as fractions."""
        return metrics.eer(self.labels, self.scores), metrics.min_dcf(self.labels, self.scores)


def reproduce(
    recordings: Sequence[Recording],
    *,
    n_components: int = PRESET.n_components,
    iterations: int = 20,
    nap_rank: int = 40,
    random_channel: bool = False,
    ubm: PathLike | None = None,
    seed: int = 0,
) -> dict[str, Trials]:
    """Train on a random half of each speaker's recordings, and return the trials of the rest.

    With `random_channel`, each recording first goes through its own room, microphone and noise.
    `ubm` is a file from `train ubm`, whose features and model then replace the paper's.
    """
    check_size(n_components)
    arguments.integer("nap_rank", nap_rank)
    train, test = split([r.speaker for r in recordings], arguments.seed(seed))
    _, groups = arguments.number_speakers([r.speaker for r in recordings], len(recordings))  # type: ignore[arg-type]
    jobs = [(r, (seed, i) if random_channel else None) for i, r in enumerate(recordings)]
    given = Supervectors.load(ubm) if ubm else None
    preset = Preset.of(given.embedder_) if given else PRESET
    extract = partial(_features, preset)
    with cached_features(extract, [jobs[i] for i in train]) as cache:
        fit = partial(train_ubm, cache.complete(), iterations=iterations, seed=seed)
        embedder = preset.embedder(given.ubm_ if given else fit(n_components))
        known = embedder.stacked(Entry.read, cache.entries)
    unknown = embedder.stacked(extract, [jobs[i] for i in test])
    labels = (groups[test, None] == np.arange(groups.max() + 1)).ravel()
    trials, scale = {}, embedder.ubms[0].kl_scale
    for kernel in KERNELS:
        svms = SpeakerSvms.train(kernel, known, groups[train], scale, nap_rank, cost=10.0)
        trials[kernel] = Trials(labels, svms.scores(unknown).ravel())
    return trials


def split(speakers: Sequence[str | None], seed: int) -> tuple[list[int], list[int]]:
    """The positions of the training and test recordings. An odd one out goes to training."""
    positions = defaultdict(list)
    for i, speaker in enumerate(speakers):
        positions[speaker].append(i)
    if None in positions:
        raise InputError(f"recording {positions[None][0] + 1} has no speaker")
    rng, train, test = np.random.default_rng(seed), [], []
    for own in positions.values():
        shuffled = rng.permutation(own).tolist()
        train += shuffled[len(own) // 2 :]
        test += shuffled[: len(own) // 2]
    if len(positions) < 2 or not test:
        raise InputError("the experiment needs two speakers, and two recordings of one of them")
    return train, test


def _features(preset: Preset, job: tuple[Recording, tuple[int, int] | None]) -> Floats:
    """Of a recording, after the channel that has this seed."""
    recording, channel = job
    with named(recording):
        audio = recording.load(preset.front_end.sample_rate)
        if channel:
            audio = augment.random_channel(audio, np.random.default_rng(channel))
        return whole_frames(preset.front_end, preset.view, audio)
