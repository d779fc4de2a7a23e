"""Makes and saves figures without pyplot, so no window opens and no global state changes."""

import io
from collections.abc import Iterable
from typing import Any

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

from voxtrace.errors import InputError
from voxtrace.io.atomic import atomic_path
from voxtrace.io.paths import PathLike, as_path

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def literal(text: object) -> str:
    """Return a user's text in a form that matplotlib draws as typed, not as mathematics.

    A character that the font lacks is spelt out, since it would be drawn as an empty box.
    """
    glyphs = get_font(findfont(FontProperties())).get_charmap()
    shown = "".join(
        c if c.isprintable() and ord(c) in glyphs else ascii(c)[1:-1] for c in str(text)
    )
    return shown.replace("$", r"\$")


def figure_format(path: PathLike) -> str:
    """Return the format that the suffix names. Call this before long work, to refuse it at once."""
    kind = as_path(path).suffix[1:].lower()
    if kind not in ("png", "svg", "pdf"):
        raise InputError(f"{path}: the name of a figure must end in .png, .svg or .pdf")
    return kind


def save_figure(path: PathLike, figure: Figure, inputs: Iterable[Any] = ()) -> None:
    """Write `figure` atomically as PNG, SVG or PDF, by the suffix of `path`."""
    kind = figure_format(path)
    with atomic_path(path, inputs) as temporary:
        figure.savefig(temporary, format=kind, dpi=150, metadata=_UNDATED.get(kind))


def svg_text(figure: Figure) -> str:
    """Return `figure` as an `<svg>` element to put inside an HTML page."""
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    return "<svg" + text.getvalue().partition("<svg")[2]
