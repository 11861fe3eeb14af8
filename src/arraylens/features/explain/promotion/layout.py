"""Promotion as a table with a row for each library."""

from collections.abc import Iterator

from arraylens.core.document import Block, Heading, Table
from arraylens.core.text import library_name
from arraylens.features.explain.promotion.records import Promoted, Promotion


def words(outcome: Promoted) -> tuple[str, str, str]:
    """The library, what it gives, and why if that is no dtype."""
    title = library_name(outcome.library)
    if outcome.error:
        return title, outcome.error.type, outcome.error.message
    return title, str(outcome.dtype or "n/a"), outcome.unavailable or ""


def card(promotion: Promotion) -> Iterator[Block]:
    """A table of each library's outcome."""
    verdict = "the libraries agree" if promotion.agree else "≠ marks those that differ from most"
    yield Heading(f" {promotion.op} ".join(promotion.operands), verdict)
    rows = (
        (title, "≠" * outcome.disagrees, gives, why)
        for outcome in promotion.outcomes
        for title, gives, why in [words(outcome)]
    )
    yield Table(("library", "", "gives", ""), tuple(rows))
