"""The one way from samples to the spectra of their speech. A model saves the settings it needs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxtrace import _native, arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp import spectra
from voxtrace.dsp.activity import detect_speech
from voxtrace.dsp.cepstra import power_spectrogram
from voxtrace.dsp.pitch import f0
from voxtrace.speech.telephone_band import TelephoneBand
from voxtrace.speech.whines import WhineFilter

COMMON_BAND_HZ = (250, 3500)
"""What every recording has, however it was stored."""
_RUMBLE_HZ = 90
_BACKGROUND_SHARE = 8
"""The quietest frame in so many is background."""


@dataclass(frozen=True)
class SpeechRule:
    """Which frames are speech. The levels are those of `detect_speech`."""

    margin_db: float
    range_db: float
    voice_reach: int | None = None
    """Sound counts only this many frames from a voiced one, so a slammed door does not."""

    def __post_init__(self) -> None:
        arguments.integer("voice_reach", self.voice_reach or 0)

    def frames(
        self, samples: Floats, sample_rate: int, hertz: Floats | None = None, **grid_ms: float
    ) -> NDArray[np.intp]:
        """The numbers of the speech frames. `voice_reach` needs each frame's F0 in `hertz`."""
        levels = {"margin_db": self.margin_db, "range_db": self.range_db}
        loud = detect_speech(samples, sample_rate, **levels, **grid_ms)
        if hertz is None or (reach := self.voice_reach) is None:
            return np.flatnonzero(loud)
        return np.flatnonzero(loud & _native.speech.near(loud & np.isfinite(hertz), reach))


@dataclass(frozen=True)
class FrontEnd:
    """How a recording is cut into passages and frames, and which of those are speech."""

    sample_rate: int
    frame_ms: float
    hop_ms: float
    preemphasis: float
    window: str
    speech: SpeechRule
    passage_seconds: float | None = None
    """Passages of about this length are each scaled to a peak of 1. None takes the audio whole."""
    steady_tones: tuple[tuple[int, float], ...] = ()
    """No voice stays for so many frames within so many semitones. Beeps do, and are silenced."""
    whines: WhineFilter | None = None
    telephone_band: TelephoneBand | None = None

    def __post_init__(self) -> None:
        for frames, _ in self.steady_tones:
            arguments.integer("the frames of a steady tone", frames, 1)

    @cached_property
    def bin_hertz(self) -> Doubles:
        """The frequency of each bin of a spectrum."""
        length, _ = spectra.frame_grid(self.sample_rate, self.frame_ms, self.hop_ms)
        return spectra.bin_hertz(self.sample_rate, spectra.fft_size(length))

    @cached_property
    def common_bins(self) -> tuple[int, int]:
        """The first bin and the end of `COMMON_BAND_HZ`."""
        first, end = self.bin_hertz.searchsorted(COMMON_BAND_HZ).tolist()
        return first, end

    @cached_property
    def loudness_weights(self) -> Floats:
        """What each bin adds to `loudness`."""
        hertz = self.bin_hertz
        emphasis = 1 - self.preemphasis * np.exp(2j * np.pi * hertz / self.sample_rate)
        return np.asarray((hertz > _RUMBLE_HZ) / np.abs(emphasis) ** 2, np.float32)

    def loudness(self, power: Floats) -> Floats:
        """The power of each spectrum above the rumble, as it was before pre-emphasis."""
        return np.asarray(np.einsum("...k,k", power, self.loudness_weights))

    def passage(self, samples: Floats) -> "Passage":
        """Find the speech in audio at `sample_rate`."""
        for clean in self.telephone_band, self.whines:
            samples = clean(samples, self.sample_rate) if clean else samples
        if self.passage_seconds:
            samples = _at_unit_peak(samples - samples.mean())
        samples, track = self._tracked(samples)
        grid_ms = {"frame_ms": self.frame_ms, "hop_ms": self.hop_ms}
        power = power_spectrogram(
            samples, self.sample_rate, preemphasis=self.preemphasis, window=self.window, **grid_ms
        )
        # Spectra start, where F0 frames are centred, on multiples of the hop.
        hertz, periodicity = track[:, 1 : len(power) + 1]
        frames = self.speech.frames(samples, self.sample_rate, hertz, **grid_ms)
        speech = frames, power.take(frames, 0), hertz[frames], periodicity[frames]
        return Passage(self, samples, track[0], power, self._background(power, frames), *speech)

    def among_speech(self, power: Floats, frames: NDArray[np.intp]) -> Floats:
        """The spectra from the first of these speech frames until just after the last.

        A quieter stretch before the speech or after it says nothing of the noise under it.
        """
        return power[frames[0] : frames[-1] + (self.speech.voice_reach or 1)]

    def _background(self, power: Floats, frames: NDArray[np.intp]) -> Floats:
        weights, band = np.zeros(power.shape[1], np.float32), slice(*self.common_bins)
        if not len(frames):
            return weights
        power = self.among_speech(power, frames)
        # Weighing the frequencies alike keeps a soft fricative from passing for a pause.
        weights[band] = 1 / (power[:, band].sum(axis=0) / len(power) + 1e-20)
        return _native.speech.quietest_mean(power, weights, silence=1e-7, one_in=_BACKGROUND_SHARE)

    def _tracked(self, samples: Floats) -> tuple[Floats, Floats]:
        """The samples without steady tones, and their F0 and periodicity as two rows."""
        _, hop = spectra.frame_grid(self.sample_rate, self.frame_ms, self.hop_ms)
        if self.speech.voice_reach is None:
            return samples, np.full((2, len(samples) // hop + 2), np.nan, np.float32)
        pitch = f0(samples, self.sample_rate, hop_ms=self.hop_ms)
        if (tones := _native.speech.steady_tones(pitch.frequencies, self.steady_tones)).any():
            samples = _at_unit_peak(samples * ~tones.repeat(hop)[: len(samples)])
            pitch = f0(samples, self.sample_rate, hop_ms=self.hop_ms)
        return samples, np.array([pitch.frequencies, pitch.periodicity])


@dataclass(frozen=True, eq=False)
class Passage:
    """A stretch of audio, and its speech frames."""

    front_end: FrontEnd
    samples: Floats
    track: Floats
    """F0 at every multiple of the hop, speech or not."""
    spectra: Floats
    """The pre-emphasised power of every frame, as (frames, bins)."""
    background: Floats
    """The mean spectrum of the quietest eighth of the frames among the speech."""
    frames: NDArray[np.intp]
    """The numbers of the speech frames. The arrays below have a row for each."""
    power: Floats
    f0: Floats
    """In hertz; NaN where unvoiced."""
    periodicity: Floats

    @property
    def voiced(self) -> NDArray[np.bool_]:
        """Which speech frames have an F0."""
        return np.isfinite(self.f0)

    @property
    def speech_seconds(self) -> float:
        """Net speech, without the pauses."""
        return len(self.frames) * self.front_end.hop_ms / 1000

    def only(self, rows: slice | NDArray[np.bool_]) -> "Passage":
        """The passage with some of its speech frames."""
        if not isinstance(rows, slice) and rows.all():
            return self
        names = ("frames", "power", "f0", "periodicity")
        parts: dict[str, Any] = {
            name: np.ascontiguousarray(getattr(self, name)[rows]) for name in names
        }
        return replace(self, **parts)


RATE = 16_000
CASEWORK = FrontEnd(
    sample_rate=RATE,
    frame_ms=25.0,
    hop_ms=10.0,
    preemphasis=0.97,
    window="hann",
    speech=SpeechRule(margin_db=4.0, range_db=35.0, voice_reach=30),
    passage_seconds=60.0,
    steady_tones=((25, 0.05), (14, 0.015)),
    whines=WhineFilter(
        prominence_db=15.0, neighbourhood_hz=25.0, steadiness_db=3.0, faintest_db=55.0
    ),
    telephone_band=TelephoneBand(emptiness_db=27.0, mirroring=0.4),
)
"""What new voice and comparison models are trained with."""


def _at_unit_peak(samples: Floats) -> Floats:
    high, low = _native.speech.extremes(samples)
    samples /= max(high, -low, 1e-30)
    return samples
