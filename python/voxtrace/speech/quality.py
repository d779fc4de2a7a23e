"""What a recording offers as evidence, and the reasons for refusing one."""

from dataclasses import dataclass

import numpy as np

from voxtrace import _native
from voxtrace.arguments import Floats
from voxtrace.errors import RefusalError
from voxtrace.io.stream import Stream
from voxtrace.speech.copies import Fingerprint, FrameCodes, frame_codes
from voxtrace.speech.filter_bank import FilterBank
from voxtrace.speech.front_end import FrontEnd, Passage

MIN_SPEECH_SECONDS = 1.5
MIN_VOICED_SECONDS = 0.6
MIN_SNR_DB = 5.0
MIN_BANDWIDTH_HZ = 1500.0
MAX_CLIPPED = 0.25

_PAUSE_SHARE = 12
"""The quietest frame in so many is a pause."""
_COARSE_BANK = FilterBank(band_hz=(200, 3400), knee_hz=1500, filters=6)


@dataclass(frozen=True)
class Quality:
    """Measures of a recording, or of its selected part."""

    seconds: float
    speech_seconds: float
    repeated_seconds: float
    """Speech that is a copy of earlier speech. It is no part of `speech_seconds`."""
    snr_db: float
    """The level of the speech over that of the pauses."""
    bandwidth_hz: float
    """How high the speech stands clear of the pauses. The analysis ends at 8,000 Hz."""
    clipped: float
    """The share of samples at the extremes."""
    sample_rate: int
    channels: int
    edge_semitones: float | None
    """Where the speech ends, from half the sample rate: 0 if it fills the band, negative at a
    cliff, and None if that says nothing about a shift."""

    @property
    def distinct_share(self) -> float:
        """The share of all the speech that is no repeat."""
        return self.speech_seconds / (self.speech_seconds + self.repeated_seconds)


class Survey:
    """Adds up passages, then gives their `Quality` or refuses them."""

    def __init__(self, front_end: FrontEnd) -> None:
        self._front_end, self._hertz = front_end, front_end.bin_hertz
        self._passages = self._frames = 0
        self._speech, self._pause = np.zeros((2, len(self._hertz)))
        self._f0: list[Floats] = [np.empty(0, np.float32)]
        self._likeness = np.zeros(3)
        self._codes: list[FrameCodes] = []
        self._fingerprint: Fingerprint | None = None

    def add(self, passage: Passage) -> None:
        """Count one more passage."""
        self._passages += 1
        self._codes.append(frame_codes(passage))
        if count := len(passage.power):
            self._frames += count
            self._speech += passage.power.sum(axis=0)
            self._pause += count * pause_spectrum(passage)
            self._f0.append(passage.f0)
            bank = _COARSE_BANK.weights(self._front_end)
            self._likeness += np.multiply(count, _native.speech.voice_likeness(passage, bank))

    @property
    def f0(self) -> Floats:
        """The F0 of every voiced frame."""
        track = np.concatenate(self._f0)
        return track[np.isfinite(track)]

    @property
    def fingerprint(self) -> Fingerprint:
        """Of all the passages, so ask only after the last."""
        # In Python 3.11, `cached_property` would make all the threads of a batch share one lock.
        self._fingerprint = self._fingerprint or Fingerprint.joined(self._codes)
        return self._fingerprint

    def quality(self, stream: Stream) -> Quality:
        """Raises a `RefusalError` if the audio cannot support an answer."""
        self._require_a_voice(stream.seconds)
        spectra = np.array([self._speech, self._pause], np.float32)
        speech, pause = self._front_end.loudness(spectra).tolist()
        snr = 10 * np.log10(min(max(speech / max(pause, 1e-30) - 1, 0.1), 1e8))
        bin_hz = float(self._hertz[1])
        cliff_bin = _native.speech.cliff(self._speech, bin_hz)
        cliff = None if cliff_bin is None else cliff_bin * bin_hz
        reach = _native.speech.reach(self._speech, self._pause) * bin_hz
        bandwidth = min(reach, cliff or reach, stream.sample_rate / 2)
        fully_analysed = stream.sample_rate <= self._front_end.sample_rate
        if snr < MIN_SNR_DB:
            raise RefusalError(
                f"the speech is {snr:.0f} dB above the noise; at least {MIN_SNR_DB:g} dB is needed"
            )
        if bandwidth < MIN_BANDWIDTH_HZ:
            raise RefusalError(
                f"the speech reaches {bandwidth:.0f} Hz; at least {MIN_BANDWIDTH_HZ:g} Hz is needed"
            )
        if stream.clipped > MAX_CLIPPED:
            raise RefusalError(
                f"{stream.clipped:.0%} of the samples are clipped; the limit is {MAX_CLIPPED:.0%}"
            )
        return Quality(
            stream.seconds,
            self._seconds(self._frames - self.fingerprint.repeated_frames),
            self._seconds(self.fingerprint.repeated_frames),
            float(snr),
            float(bandwidth),
            stream.clipped,
            stream.sample_rate,
            stream.channels,
            _edge(cliff, bandwidth, stream.sample_rate) if fully_analysed else None,
        )

    def _seconds(self, frames: int) -> float:
        return frames * self._front_end.hop_ms / 1000

    def _require_a_voice(self, duration: float) -> None:
        seconds, voiced = self._seconds(self._frames), self._seconds(len(self.f0))
        if not self._passages:
            raise RefusalError("no speech: it is silent")
        if duration >= MIN_SPEECH_SECONDS and not seconds:
            raise RefusalError("no speech: it holds only noise, a steady tone or a whisper")
        if seconds < MIN_SPEECH_SECONDS:
            raise RefusalError(
                f"{seconds:.2f} s of speech; at least {MIN_SPEECH_SECONDS:g} s is needed"
            )
        if voiced < max(MIN_VOICED_SECONDS, 0.2 * seconds):
            raise RefusalError(
                f"too little voiced speech ({voiced:.1f} s of {seconds:.1f} s): it is mostly noise "
                "or a whisper"
            )
        glide, richness, variety = self._likeness / self._frames
        if glide < 0.02 or richness < 0.05 or variety < 0.45:
            raise RefusalError("no speech: it holds tones, a buzz or music")
        distinct = self._seconds(self._frames - self.fingerprint.repeated_frames)
        if distinct < MIN_SPEECH_SECONDS:
            raise RefusalError(
                f"{distinct:.2f} s of speech, and the rest repeats it; at least "
                f"{MIN_SPEECH_SECONDS:g} s is needed"
            )


def pause_spectrum(passage: Passage) -> Floats:
    """The mean spectrum of the quietest frames of a passage that holds speech."""
    front_end = passage.front_end
    power = front_end.among_speech(passage.spectra, passage.frames)
    return _native.speech.quietest_mean(
        power, front_end.loudness_weights, silence=1e-8, one_in=_PAUSE_SHARE
    )


def _edge(cliff: float | None, bandwidth: float, sample_rate: int) -> float | None:
    if (cliff or bandwidth) < 4200:  # the cliff of a telephone line
        return None
    if bandwidth > 0.95 * sample_rate / 2:
        return 0.0
    return float(12 * np.log2(2 * cliff / sample_rate)) if cliff else None
