"""Laid-out content that text, HTML and the panel all render. Every string in it is plain text."""

from collections.abc import Iterable
from typing import Literal

from arraylens.core.record import BigInt, Record


class Fact(Record, frozen=True):
    """A labelled detail that only some values have, such as the chunks of a Dask array.

    `text` is for people. Code that needs the fact reads its `value`.
    """

    label: str
    text: str
    value: BigInt | str | None = None


class Heading(Record, frozen=True, tag="heading"):
    """Starts a card. `detail` follows the title more quietly."""

    text: str
    detail: str = ""


class Text(Record, frozen=True, tag="text"):
    """A sentence or two."""

    text: str
    tone: Literal["plain", "muted", "warning", "error"] = "plain"


class Code(Record, frozen=True, tag="code"):
    """Python to run, or with `runs` off, a drawing in fixed-width text."""

    text: str
    runs: bool = True


class Facts(Record, frozen=True, tag="facts"):
    """Labelled details, one to a line."""

    facts: tuple[Fact, ...]


class Table(Record, frozen=True, tag="table"):
    """Rows under a header. `numeric` lists the columns that align to the right."""

    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    numeric: tuple[int, ...] = ()


Block = Heading | Text | Code | Facts | Table


class Document(Record, frozen=True):
    """Blocks, top to bottom."""

    blocks: tuple[Block, ...]

    def _layout(self) -> Iterable[Block]:
        return self.blocks
