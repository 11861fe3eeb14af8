"""The narrowest dtype that holds every value exactly, found from the values' bits and range."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from arraylens.analysis.values.moments import Moments
from arraylens.model.dtype import DType, numeric


class _Format(NamedTuple):
    """A dtype's numbers: multiples of `2**grain` in a range, of at most `digits` binary digits."""

    dtype: DType
    low: float
    high: float
    digits: int
    grain: int


def _integers(bits: int) -> tuple[_Format, _Format]:
    signed, unsigned = numeric(f"int{bits}", bits // 8), numeric(f"uint{bits}", bits // 8)
    half = 2 ** (bits - 1)
    return _Format(signed, -half, half - 1, 999, 0), _Format(unsigned, 0, 2 * half - 1, 999, 0)


def _floats(name: str, itemsize: int, digits: int, exponent: int) -> _Format:
    largest = math.ldexp(2 - 2.0 ** (1 - digits), exponent)
    return _Format(numeric(name, itemsize), -largest, largest, digits, 2 - exponent - digits)


_FLOAT32 = _floats("float32", 4, 24, 127)
_FORMATS = {
    found.dtype.name: found
    for found in (
        *_integers(8),
        *_integers(16),
        *_integers(32),
        _floats("float16", 2, 11, 15),
        _floats("bfloat16", 2, 8, 127),
        _FLOAT32,
        _floats("float64", 8, 53, 1023),
        _FLOAT32._replace(dtype=numeric("complex64", 8)),
    )
}
_DIGITS = {4: 24, 8: 53}
_NATIVE = {24: "float32", 53: "float64"}  # a cast to these is quicker than a look at the bits
_GLANCE = 16
_PART = 2**15

Grid = tuple[int, int]
"""The `digits` and `grain` of a format: all that matters about it but its range."""


@functools.cache
def grids_to_test(dtype: DType, offered: tuple[str, ...]) -> frozenset[Grid]:
    """The grids of the dtypes that might replace `dtype`."""
    return frozenset(found[3:] for found in _candidates(dtype, offered))


def surviving(grids: frozenset[Grid], data: Any, xp: Any) -> frozenset[Grid]:
    """Those of the grids on which every number in a block of finite floats lies."""
    parts = [data]
    if xp is np:
        # Most data leaves every grid at a glance. The rest is tested in parts that stay in cache.
        glance = data[:_GLANCE].tolist()
        grids = frozenset(g for g in grids if all(_is_on(number, *g) for number in glance))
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
            found[3:] in grids
            and all(found.low <= part.low and part.high <= found.high for part in parts)
            and (all_finite or kind in ("float", "complex"))
            and (kind == "complex" or not imaginary)
        ):
            return found.dtype
    return dtype


@functools.cache
def _candidates(dtype: DType, offered: tuple[str, ...]) -> list[_Format]:
    """Smaller dtypes, by size and then with the same kind first. Integers stay integers."""
    kinds = {
        "int": ("int", "uint"),
        "uint": ("uint", "int"),
        "float": ("float", "int", "uint"),
        "complex": ("complex", "float", "int", "uint"),
    }.get(dtype.kind, ())
    ranked = [
        (found.dtype.itemsize or 0, kinds.index(found.dtype.kind), rank, found)
        for rank, found in enumerate(_FORMATS.values())
        if found.dtype.name in offered and found.dtype.kind in kinds
    ]
    return [found for size, _, _, found in sorted(ranked) if size < (dtype.itemsize or 0)]


def _is_on(number: Any, digits: int, grain: int) -> bool:
    top, bottom = number.as_integer_ratio()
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
