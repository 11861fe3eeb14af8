"""Ways to turn a value into another library's, and ways to make it smaller."""

from collections.abc import Iterable, Iterator
from typing import overload

from arraylens.core.descriptor import Shape
from arraylens.core.document import Block, Fact
from arraylens.core.dtype import DType
from arraylens.core.record import BigInt, Record


class Conversion(Record, frozen=True):
    """One expression, which runs given the variable and `imports`.

    `copies` is None where the library decides as it runs, and `exact` where it hangs on values that
    were not read. `notes` are all that is said of it, among them `losses` and the reason for each
    of `steps`. The result is a `container`, such as a masked array or a frame, whose `dtype` is
    None if it has several or none. `writes_through` is whether a write to the result changes the
    source. `missing_imports` are those of `imports` that the namespace lacks.
    """

    code: str
    imports: tuple[str, ...]
    copies: bool | None
    exact: bool | None
    notes: tuple[str, ...]
    losses: tuple[str, ...] = ()
    steps: tuple[Fact, ...] = ()
    container: str = "array"
    dtype: DType | None = None
    shape: Shape | None = None
    device: str | None = None
    copied_bytes: BigInt | None = None
    writes_through: bool | None = None
    missing_imports: tuple[str, ...] = ()

    @property
    def cell(self) -> str:
        """The code, after the imports that the namespace lacks."""
        return "\n".join((*self.missing_imports, self.code))

    def _layout(self) -> Iterable[Block]:
        from arraylens.features.convert.layout import suggestion

        return suggestion(self)


class Pitfall(Record, frozen=True):
    """The line that people try first, and what it would have done."""

    code: str
    imports: tuple[str, ...]
    problem: str

    @property
    def message(self) -> str:
        """The code and its problem, as a sentence."""
        return f"{self.code} {self.problem}."


class Conversions(Record, frozen=True):
    """A sequence of conversions, best first. Each gives one value of the target library.

    `reason` says why none is exact, and `split` then converts the rows or columns apart. `unread`
    is whether reading the values would say more.
    """

    name: str
    target: str
    items: tuple[Conversion, ...]
    reason: str | None = None
    pitfall: Pitfall | None = None
    split: Conversion | None = None
    unread: bool = False

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Conversion]:
        return iter(self.items)

    @overload
    def __getitem__(self, index: int) -> Conversion: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Conversion, ...]: ...
    def __getitem__(self, index: int | slice) -> Conversion | tuple[Conversion, ...]:
        return self.items[index]

    def _layout(self) -> Iterable[Block]:
        from arraylens.features.convert.layout import suggestions

        return suggestions(self)
