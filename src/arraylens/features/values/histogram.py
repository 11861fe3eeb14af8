"""A histogram from sorted samples, which are drawn before the range is known."""

import contextlib
import functools
import math
import operator
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from arraylens.features.values.moments import Moments
from arraylens.features.values.records import Histogram
from arraylens.libraries.common.reading import Block, Calculator

SAMPLE = 100_000
"""Up to this many values are all counted. Of more, about this many are."""

BINS = 32

_MOST_SAMPLES = 4096
_SHARES = [(1 - number / BINS, number / BINS) for number in range(1, BINS)]


class Sample(NamedTuple):
    """Sorted values from one block, each standing for `weight`. `whole`: none is left out."""

    values: Any
    weight: float
    whole: bool


class Sampler:
    """Draws about `size` values from the blocks of an array, and keeps them on their device."""

    def __init__(self, size: int, calculator: Calculator) -> None:
        self.size, self.calculator = size, calculator
        self.samples: list[Sample] = []
        self.blocks, self.turn = 0, 1

    def draw(self, data: Any, block: Block) -> None:
        """Take a block's share from its finite numbers."""
        if len(self.samples) == _MOST_SAMPLES:  # so many blocks take turns, to bound the memory
            self.samples[:] = [Sample(p.values, 2 * p.weight, False) for p in self.samples[::2]]
            self.turn *= 2
        self.blocks += 1
        turn = self.turn if block.share else 1
        if self.blocks % turn:
            return
        count, wanted = len(data), math.ceil(self.size * min(block.share * turn, 1)) or 1
        weight: float = block.repeats * turn
        if wanted < count:
            data = data[self.calculator.put(_positions(count, wanted, self.blocks))]
            weight *= count / wanted
        ordered = self.calculator.xp.sort(data)
        values = ordered[0] if isinstance(ordered, tuple) else ordered  # torch adds the indices
        self.samples.append(Sample(values, weight, wanted >= count and turn == 1))


def histogram_of(
    samples: list[Sample], moments: Moments, integers: bool, calculator: Calculator
) -> Histogram:
    """The histogram of the numbers that have these moments, from samples of them."""
    edges = _edges(moments.low, moments.high, integers)
    with calculator.active():
        below = _below(samples, edges[1:-1], calculator)
    total, drawn = moments.count, None
    if not all(sample.whole for sample in samples):
        drawn = sum(len(sample.values) for sample in samples)
        scale = total / sum(len(sample.values) * sample.weight for sample in samples)
        # Rounding the running sum keeps the total. The extremes are known to be in the outer bins.
        below = [min(max(round(count * scale), 1), total - 1) for count in below]
    return Histogram(tuple(edges), tuple(map(operator.sub, [*below, total], [0, *below])), drawn)


def _edges(low: Any, high: Any, integers: bool) -> list[Any]:
    """Equal bins over a range. Those of integers have whole edges, and end past `high`."""
    if integers:
        width = -(-(high - low + 1) // BINS)
        return list(range(low, high + width + 1, width))
    if isinstance(low, Decimal | int) or isinstance(high, Decimal | int):
        low, high = float(Decimal(low)), float(Decimal(high))
    # Unlike `high - low`, this cannot overflow.
    inner = [low * rest + high * share for rest, share in _SHARES]
    return [low, *sorted({edge for edge in inner if low < edge < high}), high]


def _below(samples: list[Sample], edges: list[Any], calculator: Calculator) -> list[Any]:
    """The weight of the values below each edge. Whole weights are Python's, so none overflows."""
    cuts: dict[Any, Any] = {}
    by_weight: dict[float, Any] = {}
    for values, weight, _ in samples:
        if values.dtype not in cuts:
            cuts[values.dtype] = calculator.put(_comparable(edges, values.dtype))
        counts = calculator.xp.searchsorted(values, cuts[values.dtype])
        by_weight[weight] = by_weight[weight] + counts if weight in by_weight else counts
    weighed = [[n * weight for n in counts.tolist()] for weight, counts in by_weight.items()]
    return weighed[0] if len(weighed) == 1 else list(map(sum, zip(*weighed, strict=True)))


def _comparable(edges: list[Any], dtype: Any) -> Any:
    """The edges in a dtype that compares exactly with values of another."""
    if edges and isinstance(edges[0], int):
        with contextlib.suppress(OverflowError):
            return np.array(edges, np.uint64 if dtype == np.uint64 else np.int64)
        return np.array(edges, object)
    return np.array(edges, object if dtype == np.object_ else None)


def _positions(count: int, wanted: int, number: int) -> Any:
    """One place in each of `wanted` equal stretches, at random so that no period is favoured."""
    start = number * wanted % (2 * SAMPLE - wanted)
    places = _jitter()[start : start + wanted] + np.arange(wanted)
    return (places * ((count - 0.5) / wanted)).astype(np.intp)


@functools.cache
def _jitter() -> Any:
    return np.random.default_rng(0).random(2 * SAMPLE, np.float32)
