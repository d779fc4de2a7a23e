"""The results as Markdown."""

from collections.abc import Sequence

from benches.measure import Result

_COLUMNS = [
    *("work", "input", "voxtrace", "fastest peer", "ratio", "AVX2", "target", "two threads"),
    *("MB, ours / peer", "of peak"),
]
_TEXT_COLUMNS = ("work", "input", "fastest peer")
_TIMES = "\N{MULTIPLICATION SIGN}"


def missed(result: Result) -> bool:
    return bool(result.target and result.ratio and result.ratio < result.target)


def summary(results: Sequence[Result]) -> str:
    """How many rows meet their targets, and how many lose."""
    raced = [r for r in results if r.peer]
    aimed = [r for r in raced if r.target]
    return (
        f"{sum(not missed(r) for r in aimed)} of the {len(aimed)} rows with a target meet it. "
        f"voxtrace is slower in {sum(r.ratio < 1 for r in raced)} of the {len(raced)} rows with "
        "a peer. Both kinds of shortfall are in bold."
    )


def table(results: Sequence[Result], peak_flops: float) -> str:
    """Rows with a target, then the others with a peer, then the rest; one work's rows together."""
    works = list(dict.fromkeys(result.work for result in results))
    ordered = sorted(results, key=lambda r: (not r.target, not r.peer, works.index(r.work)))
    return markdown(_COLUMNS, [_row(result, peak_flops) for result in ordered])


def markdown(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rules = ["---" if name in _TEXT_COLUMNS else "--:" for name in columns]
    return "\n".join(f"| {' | '.join(row)} |" for row in [columns, rules, *rows])


def _row(result: Result, peak_flops: float) -> list[str]:
    memory = [result.memory, result.peer_memory]
    return [
        result.work,
        result.size,
        speed(result),
        result.peer or "",
        ratio(result.ratio, result.target),
        ratio(result.avx2_ratio, result.target),
        factor(result.target),
        factor(result.two_thread_gain),
        " / ".join(f"{size / 1e6:,.0f}" for size in memory if size is not None),
        f"{result.flops / peak_flops:.0%}" if result.flops else "",
    ]


def ratio(value: float | None, target: float | None) -> str:
    """In bold if it is under its target, or a loss."""
    return f"**{factor(value)}**" if value and value < max(target or 1, 1) else factor(value)


def speed(result: Result) -> str:
    if result.unit == "calls/s":
        return f"{_rounded(1000 / result.speed)} ms"
    return f"{_rounded(result.speed)} {result.unit}".replace(" x ", f"{_TIMES} ")


def factor(value: float | None) -> str:
    return "" if value is None else f"{_rounded(value)}{_TIMES}"


def _rounded(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{float(f'{value:.3g}'):,.10g}"
