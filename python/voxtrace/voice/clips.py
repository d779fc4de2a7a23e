"""What the voice model is trained on: excerpts that are disguised, or not, and then degraded."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from voxtrace import augment, batch
from voxtrace.arguments import Doubles
from voxtrace.dsp.stretching import disguise
from voxtrace.io.audio import Audio
from voxtrace.io.corpus import Source, as_audio
from voxtrace.models.network import Network
from voxtrace.speech.filter_bank import FilterBank
from voxtrace.speech.front_end import CASEWORK, RATE
from voxtrace.voice.frame_features import FrameFeatures, semitones
from voxtrace.voice.head import Traits, voiced_formants
from voxtrace.voice.splices import DROPPED, REPEATED, splice_terms
from voxtrace.voice.traces import frame_traces

Rng = np.random.Generator

FEATURES = FrameFeatures(
    FilterBank(band_hz=(60, 4000), knee_hz=400, filters=56),
    band_floor=3e-3,
    overall_floor=1e-5,
    movements=16,
    movement_reach=3,
    harmonics=12,
)
STRIDE = 3
_KINDS = {"natural": 0.14, "together": 0.55, "apart": 0.23, "leaky": 0.08}
_CHANGERS = {"psola": 0.48, "splicing": 0.17, "phase vocoder": 0.18, "resynthesis": 0.17}
_WIDEST_SHIFT = 11.5
_USUAL_F0_HZ = {False: (85, 145), True: (170, 260)}
"""By whether the voice is a woman's: where someone who wants to pass for that sex puts it."""
_SCENES = 40


@dataclass(frozen=True, eq=False)
class Clip:
    """A few seconds of one speaker, shifted by known amounts."""

    speaker: str
    is_female: bool
    kind: str
    """Whether F0 and the formants are "natural", moved "together" or moved "apart"; or "leaky",
    if the formants were to be kept and their envelope was only partly put back."""
    semitones: float
    """Of the formants."""
    f0_semitones: float
    splices: tuple[int, ...]
    """What each splicer that it went through did: `DROPPED` or `REPEATED`."""
    features: NDArray[np.float16]
    """Of every other frame: `FEATURES`, then the traces."""
    traits: Traits
    splice_terms: Doubles


def draw_clips(
    corpus: Sequence[tuple[Source, bool, str]], count: float, seams: Network, rng: Rng
) -> list[Clip]:
    """At most about `count` clips, since a short recording gives fewer than its share.

    The sexes have equal shares. A speaker's grows with the root of their number of recordings.
    """
    recorded = Counter(speaker for *_, speaker in corpus)
    shares = np.array([recorded[speaker] ** -0.5 for *_, speaker in corpus])
    sexes = np.array([is_female for _, is_female, _ in corpus], np.intp)
    counts = count / 2 * shares / np.bincount(sexes, shares)[sexes]
    jobs = list(zip(corpus, counts, rng.spawn(len(corpus)), strict=True))
    drawn = batch.each(partial(_clips_of, seams), jobs, "Disguising")
    return [clip for own in drawn for clip in own]


def _clips_of(seams: Network, job: tuple[tuple[Source, bool, str], float, Rng]) -> list[Clip]:
    (source, is_female, speaker), share, rng = job
    audio = as_audio(source, RATE, one_speaker=True)
    count = int(share * min(1, audio.seconds / 20) ** 0.5 + rng.random())
    if not count:
        return []
    track = CASEWORK.passage(augment.excerpt(audio, rng, 10).samples).f0
    if not np.isfinite(track).any():
        return []
    f0 = float(np.nanmedian(track))
    drawn = (_clip(audio, speaker, bool(is_female), f0, seams, rng) for _ in range(count))
    return [clip for clip in drawn if clip]


def _clip(
    audio: Audio, speaker: str, is_female: bool, f0: float, seams: Network, rng: Rng
) -> Clip | None:
    """Channels come both before the shift and after it, so that none gives the shift away."""
    kind = str(rng.choice(list(_KINDS), p=list(_KINDS.values())))
    audio = augment.excerpt(audio, rng, rng.uniform(2.5, 9))
    if rng.random() < 0.15:
        audio = _in_surroundings(audio, rng)
    if rng.random() < 0.12:
        audio = augment.random_band(audio, rng)
    formants, pitch, splices = 0.0, 0.0, list[int]()
    if rng.random() < 0.12:
        audio = _spliced(audio, rng, 0, tempo := 2 ** rng.uniform(-0.67, 0.67))
        splices.append(DROPPED if tempo > 1 else REPEATED)
    if kind == "apart":
        formants, pitch = _two_sliders(is_female, f0, rng)
        method = str(rng.choice(list(_CHANGERS), p=list(_CHANGERS.values())))
        audio = augment.change_voice(audio, rng, pitch=pitch, formants=formants, method=method)
    elif kind == "leaky":
        pitch = rng.choice([-1, 1]) * rng.uniform(2, 10)
        audio = augment.change_voice(audio, rng, pitch=pitch, formants=0, method="leaky vocoder")
    elif kind == "together":
        formants = pitch = rng.uniform(-_WIDEST_SHIFT, _WIDEST_SHIFT)
        if (method_draw := rng.random()) < 0.55:
            audio = _spliced(audio, rng, pitch, 1)
            splices.append(DROPPED if pitch < 0 else REPEATED)
        elif method_draw < 0.95:
            audio = augment.shift(audio, "rate", pitch)
        else:
            audio = augment.change_voice(
                audio, rng, pitch=pitch, formants=pitch, method="phase vocoder"
            )
    passage = CASEWORK.passage(transmitted(audio, rng).resampled(RATE).samples)
    if passage.voiced.sum() < 50:
        return None
    traits = Traits.of(passage.f0[passage.voiced], voiced_formants(passage, STRIDE)[0])
    traces = frame_traces(passage)
    features = np.hstack([FEATURES(passage)[::2], traces[::2]]).astype(np.float16)
    terms = splice_terms(seams, passage, traces)
    return Clip(speaker, is_female, kind, formants, pitch, tuple(splices), features, traits, terms)


def _two_sliders(is_female: bool, f0: float, rng: Rng) -> tuple[float, float]:
    """The shifts of the formants and of F0: keeping the formants, changing sex, or anything."""
    aim, sign = rng.random(), float(rng.choice([-1, 1]))
    if aim < 0.38:
        return 0.0, sign * rng.uniform(2.5, 9)
    if aim < 0.76:
        wanted = rng.uniform(*_USUAL_F0_HZ[not is_female])
        pitch = float(np.clip(np.diff(semitones(np.array([f0, wanted], np.float32)))[0], -15, 15))
        return rng.uniform(0.8, 4.2) * (-1 if is_female else 1), pitch
    formants = rng.uniform(-5, 5)
    return formants, formants + sign * rng.uniform(2, 8)


def _spliced(audio: Audio, rng: Rng, pitch: float, tempo: float) -> Audio:
    sequence_ms = None if rng.random() < 0.5 else rng.uniform(35, 100)
    samples = disguise(audio.samples, audio.sample_rate, pitch, tempo, sequence_ms=sequence_ms)
    return Audio(samples, audio.sample_rate)


def transmitted(audio: Audio, rng: Rng) -> Audio:
    """By telephone, in some surroundings, or as it is."""
    channel = rng.random()
    if channel < 0.33:
        return augment.telephone(audio, rng)
    if channel < 0.56:
        audio = _in_surroundings(audio, rng)
    if rng.random() < 0.05:
        audio = augment.codec(audio, str(rng.choice(["mp3", "opus"])))
    return augment.random_band(audio, rng) if rng.random() < 0.15 else audio


def _in_surroundings(audio: Audio, rng: Rng) -> Audio:
    """In a room or over a background, which a noise suppressor may then have fought."""
    scene, number = rng.random(), int(rng.integers(_SCENES))
    if scene < 0.4:
        audio = augment.random_channel(audio, rng, harsh=scene < 0.15)
    elif scene < 0.6:
        decay, level = rng.uniform(0.2, 1.2), rng.uniform(0.2, 1)
        response = augment.room_response(rng, decay_seconds=decay, level=level)
        audio = augment.reverberate(audio, response)
    else:
        audio = augment.background(audio, rng, _background(number), snr_db=rng.uniform(9, 25))
    return augment.suppress_noise(audio, rng) if rng.random() < 0.3 else audio


@cache
def _background(number: int) -> Audio:
    """Making one costs more than a clip does, so a few serve them all."""
    make = (augment.fan, augment.music, augment.fan, augment.music, augment.hum)[number % 5]
    return make(np.random.default_rng(number), 12)
