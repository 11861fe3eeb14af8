"""What an open row shows: its layout, its members in pages, its dtype and its declarations."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from arraylens.core.document import Document, Text
from arraylens.core.errors import InputError
from arraylens.core.record import Record
from arraylens.features.describe.api import describe, row_for
from arraylens.features.describe.declarations import Declaration, declarations
from arraylens.features.describe.dtype_layout import sections
from arraylens.features.describe.findings import flattening
from arraylens.features.describe.rows import Details, Row, details_of, row
from arraylens.features.describe.walk.keys import KeyNames
from arraylens.shell import paths
from arraylens.shell.panel import Context

MAX_PAGE = 200


class Page(Record, frozen=True):
    """One page of a value's members."""

    rows: tuple[Row, ...]


def details(context: Context, path: str) -> Details:
    """Describe the value at a path, to its last member."""
    value = context.value(path)
    descriptor = row_for(value, path, thorough=True, preview=True)
    members = 0 if descriptor.error else paths.count_children(value)
    return replace(
        details_of(path, path, descriptor, members),
        flattening=flattening(value, descriptor, path),
        history=context.history.of(path),
    )


def members(
    context: Context,
    path: str,
    start: Annotated[int, Meta(ge=0)],
    count: Annotated[int, Meta(ge=1, le=MAX_PAGE)],
) -> Page:
    """One page of the members of the value at a path."""
    value, rows = context.value(path), []
    in_frame = row_for(value, path).kind == "frame"
    page = paths.children(value, start, start + count)
    for step, child in KeyNames(context.variables()).children(value, page):
        inner = step.code(path)
        rows.append(row(step.label, inner, row_for(child, inner, preview=True), in_frame=in_frame))
    return Page(tuple(rows))


class Declarations(Record, frozen=True):
    """The forms that suit a value."""

    forms: tuple[Declaration, ...]


def dtype(context: Context, path: str) -> Document:
    """The card of the dtype of the value at a path."""
    dtype = describe(context.value(path)).dtype
    if dtype is None:
        raise InputError(f"{path} has no dtype.")
    return Document((Text(dtype.description), *sections(dtype)))


def declare(context: Context, path: str) -> Declarations:
    """The value at a path as annotations, declarations and an assert."""
    return Declarations(declarations(describe(context.value(path)), path))


HANDLERS = (details, members, dtype, declare)
