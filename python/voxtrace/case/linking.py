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
from voxtrace.case.pair_scores import score_pairs
from voxtrace.case.recording_names import distinct_names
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

_TILE_VOICES = 400
_TWO_PEOPLE = -20.0
"""The ln LR of two voices in one recording. They share a line, and would otherwise look alike."""
_KEPT_FRAMES = 20_000_000
"""Of the fingerprints by which copies are noticed, shared among the recordings: 160 MB."""
_LIKE_LINE = (
    "This recording and its nearest are narrowband, and strangers on a like line may be joined."
)


class Link(NamedTuple):
    """One recording. Of several voices, these are of the one that speaks longest."""

    path: str
    group: int | None = None
    """Counted from 1, the largest first."""
    size: int | None = None
    """How many voices the group has."""
    nearest: str | None = None
    log10_lr: float | None = None
    """The other recording that is most alike, and the ratio with it. A copy has none."""
    other_groups: str | None = None
    """Those of its other voices, such as "S2: 7"."""
    error: str | None = None
    cautions: str | None = None
    """Those of the pair with its nearest."""


@dataclass(frozen=True, eq=False)
class Links:
    """The groups, and the ratios behind them."""

    rows: list[Link]
    """One for each recording, in order."""
    voices: list[str] = field(repr=False)
    """The name of every voice, with those of a group together."""
    voice_groups: NDArray[np.intp] = field(repr=False)
    log10_lr: Floats = field(repr=False)
    """Between each two of `voices`. It is NaN within a recording, and for a marked copy."""

    @property
    def groups(self) -> list[int | None]:
        """That of each recording; None if it could not be used."""
        return [row.group for row in self.rows]


class _Voice(NamedTuple):
    number: int | None
    voiceprint: Voiceprint


class _Nearest(NamedTuple):
    voice: int
    is_copy: bool
    cautions: tuple[str, ...]


def link(recordings: Corpus, *, model: Model = None) -> Links:
    """Group recordings by voice, whether disguised or not. The groups are leads and not evidence.

    `recordings` is a folder, a manifest or a list; any speakers that it names are not looked at.
    """
    listed, fitted = as_corpus(recordings), comparison_model(model)
    if not 2 <= len(listed) <= limits.MAX_LINKED:
        raise InputError(
            f"linking takes 2 to {limits.MAX_LINKED:,} recordings, not {len(listed):,}"
        )
    analysed = partial(_voices, model, _KEPT_FRAMES // len(listed))
    calls, names = list(batch.each_or_error(analysed, listed, "Analysing")), distinct_names(listed)
    heard = [(i, x) for i, call in enumerate(calls) if isinstance(call, list) for x in call]
    sources = np.array([i for i, _ in heard], np.intp)
    prints = [voice.voiceprint for _, voice in heard]
    unbounded, log10_lr = _ratios(fitted, prints, sources)
    nearest = _nearest(fitted, prints, sources, unbounded)
    labels, order = grouped(unbounded)
    groups = _numbered(labels)
    sizes, rows = np.bincount(groups), []
    for i, (name, call) in enumerate(zip(names, calls, strict=True)):
        if isinstance(call, VoxtraceError):
            rows.append(Link(name, error=str(call)))
            continue
        first = int(sources.searchsorted(i))
        theirs = zip(call[1:], groups[first + 1 :], strict=False)
        others = "; ".join(f"{voice_name(x.number or 1)}: {group}" for x, group in theirs)
        row = Link(name, int(groups[first]), int(sizes[groups[first]]))
        cautions = prints[first].cautions
        if first in nearest:
            other, is_copy, cautions = nearest[first]
            if is_copy:
                log10_lr[first, other] = log10_lr[other, first] = np.nan
            ratio = None if is_copy else round(float(log10_lr[first, other]), 4)
            row = row._replace(nearest=names[sources[other]], log10_lr=ratio)
        rows.append(row._replace(other_groups=others or None, cautions=" ".join(cautions) or None))
    order = order[np.argsort(groups[order], kind="stable")]
    voices = [names[i] + (f" {voice_name(x.number)}" if x.number else "") for i, x in heard]
    return Links(rows, [voices[i] for i in order], groups[order], log10_lr[np.ix_(order, order)])


def _voices(model: Model, frames: int, recording: Recording) -> list[_Voice]:
    """Those that can be compared, the longest first. A copy joins its original, and rightly."""
    voices = []
    for part, one in call_prints(model, recording).voices:
        if isinstance(one, Voiceprint):
            whole = one.assessment.fingerprint
            start = replace(whole, codes=whole.codes[:frames].copy())
            lighter = replace(one, assessment=replace(one.assessment, fingerprint=start))
            voices.append(_Voice(part.voice, summarised(lighter)))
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


def _nearest(
    model: ComparisonModel, prints: list[Voiceprint], sources: NDArray[np.intp], unbounded: Floats
) -> dict[int, _Nearest]:
    """For the first voice of each recording, the most alike of another recording."""
    firsts = np.unique(sources, return_index=True)[1].tolist()
    if len(firsts) < 2:
        return {}
    found = {}
    for start in range(0, len(firsts), _TILE_VOICES):
        own = firsts[start : start + _TILE_VOICES]
        others = [int(np.where(sources == sources[i], -np.inf, unbounded[i]).argmax()) for i in own]
        sides, rows = [prints[i] for i in own + others], np.arange(len(own))
        pairs = score_pairs(sides, rows, len(own) + rows, {}, model, by_sex=True)
        for row, (i, other) in enumerate(zip(own, others, strict=True)):
            # Both sides are usable, so only shared audio leaves a pair without a ratio.
            is_copy, lines = bool(np.isnan(pairs.log10_lr[row])), pairs.caution_lines[row]
            if is_copy:
                copy = "This is a copy: it shares audio with its nearest, so they have no ratio."
                lines = (*prints[i].cautions, copy)
            elif not (prints[i].wideband or prints[other].wideband):
                lines = (*lines, _LIKE_LINE)
            found[i] = _Nearest(other, is_copy, lines)
    return found


def _numbered(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """From 1, by falling size and then by first appearance."""
    _, firsts, groups, sizes = np.unique(labels, True, True, True)
    return np.asarray(np.argsort(np.lexsort((firsts, -sizes)))[groups] + 1)
