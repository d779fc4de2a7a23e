"""Random scenes to train in. Everything played through one shares its room, noise and line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from voxtrace import augment
from voxtrace.augment.channels import Rng
from voxtrace.io.audio import Audio

_KINDS = {"room": 0.26, "music": 0.22, "fan": 0.2, "ambient": 0.27, "hum": 0.05}
_ALSO_IN_A_ROOM, _SUPPRESSED, _OWN_MICROPHONE = 0.12, 0.4, 0.4


@dataclass(frozen=True, eq=False)
class Surroundings:
    """Call it to record a voice there."""

    room: Audio | None
    sound: Audio | None
    snr_db: float
    suppressor: int | None
    microphone: int | None
    """The seeds of those two, if there are any."""

    @classmethod
    def draw(cls, rng: Rng, ambient: Sequence[Audio], seconds: float, snr_db: float) -> Self:
        """A sound lasts `seconds` before it repeats. Recordings of `ambient` sound are varied."""
        kind, room, sound = rng.choice(list(_KINDS), p=list(_KINDS.values())), None, None
        if kind == "room" or rng.random() < _ALSO_IN_A_ROOM:
            decay = np.exp(rng.uniform(np.log(0.15), np.log(1.5)))
            room = augment.room_response(rng, decay_seconds=decay, level=rng.uniform(0.25, 1.4))
        if kind == "ambient" and ambient:
            sound = augment.excerpt(ambient[int(rng.integers(len(ambient)))], rng, seconds)
            sound = augment.microphone(augment.shift(sound, "rate", rng.uniform(-6, 4)), rng)
        elif kind != "room":
            make = {"music": augment.music, "hum": augment.hum}.get(kind, augment.fan)
            sound = make(rng, seconds)
        shares = _SUPPRESSED * (kind in ("fan", "ambient")), _OWN_MICROPHONE
        seeds = (int(rng.integers(2**32)) if rng.random() < x else None for x in shares)
        return cls(room, sound, snr_db, *seeds)

    def __call__(self, audio: Audio, rng: Rng) -> Audio:
        if self.room:
            audio = augment.reverberate(audio, self.room)
        if self.sound:
            snr_db = self.snr_db + rng.normal(0, 1.5)
            audio = augment.background(audio, rng, self.sound, snr_db=snr_db)
        if self.microphone is not None:
            audio = augment.microphone(audio, np.random.default_rng(self.microphone))
        if self.suppressor is not None:
            settings, harsh = np.random.default_rng(self.suppressor), self.suppressor % 2 == 1
            audio = augment.suppress_noise(audio, settings, harsh=harsh)
        return audio


def disguised(audio: Audio, rng: Rng) -> tuple[Audio, float]:
    """A random disguise, and how far it moved the formants."""
    semitones = rng.choice([-1, 1]) * rng.uniform(1.5, 8.5)
    return augment.shift(audio, "pitch" if rng.random() < 0.6 else "rate", semitones), semitones


def changed(audio: Audio, rng: Rng) -> tuple[Audio, float]:
    """Like `disguised`, by a voice changer that moves F0 farther than the formants."""
    direction = rng.choice([-1, 1])
    formants = direction * rng.choice([0, rng.uniform(1, 4)])
    pitch = formants + direction * rng.uniform(2.5, 8)
    return augment.change_voice(audio, rng, pitch=pitch, formants=formants), formants


def moving(audio: Audio, rng: Rng) -> tuple[Audio, float]:
    """Like `disguised`, with the slider moved part of the way through. Gives the first shift."""
    halves = np.split(audio.samples, [round(len(audio.samples) * rng.uniform(0.25, 0.75))])
    (first, semitones), (second, _) = (disguised(Audio(x, audio.sample_rate), rng) for x in halves)
    return Audio(np.r_[first.samples, second.samples], audio.sample_rate), semitones
