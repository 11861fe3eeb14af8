"""What is in a value: its statistics, and windows on its elements."""

from collections.abc import Iterable
from typing import Literal

from arraylens.core.descriptor import Finding
from arraylens.core.document import Block
from arraylens.core.dtype import DType
from arraylens.core.record import BigInt, Record

Mark = Literal["nan", "inf", "missing"]

Number = int | float | complex | str
"""A statistic. It is text where no Python number holds it: a time, a decimal or a long double."""


class Histogram(Record, frozen=True):
    """Counts of the finite values. Bin `i` runs from `edges[i]` up to, but not with, the next edge.

    The last bin of floats includes its upper edge. If `sample` is set, the counts are estimates
    from that many values.
    """

    edges: tuple[Number, ...]
    counts: tuple[BigInt, ...]
    sample: int | None = None

    @property
    def sampled(self) -> bool:
        """Whether the counts are estimates."""
        return self.sample is not None


class Stats(Record, frozen=True):
    """The statistics of an array, or of a frame, whose own are the counts and `columns`.

    `min`, `max`, `mean` and `std` (ddof 0) are of the finite values, and None if there is none. For
    complex values, `min`, `max` and the histogram are of the magnitudes. `first_nan` and
    `first_inf` are the lowest such indices. `narrowest` is the smallest dtype that holds every
    value exactly, which may be `dtype` itself, and `saved_bytes` is what it would save.
    """

    dtype: DType | None
    shape: tuple[BigInt, ...] | None
    size: BigInt
    finite_count: BigInt = 0
    nan_count: BigInt = 0
    inf_count: BigInt = 0
    missing_count: BigInt = 0
    zero_count: BigInt = 0
    min: Number | None = None
    max: Number | None = None
    mean: Number | None = None
    std: Number | None = None
    first_nan: tuple[BigInt, ...] | None = None
    first_inf: tuple[BigInt, ...] | None = None
    histogram: Histogram | None = None
    narrowest: DType | None = None
    saved_bytes: BigInt = 0
    name: str | None = None
    columns: tuple["Stats", ...] = ()

    @property
    def other_count(self) -> int:
        """The items that are not missing and are no numbers, such as text among floats."""
        return self.size - self.finite_count - self.nan_count - self.inf_count - self.missing_count

    def __getitem__(self, column: str | int) -> "Stats":
        """A column's statistics, by its name or its position."""
        if isinstance(column, int):
            return self.columns[column]
        for stats in self.columns:
            if stats.name == column:
                return stats
        raise KeyError(column)

    def _layout(self) -> Iterable[Block]:
        from arraylens.features.values.layout import card

        return card(self)


class Outline(Record, frozen=True):
    """The shape and kind of a value's grid. `shape` is None if there can be no grid."""

    shape: tuple[BigInt, ...] | None
    is_table: bool = False
    is_numeric: bool = False


class Sheet(Record, frozen=True):
    """A window of a grid, from row `top` and column `left`. The cells go column by column.

    `numbers` has each cell as a float to colour by, or as `nan`, `inf` or `missing`, or None.
    """

    top: BigInt
    left: BigInt
    row_labels: tuple[str, ...]
    column_labels: tuple[str, ...]
    texts: tuple[tuple[str, ...], ...]
    numbers: tuple[tuple[float | Mark | None, ...], ...]


class Bitmap(Record, frozen=True):
    """A plane of an array as RGBA pixels, row by row. A pixel stands for every `step`th element."""

    width: int
    height: int
    pixels: bytes
    step: BigInt
    caption: str


class NanLocation(Record, frozen=True):
    """An array with NaNs or infinities in it. `first` is the index of a NaN, or else of an inf.

    Where they are inside a column's lists, records or arrays, `size` is None and `first` a row.
    """

    path: str
    size: BigInt | None
    nan_count: BigInt
    inf_count: BigInt
    first: tuple[BigInt, ...] | None


class Skipped(Record, frozen=True):
    """A value that was not read, and why."""

    path: str
    reason: str


class NanSearch(Record, frozen=True):
    """The outcome of a search for NaNs and infinities through `searched` values."""

    searched: int
    locations: tuple[NanLocation, ...]
    skipped: tuple[Skipped, ...]
    left_out: tuple[Finding, ...] = ()

    def _layout(self) -> Iterable[Block]:
        from arraylens.features.values.nans_layout import card

        return card(self)
