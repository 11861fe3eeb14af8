"""An element type, in terms that no single library owns."""

import functools
import sys
from collections.abc import Iterable
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any, Literal

from msgspec.structs import replace

from arraylens.core.document import Block
from arraylens.core.dtype import casting, spellings, words
from arraylens.core.dtype.base import BaseDType, DTypeKind
from arraylens.core.dtype.casting import Casting
from arraylens.core.record import Record, strict_json

Limit = int | float | Decimal
"""A Decimal only for a long double, whose range is beyond a float's."""

_FILLS: dict[str, bool | int | float | complex | str | bytes] = {
    "bool": False,
    "int": 0,
    "uint": 0,
    "float": 0.0,
    "complex": 0j,
    "string": "",
    "bytes": b"",
}
# Kinds that the libraries each lay out in their own ways, so that no table can say "none".
_OPEN_KINDS = ("list", "decimal", "categorical", "struct", "other")
_DERIVED = (
    *("description", "aliases", "bits", "is_int", "is_float", "min", "max", "eps"),
    *("smallest_normal", "largest_exact_integer", "fill_value", "torch_classes"),
    *("equivalents", "casts"),
)
_BYTE_ORDERS: dict[str, Literal["big", "little"]] = {"<": "little", ">": "big", "!": "big"}
_CAST_TARGETS = (*spellings.REALS, "bfloat16", "complex64", "complex128")


class Field(Record, frozen=True):
    """One field of a structured dtype. `shape` is that of a sub-array field."""

    name: str
    dtype: "DType"
    offset: int | None = None
    shape: tuple[int, ...] = ()


class DType(BaseDType, frozen=True):
    """An element type.

    `name` is library-neutral where the type is (`float32`), and otherwise the library's own
    (`<U5`). `spelling` is how the value's library writes it, when that differs from `name`
    (`Int64`, `>f4`). `byteorder` is set only when it is not this machine's.

    Every row carries one, so all else is worked out when asked for. None of it imports a library.
    """

    fields: tuple[Field, ...] = ()

    @property
    def min(self) -> Limit | None:
        """The least finite value."""
        return self.format and self._limit(self.format.lowest)

    @property
    def max(self) -> Limit | None:
        """The greatest finite value."""
        return self.format and self._limit(self.format.highest)

    @property
    def eps(self) -> float | None:
        """The gap between 1 and the next value of a floating-point type."""
        return 2.0 ** (1 - self.format.precision) if self.format and self.is_inexact else None

    @property
    def smallest_normal(self) -> Limit | None:
        """The least positive value of a floating-point type that has full precision."""
        return self._limit(self.format.smallest_normal) if self.format and self.is_inexact else None

    @property
    def largest_exact_integer(self) -> int | None:
        """The integer up to which every positive one is held exactly."""
        return self.format and self.format.largest_exact_integer

    @property
    def fill_value(self) -> bool | int | float | complex | str | bytes | None:
        """The Python value that stands for zero or for nothing, if the dtype holds one."""
        return None if self.format and self.format.lowest > 0 else _FILLS.get(self.kind)

    @property
    def same_width(self) -> "DType | None":
        """The float as wide as this integer, or the integer as wide as this float."""
        name = f"{'float' if self.is_int else 'int'}{self.bits}"
        exists = (self.is_int or self.is_float) and name in spellings.STANDARD
        return number(name) if exists else None

    @property
    def aliases(self) -> tuple[str, ...]:
        """Other names for it. One that a library reads in its own way has that library's prefix."""
        return spellings.ALIASES.get(self.name, ())

    @property
    def torch_classes(self) -> tuple[str, ...]:
        """torch's older tensor classes, such as `torch.cuda.FloatTensor`."""
        return spellings.torch_classes(self.name)

    @property
    def equivalents(self) -> dict[str, str | None]:
        """Code for it in each library: None where there is none, absent where that is unknown."""
        found = {library: spell(self) for library, spell in spellings.SPELLERS.items()}
        settled = self.kind not in _OPEN_KINDS or self.name in spellings.NUMBER_NAMES
        return {library: code for library, code in found.items() if code or settled}

    @property
    def description(self) -> str:
        """The dtype in a few words."""
        return words.describe(self)

    @property
    def casts(self) -> dict[Casting, tuple[str, ...]]:
        """For each of NumPy's casting modes, the common dtypes to which it allows a cast."""
        itself = [self, replace(self, byteorder=None, spelling=None)] if self.byteorder else [self]
        if self.kind in ("datetime", "timedelta") and not self.zone:
            itself += (temporal(self.kind, unit) for unit in ("D", "s", "ms", "us", "ns"))
        targets = (*itself, *map(number, _CAST_TARGETS), OBJECT)
        found = {t.name if not t.byteorder else str(t): self.casting_to(t) for t in targets}
        return {
            mode: tuple(name for name, least in found.items() if least in casting.MODES[: rank + 1])
            for rank, mode in enumerate(casting.MODES)
        }

    def casting_to(self, other: "DType") -> Casting | None:
        """The strictest of NumPy's modes that allows the cast, if its rules cover the pair."""
        return casting.strictest(self, other)

    def fits_in(self, other: "DType") -> bool:
        """Whether every value survives a cast. Stricter than `safe`: int64 does not fit float64."""
        return casting.fits_in(self, other)

    def to_dict(self) -> dict[str, Any]:
        """The fields, and what follows from them. Inside a descriptor it has only the fields."""
        derived = {name: getattr(self, name) for name in _DERIVED}
        derived["same_width"] = self.same_width and self.same_width.name
        for name, value in derived.items():
            if isinstance(value, Decimal | bytes):  # JSON has neither
                derived[name] = value.decode() if isinstance(value, bytes) else str(value)
        return super().to_dict() | {name: strict_json(value) for name, value in derived.items()}

    def _limit(self, value: Fraction) -> Limit:
        if not self.is_inexact:
            return int(value)
        if not value or sys.float_info.min <= abs(value) <= sys.float_info.max:
            return float(value)
        return Context(prec=21).divide(value.numerator, value.denominator)

    def _layout(self) -> Iterable[Block]:
        from arraylens.features.describe.dtype_layout import card

        return card(self)


BOOL = DType("bool", "bool", 1)
INT64 = DType("int64", "int", 8)
UINT64 = DType("uint64", "uint", 8)
FLOAT32 = DType("float32", "float", 4)
FLOAT64 = DType("float64", "float", 8)
COMPLEX64 = DType("complex64", "complex", 8)
COMPLEX128 = DType("complex128", "complex", 16)
OBJECT = DType("object", "object", 8)

_KIND_BY_PREFIX: dict[str, DTypeKind] = {
    "bool": "bool",
    "int": "int",
    "uint": "uint",
    "float": "float",
    "bfloat": "float",
    "complex": "complex",
    "bcomplex": "complex",
    "qint": "quantized",
    "quint": "quantized",
}


def numeric(name: str, itemsize: int) -> DType:
    """The dtype with a library-neutral name, such as `uint8` or `float8_e4m3fn`."""
    kinds = (kind for prefix, kind in _KIND_BY_PREFIX.items() if name.startswith(prefix))
    return DType(name, next(kinds, "other"), itemsize)


@functools.cache
def number(name: str) -> DType:
    """The dtype with one of `spellings.NUMBER_NAMES`. A narrow type is stored in a whole byte."""
    bits = 16 if name == "bits16" else DType(name, "other", 1).bits or 8
    return numeric(name, -(-bits // 8))


def temporal(kind: Literal["datetime", "timedelta"], unit: str, zone: str | None = None) -> DType:
    """The dtype that counts `unit`s in 64 bits, under the name that NumPy or pandas gives it."""
    return DType(f"{kind}64[{unit}, {zone}]" if zone else f"{kind}64[{unit}]", kind, 8)


def ordered(dtype: DType, mark: str, spelling: str) -> DType:
    """The dtype in the byte order of a mark such as `>`, with its spelling if that is foreign."""
    order = _BYTE_ORDERS.get(mark, sys.byteorder)
    if order == sys.byteorder or dtype.itemsize == 1:
        return dtype
    return replace(dtype, byteorder=order, spelling=spelling)


def nullable(dtype: DType, spelling: str) -> DType:
    """The dtype as a library that tracks missing values has it, and as that library writes it."""
    return replace(dtype, nullable=True, spelling=None if spelling == dtype.name else spelling)
