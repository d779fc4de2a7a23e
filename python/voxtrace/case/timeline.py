"""The picture of who spoke when: a row for each voice, over the whole recording."""

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator

from voxtrace.case.figures import COLOURS, literal
from voxtrace.speaker.diarization import Diarization, voice_name

_MOST_TICKS = 9
_TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)


def timeline_figure(found: Diarization, title: str = "", width: float = 10) -> Figure:
    """Draw the turns, and under them what was left out. `width` is in inches."""
    rows = [
        (f"{voice_name(i)}: {seconds:,.0f} s", found.turns_of(i), COLOURS[(i - 1) % len(COLOURS)])
        for i, seconds in enumerate(found.speech_seconds, 1)
    ]
    for kind in sorted({segment.label for segment in found.left_out}):
        rows.append(
            (f"{kind}: {found.seconds_of(kind):,.0f} s", found.left_out.labelled(kind), "0.55")
        )
    figure = Figure(
        figsize=(width, 0.75 + 0.3 * (bool(title) + max(1, len(rows)))), layout="constrained"
    )
    axes = figure.add_subplot()
    for row, (_, segments, colour) in enumerate(rows):
        bars = [(start, end - start) for start, end, _ in segments]
        # The outline keeps a short turn visible in hours of audio.
        axes.broken_barh(bars, (row - 0.35, 0.7), color=colour, linewidth=0.3)
    start, end = (found.heard[0].start, found.heard[-1].end) if found.heard else (0, 1)
    axes.set_yticks(range(len(rows)), [name for name, *_ in rows])
    axes.set(xlim=(start, end), ylim=(max(1, len(rows)) - 0.5, -0.5))
    axes.set_xlabel(f"Time in the file ({'h:mm:ss' if end >= 3600 else 'm:ss'})")
    step = next((x for x in _TICK_SECONDS if end - start <= x * _MOST_TICKS), None)
    axes.xaxis.set_major_locator(MultipleLocator(step) if step else MaxNLocator(_MOST_TICKS))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: _clock(seconds, end >= 3600)))
    axes.set_title(literal(title))
    return figure


def _clock(seconds: float, with_hours: bool) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if with_hours else f"{minutes}:{rest:02}"
