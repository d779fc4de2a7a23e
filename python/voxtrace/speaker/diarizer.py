"""Who spoke when: leave out what is no speech, embed short windows, and group them by voice."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from voxtrace import _native, arguments
from voxtrace.arguments import Floats
from voxtrace.dsp.products import matmul
from voxtrace.errors import InputError
from voxtrace.io.modelfile import opened_model, save_model
from voxtrace.io.paths import PathLike
from voxtrace.io.records import built
from voxtrace.io.selection import Segment
from voxtrace.models.hmm import runs
from voxtrace.speaker import frame_embedder, supervectors  # noqa: F401 (the kinds that a file may hold)
from voxtrace.speaker.back_end import unit
from voxtrace.speaker.clustering import Clustering, Labels, Track, by_first_turn
from voxtrace.speaker.diarization import Diarization, voice_name
from voxtrace.speaker.embedder import Embedder, Windows
from voxtrace.speech.content import KINDS, MUSIC, SPEECH, ContentModel
from voxtrace.speech.copies import frame_codes, repeats
from voxtrace.speech.front_end import RATE, Passage
from voxtrace.speech.passages import Placed, Speech
from voxtrace.speech.texture import CELL_SECONDS
from voxtrace.voice import voice_model

KIND = "turns"
SHIPPED = voice_model.SHIPPED.with_name("turns.safetensors")


@dataclass(frozen=True)
class Windowing:
    """How speech is cut for the embedder, and how turns are drawn around it. All are in frames."""

    step: int
    """Speech is given to a voice in steps of about this length, which end at each pause."""
    reach: int
    """A step's window takes in so much more speech on each side."""
    pause: int
    margin: int
    """A turn takes in so much of the silence at its ends."""
    longest_pause: int
    """A longer one ends a turn."""

    def __post_init__(self) -> None:
        arguments.integer("step", self.step, 1)
        for name in "reach", "pause", "margin", "longest_pause":
            arguments.integer(name, getattr(self, name), 0)

    def steps(self, frames: NDArray[np.intp]) -> tuple[Windows, NDArray[np.bool_]]:
        """The first and the end of each step as places in `frames`, and if a pause precedes it."""
        edges, after_pause = _native.speech.steps(frames, self.step, self.pause)
        return edges.reshape(-1, 2), after_pause

    def windows(self, steps: Windows) -> Windows:
        """The window around each of all the steps of a passage."""
        widened = steps + np.array([-self.reach, self.reach])
        return np.asarray(np.minimum(np.maximum(widened, 0), steps[-1, 1]))

    def spread(self, frames: NDArray[np.intp], voices: Labels, length: int) -> Labels:
        """From the voice of each speech frame to that of all `length` frames; -1 is silence."""
        places = _native.speech.nearest_speech(frames, length, self.margin, self.longest_pause)
        return np.where(places < 0, -1, voices[places])


@dataclass(frozen=True)
class Sliding:
    """Tells a disguise whose setting is changed from a change of speaker."""

    most_changes: int
    """Voices that alternate more often than this are in conversation."""
    semitones: tuple[float, ...]
    """Each is undone before a change, and its opposite after it."""
    steps: int
    """How many on each side of the change are compared."""
    one_voice_odds: float
    """Under these log odds of two voices, the two sides are one."""


class Heard(NamedTuple):
    """What is kept of a passage."""

    start_seconds: float
    kinds: NDArray[np.int8]
    """Of every frame."""
    frames: NDArray[np.intp]
    """The numbers of those that hold a voice."""
    misheard: int
    """How many others the front end takes for speech."""
    track: Track
    clarity: Floats
    """The probability of speech at each step of the track."""


@dataclass(frozen=True, eq=False)
class Diarizer:
    """Finds the voices of a recording with any `Embedder`. `voxtrace train turns` makes one."""

    content: ContentModel
    embedder: Embedder
    windowing: Windowing
    projection: Floats
    """From an embedding of length 1 to the vector of a `Track`."""
    clustering: Clustering
    sliding: Sliding
    least_clarity: float
    """A group is music if its probability of speech is under this share of the clearest voice's."""

    def __post_init__(self) -> None:
        shape = self.embedder.dimensions, len(self.clustering.voice_variances)
        if self.projection.shape != shape or self.embedder.front_end.sample_rate != RATE:
            raise InputError("the diarizer's embedder does not fit its other parts")

    def diarize(self, speech: Speech, speakers: int | None = None) -> Diarization:
        """The turns of every voice, or of so many `speakers`. A recording may hold none."""
        passages, codes = [], []
        for placed in speech.placed(self.embedder.front_end):
            passages.append(self.hear(placed))
            codes.append(frame_codes(placed.passage))
        track = self.track_of(passages)
        labels, odds = self.clustering.voices(track)
        if labels.any():
            passages = [*map(self._with_repeats, passages, repeats(codes))]
        unclear = self._unclear(passages, labels)
        if speakers or unclear.any() or any(x.track.is_repeat.any() for x in passages):
            passages = [*map(self._as_music, passages, _by_passage(unclear, passages))]
            track = self.track_of(passages)
            labels, odds = self.clustering.voices(track, speakers)
        changes = np.count_nonzero(labels[1:] != labels[:-1])
        if speakers is None and 0 < changes <= self.sliding.most_changes:
            labels = self._without_slides(speech, passages, _by_passage(labels, passages))
        by_passage = _by_passage(labels, passages)
        turns = (x for pair in zip(passages, by_passage, strict=True) for x in self._turns(*pair))
        others = (x for passage in passages for x in self._others(passage))
        stream = speech.stream
        return Diarization(
            stream.in_file(_continued(turns)),
            stream.in_file(_continued(others)),
            stream.in_file([Segment(0, stream.seconds)]),
            tuple(np.bincount(labels, track.seconds).round(2).tolist()),
            odds,
            sum(passage.misheard for passage in passages) * self._hop_seconds,
        )

    def screen(self, speech: Speech) -> Diarization:
        """Like `diarize`, but a slow kind may cut its work short on what is plainly one voice."""
        return self.diarize(speech)

    def hear(self, placed: Placed) -> Heard:
        """Sort one passage into kinds, and embed its speech."""
        passage, windowing = placed.passage, self.windowing
        count = int(len(placed.samples) / RATE / self._hop_seconds)
        cells = ((np.arange(count) + 0.5) * self._hop_seconds / CELL_SECONDS).astype(np.intp)
        kinds, clarity = (values[cells] for values in self.content.kinds(placed.samples))
        spoken = passage.only(kinds[passage.frames] == SPEECH)
        if len(spoken.frames):
            steps, after_pause = windowing.steps(spoken.frames)
            vectors = self._vectors(spoken, windowing.windows(steps))
            seconds = (steps[:, 1] - steps[:, 0]) * self._hop_seconds
            track = Track(vectors, seconds, after_pause, np.zeros(len(steps), bool))
            middles = spoken.frames[steps.sum(axis=1) // 2]
        else:
            track, middles = self.track_of([]), spoken.frames
        misheard = len(passage.frames) - len(spoken.frames)
        sorted_frames = kinds.astype(np.int8), spoken.frames, misheard
        return Heard(placed.start_seconds, *sorted_frames, track, clarity[middles].astype("f4"))

    def track_of(self, passages: Sequence[Heard]) -> Track:
        """The windows of all the passages."""
        if len(passages) == 1:
            return passages[0].track
        vectors = np.empty((0, self.projection.shape[1]), np.float32)
        empty = vectors, np.empty(0), *np.empty((2, 0), bool)
        return Track(*map(np.concatenate, zip(empty, *(x.track for x in passages), strict=True)))

    def steps_of(self, passage: Heard) -> Windows:
        """The first and the end of each step, as places in its `frames`."""
        lengths = self._step_lengths(passage)
        ends = lengths.cumsum()
        return np.column_stack([ends - lengths, ends])

    def _step_lengths(self, passage: Heard) -> NDArray[np.intp]:
        return np.rint(passage.track.seconds / self._hop_seconds).astype(np.intp)

    def _with_repeats(self, passage: Heard, repeated: NDArray[np.bool_]) -> Heard:
        is_repeat = repeated[passage.frames[self.steps_of(passage).sum(axis=1) // 2]]
        return passage._replace(track=passage.track._replace(is_repeat=is_repeat))

    def _unclear(self, passages: list[Heard], labels: Labels) -> NDArray[np.bool_]:
        """Music that passes for speech moment by moment still falls short of it as a whole."""
        clarity = np.concatenate([[], *(passage.clarity for passage in passages)])
        means = np.bincount(labels, clarity) / np.bincount(labels)
        return np.asarray(means[labels] < self.least_clarity * means.max(initial=0))

    def _as_music(self, passage: Heard, steps: NDArray[np.bool_]) -> Heard:
        if not steps.any():
            return passage
        is_music = self._by_frame(passage, steps.astype(np.intp)) == 1
        kept = passage.frames[~steps.repeat(self._step_lengths(passage))]
        return Heard(
            passage.start_seconds,
            np.where(is_music, np.int8(MUSIC), passage.kinds),
            kept,
            passage.misheard + len(passage.frames) - len(kept),
            passage.track.take(~steps),
            passage.clarity[~steps],
        )

    def _by_frame(self, passage: Heard, labels: Labels) -> Labels:
        """From the label of each step to that of every frame; -1 where there is no turn."""
        voices = labels.repeat(self._step_lengths(passage))
        # A frame is longer than a hop, and its centre lies in the next one.
        voices = self.windowing.spread(passage.frames + 1, voices, len(passage.kinds))
        return np.where(passage.kinds == SPEECH, voices, -1)

    def _vectors(self, passage: Passage, windows: Windows, semitones: float = 0.0) -> Floats:
        embeddings = self.embedder.embed_windows(passage, windows, semitones)
        return matmul(unit(embeddings), self.projection)

    def _without_slides(
        self, speech: Speech, passages: list[Heard], by_passage: list[Labels]
    ) -> Labels:
        """All the labels, with one for any two voices that differ only by a shift."""
        voices = np.arange(np.concatenate(by_passage).max() + 1)
        again = speech.passages(self.embedder.front_end)
        for passage, heard, labels in zip(again, passages, by_passage, strict=False):
            for before, after in pairwise(runs(labels)):
                first = max(before[0], after[0] - self.sliding.steps)
                end = min(after[1], after[0] + self.sliding.steps)
                if self.slides(passage, heard, slice(first, after[0]), slice(after[0], end)):
                    voices[voices == voices[after[2]]] = voices[before[2]]
        return by_first_turn(voices[np.concatenate(by_passage)])

    def slides(self, passage: Passage, heard: Heard, before: slice, after: slice) -> bool:
        """Whether two runs of steps are one voice under different shifts."""
        steps = self.steps_of(heard)

        def shifter(side: slice) -> Callable[[float], Track]:
            frames = heard.frames[steps[side][0, 0] : steps[side][-1, 1]]
            windows = self.windowing.windows(steps[side] - steps[side][0, 0])
            own = passage.only(np.isin(passage.frames, frames, kind="table"))
            _, seconds, after_pause, is_repeat = heard.track
            rest = seconds[side], after_pause[side], is_repeat[side]
            return lambda semitones: Track(self._vectors(own, windows, semitones), *rest)

        earlier, later = shifter(before), shifter(after)
        shifts = [sign * shift for shift in self.sliding.semitones for sign in (1, -1)]
        odds = (self.clustering.odds(earlier(x), later(-x)) for x in shifts)
        # Too little speech has odds of minus infinity, and shows nothing.
        return any(-np.inf < x < self.sliding.one_voice_odds for x in odds)

    @property
    def _hop_seconds(self) -> float:
        return self.embedder.front_end.hop_ms / 1000

    def _turns(self, passage: Heard, labels: Labels) -> Iterator[Segment]:
        if len(labels):
            for start, end, voice in self._timed(passage, self._by_frame(passage, labels)):
                yield from [Segment(start, end, voice_name(voice + 1))] * (voice >= 0)

    def _others(self, passage: Heard) -> Iterator[Segment]:
        stretches = self._timed(passage, passage.kinds)
        return (Segment(a, b, KINDS[kind]) for a, b, kind in stretches if kind != SPEECH)

    def _timed(self, passage: Heard, states: NDArray[Any]) -> Iterator[tuple[float, float, int]]:
        start, hop = passage.start_seconds, self._hop_seconds
        return ((start + a * hop, start + b * hop, state) for a, b, state in runs(states))

    def save(self, path: PathLike, inputs: Iterable[Any] = ()) -> None:
        """Write a model file."""
        save_model(path, KIND, self, inputs)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a model file."""
        with opened_model(path, KIND) as saved:
            return cast(Self, built(cls, saved))


@cache
def shipped_diarizer() -> Diarizer:
    """The one that serves `analyze`, and any comparison model that holds none."""
    return Diarizer.load(SHIPPED)


def _by_passage(values: NDArray[Any], passages: list[Heard]) -> list[NDArray[Any]]:
    """Cut up an array that has a value for each step."""
    edges = accumulate((len(passage.clarity) for passage in passages), initial=0)
    return [values[first:end] for first, end in pairwise(edges)]


def _continued(segments: Iterable[Segment]) -> list[Segment]:
    """Join what the end of a passage has cut."""
    joined: list[Segment] = []
    for segment in segments:
        if joined and joined[-1].label == segment.label and segment.start - joined[-1].end < 1e-6:
            segment = segment._replace(start=joined.pop().start)
        joined.append(segment)
    return joined
