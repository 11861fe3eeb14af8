"""Which floats a narrower dtype cannot hold, found from their bits.

That moves less memory than a cast there and back, and serves the dtypes that NumPy lacks.
"""

import contextlib
from typing import Any, NamedTuple

import numpy as np

from arraylens.core.dtype.formats import Format

Mask = Any
"""An array of booleans, or one boolean that stands for them all."""


class Grid(NamedTuple):
    """The multiples of `2**grain` that have at most `digits` binary digits."""

    digits: int
    grain: int


INTEGERS = Grid(2**16, 0)
_FLOAT32 = Grid(24, -149)
_BY_ITEMSIZE = {2: Grid(11, -24), 4: _FLOAT32, 8: Grid(53, -1074)}


def grid_of(numbers: Format) -> Grid:
    """The grid on which a dtype's values lie, whatever their range."""
    if not numbers.exponent_bits:
        return INTEGERS
    return Grid(numbers.precision, 1 - numbers.step.denominator.bit_length())


def off_grid(data: Any, grid: Grid, xp: Any = np) -> Mask:
    """The floats that fall between a grid's points. It may pick a NaN too."""
    if grid == INTEGERS:
        return xp.trunc(data) != data
    if data.dtype.itemsize > 8:  # no integer is wide enough for a long double's bits
        double = data.astype(np.float64)
        return (double != data) | off_grid(double, grid)
    own = _BY_ITEMSIZE[data.dtype.itemsize]
    if own.digits <= grid.digits:
        return False
    off = _has_low_bits(data, own.digits - grid.digits, xp)
    if off is True or grid.grain + grid.digits <= own.grain + own.digits:
        return off
    if xp is np and grid == _FLOAT32:  # the processor says whether a cast to it underflows
        with contextlib.suppress(FloatingPointError), np.errstate(under="raise"):
            data.astype(np.float32)
            return off
    steps = data * 2.0**-grid.grain  # its subnormals have fewer digits
    return off | (xp.round(steps) != steps)


def bits_of(data: Any) -> Any:
    """A view of a NumPy array's elements as unsigned integers."""
    return data.view(f"u{data.itemsize}")


def low_bits(data: Any, count: int) -> Any:
    """A copy of at least so many of each element's lowest bits, in as few bytes as hold them."""
    return bits_of(data).astype(np.min_scalar_type((1 << count) - 1))


def _has_low_bits(data: Any, count: int, xp: Any) -> Mask:
    if xp is not np:
        return (data.view(getattr(xp, f"int{8 * data.dtype.itemsize}")) & ((1 << count) - 1)) != 0
    low = low_bits(data, count)
    if count < 8 * low.itemsize:
        low &= (1 << count) - 1
    return True if low.min() else low != 0
