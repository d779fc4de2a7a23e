"""The picture of the pairs: a square for each two voices, with the groups outlined."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from voxtrace.case.figures import literal
from voxtrace.case.linking import Links

_MOST_NAMED = 50
_MOST_SQUARES = 1000
"""Along a side. More could not be seen."""
_NAME_CHARACTERS = 60
_GREY = "0.6"
_FULL_COLOUR_LOG10_LR = 1.5


def link_figure(found: Links) -> Figure:
    """Few voices are named; of many, the larger groups are numbered."""
    count = len(found.voices)
    figure, step = Figure(figsize=(10, 8), layout="constrained"), count // _MOST_SQUARES + 1
    axes = figure.add_subplot(title="Voices by group: leads, not evidence", facecolor=_GREY)
    image = axes.imshow(
        found.log10_lr[::step, ::step],
        cmap="RdBu",
        vmin=-_FULL_COLOUR_LOG10_LR,
        vmax=_FULL_COLOUR_LOG10_LR,
        extent=(0, count, count, 0),
        aspect="auto",  # with a fixed shape, the layout lets long names run off the page
    )
    figure.colorbar(image, label="log10 likelihood ratio of the pair", shrink=0.6, extend="both")
    groups, starts, sizes = np.unique(found.voice_groups, return_index=True, return_counts=True)
    for start, size in zip(starts[sizes > 1], sizes[sizes > 1], strict=True):
        axes.add_patch(Rectangle((start, start), size, size, fill=False, linewidth=1))
    shown = sizes >= count / _MOST_NAMED
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks((starts + sizes / 2)[shown], groups[shown].astype(str), fontsize=7)
    axes.set_xlabel("Group")
    no_ratio = Patch(color=_GREY, label="No ratio: the same recording, or a copy of it")
    figure.legend(handles=[no_ratio], loc="outside lower center", frameon=False)
    if count <= _MOST_NAMED:
        names = [literal(_shortened(name)) for name in found.voices]
        axes.set_yticks(np.arange(count) + 0.5, names, fontsize=8)
    return figure


def _shortened(name: str) -> str:
    """Names differ at either end, so a long one loses its middle, and shows it."""
    half = _NAME_CHARACTERS // 2
    return name if len(name) <= _NAME_CHARACTERS else f"{name[:half]}…{name[-half:]}"
