"""The experiment of Xing and Li (2010): five SVM kernels on GMM supervectors."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments, augment, batch, metrics
from voxtrace.arguments import Floats
from voxtrace.errors import InputError, naming
from voxtrace.io.corpus import Recording
from voxtrace.models.cache import Entry, cached_features
from voxtrace.models.mixture import Mixture, check_size
from voxtrace.models.ubm import train_ubm
from voxtrace.papers.svm import KERNELS, SpeakerSvms
from voxtrace.speech.front_end import PRESETS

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
    seed: int = 0,
) -> dict[str, Trials]:
    """Train on a random half of each speaker's recordings, and return the trials of the rest.

    With `random_channel`, each recording first goes through its own room, microphone and noise.
    """
    check_size(n_components)
    arguments.integer("nap_rank", nap_rank)
    train, test = split([r.speaker for r in recordings], arguments.seed(seed))
    _, groups = arguments.number_speakers([r.speaker for r in recordings], len(recordings))  # type: ignore[arg-type]
    jobs = [(r, (seed, i) if random_channel else None) for i, r in enumerate(recordings)]
    with cached_features(_features, [jobs[i] for i in train]) as cache:
        ubm = train_ubm(cache.complete(), n_components, iterations=iterations, seed=seed)
        known = np.stack(
            list(batch.each(partial(_cached, ubm), cache.entries, "Training segments"))
        )
    tested = [jobs[i] for i in test]
    unknown = np.stack(list(batch.each(partial(_fresh, ubm), tested, "Test segments")))
    labels = (groups[test, None] == np.arange(groups.max() + 1)).ravel()
    trials = {}
    for kernel in KERNELS:
        svms = SpeakerSvms.train(kernel, known, groups[train], ubm.kl_scale, nap_rank, cost=10.0)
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


Job = tuple[Recording, tuple[int, int] | None]
"""A recording, and the seed of its channel."""


def _features(job: Job) -> Floats:
    recording, channel = job
    if channel is None:
        return PRESET.front_end(recording)
    audio = recording.load(PRESET.front_end.sample_rate)
    with naming(recording.name):
        return PRESET.front_end(augment.random_channel(audio, np.random.default_rng(channel)))


def _cached(ubm: Mixture, entry: Entry) -> Floats:
    return ubm.supervector(entry.read(), PRESET.relevance)


def _fresh(ubm: Mixture, job: Job) -> Floats:
    return ubm.supervector(_features(job), PRESET.relevance)
