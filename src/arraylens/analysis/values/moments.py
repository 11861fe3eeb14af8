"""The range, sum and sum of squares of real numbers, in a form that adds up without loss."""

import decimal
import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

# Enough digits that a variance survives the subtraction of a far larger squared mean.
_WIDE = decimal.Context(prec=90, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])
_exact, _add, _times = _WIDE.create_decimal, _WIDE.add, _WIDE.multiply

_ROW = 4096
_ONES = np.ones(_ROW)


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
    wide = xp.asarray(data, dtype=xp.float64)
    if xp is not np:
        return wide.sum().item(), xp.dot(wide, wide).item()
    # Short rows keep BLAS on one thread, and its rounding errors small.
    split = len(wide) % _ROW
    rest = wide[:split]
    total, squares = rest.dot(_ONES[:split]), rest.dot(rest)
    if split < len(wide):
        rows = wide[split:].reshape(-1, 1, _ROW)
        total += (rows @ _ONES).sum()
        squares += (rows @ rows.transpose(0, 2, 1)).sum()
    return float(total), float(squares)
