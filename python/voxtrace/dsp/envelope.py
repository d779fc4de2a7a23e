"""Moving the formants while F0 stays."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from voxtrace import _native, arguments
from voxtrace.arguments import Floats

_FRAME_SECONDS = 0.032
"""Two periods of a low voice. In longer frames the envelope would lag behind the speech."""
_FRAME_SIZES = [factor << power for power in range(2, 24) for factor in (4, 5, 6)]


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
        _native.signal.move_envelope(channels, self.sample_rate, self.frame_size, self.ratio, out)
        return out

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
