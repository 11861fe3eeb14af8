"""A report as one flat table, for a spreadsheet or for pandas."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator

from arraylens.core.descriptor import Descriptor
from arraylens.features.describe import summary
from arraylens.features.report.records import Member, Report, Statistics

_COLUMNS: dict[str, Callable[[Descriptor], object]] = {
    "kind": lambda value: value.kind,
    "type": lambda value: value.type_name,
    "library": lambda value: value.library,
    "dtype": lambda value: value.dtype and str(value.dtype),
    "shape": lambda value: value.shape,
    "strides": lambda value: value.strides,
    "order": lambda value: value.order,
    "device": lambda value: value.device,
    "nbytes": lambda value: value.nbytes,
    "held_bytes": lambda value: value.held_bytes,
    "notes": lambda value: ", ".join(summary.tags(value)) or None,
    "findings": lambda value: " ".join(f.message for f in value.findings) or value.error,
}

# A spreadsheet that splits at semicolons, as most in Europe do, starts cells inside ours.
_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[ "]*[-=+@\uff0b\uff0d\uff1d\uff20])|^(?=[\t\r])')
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]\d+)?")
_LOSES_DIGITS = re.compile(r"-?\d{16,}|0\d+")
_MONTHS = "jan|feb|mar|march|apr|april|may|june?|july?|aug|sept?|oct|nov|dec"
_CONVERTED = re.compile(rf"(?i)\W*\d.*|#.*|true|false|(?:{_MONTHS})\W?\d+")
"""A name that a spreadsheet would take for a number, a date, an error or a truth value."""


def columns(report: Report, members: bool) -> dict[str, list[object]]:
    """The table, a column at a time. A member's `parent` is the name of what holds it."""
    rows = list(_rows(report.trees(), None, members))
    readers = _COLUMNS | ({"value": lambda value: value.preview} if report.scope.values else {})
    table: dict[str, list[object]] = {"name": [member.path for member, _ in rows]}
    if members:
        table["parent"] = [parent for _, parent in rows]
    for title, read in readers.items():
        table[title] = [read(member.descriptor) for member, _ in rows]
    for title in Statistics.__struct_fields__ if report.scope.statistics else ():
        table[title] = [getattr(report.statistics.get(m.path), title, None) for m, _ in rows]
    return table


def render(report: Report) -> bytes:
    """CSV, with the byte-order mark without which Excel takes it for a local encoding."""
    table = columns(report, members=True)
    text = io.StringIO()
    csv.writer(text).writerow(table)
    cells = (map(_name if title in ("name", "parent") else _cell, table[title]) for title in table)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(zip(*cells, strict=True))
    return text.getvalue().encode("utf-8-sig")


def _rows(
    members: Iterable[Member], parent: str | None, deep: bool
) -> Iterator[tuple[Member, str | None]]:
    for member in members:
        yield member, parent
        if deep:
            yield from _rows(member.members, member.path, deep)


def _name(name: object) -> str:
    """A name that stays text."""
    text = _inert(str(name or ""))
    return f"'{text}" if text[:1] != "'" and _CONVERTED.fullmatch(text) else text


def _cell(value: object) -> object:
    """A value that a spreadsheet neither runs nor rounds."""
    if isinstance(value, tuple):  # square brackets, since (3,) would be read as minus three
        return _inert(f"[{', '.join('?' if part is None else str(part) for part in value)}]")
    text = "" if value is None else str(value)
    if _LOSES_DIGITS.fullmatch(text):
        return f"'{text}"
    return value if not text or _NUMBER.fullmatch(text) else _inert(text)


def _inert(text: str) -> str:
    return _FORMULA.sub("'", text)
