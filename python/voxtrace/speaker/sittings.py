"""The recordings that calibrate a comparison model: groups of people who sat in one scene.

Within a sitting, strangers share their surroundings. Across sittings, one speaker does not.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from voxtrace import augment
from voxtrace.augment.channels import Rng
from voxtrace.errors import RefusalError
from voxtrace.io.audio import Audio
from voxtrace.io.recording import Recording
from voxtrace.speaker.scorer import Scorer
from voxtrace.speaker.training_scenes import Surroundings, changed, disguised, moving
from voxtrace.speaker.voiceprint import Voiceprint
from voxtrace.speech.front_end import RATE

Session = tuple[Recording, ...]

_SECONDS = (3, 4, 6, 10, 10, 10, 10, 15, 30, 30, 30, 30, 90)
"""The lengths that copies are cut to."""
_MOST_SESSION_RECORDINGS = 4
_REPEATED_SPEAKERS, _OTHER_SPEAKERS = 5, 4
_AS_RECORDED, _ON_ONE_LINE = 0.3, 0.1
"""Shares of the sittings."""
_SHIFTED, _STRETCHED, _BY_TELEPHONE, _OWN_CHANNEL, _BAND_LIMITED = 0.28, 0.04, 0.2, 0.15, 0.04
"""Shares of the copies."""
_DISGUISES = {disguised: 0.6, changed: 0.25, moving: 0.15}


def population_of(recording: Recording) -> tuple[str | None, str | None]:
    """Only strangers of one corpus and language make a fair trial."""
    return recording.corpus, recording.language


class Copy(NamedTuple):
    """One session, after all that was done to it."""

    recording: Recording
    """The session's first, for its labels."""
    voiceprint: Voiceprint
    scene: int
    """Equal for copies that share their surroundings, and 0 for those that were given none."""


@dataclass(frozen=True, eq=False)
class Sitting:
    """Some sessions of one population, and the seed of all that happens to them."""

    sessions: Sequence[Session]
    seed: np.random.SeedSequence

    def voiceprints(self, scorer: Scorer, ambient: Sequence[Audio]) -> list[Copy]:
        """Each copy goes through the very procedure that a case goes through."""
        rng, copies = np.random.default_rng(self.seed), []
        natural, line = rng.random() < _AS_RECORDED, rng.integers(2**32)
        scene = None if natural else Surroundings.draw(rng, ambient, 60, rng.triangular(6, 12, 32))
        one_line = rng.random() < _ON_ONE_LINE
        number = int(line) + 1 if scene or one_line else 0
        for session in self.sessions:
            audio = _own_copy(session, rng, with_channel=not natural)
            audio = scene(audio, rng) if scene else audio
            if one_line or rng.random() < _BY_TELEPHONE:
                audio = augment.telephone(audio, np.random.default_rng(line) if one_line else rng)
            elif rng.random() < _BAND_LIMITED:
                audio = augment.random_band(audio, rng)
            # A voice model that had heard the speaker would guess the shift better than in a case.
            unbiased = replace(scorer, voice=scorer.voice.without(session[0].speaker))
            with suppress(RefusalError):
                copies.append(Copy(session[0], unbiased.voiceprint(audio), number))
        return copies


def draw_sittings(
    recordings: Sequence[Recording], count: int, seeds: np.random.SeedSequence
) -> Iterator[Sitting]:
    """Populations come up more often the more they have of speakers with several sessions."""
    rng, sessions = np.random.default_rng(seeds), _sessions(recordings)
    peers = defaultdict(list)
    for speaker, own in sessions.items():
        peers[population_of(own[0][0]), own[0][0].sex].append(speaker)
    recorded = Counter(recording.speaker for recording in recordings)
    groups = [names for names in peers.values() if len(names) > 1] or [list(sessions)]
    weights = np.array(
        [sum(recorded[x] * (1 if sessions[x][1:] else 0.25) for x in names) for names in groups]
    )
    # A small corpus has as much to teach as a large one, so sizes count by their root.
    _, corpora = np.unique([str(sessions[x[0]][0][0].corpus) for x in groups], return_inverse=True)
    weights = weights / np.sqrt(np.bincount(corpora, weights))[corpora]
    for seed in seeds.spawn(count):
        names = groups[rng.choice(len(groups), p=weights / weights.sum())]
        shuffled = [sessions[names[i]] for i in rng.permutation(len(names))]
        repeated = [own for own in shuffled if own[1:]][:_REPEATED_SPEAKERS]
        others = [own for own in shuffled if not own[1:]]
        others = others[: _OTHER_SPEAKERS + _REPEATED_SPEAKERS - len(repeated)]
        chosen = [own[i] for own in repeated + others for i in rng.permutation(len(own))[:2]]
        yield Sitting(chosen, seed)


def _sessions(recordings: Sequence[Recording]) -> dict[str | None, list[Session]]:
    grouped: dict[str | None, dict[object, list[Recording]]] = defaultdict(dict)
    for recording in recordings:
        grouped[recording.speaker].setdefault(recording.session or recording.path, []).append(
            recording
        )
    return {
        speaker: [tuple(parts[:_MOST_SESSION_RECORDINGS]) for parts in own.values()]
        for speaker, own in grouped.items()
    }


def _own_copy(session: Session, rng: Rng, *, with_channel: bool) -> Audio:
    """What is particular to one recording, before the scene that it shares."""
    longest = max(_SECONDS) * RATE
    parts = [recording.load(RATE, one_speaker=True).samples[:longest] for recording in session]
    audio = augment.excerpt(Audio(np.concatenate(parts), RATE), rng, rng.choice(_SECONDS))
    # People keep one microphone for all their sessions, which would flatter the true pairs.
    if with_channel and rng.random() < _OWN_CHANNEL:
        audio = augment.random_channel(audio, rng, harsh=False)
    if (chance := rng.random()) < _SHIFTED:
        kind = rng.choice(len(_DISGUISES), p=list(_DISGUISES.values()))
        return list(_DISGUISES)[kind](audio, rng)[0]
    return augment.shift(audio, "tempo", rng.uniform(-8, 8)) if chance > 1 - _STRETCHED else audio
