"""The card for a failed cell. The panel's banner shows the same blocks."""

from collections.abc import Iterator

from arraylens.core.document import Block, Code, Fact, Facts, Heading, Text
from arraylens.features.errors.records import Diagnosis
from arraylens.features.explain.layout import brief, error_text, fix_blocks


def particulars(found: Diagnosis) -> Iterator[Block]:
    """The cause and the fixes, and then the failing operation and its operands."""
    if found.error.cause:
        yield Text(found.error.cause)
    if found.drawing:
        yield Code(found.drawing, runs=False)
    yield from fix_blocks(found.fixes)
    if found.operation not in (found.code, found.code.partition(" = ")[2]):
        inside = f" inside {found.inside}," if found.inside else ""
        yield from (Text(f"It failed{inside} at:", "muted"), Code(found.operation, runs=False))
    yield Facts(tuple(Fact(name, brief(value)) for name, value in found.operands.items()))


def card(found: Diagnosis) -> Iterator[Block]:
    """The failing line and its error, and then the particulars."""
    yield from (Heading(found.code, found.place), error_text(found.error))
    yield from particulars(found)
