"""Makes a reference recording resemble one side of a case."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import cast

import numpy as np

from voxtrace import arguments, augment
from voxtrace.case.pauses import Pauses
from voxtrace.dsp.stretching import disguise
from voxtrace.io.audio import Audio
from voxtrace.io.file_format import codec_in_words
from voxtrace.io.recording import Source, as_stream, named
from voxtrace.speech.front_end import CASEWORK
from voxtrace.speech.passages import Speech

DISGUISES = ("pitch", "rate", "tempo")
STEPS = (*DISGUISES, "room", "phone")
_RANGES = {
    "seconds": (1, 1e9),
    "semitones": (-24, 24),
    "formants": (-24, 24),
    "bandwidth_hz": (1000, 1e6),
    "speech_seconds": (1, 1e9),
}
_SPARE = 3
"""So many times the net speech that is wanted is degraded, to leave room for the pauses."""
_STEEP = 30
"""The order of a filter that ends a band as a resampler does."""


@dataclass(frozen=True)
class Degradation:
    """How to make a reference recording resemble one side of a case.

    The excerpt comes first; then the steps, the bandwidth, the noise and the codec.
    """

    steps: Sequence[str] = ()
    """Some of "pitch", "rate", "tempo", "room" and "phone", in the order to apply them."""
    seconds: float | None = None
    """First take an excerpt this long."""
    semitones: float | None = None
    """The size of a disguise. By default, 2 to 8 up or down, drawn for each recording."""
    _: KW_ONLY
    formants: float | None = None
    """The shift of the formants in the step "pitch", if they do not move with F0."""
    bandwidth_hz: float | None = None
    """Remove what lies higher."""
    noise: Source | Pauses | None = None
    """A recording whose pauses give the noise and its level. "phone" then adds none of its own."""
    codec: str | None = None
    """One of `augment.CODECS`. "phone" then draws none of its own."""
    speech_seconds: float | None = None
    """Last, cut the result to about this much net speech."""

    def __post_init__(self) -> None:
        steps = self.steps if isinstance(self.steps, list | tuple) else [self.steps]
        checked = tuple(arguments.choice("a step", step, STEPS) for step in steps)
        object.__setattr__(self, "steps", checked)
        for name, (least, most) in _RANGES.items():
            if (value := getattr(self, name)) is not None:
                arguments.number(name, value, least, most)
        if self.codec is not None:
            arguments.choice("codec", self.codec, augment.CODECS)
        if self.noise is not None and not isinstance(self.noise, Pauses):
            with named(self.noise):
                pauses = Pauses.of(as_stream(self.noise, one_speaker=True))
            object.__setattr__(self, "noise", pauses)

    def __call__(self, audio: Audio, rng: np.random.Generator) -> Audio:
        """Apply it."""
        whole = arguments.instance("audio", audio, Audio).seconds
        audio = augment.excerpt(audio, rng, self.seconds or whole)
        if self.speech_seconds:
            audio = augment.excerpt(audio, rng, _SPARE * self.speech_seconds)
        for step in self.steps:
            audio = self._step(step, audio, rng)
        if self.bandwidth_hz:
            audio = augment.band_limit(audio, 0, self.bandwidth_hz, order=_STEEP)
        if self.noise:
            audio = cast(Pauses, self.noise).behind(audio, rng)
        if self.codec:
            audio = augment.codec(audio, self.codec)
        return _with_net_speech(audio, self.speech_seconds) if self.speech_seconds else audio

    def in_words(self) -> list[str]:
        """What it does, for a report."""
        size = "2 to 8" if self.semitones is None else f"{self.semitones:+.1f}"
        apart = "" if self.formants is None else f", and the formants by {self.formants:+.1f}"
        steps = {
            **{name: f"{name} shifted by {size} semitones{apart}" for name in DISGUISES},
            "room": "a random room, microphone and noise",
            "phone": "a simulated call, with a random room, handset and telephone band",
        }
        words = [
            self.seconds and f"an excerpt of {self.seconds:g} s",
            *(steps[step] for step in self.steps),
            self.bandwidth_hz and f"cut off at {self.bandwidth_hz:,.0f} Hz",
            self.noise and "the noise of the exhibit's pauses",
            self.codec and f"coded as {codec_in_words(self.codec)}",
            self.speech_seconds and f"cut to {self.speech_seconds:.1f} s of speech",
        ]
        return [text for text in words if isinstance(text, str)]

    def _step(self, step: str, audio: Audio, rng: np.random.Generator) -> Audio:
        if step == "room":
            return augment.random_channel(audio, rng)
        if step == "phone":
            return augment.telephone(audio, rng, noisy=not self.noise, coded=not self.codec)
        drawn = rng.choice([-1, 1]) * rng.uniform(2, 8)
        semitones = drawn if self.semitones is None else self.semitones
        if step == "pitch" and self.formants is not None:
            apart = disguise(audio.samples, audio.sample_rate, semitones, formants=self.formants)
            return Audio(apart, audio.sample_rate)
        return augment.shift(audio, step, semitones)


def _with_net_speech(audio: Audio, seconds: float) -> Audio:
    """The start of `audio`, as far as holds that much speech."""
    hop = CASEWORK.hop_ms / 1000
    placed = Speech(audio).placed(CASEWORK)
    times = np.concatenate([[], *(x.start_seconds + hop * x.passage.frames for x in placed)])
    if len(times) <= (frames := round(seconds / hop)):
        return audio
    return Audio(audio.samples[: round(times[frames] * audio.sample_rate)], audio.sample_rate)
