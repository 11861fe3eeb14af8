"""What the panel's views show of a value, whether a kernel or a saved page is behind them."""

from arraylens.core.descriptor import Descriptor, Finding
from arraylens.core.document import Block, Facts
from arraylens.core.record import BigInt, Record
from arraylens.features.describe import summary
from arraylens.features.describe.layout import facts, tables
from arraylens.shell.history import Event


class Row(Record, frozen=True):
    """A descriptor, with the words that its row shows. `path` is Python that names the value."""

    label: str
    path: str
    descriptor: Descriptor
    summary: str
    size: str
    tags: tuple[str, ...] = ()
    is_data: bool = True


class Details(Record, frozen=True):
    """A value described in full. `strides` are in `stride_unit`, its library's own."""

    row: Row
    blocks: tuple[Block, ...]
    members: int
    strides: tuple[BigInt, ...] = ()
    stride_unit: str = "bytes"
    flattening: Finding | None = None
    history: tuple[Event, ...] = ()


def row(label: str, path: str, descriptor: Descriptor, *, in_frame: bool = False) -> Row:
    """The row for a descriptor. A column's does not repeat what its frame's says."""
    words = (
        summary.summary(descriptor, in_frame=in_frame),
        summary.size(descriptor),
        summary.tags(descriptor),
    )
    return Row(label, path, descriptor, *words, descriptor.is_data)


def details_of(
    label: str, path: str, descriptor: Descriptor, members: int, *, in_frame: bool = False
) -> Details:
    """An open row's details, as far as the descriptor alone can tell."""
    strides, unit = summary.strides(descriptor) or ((), "bytes")
    blocks = (Facts(tuple(facts(descriptor))), *tables(descriptor))
    return Details(row(label, path, descriptor, in_frame=in_frame), blocks, members, strides, unit)
