"""What a report holds, and how two of them differ."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal

from arraylens.core.descriptor import Changes, Descriptor
from arraylens.core.document import Block
from arraylens.core.errors import InputError
from arraylens.core.record import BigInt, Record
from arraylens.features.memory.records import MemoryMap

if TYPE_CHECKING:
    from arraylens.features.report.files.disk import AnyPath
    from arraylens.libraries.pandas.tables import Frame

FORMAT = "arraylens-report"
FORMAT_VERSION = 1
"""Goes up when an older arraylens could misread a file. A new optional field leaves it alone."""

Aspect = Literal[
    "added", "removed", "type", "dtype", "shape", "layout", "device", "flags", "memory"
]
"""The kinds of change."""


class Member(Record, frozen=True, gc=False):
    """A column, a field, a part of a model, or an item. `path` is Python that names it.

    If its key is data, that is `withheld`, and the label and the path give its position.
    """

    label: str
    path: str
    descriptor: Descriptor
    members: tuple["Member", ...] = ()
    withheld: bool = False


class Statistics(Record, frozen=True):
    """Counts, and the statistics of the finite values. What JSON would not keep exactly is text."""

    nan_count: BigInt
    inf_count: BigInt
    missing_count: BigInt
    zero_count: BigInt
    min: int | float | str | None = None
    max: int | float | str | None = None
    mean: int | float | str | None = None
    std: int | float | str | None = None


class Scope(Record, frozen=True):
    """The options with which a report was taken.

    `names` are variables or paths; without them it is the whole namespace, and `everything` keeps
    its modules, functions and classes. Only `values` and `statistics` let contents in.
    """

    names: tuple[str, ...] | None = None
    everything: bool = False
    values: bool = False
    statistics: bool = False


class Report(Record, frozen=True, tag_field="format", tag=FORMAT):
    """A namespace at one moment, with no addresses and no times.

    `libraries` maps a package to its version. `members` are those of the variables that have any.
    `statistics` are by path. `failure` names the cell or the line at which a run stopped early.
    """

    format_version: int
    scope: Scope
    libraries: dict[str, str]
    variables: dict[str, Descriptor]
    members: dict[str, tuple[Member, ...]]
    statistics: dict[str, Statistics]
    memory: MemoryMap
    failure: str | None = None

    def trees(self) -> list[Member]:
        """Each variable with its members under it, by name, even if an editor reordered them."""
        return [self.tree(name) for name in sorted(self.variables)]

    def tree(self, name: str) -> Member:
        """One variable with its members under it."""
        return Member(name, name, self.variables[name], self.members.get(name, ()))

    def save(self, path: "AnyPath") -> None:
        """Write a `.json`, `.html`, `.md` or `.csv` file. A failure leaves an old file whole."""
        from arraylens.features.report import files

        files.save(self, path)

    def to_pandas(self, members: bool = False) -> "Frame":
        """A row for each variable and, with `members`, for each column, parameter and item."""
        from arraylens.features.report.files import sheet

        try:
            from arraylens.libraries.pandas.tables import frame
        except ImportError:
            raise InputError("to_pandas() needs pandas: pip install pandas") from None
        return frame(sheet.columns(self, members))

    def _layout(self) -> Iterable[Block]:
        from arraylens.features.report.layout import outline

        return outline(self)


class Difference(Record, frozen=True):
    """One way in which the value at `path` changed."""

    path: str
    kind: Aspect
    before: str
    after: str


class Diff(Changes, frozen=True):
    """The changes from one report to another, with the detail down to a column or a parameter.

    `libraries` holds each version that differs, before and after. It is no change by itself.
    """

    differences: tuple[Difference, ...]
    libraries: dict[str, tuple[str, str]]

    def _layout(self) -> Iterable[Block]:
        from arraylens.features.report.layout import diff_card

        return diff_card(self)


def flatten(members: Iterable[Member]) -> Iterator[Member]:
    """The members at every depth, each before its own."""
    for member in members:
        yield member
        yield from flatten(member.members)


def is_table(value: Descriptor) -> bool:
    """Whether a value's members are columns: those of a frame, or a structured array's fields."""
    return value.kind == "frame" or (
        value.kind == "array" and bool(value.dtype and value.dtype.fields)
    )
