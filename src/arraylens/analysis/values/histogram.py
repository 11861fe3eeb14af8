"""A histogram from sorted samples, which are drawn before the range is known."""

import contextlib
import functools
import itertools
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from arraylens.libraries.reading import Calculator

SAMPLE = 100_000
"""Up to this many values are all counted. Of more, about this many are."""

BINS = 32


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
    inner = (low * (1 - i / BINS) + high * (i / BINS) for i in range(1, BINS))
    return [low, *sorted({edge for edge in inner if low < edge < high}), high]


def counts_for(
    pieces: list[Piece], edges: list[Any], total: int, calculator: Calculator
) -> list[int]:
    """How many of `total` values fall in each bin."""
    xp = calculator.xp
    counts: list[float] = [0] * (len(edges) - 1)
    cuts: dict[Any, Any] = {}
    for values, weight, _ in pieces:
        if values.dtype not in cuts:
            cuts[values.dtype] = calculator.put(_comparable(edges[1:-1], str(values.dtype)))
        below = [0, *xp.searchsorted(values, cuts[values.dtype]).tolist(), len(values)]
        counts = [n + (b - a) * weight for n, a, b in zip(counts, below, below[1:], strict=False)]
    if all(piece.whole for piece in pieces):
        return list(map(int, counts))
    # Rounding the running sum keeps the total. The extremes are known to be in the outer bins.
    running = list(itertools.accumulate(counts))
    inside = [min(max(round(n * total / running[-1]), 1), total - 1) for n in running[:-1]]
    return [b - a for a, b in itertools.pairwise([0, *inside, total])]


def _comparable(edges: list[Any], dtype: str) -> Any:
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
