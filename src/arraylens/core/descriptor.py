"""What a value is, exactly, and how a namespace of them changed."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Literal

from arraylens.core.document import Block, Fact
from arraylens.core.dtype import DType
from arraylens.core.record import BigInt, Record
from arraylens.core.strides import Order

Kind = Literal[
    "array",
    "scalar",
    "frame",
    "series",
    "index",
    "sequence",
    "set",
    "mapping",
    "record",
    "model",
    "optimizer",
    "dtype",
    "symbol",
    "none",
    "callable",
    "class",
    "module",
    "object",
    "error",
]

Shape = tuple[int | str | None, ...]
"""Lengths: `None` where one is unknown, a string where it is symbolic."""

MAX_COLUMNS = 100
"""A descriptor lists this many columns. The rest are children, read in pages."""


class Finding(Record, frozen=True):
    """Something worth knowing: a stable code, one sentence, and Python that deals with it."""

    code: str
    message: str
    fix: str | None = None

    def _layout(self) -> Iterable[Block]:
        from arraylens.features.describe.layout import findings

        return findings([self])


PLOTS = Fact("items", "matplotlib's axes")
"""Marks the one array of objects that is nothing to warn of."""

PIVOTED = Fact("columns", "labelled by values")
"""Marks a frame whose column labels were cells, as after a pivot. Saved output withholds them."""


class Column(Record, frozen=True):
    """A frame's column."""

    name: str
    dtype: DType


class Total(Record, frozen=True):
    """The columns of a frame, or the arrays in a container, that have one dtype and device."""

    dtype: DType
    device: str | None
    count: int
    nbytes: BigInt | None


def count_dtypes(totals: Iterable[Total]) -> Counter[str]:
    """The columns or arrays of each dtype, on whichever device."""
    counts: Counter[str] = Counter()
    for total in totals:
        counts[str(total.dtype)] += total.count
    return counts


class Inferred(Record, frozen=True):
    """The dtype that a library would give a nested sequence, or the reason there is none."""

    library: str
    dtype: DType | None = None
    reason: str | None = None


class Descriptor(Record, frozen=True):
    """A value's metadata. `None` means that a fact is unknown or does not apply.

    `strides` and `offset` are in bytes. `nbytes` is what the elements amount to, and `held_bytes`
    the allocations that the value keeps alive, its index's `index_bytes` among them. `length`
    counts a container's members. `flags` are a word or two each, and name only the unusual.
    The flag `lazy` marks a value that is yet to be computed or loaded, so nothing reads it unasked.
    `sampled` says that some members were not read. `preview` holds contents, so it is filled only
    for the live panel.
    """

    kind: Kind
    type_name: str
    library: str | None = None
    dtype: DType | None = None
    shape: Shape | None = None
    device: str | None = None
    nbytes: BigInt | None = None
    held_bytes: BigInt | None = None
    strides: tuple[BigInt, ...] | None = None
    offset: BigInt | None = None
    order: Order | None = None
    writeable: bool | None = None
    requires_grad: bool | None = None
    flags: tuple[str, ...] = ()
    facts: tuple[Fact, ...] = ()
    length: BigInt | None = None
    columns: tuple[Column, ...] = ()
    totals: tuple[Total, ...] = ()
    inferred: tuple[Inferred, ...] = ()
    sampled: bool = False
    findings: tuple[Finding, ...] = ()
    preview: str | None = None
    error: str | None = None
    index_bytes: BigInt = 0

    @property
    def is_data(self) -> bool:
        """False for modules, functions and classes, which listings hide until asked."""
        return self.kind not in ("module", "callable", "class")

    def fact(self, label: str) -> Fact | None:
        """The fact with a label, if it has one."""
        return next((fact for fact in self.facts if fact.label == label), None)

    @property
    def ndim(self) -> int | None:
        """The number of axes."""
        return None if self.shape is None else len(self.shape)

    @property
    def lengths(self) -> tuple[int, ...] | None:
        """The shape, if every length in it is a known number."""
        if self.shape is None:
            return None
        known = tuple(length for length in self.shape if isinstance(length, int))
        return known if len(known) == len(self.shape) else None

    @property
    def size(self) -> int | None:
        """The number of elements."""
        lengths = self.lengths
        return None if lengths is None else math.prod(lengths)

    @property
    def element_strides(self) -> tuple[int, ...] | None:
        """The strides in elements, if each is a whole number of them."""
        itemsize = self.dtype and self.dtype.itemsize
        if self.strides is None or not itemsize or any(s % itemsize for s in self.strides):
            return None
        return tuple(stride // itemsize for stride in self.strides)

    def _layout(self) -> Iterable[Block]:
        from arraylens.features.describe.layout import redacted_card

        return redacted_card(self)


class Changes(Record, frozen=True):
    """The variables that appeared, changed and went. It is false when there are none."""

    added: dict[str, Descriptor]
    changed: dict[str, Descriptor]
    removed: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed)

    def _layout(self) -> Iterable[Block]:
        from arraylens.features.describe.layout import changes_card

        return changes_card(self)


def holds_arrays(value: Descriptor) -> bool:
    """Whether a value is array-like or has arrays in it, as opposed to plain data."""
    return bool(value.totals) or value.kind in ("array", "frame", "series", "index", "model")
