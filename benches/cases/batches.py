"""Batches: of whole recordings, and of clips through one kernel. Read the two-thread column."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

import numpy as np

import voxtrace as vt
from benches.case import Case
from benches.inputs import Inputs
from voxtrace import batch
from voxtrace.arguments import Floats
from voxtrace.case.analysis import analyze_all
from voxtrace.io.tables import write_table


def cases(inputs: Inputs) -> Iterator[Case]:
    takes, talks = [], []
    for _, recordings in groupby(vt.read_corpus(inputs.manifest), lambda x: x.speaker):
        own = [recording.load().samples for recording in recordings]
        takes += own
        talks += [np.concatenate(own[first:] + own[:first]) for first in range(len(own))]
    yield from _of_recordings(inputs, takes, seconds=4)
    yield from _of_recordings(inputs, talks, seconds=30)
    yield from _of_clips(inputs)


def _of_recordings(inputs: Inputs, voices: list[Floats], seconds: int) -> Iterator[Case]:
    """The start of each voice as it is, and its end with a shift."""
    rate, folder = inputs.sample_rate, inputs.folder / f"batch-{seconds}"
    folder.mkdir()
    known, questioned = ([folder / f"{side}-{i}.wav" for i in range(len(voices))] for side in "kq")
    for i, samples in enumerate(voices):
        vt.save(known[i], samples[: seconds * rate], rate)
        shifted = vt.disguise(samples[-seconds * rate :], rate, pitch=5 if i % 2 else -4)
        vt.save(questioned[i], shifted, rate)
    trials, files = folder / "trials.csv", known + questioned
    write_table(trials, ["known", "questioned"], [[k, q] for k in known for q in questioned])
    for work, call in [
        ("analyze, a batch", lambda: list(analyze_all(files))),
        ("score, half disguised", partial(vt.score, vt.read_trials(trials))),
        ("search", partial(vt.search, files[-1], files[:-1])),
    ]:
        size, amount = f"{len(files)} files of {seconds} s", len(files) * seconds
        yield Case(work, size, call, amount=amount, unit="x real time", is_batch=True)


def _of_clips(inputs: Inputs) -> Iterator[Case]:
    rate = inputs.sample_rate
    clips = 4 * list(inputs.long.reshape(-1, len(inputs.short)))
    for name, work in [
        ("disguise, pitch 4", partial(vt.disguise, sample_rate=rate, pitch=4)),
        ("mfcc", partial(vt.mfcc, sample_rate=rate)),
        ("f0", partial(vt.f0, sample_rate=rate)),
        ("formants", partial(vt.formants, sample_rate=rate)),
    ]:
        yield Case(
            f"Batch of {name}",
            f"{len(clips)} x 2 s",
            lambda work=work: sum(1 for _ in batch.each(work, clips, "Clips")),
            amount=sum(map(len, clips)) / rate,
            unit="x real time",
        )
