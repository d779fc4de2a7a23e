"""Calls that are put together from the bundled recordings, with their true turns."""

from functools import cache

import numpy as np

import voxtrace as vt
from voxtrace import augment
from voxtrace.augment.conversations import conversation
from voxtrace.io import examples

RATE = 16_000


@cache
def voice(name, *takes):
    """Some of the four recordings of one speaker, end to end."""
    parts = [vt.load(examples.folder() / f"{name}-{i}.opus", RATE).samples for i in takes]
    return vt.Audio(np.concatenate(parts), RATE)


@cache
def call(*names, semitones=0, hold_seconds=0, seed=0):
    """The audio and its turns, of which "0" is the first speaker's, who may be disguised."""
    rng, voices = np.random.default_rng(seed), [voice(name, 2, 3) for name in names]
    voices[0] = augment.shift(voices[0], "pitch", semitones)
    hold = augment.music(rng, hold_seconds) if hold_seconds else None
    return conversation(voices, rng, turn_seconds=(2, 5), hold=hold)


def saved(path, audio):
    vt.save(path, audio.samples, audio.sample_rate)
    return path


def spoken(truth):
    return [segment for segment in truth if segment.label != "music"]
