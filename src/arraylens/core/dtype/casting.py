"""NumPy's five casting modes, carried over to the numbers that NumPy lacks."""

from typing import Literal, get_args

from arraylens.core.dtype.base import NUMBER_KINDS, BaseDType

Casting = Literal["no", "equiv", "safe", "same_kind", "unsafe"]

MODES: tuple[Casting, ...] = get_args(Casting)
"""Strictest first. Each allows all that those before it do."""


_UNITS = ("Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as")


def fits_in(source: BaseDType, target: BaseDType) -> bool:
    """Whether every value of one dtype is a value of the other. Missing values are set aside."""
    if source.name == target.name:
        return True
    ours, theirs = source.format, target.format
    if not ours or not theirs or not (source.is_number and target.is_number):
        return False
    return ours.fits_in(theirs) and (source.kind != "complex" or target.kind == "complex")


def strictest(source: BaseDType, target: BaseDType) -> Casting | None:
    """The strictest mode that allows a cast; None for a pair that these rules do not cover."""
    kinds = source.kind, target.kind
    if source.name == target.name:
        return "no" if source.byteorder == target.byteorder else "equiv"
    if target.kind == "object":
        return "safe"
    if source.is_number and target.is_number:
        if NUMBER_KINDS.index(source.kind) > NUMBER_KINDS.index(target.kind):
            return "unsafe"
        # NumPy calls these safe, although they round integers past 2**53.
        rounds = source.name in ("int64", "uint64") and target.name in ("float64", "complex128")
        return "safe" if rounds or fits_in(source, target) else "same_kind"
    if source.kind == target.kind and source.unit in _UNITS and target.unit in _UNITS:
        start, end = _UNITS.index(source.unit), _UNITS.index(target.unit)
        # A span of months is no fixed number of days.
        if source.kind == "timedelta" and (start < 2) != (end < 2):
            return "unsafe"
        return "safe" if start <= end else "same_kind"
    if kinds in (("string", "string"), ("bytes", "bytes")) and source.itemsize and target.itemsize:
        return "safe" if source.itemsize <= target.itemsize else "same_kind"
    untyped = source.kind in ("object", "string", "bytes", "datetime", "timedelta")
    return "unsafe" if untyped and target.is_number else None
