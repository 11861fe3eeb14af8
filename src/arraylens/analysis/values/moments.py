"""The range, sum and sum of squares of real numbers, in a form that adds up without loss."""

import decimal
import math
import threading
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

# Enough digits that a variance survives the subtraction of a far larger squared mean.
_WIDE = decimal.Context(prec=90, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])
_exact, _add, _times = _WIDE.create_decimal, _WIDE.add, _WIDE.multiply

# Rows this short keep BLAS on one thread, and this many of them stay in a core's own cache.
_ROWS, _ROW = 8, 8192
_scratch = threading.local()


class Moments(NamedTuple):
    """`low` and `high` are elements, exactly."""

    low: Any
    high: Any
    total: Decimal
    squares: Decimal

    def joined(self, other: "Moments") -> "Moments":
        """The moments of both sets of numbers."""
        return Moments(
            min(self.low, other.low),
            max(self.high, other.high),
            _add(self.total, other.total),
            _add(self.squares, other.squares),
        )

    def repeated(self, times: int) -> "Moments":
        """The moments of that many copies of the numbers."""
        return Moments(self.low, self.high, _times(self.total, times), _times(self.squares, times))

    def mean(self, count: int) -> Decimal:
        """The mean, given how many numbers there are."""
        return _WIDE.divide(self.total, count)


def deviation(parts: Sequence[Moments], count: int) -> Decimal:
    """The standard deviation of real numbers, or of complex ones from their two parts."""
    with decimal.localcontext(_WIDE):
        spread = (p.squares / count - p.mean(count) ** 2 for p in parts if p.low != p.high)
        return max(sum(spread, Decimal(0)), Decimal(0)).sqrt(decimal.Context(prec=25, traps=[]))


def block_moments(data: Any, low: Any, high: Any, xp: Any) -> Moments:
    """The moments of a block of finite numbers, whose range is known.

    Sums are taken in float64. Numbers that lie close together are first moved to zero, which is
    exact, and those whose squares would leave its range are scaled by a power of two.
    """
    anchor, total, squares = 0, Decimal(0), Decimal(0)
    if low == high:
        anchor = low
    else:
        if high - low < min(abs(low), abs(high)):
            anchor, data = low, data - low
        reach = max(high - anchor, anchor - low)
        if 1e-100 < reach < 1e100:
            total, squares = map(_exact, _sums(data, xp))
        else:
            power = int(np.frexp(reach)[1])
            half = type(reach)(2) ** (-power // 2)  # the whole factor may not be representable
            unit = _WIDE.power(2, -2 * (-power // 2))
            total, squares = map(_exact, _sums(data * half * half, xp))
            total, squares = _times(total, unit), _times(squares, _times(unit, unit))
    if anchor:
        with decimal.localcontext(_WIDE):
            shift, count = _decimal(anchor), len(data)
            squares += shift * (2 * total + count * shift)
            total += count * shift
    return Moments(low, high, total, squares)


def exact_moments(numbers: Sequence[int | Decimal]) -> Moments:
    """The moments of numbers that no dtype holds."""
    with decimal.localcontext(_WIDE):
        total, squares = _exact(sum(numbers)), _exact(sum(n * n for n in numbers))
    return Moments(min(numbers), max(numbers), total, squares)


def is_finite(number: Any) -> bool:
    """`math.isfinite`, without rounding a long double to infinity first."""
    return bool(-math.inf < number < math.inf)


def _decimal(number: Any) -> Decimal:
    if isinstance(number, int | float):
        return _exact(number)
    return _WIDE.divide(*number.as_integer_ratio())


def _sums(data: Any, xp: Any) -> tuple[float, float]:
    """The sum and the sum of squares, in float64."""
    if xp is not np or len(data) <= _ROW:
        wide = xp.asarray(data, dtype=xp.float64)
        return wide.sum().item(), xp.dot(wide, wide).item()
    ones, room = _room()
    split = len(data) % _ROW
    whole = data[split:].reshape(-1, _ROW)
    totals, squares = np.empty((2, len(whole), 1, 1))
    for start in range(0, len(whole), _ROWS):
        part = slice(start, start + _ROWS)
        rows = whole[part]
        if rows.dtype != room.dtype:
            room[: len(rows)] = rows
            rows = room[: len(rows)]
        np.matmul(rows[:, None], ones[:, None], out=totals[part])
        np.matmul(rows[:, None], rows[:, :, None], out=squares[part])
    rest = _sums(data[:split], xp) if split else (0.0, 0.0)
    return rest[0] + totals.sum().item(), rest[1] + squares.sum().item()


def _room() -> tuple[Any, Any]:
    """This thread's row of ones and rows to cast into. BLAS is faster on whole cache lines."""
    if not hasattr(_scratch, "rows"):
        memory = np.ones((_ROWS + 1) * _ROW + 8)
        rows = memory[-memory.ctypes.data % 64 // 8 :][: (_ROWS + 1) * _ROW].reshape(-1, _ROW)
        _scratch.rows = rows[0], rows[1:]
    found: tuple[Any, Any] = _scratch.rows
    return found
