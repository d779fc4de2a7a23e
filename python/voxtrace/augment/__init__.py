"""Disguises, channels and surroundings to train and validate under. Each returns a new `Audio`.

>>> import numpy as np
>>> from voxtrace import Audio, augment
>>> rng = np.random.default_rng(0)
>>> audio = Audio(rng.normal(0, 0.1, 16000).astype("float32"), 16000)
>>> augment.telephone(augment.shift(audio, "pitch", 4), rng).sample_rate
8000
"""

from voxtrace.augment.changers import CHANGERS, change_voice
from voxtrace.augment.channels import (
    CODECS,
    background,
    band_limit,
    codec,
    equalize,
    excerpt,
    microphone,
    noise,
    random_band,
    random_channel,
    reverberate,
    room,
    shift,
    suppress_noise,
    telephone,
)
from voxtrace.augment.conversations import conversation, crowd
from voxtrace.augment.songs import song
from voxtrace.augment.sounds import fan, hum, room_response, room_tone
from voxtrace.augment.tunes import music

__all__ = [
    "CHANGERS",
    "CODECS",
    "background",
    "band_limit",
    "change_voice",
    "codec",
    "conversation",
    "crowd",
    "equalize",
    "excerpt",
    "fan",
    "hum",
    "microphone",
    "music",
    "noise",
    "random_band",
    "random_channel",
    "reverberate",
    "room",
    "room_response",
    "room_tone",
    "shift",
    "song",
    "suppress_noise",
    "telephone",
]
