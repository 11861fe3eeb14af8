"""The base of every result: immutable, printable and convertible to strict JSON."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

if TYPE_CHECKING:
    from arraylens.core.document import Block

BigInt = Annotated[int, msgspec.Meta(extra_json_schema={"tsType": "(number | string)"})]
"""An integer that may pass 2**53, beyond which JSON carries it as a string of digits."""

_LARGEST_EXACT = 2**53 - 1
# Reducing JSON to "a number may start here" and "digit" is ten times quicker than a regex.
_OUTLINE = bytes.maketrans(b",[-123456789", b":::000000000")
_LONG_INTEGER = b":" + b"0" * 16


class Record(msgspec.Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True):
    """A result. One that has a `_layout` prints as text and as HTML."""

    def to_dict(self) -> dict[str, Any]:
        """Every field as strict JSON data. NaN, infinities and integers past 2**53 are strings."""
        config = self.__struct_config__
        tag = {config.tag_field: config.tag} if config.tag_field else {}
        return tag | {name: strict_json(getattr(self, name)) for name in self.__struct_fields__}

    def _layout(self) -> "Iterable[Block] | None":
        """The record as blocks. An override imports its layout late, so that attaching is quick."""
        return None

    def __repr__(self) -> str:
        from arraylens.render import text

        blocks = self._layout()
        return super().__repr__() if blocks is None else text.render(blocks)

    def _repr_html_(self) -> str | None:
        from arraylens.render import html

        blocks = self._layout()
        return None if blocks is None else html.render(blocks)


def encode(value: object) -> bytes:
    """Compact JSON that leaves out default fields, and whose integers a browser reads exactly."""
    encoded = msgspec.json.encode(value)
    if _LONG_INTEGER in encoded.translate(_OUTLINE):
        return msgspec.json.encode(strict_json(msgspec.to_builtins(value)))
    return encoded


def strict_json(value: object) -> object:
    """A value as data that JSON, and a browser that reads it, can hold exactly."""
    match value:
        case int() if abs(value) > _LARGEST_EXACT:
            return str(value)
        case float() if not math.isfinite(value):
            return str(value)
        case Record():
            return Record.to_dict(value)  # an override adds to the outermost record only
        case tuple() | list():
            return [strict_json(item) for item in value]
        case dict():
            return {key: strict_json(item) for key, item in value.items()}
        case complex():
            return str(value)
    return value
