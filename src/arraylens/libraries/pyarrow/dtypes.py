"""Arrow's types, translated at the edge. Every one of them is nullable."""

from typing import Any

import pyarrow as pa

from arraylens.core.dtype import DType, Field, nullable, number, temporal
from arraylens.core.dtype.base import DTypeKind
from arraylens.core.dtype.spellings import REALS
from arraylens.core.text import clip

_NUMBERS = {name: pa.type_for_alias(name) for name in REALS}
# Under the neutral name, since Arrow prints float32 as `float`, which in Python is another width.
_BY_ID = {native.id: nullable(number(name), name) for name, native in _NUMBERS.items()}
_KINDS: dict[str, DTypeKind] = {
    "string": "string",
    "binary": "bytes",
    "date": "datetime",
    "decimal": "decimal",
    "dictionary": "categorical",
    "list": "list",
}


def from_native(native: Any) -> DType:
    """The library-neutral form of an Arrow type."""
    if native.id in _BY_ID:
        return _BY_ID[native.id]
    spelling = clip(str(native), 200)
    if pa.types.is_timestamp(native):
        return nullable(temporal("datetime", native.unit, native.tz), spelling)
    if pa.types.is_duration(native):
        return nullable(temporal("timedelta", native.unit), spelling)
    if pa.types.is_struct(native):
        fields = tuple(Field(clip(field.name), from_native(field.type)) for field in native)
        return DType(spelling, "struct", None, nullable=True, fields=fields)
    family = spelling.partition("<")[0]
    kind: DTypeKind = next((kind for word, kind in _KINDS.items() if word in family), "other")
    name = "date32" if native == pa.date32() else spelling
    return nullable(DType(name, kind, _itemsize(native)), spelling)


def _itemsize(native: Any) -> int | None:
    try:
        width: int = native.bit_width // 8
    except ValueError:  # the width varies
        return None
    return width


def from_spelling(text: str) -> DType | None:
    """Arrow's reading of a name such as `large_string` or `timestamp[ns]`."""
    try:
        return from_native(pa.type_for_alias(text.removesuffix("_")))
    except ValueError:
        return None
