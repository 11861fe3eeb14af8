"""Stride arithmetic. Strides are in bytes throughout."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Literal

Order = Literal[
    "C",
    "Fortran",
    "channels_last",
    "permuted",
    "sliced",
    "reversed",
    "broadcast",
    "overlapping",
    "irregular",
]


def c_strides(shape: Sequence[int], itemsize: int) -> tuple[int, ...]:
    """The strides of a dense row-major array."""
    strides = []
    for length in reversed(shape):
        strides.append(itemsize)
        itemsize *= max(length, 1)
    return tuple(reversed(strides))


def span(shape: Sequence[int], strides: Sequence[int], itemsize: int) -> tuple[int, int]:
    """The half-open byte range that the elements cover, relative to the first element."""
    if 0 in shape:
        return 0, 0
    reaches = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
    return sum(r for r in reaches if r < 0), sum(r for r in reaches if r > 0) + itemsize


@functools.lru_cache(maxsize=4096)
def order_of(
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    itemsize: int,
    named: Literal["Fortran", "channels_last"] = "Fortran",
) -> Order:
    """Name a layout. `named` is the one permutation for which the array's library has a word."""
    axes = _moving_axes(shape, strides)
    if 0 in shape or not itemsize or _is_dense(axes, itemsize):
        return "C"
    if any(stride == 0 for _, stride in axes):
        return "broadcast"
    outermost_first = sorted(((n, abs(s)) for n, s in axes), key=lambda axis: -axis[1])
    if not _nests(outermost_first, itemsize):
        return "overlapping" if _surely_overlaps(outermost_first, itemsize) else "irregular"
    if any(stride < 0 for _, stride in axes):
        return "reversed"
    if not _is_dense(outermost_first, itemsize):
        return "sliced"
    if named == "Fortran":
        return named if _is_dense(axes[::-1], itemsize) else "permuted"
    if len(shape) not in (4, 5):
        return "permuted"
    moved = _moving_axes((shape[0], *shape[2:], shape[1]), (strides[0], *strides[2:], strides[1]))
    return named if _is_dense(moved, itemsize) else "permuted"


def flattens_in_place(shape: Sequence[int], strides: Sequence[int]) -> bool:
    """Whether one stride can walk all the elements in row-major order."""
    axes = _moving_axes(shape, strides)
    return 0 in shape or not axes or _is_dense(axes, axes[-1][1])


def _moving_axes(shape: Sequence[int], strides: Sequence[int]) -> list[tuple[int, int]]:
    # The stride of an axis of length 1 is never used, so libraries leave any number there.
    return [axis for axis in zip(shape, strides, strict=True) if axis[0] > 1]


def _is_dense(axes: Sequence[tuple[int, int]], step: int) -> bool:
    for length, stride in reversed(axes):
        if stride != step:
            return False
        step *= length
    return True


def _nests(axes: Sequence[tuple[int, int]], itemsize: int) -> bool:
    """Whether each axis steps clear of everything that the axes inside it cover."""
    covered = itemsize
    for length, stride in reversed(axes):
        if stride < covered:
            return False
        covered += (length - 1) * stride
    return True


def _surely_overlaps(axes: Sequence[tuple[int, int]], itemsize: int) -> bool:
    # Deciding overlap is NP-hard in general. These are the cases with a short proof.
    shape, strides = zip(*axes, strict=True)
    if strides[-1] < itemsize or math.prod(shape) * itemsize > span(shape, strides, itemsize)[1]:
        return True
    return any(
        t // math.gcd(s, t) < m and s // math.gcd(s, t) < n
        for (m, s), (n, t) in itertools.combinations(axes, 2)
    )
