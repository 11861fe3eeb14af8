"""The kinds of dtype, and a dtype's stored fields. The other modules here build on these."""

import math
import re
from typing import Any, Literal

from arraylens.core.dtype.formats import COMPLEX_PARTS, Format, format_of
from arraylens.core.record import Record

DTypeKind = Literal[
    "bool",
    "int",
    "uint",
    "float",
    "complex",
    "decimal",
    "quantized",
    "string",
    "bytes",
    "datetime",
    "timedelta",
    "categorical",
    "struct",
    "list",
    "object",
    "other",
]


NUMBER_KINDS = ("bool", "uint", "int", "float", "complex")
"""In the order in which `same_kind` lets a cast go."""


_TEMPORAL = re.compile(r"(?:datetime|timedelta)64\[(\w+)(?:, (.+))?\]")


INEXACT_KINDS = ("float", "complex")
"""The kinds that have NaN and infinity, and that round."""


class BaseDType(Record, frozen=True):
    """The stored part of a `DType`, from which its casts, spellings and words are worked out."""

    name: str
    kind: DTypeKind
    itemsize: int | None
    byteorder: Literal["big", "little"] | None = None
    nullable: bool = False
    spelling: str | None = None
    fields: tuple[Any, ...] = ()

    def __str__(self) -> str:
        return self.spelling or self.name

    @property
    def unit(self) -> str | None:
        """The unit of a datetime or timedelta, in NumPy's letters."""
        match = _TEMPORAL.fullmatch(self.name)
        return match[1] if match else "D" if self.name == "date32" else None

    @property
    def zone(self) -> str | None:
        """The time zone of a datetime."""
        match = _TEMPORAL.fullmatch(self.name)
        return match[2] if match else None

    @property
    def padding(self) -> int:
        """The bytes of a structured dtype that no field covers."""
        used = sum((f.dtype.itemsize or 0) * math.prod(f.shape) for f in self.fields)
        return max((self.itemsize or 0) - used, 0) if self.fields else 0

    @property
    def format(self) -> Format | None:
        """The set of values of a number, or of each part of a complex one."""
        return format_of(self.name)

    @property
    def bits(self) -> int | None:
        """The bits of one value, which for a narrow type are fewer than those it is stored in."""
        if not self.format:
            return 8 * self.itemsize if self.itemsize else None
        return self.format.bits * (2 if self.name in COMPLEX_PARTS else 1)

    @property
    def is_int(self) -> bool:
        """Whether it is an integer, signed or not."""
        return self.kind in ("int", "uint")

    @property
    def is_float(self) -> bool:
        """Whether it is a real floating-point number."""
        return self.kind == "float"

    @property
    def is_inexact(self) -> bool:
        """Whether it is a floating-point number, real or complex."""
        return self.kind in INEXACT_KINDS

    @property
    def is_number(self) -> bool:
        """Whether it is a bool, an integer or a floating-point number, real or complex."""
        return self.kind in NUMBER_KINDS

    @property
    def is_real(self) -> bool:
        """Whether it is a number, and not a complex one."""
        return self.is_number and self.kind != "complex"
