"""polars's dtypes, translated at the edge. Every one of them is nullable."""

from typing import Any

import polars as pl

from arraylens.core.dtype import OBJECT, DType, Field, nullable, number, temporal
from arraylens.core.dtype.base import DTypeKind
from arraylens.core.dtype.spellings import POLARS_NUMBERS
from arraylens.core.text import clip
from arraylens.libraries.common.introspect import package_of, type_name

_PLAIN = {
    **{spelled: number(name) for name, spelled in POLARS_NUMBERS.items()},
    "String": DType("string", "string", None),
    "Binary": DType("binary", "bytes", None),
    "Date": DType("date32", "datetime", 4),
    "Time": DType("time64[ns]", "other", 8),
    "Null": DType("null", "other", None),
    "Object": OBJECT,
    "Categorical": DType("category", "categorical", None),
}
_SPELLED = {name: nullable(dtype, name) for name, dtype in _PLAIN.items()}
_KINDS: dict[str, DTypeKind] = {"List": "list", "Array": "list", "Decimal": "decimal"}


def from_native(native: Any) -> DType:
    """The library-neutral form of a polars dtype. `Int64` is a nullable `int64`."""
    if isinstance(native, type):  # polars lets a class stand for its default instance
        native = native()
    name = type_name(native)
    if package_of(type(native)) != "polars":  # an extension type, whose repr is not polars's
        return DType(name, "other", None, nullable=True)
    if name in _SPELLED:
        return _SPELLED[name]
    if isinstance(native, pl.Enum):  # its text would list every category
        return DType(name, "categorical", None, nullable=True)
    if isinstance(native, pl.Datetime):
        return nullable(temporal("datetime", native.time_unit, native.time_zone), _text(native))
    if isinstance(native, pl.Duration):
        return nullable(temporal("timedelta", native.time_unit), _text(native))
    if isinstance(native, pl.Struct):
        fields = tuple(Field(clip(field.name), from_native(field.dtype)) for field in native.fields)
        text = ", ".join(f"{field.name!r}: {field.dtype}" for field in fields)
        return DType(clip(f"Struct({{{text}}})", 200), "struct", None, nullable=True, fields=fields)
    return DType(_text(native), _KINDS.get(name, "other"), None, nullable=True)


def _text(native: object) -> str:
    if isinstance(native, pl.Datetime):
        zone = f", {native.time_zone!r}" if native.time_zone else ""
        return f"Datetime({native.time_unit!r}{zone})"
    if isinstance(native, pl.Duration):
        return f"Duration({native.time_unit!r})"
    if isinstance(native, pl.Array):
        return clip(f"Array({from_native(native.inner)}, {native.size})", 200)
    if isinstance(native, pl.List):
        return clip(f"List({from_native(native.inner)})", 200)
    return clip(str(native), 200)


def from_spelling(text: str) -> DType | None:
    """The dtype whose class has this name, such as `Utf8`."""
    return dtype_of_class(cls) if isinstance(cls := vars(pl).get(text), type) else None


def dtype_of_class(cls: type) -> DType | None:
    """The dtype that a class of polars stands for. One that needs parameters stands for none."""
    if not issubclass(cls, pl.DataType) or cls.__subclasses__():
        return None
    try:
        return from_native(cls)
    except TypeError:
        return None
