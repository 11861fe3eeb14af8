"""Blocks as GitHub's Markdown.

Whatever could be markup goes in a code span. A backslash would not stop a mention, an issue link,
an emoji or an address from coming alive.
"""

import re
from collections.abc import Iterable, Sequence
from typing import assert_never

from arraylens.core.document import Block, Code, Facts, Heading, Table, Text
from arraylens.core.text import clip
from arraylens.render.text import MARKS

_INNER_UNDERSCORE = r"(?<=[^\W_])_(?=[^\W_])"  # it neither opens nor closes emphasis
_PLAIN = re.compile(rf"(?!.*www\.)(?:[^\W_]|[ ,.;()×→⚠✗%/'?+=-]|:(?= |$)|{_INNER_UNDERSCORE})*")
_STARTS_BLOCK = re.compile(r"[-+=]+|\d+[.)]")
_LONGEST = 10_000


def render(blocks: Iterable[Block]) -> str:
    """The blocks, with a blank line between them."""
    return "\n\n".join(filter(None, map(_block, blocks))) + "\n"


def folded(title: str, blocks: Iterable[Block]) -> str:
    """Blocks that open at a click. The title must be our own words."""
    body = render(blocks)
    return f"<details><summary>{title}</summary>\n\n{body}\n</details>\n" if body.strip() else ""


def _block(block: Block) -> str:
    match block:
        case Heading(text, detail):
            return f"### {_span(text)}" + (f"\n\n{_sentence(detail)}" if detail else "")
        case Text(text, tone):
            return _sentence(MARKS.get(tone, "") + text)
        case Code(text, runs):
            fence = _ticks(text).ljust(3, "`")
            return f"{fence}{'python' if runs else 'text'}\n{text}\n{fence}"
        case Facts(facts):
            return "\n".join(f"- {_sentence(f.label)}: {_span(f.text)}" for f in facts)
        case Table(header, rows, numeric):
            rule = "".join("--:|" if i in numeric else "---|" for i in range(len(header)))
            return "\n".join((_row(header), f"|{rule}", *map(_row, rows)))
    assert_never(block)


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(_span(cell).replace("|", r"\|") for cell in cells) + " |"


def _sentence(text: str) -> str:
    first, *rest = text.split() or [""]
    opening = _code(first) if _STARTS_BLOCK.fullmatch(first) else _word(first)
    return " ".join((opening, *map(_word, rest)))


def _word(text: str) -> str:
    """The punctuation after a name stays outside its code span."""
    name = text.rstrip(",.:;")
    if _PLAIN.fullmatch(text) or not name:
        return _span(text)
    return _code(clip(name, _LONGEST)) + text[len(name) :]


def _span(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else _code(clip(text, _LONGEST))


def _code(text: str) -> str:
    ticks = _ticks(text)
    # A reader strips one space from each end, which keeps a backtick there from the fence.
    room = " " if text[0] in "` " or text[-1] in "` " else ""
    return f"{ticks}{room}{text}{room}{ticks}"


def _ticks(text: str) -> str:
    """More backticks than any run of them in the text."""
    return "`" + max(re.findall("`+", text), default="")
