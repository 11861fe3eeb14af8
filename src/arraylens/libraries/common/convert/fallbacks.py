"""Which numeric dtype stands in for others, on the way from one library to another."""

import functools
import math
from collections.abc import Callable

from arraylens.core.dtype import COMPLEX128, FLOAT32, FLOAT64, DType, number
from arraylens.core.dtype.formats import COMPLEX_PARTS
from arraylens.core.dtype.spellings import STANDARD

_BY_SIZE = sorted(map(number, STANDARD), key=lambda dtype: dtype.itemsize or 0)


def is_number(dtype: DType) -> bool:
    """Whether each element is one number or boolean, and not a pair packed into a byte."""
    return dtype.is_number and not dtype.name.endswith("_x2")


@functools.lru_cache(maxsize=1024)
def contains(wide: DType, dtypes: frozenset[DType]) -> bool:
    """Whether a dtype holds every value of the others."""
    return all(dtype.fits_in(wide) for dtype in dtypes)


@functools.lru_cache(maxsize=1024)
def common_number(dtypes: frozenset[DType]) -> DType:
    """The smallest dtype that holds them all, or failing that the one that NumPy would take."""
    wholes = all(not dtype.is_inexact for dtype in dtypes)
    usual = (d for d in _BY_SIZE if d.name != "float16" and (wholes or not d.is_int))
    found = (dtype for dtype in (*dtypes, *usual) if contains(dtype, dtypes))
    return next(found, COMPLEX128 if any(d.kind == "complex" for d in dtypes) else FLOAT64)


def nearest_number(dtype: DType, holds: Callable[[DType], bool]) -> DType | None:
    """The dtype, or of those of its kind that a library has, the first that is wide enough."""
    if holds(dtype):
        return dtype
    kin = [d for d in _BY_SIZE if d.kind == dtype.kind and d.name != "float16" and holds(d)]
    return next((d for d in kin if contains(d, frozenset([dtype]))), kin[-1] if kin else None)


def has_nan(dtype: DType) -> bool:
    """Whether NaN can mark a missing value in a dtype."""
    return bool(dtype.format and dtype.format.nan)


def nan_carrier(dtype: DType) -> DType:
    """The dtype if it has a NaN, and otherwise the float in which its values are safest."""
    if has_nan(dtype):
        return dtype
    return FLOAT32 if contains(FLOAT32, frozenset([dtype])) else FLOAT64


def real_part(dtype: DType) -> DType:
    """The dtype of each part of a complex number; any other dtype itself."""
    return number(COMPLEX_PARTS[dtype.name]) if dtype.name in COMPLEX_PARTS else dtype


def bounds(dtype: DType, sources: frozenset[DType]) -> tuple[int | float, int | float]:
    """The least and greatest values of a dtype that the sources can express too."""
    limits = [format for format in (dtype.format, *(s.format for s in sources)) if format]
    low, high = max(f.lowest for f in limits), min(f.highest for f in limits)
    spare = max(int(high).bit_length() - min(f.precision for f in limits), 0)
    if dtype.is_int or all(source.is_int for source in sources):
        return math.ceil(low), int(high) >> spare << spare
    return float(low), float(high)
