"""DET, Tippett and ECE figures. `figures` saves them, or turns them into SVG text."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from voxtrace import arguments, metrics
from voxtrace.arguments import Doubles
from voxtrace.case.figures import COLOURS, literal, save_figure
from voxtrace.errors import InputError
from voxtrace.io.paths import PathLike

Systems = Mapping[str, tuple[ArrayLike, ArrayLike]]

# Dashes as well as colours, so that a grey print can be read.
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_FAINT: dict[str, Any] = {"alpha": 0.4, "linewidth": 1.0}
_PERCENTS = np.array([0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60, 80, 95])
_probit = np.vectorize(NormalDist().inv_cdf, otypes=[float])


def det_figure(systems: Systems, title: str = "") -> Figure:
    """Draw one DET curve for each `name: (labels, scores)`, with a dot at its EER.

    A rate below the lowest on the axes is drawn on the edge.

    >>> figure = det_figure({"mine": ([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])})
    """
    if not isinstance(systems, Mapping) or not systems:
        raise InputError("a DET figure needs a mapping of names to (labels, scores)")
    figure, axes = _figure(title, "False alarms (%)", "Misses (%)", (5.8, 6.4))
    rocs = {name: metrics.Roc.of(*trials) for name, trials in systems.items()}
    worst = max(roc.eer() for roc in rocs.values())
    ticks = _PERCENTS if worst > 0.4 else _PERCENTS[:-2]
    low, high = ticks[0] / 100, ticks[-1] / 100
    lines, names = [], []
    for (name, roc), colour, dashes in zip(rocs.items(), cycle(COLOURS), cycle(_DASHES)):
        x, y = _probit(np.clip(roc.points(), low, 1 - low))
        lines += axes.plot(x, y, color=colour, linestyle=dashes, zorder=3)
        equal = _probit(np.clip(roc.eer(), low, high))
        axes.plot(equal, equal, "o", color=colour, markersize=4, zorder=3)
        names.append(f"{literal(name)} (EER {roc.eer():.2%})")
    span = (float(_probit(low)) - 0.04, float(_probit(high)))
    axes.plot(span, span, color="0.7", linewidth=0.6)
    axes.set(xlim=span, ylim=span, aspect="equal")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(_probit(ticks / 100), [f"{tick:g}" for tick in ticks])
    _legend(axes, lines, names)
    return figure


def tippett_figure(
    same: ArrayLike,
    different: ArrayLike,
    *,
    case: float | None = None,
    title: str = "",
    before: tuple[ArrayLike, ArrayLike] | None = None,
) -> Figure:
    """Draw a Tippett plot from the log10 likelihood ratios of each kind of trial.

    Evenly spaced quantiles of the ratios serve as well as the ratios. `case` marks one log10 ratio.
    `before` is both kinds again before a recalibration, to draw faintly.

    >>> figure = tippett_figure([0.5, 2.0, 3.0], [-3.0, -1.0, 0.2], case=1.7)
    """
    curves = [_tippett_points(same, different), *([_tippett_points(*before)] if before else [])]
    marked = [] if case is None else [arguments.number("case", case, -1e12, 1e12)]
    shown = np.concatenate([[0], marked, *(x[np.abs(x) <= 1e12] for x, *_ in curves)])
    low, high = shown.min() - 0.5, shown.max() + 0.5
    figure, axes = _figure(title, "log10 likelihood ratio", "Share of comparisons (%)")
    lines = []
    for (x, target, nontarget), style in zip(curves, ({}, _FAINT), strict=False):
        # A curve with infinite ratios leaves the axes above 0%.
        x = np.r_[low - 2, np.clip(x, low - 1, high + 1), high + 2]
        lines += axes.step(x, 100 - 100 * np.r_[1, target, 0], color=COLOURS[0], **style)
        lines += axes.step(x, 100 * np.r_[1, nontarget, 0], "--", color=COLOURS[1], **style)
    names = ["Same speaker: share below", "Different speakers: share at or above"]
    names += ["Same, before recalibration", "Different, before recalibration"] * bool(before)
    axes.axvline(0, color="0.6", linewidth=0.8)
    for value in marked:
        lines.append(axes.axvline(value, color="black", linewidth=1.8))
        names.append(f"This case: {value:+.2f}")
    axes.set(xlim=(low, high), ylim=(-1, 101))
    _legend(axes, lines, names)
    return figure


def _tippett_points(same: ArrayLike, different: ArrayLike) -> tuple[Doubles, ...]:
    kinds = [arguments.numeric("same", same), arguments.numeric("different", different)]
    if any(kind.ndim != 1 for kind in kinds):
        raise InputError("same and different must each have 1 dimension")
    labels = np.repeat([True, False], [len(kind) for kind in kinds])
    return metrics.tippett_points(labels, np.concatenate(kinds))


def ece_figure(
    labels: ArrayLike, log10_lr: ArrayLike, title: str = "", *, before: ArrayLike | None = None
) -> Figure:
    """Draw the empirical cross-entropy of log10 likelihood ratios against the prior odds.

    `before` is the same trials' ratios before a recalibration, to draw faintly.

    >>> figure = ece_figure([0, 0, 1, 1], [-2.0, 0.3, 0.1, 1.5])
    """
    odds, actual, minimum, neutral = metrics.ece_curve(labels, log10_lr, base=10)
    figure, axes = _figure(title, "log10 prior odds", "Empirical cross-entropy (bits)")
    lines = axes.plot(odds, actual, color=COLOURS[1])
    lines += axes.plot(odds, minimum, color=COLOURS[0], linestyle="--")
    lines += axes.plot(odds, neutral, color="black", linestyle=":")
    even = len(odds) // 2
    names = [
        f"As reported (Cllr {actual[even]:.3f})",
        f"Ideally calibrated ({minimum[even]:.3f})",
        "Always LR = 1",
    ]
    if before is not None:
        earlier = metrics.ece_curve(labels, before, base=10)[1]
        lines += axes.plot(odds, earlier, color=COLOURS[1], **_FAINT)
        names.append(f"Before recalibration ({earlier[even]:.3f})")
    axes.set(xlim=(odds[0], odds[-1]), ylim=(0, None))
    _legend(axes, lines, names)
    return figure


def save_det(path: PathLike, systems: Systems, title: str = "", inputs: Iterable[Any] = ()) -> None:
    """Write `det_figure(systems)` to a PNG, SVG or PDF file."""
    save_figure(path, det_figure(systems, title), inputs)


def _figure(
    title: str, across: str, up: str, inches: tuple[float, float] = (6.4, 4.4)
) -> tuple[Figure, Axes]:
    figure = Figure(figsize=inches, layout="constrained")
    axes = figure.add_subplot(title=literal(title), xlabel=across, ylabel=up)
    axes.grid(color="0.9")
    return figure, axes


def _legend(axes: Axes, lines: Sequence[Any], names: Sequence[str]) -> None:
    axes.figure.legend(lines, names, loc="outside lower center", ncols=2, frameon=False)
