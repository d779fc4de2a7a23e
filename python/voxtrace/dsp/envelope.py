"""Changes to the spectral envelope that leave F0 in place."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxtrace import _native, arguments
from voxtrace.arguments import Floats

_FRAME_SECONDS = 0.032
"""Two periods of a low voice. In longer frames the envelope would lag behind the speech."""
_FRAME_SIZES = [factor << power for power in range(2, 24) for factor in (4, 5, 6)]
_PUT_BACK, _SMOOTH_SECONDS = 0.5, 0.002
"""A leaky changer is taken to put back this share of the cepstrum, up to this quefrency."""
_LOWEST_HZ = 80
_CAUTION = 0.01
"""Where the two envelopes cancel, this keeps noise from being taken for either."""


@dataclass(frozen=True)
class EnvelopeShift:
    """Multiplies the frequencies of the spectral envelope by `ratio`."""

    sample_rate: int
    ratio: float

    @property
    def frame_size(self) -> int:
        """In samples: one that the FFT has."""
        return min(_FRAME_SIZES, key=lambda size: abs(size - _FRAME_SECONDS * self.sample_rate))

    def __call__(self, channels: Floats) -> Floats:
        """Apply to checked audio of shape (channels, samples)."""
        arguments.within_memory("the audio with moved formants", channels.size)
        out = np.empty_like(channels)
        self._filter(channels, out)
        return out

    def _filter(self, channels: Floats, out: Floats) -> None:
        _native.signal.move_envelope(channels, self.sample_rate, self.frame_size, self.ratio, out)

    def of_blocks(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """The same samples from successive blocks. Each needs a frame of audio on either side."""
        size, held, given = self.frame_size, None, 0
        for block in blocks:
            held = np.ascontiguousarray(block if held is None else np.hstack([held, block]))
            if (ready := (held.shape[1] // size - 1) * size) > given:
                yield self(held)[:, given:ready]
                held, given = held[:, ready - size :].copy(), size
        if held is not None:
            yield self(held)[:, given:]


@dataclass(frozen=True)
class LeakRepair(EnvelopeShift):
    """Takes out the part of the old envelope that a changer put back after shifting by `ratio`.

    The voice is then as one slider would have left it. Each frame's log spectrum holds the mean of
    a smooth curve and of that curve shifted, and the curve is found by least squares.
    """

    top_hz: float = 8000.0
    """Nothing above this is looked at, and it all gets one gain."""

    def _filter(self, channels: Floats, out: Floats) -> None:
        size = self.frame_size
        _native.signal.reshape_envelope(channels, self.sample_rate, size, *self._matrices, out)

    @cached_property
    def _matrices(self) -> tuple[Floats, Floats]:
        hertz = np.fft.rfftfreq(self.frame_size, 1 / self.sample_rate)
        top = 0.95 * min(self.top_hz, self.sample_rate / 2 * min(1, self.ratio))
        seen, span = (hertz > _LOWEST_HZ) & (hertz < top), top * max(1, 1 / self.ratio)
        quefrencies = np.arange(1, 2 * span * _SMOOTH_SECONDS + 1)[:, None] / (2 * span)
        # Speech has less of the finer ripples.
        sizes = 1 / np.sqrt(1 + 16_000 * quefrencies)
        places = hertz.clip(_LOWEST_HZ, top)
        old, new = (
            sizes * np.cos(2 * np.pi * quefrencies * x) for x in (places, places / self.ratio)
        )
        heard = _PUT_BACK * old + (1 - _PUT_BACK) * new
        heard = seen * (heard - heard[:, seen].mean(axis=1, keepdims=True))
        gram = heard @ heard.T + _CAUTION * seen.sum() * np.eye(len(heard))
        analysis = np.ascontiguousarray(np.linalg.solve(gram, heard), np.float32)
        return analysis, (_PUT_BACK * (new - old)).astype(np.float32)
