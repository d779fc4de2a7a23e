"""Changing pitch, tempo and rate, as SoundTouch does, and the formants apart from the pitch."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voxtrace import _native, arguments
from voxtrace.arguments import Floats
from voxtrace.dsp.envelope import EnvelopeShift, LeakRepair
from voxtrace.errors import InputError

MAX_SEMITONES = 60
MIN_FACTOR, MAX_FACTOR = 0.01, 100
_EDGE_MS = 20
_PIECE_VALUES = 2**22


class Plan(NamedTuple):
    """A change, in samples, of audio of one length."""

    sizes: list[int]
    stretched: int
    """The length between stretching and resampling."""
    step: float
    length: int
    envelope: EnvelopeShift | None
    """What comes first, if the formants are not to follow the pitch."""

    @property
    def seams(self) -> tuple[float, float]:
        """In samples of the result: the middle of the first cross-fade, and the way to the next."""
        sequence, _, overlap, edge = self.sizes
        return (edge + overlap / 2) / self.step, (sequence - overlap) / self.step


def disguise(
    samples: ArrayLike,
    sample_rate: int,
    pitch: float = 0.0,
    tempo: float = 1.0,
    rate: float = 1.0,
    *,
    formants: float | None = None,
    sequence_ms: float | None = None,
    seek_ms: float | None = None,
    overlap_ms: float = 8.0,
) -> Floats:
    """Change the pitch, tempo or playback rate of audio of shape (samples,) or (channels, samples).

    `pitch` is in semitones and keeps the duration. `tempo` is a factor on speed that keeps the
    pitch. `rate` is a factor on both. The formants move with F0, unless `formants` gives their
    whole shift in semitones: 0 keeps them. The result has `round(n / (tempo * rate))` samples, and
    all channels are spliced at the same points.

    The stretch copies pieces of `sequence_ms`, looks for each within a window of `seek_ms`, and
    cross-fades over `overlap_ms`. By default the first two follow the stretch factor, from 90 and
    20 ms at half speed to 40 and 15 ms at double speed. All three shrink to fit a short clip.

    >>> disguise(np.zeros(16000), 16000, pitch=4, tempo=1.25).shape
    (12800,)
    """
    audio = arguments.samples(samples, multichannel=True)
    sizes_ms = (sequence_ms, seek_ms, overlap_ms)
    plan = planned(audio.shape[-1], sample_rate, pitch, tempo, rate, *sizes_ms, formants=formants)
    return change(audio, plan)


def undoing(semitones: float, method: str) -> dict[str, float]:
    """The keywords of `disguise` that undo a shift that was made by "pitch" or by "rate"."""
    shift = -arguments.number("semitones", semitones, -MAX_SEMITONES, MAX_SEMITONES)
    return {"pitch": shift} if method == "pitch" else {"rate": 2 ** (shift / 12)}


def planned(
    count: int,
    sample_rate: int,
    pitch: float = 0.0,
    tempo: float = 1.0,
    rate: float = 1.0,
    sequence_ms: float | None = None,
    seek_ms: float | None = None,
    overlap_ms: float = 8.0,
    formants: float | None = None,
    leak: float = 0.0,
) -> Plan:
    """Check the arguments of `disguise`, for `count` samples.

    `leak` is the shift, in semitones, of a changer whose `LeakRepair` comes first.
    """
    per_ms = arguments.rate(sample_rate) / 1000
    shift = 2 ** (arguments.number("pitch", pitch, -MAX_SEMITONES, MAX_SEMITONES) / 12)
    tempo = arguments.number("tempo", tempo, MIN_FACTOR, MAX_FACTOR)
    rate = arguments.number("rate", rate, MIN_FACTOR, MAX_FACTOR)
    speed = (min(max(tempo / shift, 0.5), 2.0) - 0.5) / 1.5  # from 0 at half speed to 1 at double
    sequence_ms = 90 - 50 * speed if sequence_ms is None else sequence_ms
    sizes_ms = (
        arguments.number("sequence_ms", sequence_ms, 1, 1000),
        arguments.number("seek_ms", 20 - 5 * speed if seek_ms is None else seek_ms, 0, 100),
        arguments.number("overlap_ms", overlap_ms, 0, 50),
    )
    sizes = [max(1, round(ms * per_ms)) for ms in (*sizes_ms, _EDGE_MS)]
    stretched = max(1, round(count * shift / tempo))
    arguments.within_memory("the list of splices", 64 * stretched / max(1, min(sizes[0], count)))
    envelope: EnvelopeShift | None = LeakRepair(sample_rate, 2 ** (leak / 12)) if leak else None
    if formants is not None:
        wanted = 2 ** (arguments.number("formants", formants, -MAX_SEMITONES, MAX_SEMITONES) / 12)
        if wanted != rate * shift:
            envelope = EnvelopeShift(arguments.rate(sample_rate), wanted / (rate * shift))
    return Plan(sizes, stretched, rate * shift, round(count / (tempo * rate)), envelope)


def change(audio: Floats, plan: Plan) -> Floats:
    """Carry out a plan on checked audio with any number of leading axes."""
    channels, count = math.prod(audio.shape[:-1]), audio.shape[-1]
    arguments.within_memory("the stretched audio", channels * max(plan.stretched, plan.length))
    out = np.empty((channels, plan.length), np.float32)
    rows = audio.reshape(channels, count)
    if plan.envelope:
        rows = plan.envelope(rows)
    _native.signal.disguise(rows, plan.sizes, plan.stretched, plan.step, out)
    return out.reshape(*audio.shape[:-1], plan.length)


def change_blocks(blocks: Iterable[Floats], shape: tuple[int, int], plan: Plan) -> Iterator[Floats]:
    """The samples of `change`, for checked blocks that together have shape (channels, samples)."""
    stretcher = _native.signal.Stretcher(shape, plan.sizes, plan.stretched, plan.step, plan.length)
    channels = shape[0]
    piece = math.ceil(_PIECE_VALUES / channels * min(1, plan.length / shape[1]))
    held, offset, received, left = [], 0, 0, plan.length
    for block in plan.envelope.of_blocks(blocks) if plan.envelope else blocks:
        held.append(block)
        received += block.shape[1]
        while left and stretcher.needs(min(piece, left))[1] <= received:
            excerpt = np.ascontiguousarray(np.concatenate(held, axis=1))
            out = np.empty((channels, min(piece, left)), np.float32)
            stretcher.next(excerpt, offset, out)
            yield out
            start, _ = stretcher.needs(0)
            held, offset, left = [excerpt[:, start - offset :]], start, left - out.shape[1]
    if received != shape[1]:
        raise InputError(f"expected {shape[1]} samples, not {received}")
