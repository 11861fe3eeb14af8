"""The narrowest dtype that holds every value exactly, found from the values' bits and range."""

import functools
from typing import Any, NamedTuple

import numpy as np

from arraylens.core.dtype import DType, number
from arraylens.core.dtype.base import INEXACT_KINDS
from arraylens.features.values.exactness import Grid, Mask, grid_of, off_grid
from arraylens.features.values.moments import Moments

_GLANCE = 16
_PART = 2**15

_KINDS = {
    "int": ("int", "uint"),
    "uint": ("uint", "int"),
    "float": ("float", "int", "uint"),
    "complex": ("complex", "float", "int", "uint"),
}


class _Candidate(NamedTuple):
    dtype: DType
    grid: Grid
    low: float
    high: float


@functools.cache
def grids_to_test(dtype: DType, offered: tuple[str, ...]) -> frozenset[Grid]:
    """The grids of the dtypes that might replace `dtype`."""
    return frozenset(candidate.grid for candidate in _candidates(dtype, offered))


def surviving(grids: frozenset[Grid], data: Any, xp: Any) -> frozenset[Grid]:
    """The grids on which every number in a block of finite floats lies."""
    parts = [data]
    if xp is np:
        # Most data leaves every grid at a glance. The rest is tested in parts that stay in cache.
        starts = range(_GLANCE, len(data), _PART)
        parts = [data[:_GLANCE], *(data[start : start + _PART] for start in starts)]
    return frozenset(g for g in grids if not any(_any(off_grid(part, g, xp)) for part in parts))


def narrowest(
    dtype: DType,
    offered: tuple[str, ...],
    grids: frozenset[Grid],
    parts: tuple[Moments, ...],
    all_finite: bool,
) -> DType:
    """The smallest of the offered dtypes that holds the values; `dtype` if none is smaller."""
    imaginary = len(parts) > 1 and bool(parts[1].low or parts[1].high or not all_finite)
    for candidate in _candidates(dtype, offered):
        kind = candidate.dtype.kind
        if (
            candidate.grid in grids
            and all(candidate.low <= part.low and part.high <= candidate.high for part in parts)
            and (all_finite or kind in INEXACT_KINDS)
            and (kind == "complex" or not imaginary)
        ):
            return candidate.dtype
    return dtype


@functools.cache
def _candidates(dtype: DType, offered: tuple[str, ...]) -> list[_Candidate]:
    """Smaller dtypes, by size and then with the same kind first. Integers stay integers."""
    kinds = _KINDS.get(dtype.kind, ())
    candidates = []
    for other in map(number, offered):
        if other.kind in kinds and other.format and (other.itemsize or 0) < (dtype.itemsize or 0):
            held = other.format
            limits = float(held.lowest), float(held.highest)
            candidates.append(_Candidate(other, grid_of(held), *limits))
    return sorted(candidates, key=lambda each: (each.dtype.itemsize, kinds.index(each.dtype.kind)))


def _any(mask: Mask) -> bool:
    return mask if type(mask) is bool else bool(mask.any())
