"""Conversions, laid out."""

import re
from collections.abc import Iterator

from arraylens.core.document import Block, Code, Facts, Heading, Text
from arraylens.core.text import bytes_text, tuple_text
from arraylens.features.convert.records import Conversion, Conversions, Pitfall
from arraylens.libraries.common.convert.shared_steps import EXAMPLE

_EXACT = {True: "exact", False: "not exact", None: "not checked"}
_COPIES = {True: "copies", False: "no copy", None: "may copy"}


def summary(found: Conversion) -> tuple[str, ...]:
    """The result and its price, such as `float32[2, 3]`, `copies 24 B` and `exact`."""
    shape = "" if found.shape is None else f"[{tuple_text(found.shape)[1:-1].removesuffix(',')}]"
    result = (
        found.container.removesuffix("array").strip(),
        f"{found.dtype or ''}{shape}",
        "" if found.device in (None, "cpu") else f"on {found.device}",
    )
    size = f" {bytes_text(found.copied_bytes)}" if found.copies and found.copied_bytes else ""
    parts = (" ".join(filter(None, result)), _COPIES[found.copies] + size, _EXACT[found.exact])
    return tuple(filter(None, parts))


def remarks(found: Conversion, pitfall: Pitfall | None = None) -> str:
    """The notes that are not shown on their own, as the losses, the steps and the pitfall are."""
    apart = (*found.losses, *(step.text for step in found.steps), pitfall and pitfall.message)
    return " ".join(note for note in found.notes if note not in apart)


def _without_values(sentences: str) -> str:
    return re.sub(rf"{EXAMPLE}\S+?(?=\.?(\s|$))", "", sentences)


def suggestion(found: Conversion, pitfall: Pitfall | None = None) -> Iterator[Block]:
    """One conversion."""
    yield Code(found.cell)
    yield Text(" · ".join(summary(found)))
    yield from (Text(_without_values(loss), "warning") for loss in found.losses)
    if found.steps:
        yield Facts(found.steps)
    if rest := remarks(found, pitfall):
        yield Text(_without_values(rest), "muted")


def suggestions(found: Conversions) -> Iterator[Block]:
    """Every conversion, each under a heading of its own."""
    choices = [*found, *filter(None, [found.split])]
    yield Heading(found.name, f"to {found.target}")
    if found.reason:
        yield Text(found.reason, "warning")
    for number, choice in enumerate(choices):
        if number:
            yield Heading("or")
        yield from suggestion(choice, found.pitfall)
    if found.pitfall:
        yield from (Heading("but not"), Text(_without_values(found.pitfall.message)))
