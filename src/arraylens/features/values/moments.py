"""The range, sum and sum of squares of real numbers, in a form that adds up without loss."""

import decimal
import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

# Enough digits that a variance survives the subtraction of a far larger squared mean.
_WIDE = decimal.Context(prec=90, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])
_ROOT = decimal.Context(prec=19, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])
_exact, _add, _times = _WIDE.create_decimal, _WIDE.add, _WIDE.multiply
_ZERO = Decimal(0)

_ROW = 8192  # BLAS stays on one thread for a row this short


class Moments(NamedTuple):
    """Of `count` finite numbers. `low` and `high` are among them, exactly."""

    count: int  # type: ignore[assignment]
    zeros: int
    low: Any
    high: Any
    total: Decimal
    squares: Decimal

    @property
    def mean(self) -> Decimal:
        """The mean, to far more digits than a float has."""
        return _WIDE.divide(self.total, self.count)

    def joined(self, other: "Moments") -> "Moments":
        """The moments of both sets of numbers."""
        return Moments(
            self.count + other.count,
            self.zeros + other.zeros,
            min(self.low, other.low),
            max(self.high, other.high),
            _add(self.total, other.total),
            _add(self.squares, other.squares),
        )

    def repeated(self, times: int) -> "Moments":
        """The moments of that many copies of the numbers."""
        sums = _times(self.total, times), _times(self.squares, times)
        return Moments(self.count * times, self.zeros * times, self.low, self.high, *sums)


def deviation(parts: Sequence[Moments]) -> Decimal:
    """The standard deviation of real numbers, or of complex ones from their two parts."""
    variance = _ZERO
    for part in parts:
        if part.low != part.high:
            spread = _WIDE.subtract(part.squares, _times(part.mean, part.total))
            variance = _add(variance, _WIDE.divide(spread, part.count))
    return _ROOT.sqrt(_ROOT.max(variance, _ZERO))


def exact_moments(numbers: Sequence[int | Decimal]) -> Moments:
    """The moments of numbers that no dtype holds."""
    with decimal.localcontext(_WIDE):
        total, squares = _exact(sum(numbers)), _exact(sum(n * n for n in numbers))
    return Moments(len(numbers), numbers.count(0), min(numbers), max(numbers), total, squares)


def count_true(mask: Any, xp: Any) -> Any:
    """How many elements of a mask are true. NumPy is far quicker to see that none is."""
    return 0 if xp is np and len(mask) > _ROW and not mask.any() else xp.count_nonzero(mask)


class Room:
    """Memory that one block after another is worked on in. Fresh memory is slow to touch."""

    def __init__(self) -> None:
        self.memory: Any = None

    def array(self, count: int, dtype: Any) -> Any:
        """An array that lasts until the next call. It starts a cache line, as BLAS prefers."""
        size = count * np.dtype(dtype).itemsize
        if self.memory is None or len(self.memory) < size:
            memory = np.empty(size + size // 64 + 64, np.uint8)  # the next may be a little longer
            self.memory = memory[-memory.ctypes.data % 64 :]
        return np.frombuffer(self.memory, dtype, count)


class MomentsReader:
    """Measures blocks of real numbers in float64. `xp` is the module that their arrays are of."""

    def __init__(self, xp: Any) -> None:
        self.xp, self.room = xp, Room()

    def moments(self, data: Any) -> Moments | None:
        """A block's moments, or None if it has a NaN or an infinity.

        Numbers that lie close together are first moved to zero, which is exact, and those whose
        squares would leave the range of float64 are scaled by a power of two.
        """
        # The cast is exact. It goes first, since it is slow enough to hide the wait for memory.
        wide = self._in_float64(data) if data.dtype.itemsize < 8 else data
        ends = data.min(), data.max()  # a GPU is given both before either is awaited
        low, high = ends[0].item(), ends[1].item()
        if not (-math.inf < low and high < math.inf):
            return None
        count = len(data)
        if low == high:
            sums = _moved(_ZERO, _ZERO, count, low)
            return Moments(count, 0 if low else count, low, high, *sums)
        zeros = count_true(data == 0, self.xp) if low <= 0 <= high else 0
        anchor = low if high - low < min(abs(low), abs(high)) else 0
        reach = max(high - anchor, anchor - low)
        if 1e-100 < reach < 1e100:
            total, squares = self._sums(self._in_float64(wide, anchor))
        else:
            power = -int(np.frexp(reach)[1]) // 2
            half = type(reach)(2) ** power  # the whole factor may not be representable
            total, squares = self._sums(self._in_float64((wide - anchor) * half * half))
            unit = _WIDE.power(4, -power)
            total, squares = _times(total, unit), _times(squares, _times(unit, unit))
        return Moments(count, int(zeros), low, high, *_moved(total, squares, count, anchor))

    def _in_float64(self, data: Any, less: Any = 0) -> Any:
        """`data - less`, which lasts until the next call."""
        xp, count = self.xp, len(data)
        if xp is not np or count <= _ROW or (data.dtype == np.float64 and not less):
            return xp.asarray(data - less if less else data, dtype=xp.float64)
        room = self.room.array(count, np.float64)
        if less:
            return np.subtract(data, less, out=room)
        np.copyto(room, data)
        return room

    def _sums(self, wide: Any) -> tuple[Decimal, Decimal]:
        if self.xp is not np:
            # A dot product would make cuBLAS take a workspace of up to 32 MiB, and keep it.
            total, length = wide.sum(), self.xp.linalg.norm(wide)
            squares = float(length) ** 2
        elif len(wide) <= _ROW:
            total, squares = wide.sum(), wide.dot(wide)
        else:
            split = len(wide) - len(wide) % _ROW
            rows, rest = wide[:split].reshape(-1, _ROW), wide[split:]
            squares = np.matmul(rows[:, None], rows[:, :, None]).sum() + rest.dot(rest)
            total = np.einsum("ij->i", rows).sum() + rest.sum()  # twice as fast as `sum`
        return _exact(float(total)), _exact(float(squares))


def _moved(total: Decimal, squares: Decimal, count: int, by: Any) -> tuple[Decimal, Decimal]:
    """The sums after a number is added to each element."""
    if not by:
        return total, squares
    with decimal.localcontext(_WIDE):
        top, bottom = by.as_integer_ratio()
        shift = Decimal(top) / bottom
        return total + count * shift, squares + shift * (2 * total + count * shift)
