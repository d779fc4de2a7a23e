"""The picture of an analysis: F0 and formant tracks, the shift over time, and the evidence."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from voxtrace.case.analysis import Analysis
from voxtrace.case.figures import COLOURS, literal
from voxtrace.dsp.cepstra import power_spectrogram
from voxtrace.dsp.formants import formants
from voxtrace.io.corpus import Source, as_stream
from voxtrace.speech.front_end import CASEWORK, RATE, Passage
from voxtrace.voice.posterior import FORMANTS, SHIFTS

_SECONDS = 12


def analysis_figure(source: Source, found: Analysis, title: str = "") -> Figure:
    """Draw the first stretch of `source` that is rich in speech, and the findings for all of it."""
    figure = Figure(figsize=(10, 8.5), layout="constrained")
    above, middle, below = figure.subplots(3, height_ratios=[3, 2, 2])
    figure.suptitle(literal(title))
    _tracks(above, *_excerpt(source, found), found)
    _shifts(middle, found)
    draw_evidence(below, found)
    return figure


def draw_evidence(axes: Axes, found: Analysis) -> None:
    """How well each shift of the formants explains the voice, for each sex."""
    densities = found.posterior.evidence_for(FORMANTS) / (SHIFTS[1] - SHIFTS[0])
    names, estimate = ("If a man", "If a woman"), found.formant_semitones
    for density, name, colour, dashes in zip(densities, names, COLOURS, ("-", "--"), strict=False):
        axes.plot(SHIFTS, density, dashes, color=colour, label=name)
    interval = found.formant_semitones_low, found.formant_semitones_high
    axes.axvspan(*interval, color="0.9", label="90% interval")
    axes.axvline(estimate, color="black", label=f"Estimate: {estimate:+.1f}")
    axes.set(xlabel="Shift of the formants (semitones)", ylabel="Evidence")
    axes.set(xlim=SHIFTS[[0, -1]], ylim=(0, None))
    axes.set_xticks(range(-14, 15, 2))
    axes.set_title(
        f"Disguise: {found.disguise} (p = {found.p_disguised:.3f}).  "
        f"Sex: {found.sex} (p female = {found.p_female:.3f})",
        fontsize="medium",
    )
    axes.legend(frameon=False, loc="upper left" if estimate > 0 else "upper right")


def _shifts(axes: Axes, found: Analysis) -> None:
    edges = [found.shifts[0].start, *(shift.end for shift in found.shifts)]
    sliders = {"F0": [x.f0 for x in found.shifts], "Formants": [x.formants for x in found.shifts]}
    for (name, shifts), colour, dashes in zip(sliders.items(), COLOURS, ("-", "--"), strict=False):
        semitones, low, high = np.transpose(shifts)
        axes.stairs(high, edges, baseline=low, fill=True, color=colour, alpha=0.15)
        axes.stairs(semitones, edges, baseline=None, color=colour, ls=dashes, lw=2, label=name)
    axes.axhline(0, color="0.6", lw=0.5)
    axes.set(xlabel="Time in the recording (s)", ylabel="Shift (semitones)")
    axes.set(xlim=(edges[0], edges[-1]), ylim=SHIFTS[[0, -1]])
    axes.legend(frameon=False, loc="upper right", ncols=2)


def _excerpt(source: Source, found: Analysis) -> tuple[Passage, float]:
    best: tuple[Passage, float] | None = None
    used = as_stream(source).part(found.part.stretches.merged())
    for i, block in enumerate(used.blocks(RATE, _SECONDS)):
        passage = CASEWORK.passage(block)
        if best is None or len(passage.frames) > len(best[0].frames):
            best = passage, i * _SECONDS
        if passage.speech_seconds > _SECONDS / 3:
            break
    assert best is not None  # a stream with no sound raises
    return best


def _tracks(axes: Axes, passage: Passage, start: float, found: Analysis) -> None:
    power = power_spectrogram(passage.samples, RATE, frame_ms=8, hop_ms=4, preemphasis=0.97)
    levels = 10 * np.log10(power.T / power.max() + 1e-9)
    extent = start, start + len(passage.samples) / RATE, 0, RATE / 2
    axes.imshow(levels, "Greys", vmin=-60, origin="lower", aspect="auto", extent=extent)
    voiced, tracks = passage.frames[passage.voiced] + 1, formants(passage.samples, RATE)
    times = start + tracks.times[voiced]
    axes.plot(times, passage.f0[passage.voiced], ".", ms=2.5, color=COLOURS[0], label="F0")
    resonances = tracks.frequencies[voiced, :3].ravel()
    axes.plot(times.repeat(3), resonances, ".", ms=1.5, color=COLOURS[1], label="F1 to F3")
    top = float(np.clip(found.bandwidth_hz, 4000, 5500))
    axes.set(xlabel="Time in the part used (s)", ylabel="Frequency as heard (Hz)", ylim=(0, top))
    axes.legend(loc="upper right", ncols=2, markerscale=5)
