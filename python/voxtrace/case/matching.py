"""Measures the conditions of a case's voices, to give a reference the same and to check that."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from voxtrace.case.degradation import Degradation
from voxtrace.case.exhibits import Voice
from voxtrace.case.pauses import Pauses
from voxtrace.case.reference_set import Member, ReferenceSet
from voxtrace.io.audio import Audio
from voxtrace.io.file_format import FileFormat
from voxtrace.io.recording import Recording
from voxtrace.speaker.conditions import p_disguised
from voxtrace.speaker.voiceprint import Voiceprint
from voxtrace.speech.quality import Quality

_TELEPHONE_HZ = 4200
"""Speech that ends lower is taken to have come through a telephone."""
_NOTABLE_SHARE = 0.85
"""Of the reference's bandwidth or net speech. A case with more than this is like it."""
_NOTABLE_DB = 3.0
_LEAST_SPEECH_SECONDS = 2.0
"""Cut closer to the limit of a refusal, many recordings would be lost."""
# Parts of a decoder's name, and the nearest codec that can be applied here.
_TELEPHONE_CODECS = {
    "ulaw": "mu-law",
    "alaw": "a-law",
    "adpcm": "adpcm",
    "gsm": "gsm",
    "amrnb": "gsm",
    "amr_nb": "gsm",
    "g729": "gsm",
}
_AUDIBLE_KILOBITS = 32
"""Other codecs leave speech as it is at higher rates."""
_MISFIT_SHARE = 0.6
_MISFIT_DB = 10.0
_CLEAN_DB = 32.0
"""Less noise than at this SNR makes no difference."""
_MISFIT_FALL_DB = 5.0


class Measures(NamedTuple):
    """The conditions of one recording, or their medians over many."""

    speech_seconds: float
    bandwidth_hz: float
    snr_db: float
    semitones: float
    fall_db: float

    @classmethod
    def of(cls, prints: Sequence[Voiceprint]) -> Self:
        """The medians."""
        rows = [
            (
                (quality := one.assessment.quality).speech_seconds,
                quality.bandwidth_hz,
                quality.snr_db,
                one.assessment.posterior.semitones,
                one.scene.fall_db,
            )
            for one in prints
        ]
        return cls(*np.median(rows, axis=0).tolist())


@dataclass(frozen=True, eq=False)
class _Target:
    """What one voice of the case went through."""

    quality: Quality
    shift: tuple[float, float] | None
    """The semitones of F0 and of the formants."""
    pauses: Pauses
    codec: str | None

    @classmethod
    def of(cls, voice: Voice) -> Self:
        quality = voice.voiceprint.assessment.quality
        longest = max(voice.analysis.shifts, key=lambda shift: shift.end - shift.start)
        shift = longest.likeliest if p_disguised(voice.voiceprint) >= 0.5 else None
        return cls(quality, shift, Pauses.of(voice.stream()), _codec(voice.source, quality))

    def degradation(self, member: Member) -> Degradation | None:
        """Only what that recording lacks: a call is not put through a telephone again."""
        wanted, own = self.quality, member.voiceprint.assessment.quality
        f0, formants = self.shift or (None, None)
        is_call = wanted.bandwidth_hz < _TELEPHONE_HZ
        by_phone = is_call and own.bandwidth_hz >= _TELEPHONE_HZ
        top_hz = (
            min(own.bandwidth_hz, _TELEPHONE_HZ * _NOTABLE_SHARE) if is_call else own.bandwidth_hz
        )
        is_duller = wanted.bandwidth_hz < _NOTABLE_SHARE * top_hz
        is_noisier = wanted.snr_db < min(own.snr_db - _NOTABLE_DB, _CLEAN_DB)
        is_shorter = wanted.speech_seconds < _NOTABLE_SHARE * own.speech_seconds
        own_codec = self.codec and _codec(member.recording, own)
        is_coded_alike = self.codec == own_codec and not by_phone
        how = Degradation(
            ["pitch"] * bool(self.shift) + ["phone"] * by_phone,
            semitones=f0,
            formants=None if formants == f0 else formants,
            bandwidth_hz=wanted.bandwidth_hz if is_duller else None,
            noise=self.pauses if is_noisier or by_phone else None,
            codec=None if is_coded_alike else self.codec,
            speech_seconds=max(wanted.speech_seconds, _LEAST_SPEECH_SECONDS)
            if is_shorter
            else None,
        )
        return None if how == Degradation() else how


def _codec(source: Recording | Audio, quality: Quality) -> str | None:
    if isinstance(source, Audio):
        return None
    stored = FileFormat.of(source)
    for part, codec in _TELEPHONE_CODECS.items():
        if part in stored.codec and stored.sample_rate <= 2 * _TELEPHONE_HZ:
            return codec
    if stored.kilobits > _AUDIBLE_KILOBITS or "pcm" in stored.codec:
        return None
    return "opus" if quality.bandwidth_hz < _TELEPHONE_HZ else "mp3"


def degradations(voices: Sequence[Voice], reference: ReferenceSet) -> list[Degradation | None]:
    """One for each member. Each speaker's recordings take turns to resemble each of `voices`."""
    targets, turns, chosen = list(map(_Target.of, voices)), dict[str, int](), []
    for speaker, member in zip(reference.speakers, reference.members, strict=True):
        turns[speaker] = turns.get(speaker, len(turns)) + 1
        chosen.append(targets[turns[speaker] % len(targets)].degradation(member))
    return chosen


def in_words(applied: Sequence[Degradation | None]) -> str:
    """What was done to a side of the reference, and to how many of its recordings."""
    counts = Counter(words for how in applied if how for words in how.in_words())
    parts = [
        words
        if count == len(applied)
        else f"{words} (only the {count} of {len(applied)} recordings that needed it)"
        for words, count in counts.items()
    ]
    return "; ".join(parts) or "as recorded"


def misfits(side: str, case: Measures, reference: Measures) -> Iterator[str]:
    """Cautions for what degrading could not mend."""
    start = f"The reference does not fit the {side} speech"
    if reference.bandwidth_hz < _MISFIT_SHARE * case.bandwidth_hz:
        yield (
            f"{start} in bandwidth: it reaches {reference.bandwidth_hz:,.0f} Hz, and the case "
            f"{case.bandwidth_hz:,.0f} Hz."
        )
    if reference.speech_seconds < _MISFIT_SHARE * case.speech_seconds:
        yield (
            f"{start} in length: its recordings are shorter, with {reference.speech_seconds:.0f} s "
            f"of speech where the case has {case.speech_seconds:,.0f} s. Use longer reference "
            f"recordings, or select less of the {side} speech."
        )
    if reference.snr_db < case.snr_db - _MISFIT_DB and reference.snr_db < _CLEAN_DB:
        yield (
            f"{start} in noise: its SNR is {reference.snr_db:.0f} dB, and the case's "
            f"{case.snr_db:.0f} dB."
        )
    if case.fall_db < reference.fall_db - _MISFIT_FALL_DB:
        yield f"{start} in its rooms: the case's rings more, so the validation may flatter."
