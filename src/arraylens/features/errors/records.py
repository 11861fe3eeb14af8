"""Why a cell failed."""

from collections.abc import Iterable

from arraylens.core.descriptor import Descriptor, Finding
from arraylens.core.document import Block
from arraylens.core.operation import Raised
from arraylens.core.record import Record


class Diagnosis(Record, frozen=True):
    """Why a cell failed.

    `code` is the user's own line, which is at `place`. `operation` is what raised, `inside` the
    library function that holds it, and `operands` what it was given, as they are now. It is
    `traceable` if it has no fix yet, and tracing the model that the line calls may find one.
    """

    error: Raised
    place: str
    code: str
    operation: str
    operands: dict[str, Descriptor]
    inside: str | None = None
    drawing: str | None = None
    fixes: tuple[Finding, ...] = ()
    traceable: bool = False

    def _layout(self) -> Iterable[Block]:
        from arraylens.features.errors.layout import card

        return card(self)
