"""The card for a failed cell. The panel's banner shows the same blocks."""

from collections.abc import Iterator

from arraylens.core.document import Block, Code, Fact, Facts, Heading, Text
from arraylens.features.errors.records import Diagnosis
from arraylens.features.explain.layout import brief, error_text, fix_blocks


def particulars(diagnosis: Diagnosis) -> Iterator[Block]:
    """The cause and the fixes, and then the failing operation and its operands."""
    if diagnosis.error.cause:
        yield Text(diagnosis.error.cause)
    if diagnosis.drawing:
        yield Code(diagnosis.drawing, runs=False)
    yield from fix_blocks(diagnosis.fixes)
    if diagnosis.operation not in (diagnosis.code, diagnosis.code.partition(" = ")[2]):
        inside = f" inside {diagnosis.inside}," if diagnosis.inside else ""
        yield from (Text(f"It failed{inside} at:", "muted"), Code(diagnosis.operation, runs=False))
    yield Facts(tuple(Fact(name, brief(value)) for name, value in diagnosis.operands.items()))


def card(diagnosis: Diagnosis) -> Iterator[Block]:
    """The failing line and its error, and then the particulars."""
    yield from (Heading(diagnosis.code, diagnosis.place), error_text(diagnosis.error))
    yield from particulars(diagnosis)
