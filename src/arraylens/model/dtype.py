"""An element type, in terms that no single library owns."""

import math
import re
from typing import Literal

from msgspec.structs import replace

from arraylens.model.record import Record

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

_TEMPORAL = re.compile(r"(?:datetime|timedelta)64\[(\w+)(?:, (.+))?\]")


class Field(Record, frozen=True):
    """One field of a structured dtype. `shape` is that of a sub-array field."""

    name: str
    dtype: "DType"
    offset: int | None = None
    shape: tuple[int, ...] = ()


class DType(Record, frozen=True):
    """An element type.

    `name` is library-neutral where the type is (`float32`), and otherwise the library's own
    (`<U5`). `spelling` is how the value's library writes it, when that differs from `name`
    (`Int64`, `>f4`). `byteorder` is set only when it is not this machine's.
    """

    name: str
    kind: DTypeKind
    itemsize: int | None
    byteorder: Literal["big", "little"] | None = None
    nullable: bool = False
    spelling: str | None = None
    fields: tuple[Field, ...] = ()

    def __str__(self) -> str:
        return self.spelling or self.name

    @property
    def unit(self) -> str | None:
        """The unit of a datetime or timedelta, in NumPy's letters."""
        found = _TEMPORAL.fullmatch(self.name)
        return found[1] if found else "D" if self.name == "date32" else None

    @property
    def zone(self) -> str | None:
        """The time zone of a datetime."""
        found = _TEMPORAL.fullmatch(self.name)
        return found[2] if found else None

    @property
    def padding(self) -> int:
        """The bytes of a structured dtype that no field covers."""
        used = sum((f.dtype.itemsize or 0) * math.prod(f.shape) for f in self.fields)
        return max((self.itemsize or 0) - used, 0) if self.fields else 0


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


def temporal(kind: Literal["datetime", "timedelta"], unit: str, zone: str | None = None) -> DType:
    """The dtype that counts `unit`s in 64 bits, under the name that NumPy or pandas gives it."""
    return DType(f"{kind}64[{unit}, {zone}]" if zone else f"{kind}64[{unit}]", kind, 8)


def nullable(dtype: DType, spelling: str) -> DType:
    """The dtype as a library that tracks missing values has it, and as that library writes it."""
    return replace(dtype, nullable=True, spelling=None if spelling == dtype.name else spelling)
