"""What an open row shows: its layout, and its members in pages."""

from typing import Annotated

from msgspec import Meta

from arraylens.analysis import paths
from arraylens.analysis.describe import row_for
from arraylens.analysis.layout import flattening
from arraylens.kernel.handlers import Context
from arraylens.kernel.protocol import Row, row
from arraylens.model.descriptor import Finding
from arraylens.model.document import Block, Facts
from arraylens.model.history import Event
from arraylens.model.record import BigInt, Record
from arraylens.reports import summary
from arraylens.reports.layouts.descriptor import facts, tables

MAX_PAGE = 200


class Details(Record, frozen=True):
    """A value described in full. `strides` are in `stride_unit`, its library's own."""

    row: Row
    blocks: tuple[Block, ...]
    members: int
    strides: tuple[BigInt, ...] = ()
    stride_unit: str = "bytes"
    flattening: Finding | None = None
    history: tuple[Event, ...] = ()


class Page(Record, frozen=True):
    """Some of a value's members."""

    rows: tuple[Row, ...]


def describe(context: Context, path: str) -> Details:
    """Describe the value at a path, to its last member."""
    value = context.value(path)
    found = row_for(value, path, thorough=True, preview=True)
    strides, unit = summary.strides(found) or ((), "bytes")
    return Details(
        row(path, path, found),
        (Facts(tuple(facts(found))), *tables(found)),
        0 if found.error else paths.count_children(value),
        strides,
        unit,
        flattening(value, found, path),
        context.history.of(path),
    )


def members(
    context: Context,
    path: str,
    start: Annotated[int, Meta(ge=0)],
    count: Annotated[int, Meta(ge=1, le=MAX_PAGE)],
) -> Page:
    """One page of the members of the value at a path."""
    return Page(
        tuple(
            row(step.label, step.code(path), row_for(child, step.code(path), preview=True))
            for step, child in paths.children(context.value(path), start, start + count)
        )
    )


HANDLERS = (describe, members)
