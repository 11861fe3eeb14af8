"""A value as a conversion sees it: all that the choice of the next step depends on."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from arraylens.core.descriptor import Descriptor, Shape
from arraylens.core.dtype import DType, temporal
from arraylens.libraries.common.convert.fallbacks import is_number

Holder = Literal[
    "array", "scalar", "sparse", "series", "frame", "list", "stack", "lists", "objects"
]
"""What holds the elements. A `stack` is a Python list of one library's arrays, `lists` a column
whose rows are lists of one length, and `objects` one whose rows only Python can read."""

TEXT = DType("string", "string", None)
BYTES = DType("bytes", "bytes", None)
CATEGORY = DType("category", "categorical", None)
DATE = DType("date32", "datetime", 4)
DAYS = temporal("datetime", "D")
MICROSECONDS = temporal("datetime", "us")

_BUFFER = frozenset(("shared", "read-only", "reversed", "odd-strides", "conj", "neg", "scattered"))
_PORTABLE = _BUFFER | {"swapped", "missing", "unread", "as-nan"}
_HOLDERS: dict[str, Holder] = {
    "scalar": "scalar",
    "series": "series",
    "frame": "frame",
    "sequence": "list",
}
_SPELLED_BY_EACH = ("string", "bytes", "categorical", "list", "struct", "decimal")


class ValueState(Struct, frozen=True, cache_hash=True):
    """A value as the planner sees it.

    `dtypes` are the distinct ones among the columns or items, in native byte order.
    `order` is None where it is unknown. Ragged rows that could be padded have a `longest`. `depth`
    counts the levels of a list. `inner` is the state of the list that `objects` give, or of what a
    lazy value computes. `row` fits every item of a list of like arrays, and `table` is the frame
    that a list of records makes.

    `traits` are a descriptor's flags, those that a library adds for its own steps, and these:
    shared: the elements are still those of the source.
    read-only, reversed, odd-strides, swapped: what is unusual about the buffer.
    scattered: the elements are not in one buffer that NumPy could view.
    missing: some elements are missing, or with `unread`, may be.
    as-nan: NaN stands for the missing ones.
    ragged: the rows do not line up.
    sampled: this is the state of some of a list's items.
    deferred: nothing is computed yet, and no element is to be read.
    """

    library: str
    holder: Holder
    dtypes: frozenset[DType]
    shape: Shape | None
    device: str = "cpu"
    order: str | None = "C"
    traits: frozenset[str] = frozenset()
    longest: int = 0
    depth: int = 1
    inner: "ValueState | None" = None
    row: "ValueState | None" = None
    table: "Records | None" = None

    @property
    def dtype(self) -> DType | None:
        """The dtype, if there is just one."""
        return next(iter(self.dtypes)) if len(self.dtypes) == 1 else None

    @property
    def kinds(self) -> set[str]:
        """The kinds of the dtypes."""
        return {dtype.kind for dtype in self.dtypes}

    @property
    def numeric(self) -> bool:
        """Whether every element is a number or a boolean."""
        return all(map(is_number, self.dtypes))

    @property
    def numbers(self) -> frozenset[DType]:
        """The dtypes that are numbers or booleans."""
        return frozenset(filter(is_number, self.dtypes))

    @property
    def ndim(self) -> int:
        """The number of axes; -1 without a shape."""
        return -1 if self.shape is None else len(self.shape)

    def size(self, axis: int = 0) -> int | None:
        """The number of elements along the axes from this one on."""
        lengths = [n for n in (self.shape or ())[axis:] if isinstance(n, int)]
        return math.prod(lengths) if len(lengths) == self.ndim - axis else None

    @property
    def regular(self) -> bool:
        """Whether the rows line up."""
        return self.shape is not None and "ragged" not in self.traits

    @property
    def surely_missing(self) -> bool:
        """Whether an element is known to be missing."""
        return "missing" in self.traits and "unread" not in self.traits

    def has(self, *traits: str) -> bool:
        """Whether it has any of these traits."""
        return not self.traits.isdisjoint(traits)

    def first_of(self, by_trait: Mapping[str, str]) -> str | None:
        """The first entry of a table whose key is one of the traits."""
        return next((text for trait, text in by_trait.items() if trait in self.traits), None)

    def replace(self, **changes: Any) -> "ValueState":
        """The state with some fields changed."""
        return replace(self, **changes)

    def plus(self, *traits: str) -> "ValueState":
        """The state with more traits."""
        return replace(self, traits=self.traits.union(traits))

    def plus_those(self, **traits: object) -> "ValueState":
        """The state with each trait whose condition holds."""
        return self.plus(*[trait.replace("_", "-") for trait, holds in traits.items() if holds])

    def minus(self, *traits: str) -> "ValueState":
        """The state with fewer traits."""
        return replace(self, traits=self.traits.difference(traits))

    def as_nan(self) -> "ValueState":
        """The state once NaN stands for whatever was missing."""
        return self.minus("missing").plus("as-nan") if self.has("missing") else self

    def typed(self, *dtypes: DType) -> "ValueState":
        """The state with other dtypes."""
        return replace(self, dtypes=frozenset(dtypes))

    def castable(self, dtype: DType | None) -> "ValueState":
        """The columns that a cast applies to: where it is to a number, those that are numbers."""
        partial = self.holder == "frame" and dtype and is_number(dtype) and self.numbers
        return self.typed(*self.numbers) if partial else self

    def some_columns(self, count: int | None = None) -> "ValueState":
        """The state of a frame with the same rows and other columns."""
        rows = self.shape[0] if self.shape else None
        return replace(self, shape=(rows, count), order=None).plus("scattered")

    def of_columns(self, dtypes: Iterable[DType]) -> "ValueState":
        """The state with these dtypes, as descriptors have them."""
        found = set(dtypes)
        return self.typed(*map(plain, found)).plus_those(swapped=any(d.byteorder for d in found))

    def copied(self, dtype: DType | None = None, order: str | None = None) -> "ValueState":
        """The state of a copy in one new buffer. A cast also settles the byte order."""
        kept = self.order if self.order in ("C", "Fortran", "channels_last") else None
        order = "C" if 0 <= self.ndim <= 1 else order or kept
        copy = replace(self, traits=self.traits - _BUFFER, order=order)
        return copy.typed(dtype).minus("swapped") if dtype else copy

    def into(self, library: str, holder: Holder = "array", *traits: str) -> "ValueState":
        """The state once another library holds the same buffer."""
        kept = self.traits & _PORTABLE
        return replace(self, library=library, holder=holder, traits=kept.union(traits))

    def into_columns(self, library: str, *traits: str) -> "ValueState":
        """The state as a series or a frame. Of a dtype such as text, only the kind stays."""
        dtypes = (
            DType(d.kind, d.kind, None) if d.kind in _SPELLED_BY_EACH else d for d in self.dtypes
        )
        holder: Holder = "frame" if self.ndim == 2 else "series"
        return self.into(library, holder, *traits).typed(*dtypes)


class Records(NamedTuple):
    """The frame that a list of dicts makes, if `keyed`, or else a list of rows.

    It is `typed` if each column has a dtype in Arrow. `rows` is the code of the list as a frame's
    constructor needs it. `loses` and `may_lose` are what the floats of pandas do to it.
    """

    frame: ValueState
    keyed: bool
    typed: bool = False
    rows: str = "$x"
    loses: str = ""
    may_lose: str = ""


def plain(dtype: DType) -> DType:
    """A dtype without its byte order, nullability or spelling."""
    return replace(dtype, byteorder=None, nullable=False, spelling=None)


def state_of(descriptor: Descriptor) -> ValueState:
    """A value's state, as far as its descriptor alone tells."""
    traits = {"shared", *(word for flag in descriptor.flags for word in flag.split())}
    sparse = "sparse" in traits and descriptor.kind == "array" and descriptor.library != "pandas"
    state = ValueState(
        descriptor.library or "",
        "sparse" if sparse else _HOLDERS.get(descriptor.kind, "array"),
        frozenset(),
        descriptor.shape,
        descriptor.device or "cpu",
        descriptor.order or ("C" if descriptor.kind in ("scalar", "sequence") else None),
        frozenset(traits),
    ).plus_those(
        grad=descriptor.requires_grad,
        read_only=descriptor.writeable is False,
        reversed=any(stride < 0 for stride in descriptor.strides or ()),
        odd_strides=descriptor.strides
        and (descriptor.element_strides is None or "unaligned" in traits),
    )
    dtypes = (
        [total.dtype for total in descriptor.totals]
        if descriptor.kind == "frame"
        else [descriptor.dtype]
    )
    return state.of_columns(filter(None, dtypes))
