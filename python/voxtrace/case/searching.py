"""Ranks known speakers against one questioned recording, for leads."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

import numpy as np

from voxtrace.case.enrolment import known_prints, speakers_of
from voxtrace.case.lists import Model, call_prints
from voxtrace.case.pair_scores import originals
from voxtrace.case.voice_scores import score_voiceprints
from voxtrace.errors import InputError, VoxtraceError
from voxtrace.io.corpus import Corpus, Source, as_corpus
from voxtrace.io.paths import PathLike
from voxtrace.speaker.call_prints import CallPrints
from voxtrace.speaker.comparison_model import ComparisonModel, comparison_model
from voxtrace.speaker.speaker_list import Maker, is_list, read_list
from voxtrace.speaker.voiceprint import Voiceprint

Known = Sequence[tuple[str, Voiceprint | VoxtraceError]]
"""Recordings, each with the name of its speaker."""


class Match(NamedTuple):
    """One known speaker, set against the questioned recording."""

    speaker: str
    log10_lr: float | None
    recordings: int
    """How many of that speaker's recordings could be used. Identical ones count once."""
    error: str | None
    """Why the others could not, or why there is no ratio."""
    cautions: str | None = None
    """What a reader of the ratio must be told."""
    score: float | None = None
    """The log10 LR before its bounds. It ranks ratios that tie at a bound, and is no evidence."""
    strangers: float | None = None
    """How many would be expected to score as high, in a list of this size with only strangers."""


def search(
    questioned: Source, known: Corpus, *, model: Model = None, voice: int | None = None
) -> list[Match]:
    """Rank known speakers by their score for one recording, highest first.

    `known` is a list that `enrol` saved, a folder, a manifest, or a list of recordings. A recording
    with no speaker stands for itself. Of several questioned voices, `voice` takes only one. The
    ratios are those of `compare`, except that support is cut if the sexes seem to differ. The best
    of many strangers can score high, so a search gives leads and not evidence.
    """
    recordings = None if is_list(known) else as_corpus(known)
    if recordings == []:
        raise InputError("a search needs known recordings")
    fitted, wanted = comparison_model(model), call_prints(model, questioned, voice)
    blocks: Iterable[Known]
    if recordings:
        blocks = [[*zip(speakers_of(recordings), known_prints(recordings, model), strict=True)]]
    else:
        blocks = read_list(cast(PathLike, known), Maker.of(model))
    found = [match for block in blocks for match in _matches(block, wanted, fitted)]
    scored = [match for match in found if match.score is not None]
    scored.sort(key=lambda match: -cast(float, match.score))
    counted = [x._replace(strangers=len(found) * cast(float, x.strangers)) for x in scored]
    return counted + [match for match in found if match.score is None]


def _matches(known: Known, wanted: CallPrints, model: ComparisonModel) -> list[Match]:
    """As if each speaker were the only one in the list."""
    speakers = defaultdict(list)
    for i, (speaker, _) in enumerate(known):
        speakers[speaker].append(i)
    groups = {own[0]: own for own in speakers.values()}
    firsts, outcomes = np.array(list(groups), np.intp), [one for _, one in known]
    last = np.full_like(firsts, len(known))
    found = score_voiceprints([*outcomes, wanted], firsts, last, groups, model, by_sex=True)
    scores = found.unbounded / math.log(10)
    shares = model.reference.strangers_above(scores, found.classes)
    figures = np.c_[found.log10_lr, scores, shares].tolist()
    matches = []
    for row, (name, own) in enumerate(speakers.items()):
        faults = [str(outcomes[i]) for i in own if isinstance(outcomes[i], VoxtraceError)]
        ratio, score, share = figures[row]
        if math.isnan(ratio):
            reasons = "; ".join(dict.fromkeys([*faults, found.errors[row]]))
            matches.append(Match(name, None, 0, reasons))
        else:
            usable = [one for i in own if isinstance(one := outcomes[i], Voiceprint)]
            used, error = len(originals(usable)), "; ".join(faults) or None
            matches.append(Match(name, ratio, used, error, found.cautions[row], score, share))
    return matches
