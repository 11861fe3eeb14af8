"""The narrowest dtype that holds every value exactly, found from the values' bits and range."""

import functools
from typing import Any, NamedTuple

import numpy as np

from arraylens.analysis.values.moments import Moments
from arraylens.model.dtype import DType, number

_DIGITS = {4: 24, 8: 53}
_NATIVE = {24: "float32", 53: "float64"}  # a cast to these is quicker than a look at the bits
_GLANCE = 16
_PART = 2**15

_KINDS = {
    "int": ("int", "uint"),
    "uint": ("uint", "int"),
    "float": ("float", "int", "uint"),
    "complex": ("complex", "float", "int", "uint"),
}

Grid = tuple[int, int]
"""The numbers of at most `digits` binary digits that are multiples of `2**grain`."""

_WHOLE: Grid = (2**16, 0)


class _Candidate(NamedTuple):
    dtype: DType
    grid: Grid
    low: float
    high: float


@functools.cache
def grids_to_test(dtype: DType, offered: tuple[str, ...]) -> frozenset[Grid]:
    """The grids of the dtypes that might replace `dtype`."""
    return frozenset(found.grid for found in _candidates(dtype, offered))


def surviving(grids: frozenset[Grid], data: Any, xp: Any) -> frozenset[Grid]:
    """Those of the grids on which every number in a block of finite floats lies."""
    parts = [data]
    if xp is np:
        # Most data leaves every grid at a glance. The rest is tested in parts that stay in cache.
        glance = data[:_GLANCE].tolist()
        grids = frozenset(g for g in grids if all(_is_on(value, *g) for value in glance))
        parts = [data[start : start + _PART] for start in range(0, len(data), _PART)]
    return frozenset(grid for grid in grids if all(_are_on(part, *grid, xp) for part in parts))


def narrowest(
    dtype: DType,
    offered: tuple[str, ...],
    grids: frozenset[Grid],
    parts: tuple[Moments, ...],
    all_finite: bool,
) -> DType:
    """The smallest of the offered dtypes that holds the values; `dtype` if none is smaller."""
    imaginary = len(parts) > 1 and bool(parts[1].low or parts[1].high or not all_finite)
    for found in _candidates(dtype, offered):
        kind = found.dtype.kind
        if (
            found.grid in grids
            and all(found.low <= part.low and part.high <= found.high for part in parts)
            and (all_finite or kind in ("float", "complex"))
            and (kind == "complex" or not imaginary)
        ):
            return found.dtype
    return dtype


@functools.cache
def _candidates(dtype: DType, offered: tuple[str, ...]) -> list[_Candidate]:
    """Smaller dtypes, by size and then with the same kind first. Integers stay integers."""
    kinds = _KINDS.get(dtype.kind, ())
    found = []
    for other in map(number, offered):
        if other.kind in kinds and other.format and (other.itemsize or 0) < (dtype.itemsize or 0):
            held = other.format
            grid = (held.precision, 1 - held.step.denominator.bit_length())
            limits = float(held.lowest), float(held.highest)
            found.append(_Candidate(other, _WHOLE if other.is_int else grid, *limits))
    return sorted(found, key=lambda each: (each.dtype.itemsize, kinds.index(each.dtype.kind)))


def _is_on(value: Any, digits: int, grain: int) -> bool:
    top, bottom = value.as_integer_ratio()
    used = top.bit_length() - (top & -top).bit_length() + 1
    return bool(used <= digits and bottom.bit_length() <= 1 - grain)


def _are_on(data: Any, digits: int, grain: int, xp: Any) -> bool:
    size = data.dtype.itemsize
    if native := _NATIVE.get(digits):
        return bool((xp.asarray(data, dtype=getattr(xp, native)) == data).all())
    if size not in _DIGITS:  # a long double, which must first be a double
        return _are_on(data, 53, 0, xp) and _are_on(data.astype(xp.float64), digits, grain, xp)
    if digits < _DIGITS[size]:
        bits = data.view(xp.int32 if size == 4 else xp.int64)
        if ((bits & (2 ** (_DIGITS[size] - digits) - 1)) != 0).any():
            return False
    if size == 4 and grain < -126:
        return True  # the exponents are the same, so the digits have settled it
    scaled = data * 2.0**-grain if grain else data  # what overflows was whole already
    return bool((xp.round(scaled) == scaled).all())
