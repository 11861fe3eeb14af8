"""Completes a report that was saved before facts had a `value`, from the text that they have."""

from collections.abc import Callable

from msgspec.structs import replace

from arraylens.core.document import Fact
from arraylens.features.describe.redact import map_record
from arraylens.features.report.records import Report

_RELEASES = ("0.1.0", "0.2.0")

_VALUES: dict[str, Callable[[str], int | str | None]] = {
    "parameters": lambda text: int(n) if (n := text.replace(",", "")[:200]).isdecimal() else None,
    "items": lambda text: None if "," in text else text,
    "index": lambda text: "int64" if text == "RangeIndex" else text.split(", ", 1)[-1],
}


def migrated(report: Report) -> Report:
    """A report as this release would have saved it."""
    if report.libraries.get("arraylens") not in _RELEASES:
        return report
    return map_record(report, {Fact: _with_value})


def _with_value(fact: Fact) -> Fact:
    read = _VALUES.get(fact.label)
    return replace(fact, value=read(fact.text)) if read and fact.value is None else fact
