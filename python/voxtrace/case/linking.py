"""Groups recordings by voice, for leads."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxtrace import batch, limits
from voxtrace.arguments import Floats
from voxtrace.case.lists import Model, call_prints
from voxtrace.errors import InputError, VoxtraceError
from voxtrace.io.corpus import Corpus, Recording, as_corpus
from voxtrace.progress import track
from voxtrace.speaker.comparison_model import ComparisonModel, comparison_model
from voxtrace.speaker.conditions import speech_seconds
from voxtrace.speaker.diarization import voice_name
from voxtrace.speaker.grouping import grouped
from voxtrace.speaker.print_columns import summarised
from voxtrace.speaker.sexes import cut_for_sex
from voxtrace.speaker.voiceprint import Voiceprint
from voxtrace.speech.copies import Fingerprint

_TILE_VOICES = 400
_TWO_PEOPLE = -20.0
"""The ln LR of two voices in one recording. They share a line, and would otherwise look alike."""


class Link(NamedTuple):
    """One recording. Of several voices, these are of the one that speaks longest."""

    path: str
    group: int | None = None
    """Counted from 1, the largest first."""
    size: int | None = None
    """How many voices the group has."""
    nearest: str | None = None
    log10_lr: float | None = None
    """The other recording that is most alike, and the ratio with it."""
    other_groups: str | None = None
    """Those of its other voices, such as "S2: 7"."""
    error: str | None = None
    cautions: str | None = None


@dataclass(frozen=True, eq=False)
class Links:
    """The groups, and the ratios behind them."""

    rows: list[Link]
    """One for each recording, in order."""
    voices: list[str] = field(repr=False)
    """The name of every voice, with those of a group together."""
    voice_groups: NDArray[np.intp] = field(repr=False)
    log10_lr: Floats = field(repr=False)
    """Between each two of `voices`. It is NaN within a recording."""

    @property
    def groups(self) -> list[int | None]:
        """That of each recording; None if it could not be used."""
        return [row.group for row in self.rows]


class _Voice(NamedTuple):
    number: int | None
    voiceprint: Voiceprint


def link(recordings: Corpus, *, model: Model = None) -> Links:
    """Group recordings by voice, whether disguised or not. The groups are leads and not evidence.

    `recordings` is a folder, a manifest or a list; any speakers that it names are not looked at.
    """
    listed, fitted = as_corpus(recordings), comparison_model(model)
    if not 2 <= len(listed) <= limits.MAX_LINKED:
        raise InputError(
            f"linking takes 2 to {limits.MAX_LINKED:,} recordings, not {len(listed):,}"
        )
    calls = list(batch.each_or_error(partial(_voices, model), listed, "Analysing"))
    heard = [(i, x) for i, call in enumerate(calls) if isinstance(call, list) for x in call]
    sources = np.array([i for i, _ in heard], np.intp)
    unbounded, log10_lr = _ratios(fitted, [voice.voiceprint for _, voice in heard], sources)
    labels, order = grouped(unbounded)
    groups = _numbered(labels)
    sizes, rows = np.bincount(groups), []
    for i, (recording, call) in enumerate(zip(listed, calls, strict=True)):
        if isinstance(call, VoxtraceError):
            rows.append(Link(recording.name, error=str(call)))
            continue
        first = sources.searchsorted(i)
        theirs = zip(call[1:], groups[first + 1 :], strict=False)
        others = "; ".join(f"{voice_name(x.number or 1)}: {group}" for x, group in theirs)
        row = Link(recording.name, int(groups[first]), int(sizes[groups[first]]))
        if len(call) < len(heard):
            nearest = np.where(sources == i, -np.inf, unbounded[first]).argmax()
            ratio = float(log10_lr[first, nearest])
            row = row._replace(nearest=listed[sources[nearest]].name, log10_lr=round(ratio, 4))
        cautions = " ".join(call[0].voiceprint.cautions)
        rows.append(row._replace(other_groups=others or None, cautions=cautions or None))
    order = order[np.argsort(groups[order], kind="stable")]
    names = [listed[i].name + (f" {voice_name(x.number)}" if x.number else "") for i, x in heard]
    return Links(rows, [names[i] for i in order], groups[order], log10_lr[np.ix_(order, order)])


def _voices(model: Model, recording: Recording) -> list[_Voice]:
    """Those that can be compared, the longest first. A copy joins its original, and rightly."""
    voices, no_codes = [], Fingerprint.of([])
    for part, one in call_prints(model, recording).voices:
        if isinstance(one, Voiceprint):
            unmarked = replace(one, assessment=replace(one.assessment, fingerprint=no_codes))
            voices.append(_Voice(part.voice, summarised(unmarked)))
    return sorted(voices, key=lambda voice: -speech_seconds(voice.voiceprint))


def _ratios(
    model: ComparisonModel, prints: list[Voiceprint], sources: NDArray[np.intp]
) -> tuple[Floats, Floats]:
    """The matrices of unbounded ln LRs and of log10 LRs, scored a tile at a time."""
    unbounded = np.full((len(prints), len(prints)), _TWO_PEOPLE, np.float32)
    log10_lr = np.full_like(unbounded, np.nan)
    tiles = [range(len(prints))[i : i + _TILE_VOICES] for i in range(0, len(prints), _TILE_VOICES)]
    pairs = list(combinations_with_replacement(tiles, 2))
    for left, right in track(pairs, "Comparing", len(pairs)):
        used = np.r_[left, right]
        known, questioned = np.nonzero(sources[left, None] < sources[right])
        if len(known):
            trials = model.conditions([prints[i] for i in used], known, len(left) + questioned)
            ratios = model.log_ratios(trials)
            found = cut_for_sex(trials, ratios, model.calibration.bounded(ratios, trials.classes()))
            rows, columns = used[trials.known], used[trials.questioned]
            for matrix, values in zip((unbounded, log10_lr), found, strict=True):
                matrix[rows, columns] = matrix[columns, rows] = values
    return unbounded, log10_lr


def _numbered(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """From 1, by falling size and then by first appearance."""
    _, firsts, groups, sizes = np.unique(labels, True, True, True)
    return np.asarray(np.argsort(np.lexsort((firsts, -sizes)))[groups] + 1)
