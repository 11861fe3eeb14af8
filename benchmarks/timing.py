"""Times a call, and compares it with a peer's."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple


class Ratio(NamedTuple):
    """Our seconds beside a peer's. The target is met when `theirs / ours` is at least `target`."""

    task: str
    peer: str
    ours: float
    theirs: float
    target: float | None = None


def seconds(call: Callable[[], object], budget: float = 0.5) -> float:
    """The median time of a warm call, over 3 to 25 batches that fill about `budget`."""
    call()
    start = time.perf_counter()
    call()
    once = time.perf_counter() - start
    repeats = max(1, int(budget / 25 / once))
    batches = []
    for _ in range(max(3, min(25, int(budget / (once * repeats))))):
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        batches.append((time.perf_counter() - start) / repeats)
    return statistics.median(batches)
