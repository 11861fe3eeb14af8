"""What one operator gives under each library's rules."""

from collections.abc import Iterable
from typing import Literal

from arraylens.core.document import Block
from arraylens.core.dtype import DType
from arraylens.core.operation import Raised
from arraylens.core.record import Record


class Promoted(Record, frozen=True):
    """One library's outcome: a `dtype`, an `error`, or the reason that it is `unavailable`.

    It `disagrees` if it is not the commonest outcome.
    """

    library: str
    dtype: DType | None = None
    error: Raised | None = None
    unavailable: str | None = None
    disagrees: bool = False


class Promotion(Record, frozen=True):
    """The outcomes side by side. `promotion["torch"]` is one of them."""

    operands: tuple[str, ...]
    op: str
    outcomes: tuple[Promoted, ...]

    @property
    def agree(self) -> bool:
        """Whether all the libraries that have these dtypes give the same."""
        return not any(outcome.disagrees for outcome in self.outcomes)

    def __getitem__(self, library: str) -> Promoted:
        return {outcome.library: outcome for outcome in self.outcomes}[library]

    def _layout(self) -> Iterable[Block]:
        from arraylens.features.explain.promotion.layout import card

        return card(self)


class PromotionCell(Record, frozen=True):
    """The sum of two dtypes. It is `wider` than both, or `lossy` if it cannot hold one of them."""

    text: str
    tone: Literal["same", "promoted", "wider", "lossy", "error"]
    title: str


class PromotionTable(Record, frozen=True):
    """The sum of each pair of `dtypes` in one library, which are `labels` for short."""

    title: str
    dtypes: tuple[str, ...]
    labels: tuple[str, ...]
    cells: tuple[tuple[PromotionCell, ...], ...]
