"""Conversions, laid out."""

import re
from collections.abc import Iterator

from arraylens.core.document import Block, Code, Facts, Heading, Text
from arraylens.core.text import bytes_text, tuple_text
from arraylens.features.convert.records import Conversion, Conversions, Pitfall
from arraylens.libraries.common.convert.shared_steps import EXAMPLE

_EXACT = {True: "exact", False: "not exact", None: "not checked"}
_COPIES = {True: "copies", False: "no copy", None: "may copy"}


def summary(conversion: Conversion) -> tuple[str, ...]:
    """The result and its price, such as `float32[2, 3]`, `copies 24 B` and `exact`."""
    shape = (
        ""
        if conversion.shape is None
        else f"[{tuple_text(conversion.shape)[1:-1].removesuffix(',')}]"
    )
    result = (
        conversion.container.removesuffix("array").strip(),
        f"{conversion.dtype or ''}{shape}",
        "" if conversion.device in (None, "cpu") else f"on {conversion.device}",
    )
    size = (
        f" {bytes_text(conversion.copied_bytes)}"
        if conversion.copies and conversion.copied_bytes
        else ""
    )
    parts = (
        " ".join(filter(None, result)),
        _COPIES[conversion.copies] + size,
        _EXACT[conversion.exact],
    )
    return tuple(filter(None, parts))


def remarks(conversion: Conversion, pitfall: Pitfall | None = None) -> str:
    """The notes that are not shown on their own, as the losses, the steps and the pitfall are."""
    apart = (
        *conversion.losses,
        *(step.text for step in conversion.steps),
        pitfall and pitfall.message,
    )
    return " ".join(note for note in conversion.notes if note not in apart)


def _without_values(sentences: str) -> str:
    return re.sub(rf"{EXAMPLE}\S+?(?=\.?(\s|$))", "", sentences)


def suggestion(conversion: Conversion, pitfall: Pitfall | None = None) -> Iterator[Block]:
    """One conversion."""
    yield Code(conversion.cell)
    yield Text(" · ".join(summary(conversion)))
    yield from (Text(_without_values(loss), "warning") for loss in conversion.losses)
    if conversion.steps:
        yield Facts(conversion.steps)
    if rest := remarks(conversion, pitfall):
        yield Text(_without_values(rest), "muted")


def suggestions(conversions: Conversions) -> Iterator[Block]:
    """Every conversion, each under a heading of its own."""
    choices = [*conversions, *filter(None, [conversions.split])]
    yield Heading(conversions.name, f"to {conversions.target}")
    if conversions.reason:
        yield Text(conversions.reason, "warning")
    for number, choice in enumerate(choices):
        if number:
            yield Heading("or")
        yield from suggestion(choice, conversions.pitfall)
    if conversions.pitfall:
        yield from (Heading("but not"), Text(_without_values(conversions.pitfall.message)))
