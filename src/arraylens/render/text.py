"""Blocks as plain text."""

import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from typing import assert_never

from arraylens.core.document import Block, Code, Facts, Heading, Table, Text

MARKS = {"warning": "⚠ ", "error": "✗ "}


def render(blocks: Iterable[Block]) -> str:
    """The blocks, with what follows a heading indented under it."""
    parts: list[str] = []
    indent = ""
    for block in blocks:
        text = _block(block)
        if parts and isinstance(block, Heading | Table):
            parts += [""] if isinstance(block, Heading) or "\n" in parts[-1] else []
        if isinstance(block, Heading):
            parts.append(text)
            indent = "  "
        elif text:
            parts.append(textwrap.indent(text, indent))
    return "\n".join(parts)


def _block(block: Block) -> str:
    match block:
        case Heading(text, detail):
            return f"{text}  {detail}".rstrip()
        case Text(text, tone):
            return MARKS.get(tone, "") + text
        case Code(text):
            return textwrap.indent(text, "    ")
        case Facts(facts):
            return _columns([(fact.label, fact.text) for fact in facts], ())
        case Table(header, rows, numeric):
            return _columns([header, *rows], numeric)
    assert_never(block)


def _columns(rows: Sequence[Sequence[str]], numeric: Sequence[int]) -> str:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def pad(index: int, cell: str) -> str:
        room = " " * (widths[index] - _width(cell))
        return room + cell if index in numeric else cell + room

    return "\n".join("  ".join(pad(*cell) for cell in enumerate(row)).rstrip() for row in rows)


def _width(text: str) -> int:
    """The cells that a terminal gives to text; two for each East Asian character."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
