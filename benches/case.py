"""What a benchmark is. Each module in `cases/` defines `cases(inputs) -> Iterator[Case]`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Case:
    """One job, done by voxtrace and by each peer."""

    work: str
    size: str
    ours: Callable[[], Any]
    peers: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    agree: Callable[[Any, Any, str], None] | None = None
    """Given our result, a peer's and that peer's name, raises unless they agree."""
    amount: float = 1.0
    unit: str = "calls/s"
    """Speed is `amount` per second, in this unit: "x real time" if `amount` is seconds of audio."""
    target: float | None = None
    """The least ratio to the fastest peer that we aim for."""
    is_batch: bool = False
    """Whether it is timed on two threads even if it is slow."""
    flop: float | None = None
    """Arithmetic of a dense implementation, for the share of the hardware's peak."""
