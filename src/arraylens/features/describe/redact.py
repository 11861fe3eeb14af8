"""Takes the keys, labels and strings that are data out of descriptors, sentences and code."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import DType
from arraylens.core.record import Record
from arraylens.shell.privacy.names import Names, looks_like_value, position_label

WITHHELD = "…"

NESTED_KINDS = ("struct", "list")

_FIELD = re.compile(r"(?<=['<])[^'<>]+?(?='|: |$)|(?<=, )[^'<>(),\[\]]+?(?=: |…$)")
_CATEGORIES = re.compile(r"(?<=Enum)\(categories=\[.*?(?:\]\)|$)")

T = TypeVar("T")
Rules = Mapping[type, Callable[[Any], object]]


def descriptor(value: Descriptor, names: Names) -> Descriptor:
    """A descriptor whose columns go by position where their labels are data."""
    if names.values:
        return value
    if value.error:  # its message may quote anything
        return replace(value, error=value.error.partition(":")[0])
    if value.columns and (positions := names.data_columns(value, value.columns)):
        labels = {repr(value.columns[at].name): position_label(at) for at in positions}
        columns = (
            replace(column, name=position_label(at)) if at in positions else column
            for at, column in enumerate(value.columns)
        )
        findings = map_record(value.findings, {str: lambda text: replace_words(text, labels)})
        value = replace(value, columns=tuple(columns), findings=findings)
    return fields(value)


def fields(value: Descriptor) -> Descriptor:
    """A descriptor without the values that its nested dtypes have for field names or categories."""
    dtypes = (value.dtype, *(total.dtype for total in value.totals))
    nested = any(dtype and dtype.kind in NESTED_KINDS for dtype in dtypes)
    return map_record(value, {DType: dtype_fields}) if nested else value


def dtype_fields(dtype: DType) -> DType:
    def field(name: str) -> str:
        return WITHHELD if looks_like_value(name) else name

    def text(spelling: str) -> str:
        return _FIELD.sub(lambda name: field(name[0]), _CATEGORIES.sub("", spelling))

    inner = tuple(replace(f, name=field(f.name), dtype=dtype_fields(f.dtype)) for f in dtype.fields)
    spelling = dtype.spelling and text(dtype.spelling)
    return replace(dtype, name=text(dtype.name), spelling=spelling, fields=inner)


def replace_words(text: str, spellings: Mapping[str, str]) -> str:
    """A short number is replaced only where it stands as a key, since counts look the same."""
    patterns = [
        rf"(?<=\[){one}(?=\])|(?<![\w.,]){one}(?=: )"
        if one.isdecimal() and len(one) < 4
        else rf"(?<![\w.]){re.escape(one)}(?!\w|\.\d)"
        for one in sorted((one for one in spellings if one in text), key=len, reverse=True)
    ]
    return re.sub("|".join(patterns), lambda one: spellings[one[0]], text) if patterns else text


def map_record(value: T, rules: Rules) -> T:
    """A record in which each part whose class has a rule is what that rule gives."""
    mapped: Any = value
    if type(value) in rules:
        mapped = rules[type(value)](value)
    elif isinstance(value, Record):
        parts = {name: map_record(getattr(value, name), rules) for name in value.__struct_fields__}
        mapped = replace(value, **parts)
    elif isinstance(value, tuple):
        mapped = tuple([map_record(part, rules) for part in value])
    elif isinstance(value, dict):
        mapped = {map_record(key, rules): map_record(part, rules) for key, part in value.items()}
    return cast(T, mapped)
