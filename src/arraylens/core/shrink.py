"""Shrinks shapes and strides to a few elements, and reads a small result back at full size.

Each distinct length is relabelled with a prime of its own. Lengths that were equal stay equal,
and a length in the result, being a product of labels, says which real lengths it came from.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from arraylens.core.descriptor import Shape

Length = int | str | None
Ints = tuple[int, ...]


class Scale(NamedTuple):
    """The label of each length. Any other length, such as 0 or 1, stands for itself."""

    labels: dict[Length, int]

    def shrink(self, shape: Shape) -> Ints:
        """A shape in labels."""
        return tuple([self.labels.get(length, length) for length in shape])  # type: ignore[misc, arg-type]

    def grow(self, small: int) -> Length:
        """The real length for a product of labels and plain numbers."""
        factors: list[Length] = []
        for length, label in self.labels.items():
            while small > 1 and small % label == 0:
                small //= label
                factors.append(length)
        if len(factors) == 1 and small == 1:
            return factors[0]
        known = [factor for factor in factors if isinstance(factor, int)]
        return small * math.prod(known) if len(known) == len(factors) else None


@functools.lru_cache(maxsize=1024)
def scale_for(
    shapes: tuple[Shape, ...], kept: Ints = (), factors: Ints = (), skip: int = 0
) -> Scale:
    """Labels for the lengths in some shapes.

    The `kept` lengths stay as they are, and no sum of them can be taken for a label. No label
    divides any of the `factors`. Another `skip` gives other labels.
    """
    lengths = {length for shape in shapes for length in shape} - {0, 1, *kept}
    ordered = sorted(lengths, key=lambda n: (0, n) if isinstance(n, int) else (1, str(n)))
    free = (p for p in _primes(sum(kept) + 1) if all(factor % p for factor in factors if factor))
    return Scale(dict(zip(ordered, itertools.islice(free, skip, None), strict=False)))


def _primes(start: int) -> Iterator[int]:
    for number in itertools.count(max(start, 2)):
        if all(number % divisor for divisor in range(2, math.isqrt(number) + 1)):
            yield number


@functools.lru_cache(maxsize=1024)
def shrink_strides(shape: Ints, strides: Ints, itemsize: int, small: Ints) -> Ints:
    """Strides in elements for a `small` shape, with the order, signs and gaps of the real ones."""
    found = [0] * len(shape)
    next_real, next_small = itemsize, 1  # where an axis lies if it leaves no gap
    last_real = last_small = 0
    for axis in sorted(range(len(shape)), key=lambda axis: (abs(strides[axis]), shape[axis])):
        real = abs(strides[axis])
        if not real:
            continue
        if real == next_real:
            last_small = next_small
        elif shape[axis] <= 1 and real < next_real:
            last_small += real != last_real
        elif real != last_real or last_small < next_small:
            last_small = max(next_small, last_small) + 1
        last_real = real
        found[axis] = last_small if strides[axis] > 0 else -last_small
        if shape[axis] > 1:
            next_real, next_small = real * shape[axis], last_small * small[axis]
    return tuple(found)


@functools.lru_cache(maxsize=1024)
def dense_like(shape: Ints, small: Ints, small_strides: Ints, itemsize: int) -> Ints | None:
    """The strides of a new array whose axes are in the order of a small one's, if that is dense."""
    found = [0] * len(shape)
    real = tiny = itemsize
    for axis in sorted(range(len(shape)), key=lambda a: (small_strides[a], small[a], -a)):
        if small[axis] > 1 and small_strides[axis] != tiny and 0 not in small:
            return None
        found[axis] = real
        real, tiny = real * max(shape[axis], 1), tiny * small[axis]
    return tuple(found)


def reshaped(shape: Sequence[int], strides: Sequence[int], new: Sequence[int]) -> Ints | int:
    """The strides of a non-empty row-major reshape, or else an axis that the next cannot join."""
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    found: list[int] = []
    left, step = 1, strides[axes[-1]] if axes else strides[-1]
    for length in reversed(new):
        while left % length:
            axis = axes.pop()
            if left == 1:
                step = strides[axis]
            elif strides[axis] != step * left:
                return axis
            left *= shape[axis]
        found.append(step)
        left, step = left // length, step * length
    return tuple(reversed(found))


def broadcast_strides(shape: Sequence[int], strides: Sequence[int], new: Sequence[int]) -> Ints:
    """The strides of a view that repeats an array to a larger shape."""
    added = len(new) - len(shape)
    kept = (s if n == m else 0 for n, s, m in zip(shape, strides, new[added:], strict=True))
    return (0,) * added + tuple(kept)
