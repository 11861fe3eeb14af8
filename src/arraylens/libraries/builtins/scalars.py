"""Python's numbers, strings and None, under the dtype that NumPy would give them."""

import functools
import sys
from collections.abc import Callable
from types import NoneType
from typing import Any

from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import BOOL, COMPLEX128, FLOAT64, INT64, OBJECT, UINT64, DType
from arraylens.core.text import clip
from arraylens.libraries.common.adapter import Adapter
from arraylens.libraries.common.introspect import package_of, type_name

PREVIEW = 60
"""The characters of a string that the panel shows."""

_LONGEST_SHOWN_INT = 256  # bits; turning an integer into digits takes quadratic time
_NATIVE = "<" if sys.byteorder == "little" else ">"
_SHOWN = (
    "datetime:datetime",
    "datetime:date",
    "datetime:time",
    "datetime:timedelta",
    "decimal:Decimal",
    "pathlib:PurePath",
    "uuid:UUID",
)
_TRUSTED = ("datetime", "zoneinfo", "decimal", "pathlib", "uuid", "pandas")

FIXED_DTYPES: dict[type, DType] = {bool: BOOL, float: FLOAT64, complex: COMPLEX128}


def int_dtype(value: int) -> DType:
    """The dtype that holds a Python integer."""
    if -(2**63) <= value < 2**63:
        return INT64
    return UINT64 if 0 <= value < 2**64 else OBJECT


def text_dtype(cls: type, length: int) -> DType:
    """The fixed-width dtype that holds a `str` or `bytes` of this length."""
    length = max(length, 1)
    if cls is str:
        return DType(f"{_NATIVE}U{length}", "string", 4 * length)
    return DType(f"|S{length}", "bytes", length)


def _describe_number(cls: type, value: Any, thorough: bool) -> Descriptor:
    dtype = FIXED_DTYPES.get(cls) or int_dtype(int.__int__(value))
    return Descriptor("scalar", type_name(value), "builtins", dtype, (), "cpu")


def _int_text(value: int) -> str:
    bits = int.bit_length(value)
    return int.__repr__(value) if bits <= _LONGEST_SHOWN_INT else f"an integer of {bits:,} bits"


def _number(cls: type, text: Callable[[Any], str]) -> Adapter:
    def fingerprint_many(values: list[Any]) -> object:
        # Turning floats into text is slow. Hashing a subclass would run its code.
        return hash(tuple(values)) if type(values[0]) is float else list(map(text, values))

    describe = functools.partial(_describe_number, cls)
    return Adapter("builtins", describe, text, preview=text, fingerprint_many=fingerprint_many)


def _text(cls: Any) -> Adapter:
    dtype = DType(cls.__name__, text_dtype(cls, 1).kind, None)

    def describe(value: object, thorough: bool) -> Descriptor:
        length = cls.__len__(value)
        return Descriptor("scalar", type_name(value), "builtins", dtype, (), "cpu", length=length)

    def fingerprint(value: object) -> object:
        return cls.__len__(value), hash(cls.__getitem__(value, slice(PREVIEW)))

    def preview(value: object) -> str:
        return clip(repr(cls.__getitem__(value, slice(PREVIEW))), PREVIEW)

    def lengths(values: list[Any]) -> object:
        return list(map(cls.__len__, values))

    return Adapter("builtins", describe, fingerprint, preview=preview, fingerprint_many=lengths)


def _shown(path: str) -> Adapter:
    """The adapter for a small value of the standard library, shown by that library's own `str`."""
    module, _, name = path.partition(":")

    def describe(value: object, thorough: bool) -> Descriptor:
        return Descriptor("object", type_name(value), module)

    def preview(value: object) -> str:
        # A subclass or a time zone from elsewhere would have its code run.
        zone = object.__getattribute__(value, "tzinfo") if name.endswith("time") else None
        known = all(part is None or package_of(type(part)) in _TRUSTED for part in (value, zone))
        return clip(str(value), PREVIEW) if known else ""

    return Adapter(None, describe, preview, preview=preview)


ADAPTERS: dict[type | str, Adapter] = {
    bool: _number(bool, repr),
    int: _number(int, _int_text),
    float: _number(float, float.__repr__),
    complex: _number(complex, complex.__repr__),
    str: _text(str),
    bytes: _text(bytes),
    NoneType: Adapter("builtins", lambda *_: Descriptor("none", "None", "builtins", shape=()), id),
    **{path: _shown(path) for path in _SHOWN},
}
