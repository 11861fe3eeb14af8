"""A histogram from sorted samples, which are drawn before the range is known."""

import contextlib
import functools
import itertools
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from arraylens.libraries.common.reading import Calculator

SAMPLE = 100_000
"""Up to this many values are all counted. Of more, about this many are."""

BINS = 32

_SHARES = [number / BINS for number in range(1, BINS)]


class Piece(NamedTuple):
    """Sorted values from one block, each standing for `weight`. `whole`: none is left out."""

    values: Any
    weight: float
    whole: bool


def draw(data: Any, wanted: int, repeats: float, number: int, calculator: Calculator) -> Piece:
    """The sample's piece with this number: up to `wanted` of a block's values, on their device."""
    count = len(data)
    if wanted < count:
        data = data[calculator.put(_positions(count, wanted, number))]
    ordered = calculator.xp.sort(data)
    values = ordered[0] if isinstance(ordered, tuple) else ordered  # torch adds the indices
    weight = repeats if wanted >= count else repeats * count / wanted
    return Piece(values, weight, wanted >= count and isinstance(repeats, int))


def edges_for(low: Any, high: Any, whole_numbers: bool) -> list[Any]:
    """Equal bins over a range. Those of integers have whole edges, and end past `high`."""
    if whole_numbers:
        width = -(-(high - low + 1) // BINS)
        return list(range(low, high + width + 1, width))
    if isinstance(low, Decimal | int) or isinstance(high, Decimal | int):
        low, high = float(Decimal(low)), float(Decimal(high))
    # Unlike `high - low`, this cannot overflow.
    inner = {low * (1 - share) + high * share for share in _SHARES}
    return [low, *sorted([edge for edge in inner if low < edge < high]), high]


def counts_for(
    pieces: list[Piece], edges: list[Any], total: int, calculator: Calculator
) -> list[int]:
    """How many of `total` values fall in each bin."""
    cuts: dict[Any, Any] = {}
    by_weight: dict[float, tuple[Any, int]] = {}
    for values, weight, _ in pieces:
        if values.dtype not in cuts:
            cuts[values.dtype] = calculator.put(_comparable(edges[1:-1], values.dtype))
        below, count = by_weight.get(weight, (0, 0))
        below += calculator.xp.searchsorted(values, cuts[values.dtype])
        by_weight[weight] = below, count + len(values)
    running: list[Any] = [0] * (len(edges) - 1)
    for weight, (below, count) in by_weight.items():
        running = [a + b * weight for a, b in zip(running, [*below.tolist(), count], strict=True)]
    if not all(piece.whole for piece in pieces):
        # Rounding the running sum keeps the total. The extremes are known to be in the outer bins.
        inside = (round(n * total / running[-1]) for n in running[:-1])
        running = [*(min(max(n, 1), total - 1) for n in inside), total]
    return [b - a for a, b in itertools.pairwise([0, *running])]


def _comparable(edges: list[Any], dtype: Any) -> Any:
    """The edges in a dtype that compares exactly with values of another."""
    if edges and isinstance(edges[0], int):
        with contextlib.suppress(OverflowError):
            return np.array(edges, np.uint64 if dtype == "uint64" else np.int64)
        return np.array(edges, object)
    return np.array(edges, object if dtype == "object" else None)


def _positions(count: int, wanted: int, number: int) -> Any:
    """One place in each of `wanted` equal stretches, at random so that no period is favoured."""
    stretches = np.arange(wanted)
    places = stretches + _jitter().take(stretches + number * wanted % SAMPLE, mode="wrap")
    return np.minimum(places * (count / wanted), count - 1).astype(np.intp)


@functools.cache
def _jitter() -> Any:
    return np.random.default_rng(0).random(SAMPLE, np.float32)
