"""Paths such as `state['fc.weight']`: Python code that names a value inside a variable."""

import keyword
import math
import unicodedata
from typing import Literal, NamedTuple

from arraylens.core.text import clip

_LONGEST_KEY = 200


class Step(NamedTuple):
    """One move from a value to a member. The key never refers to an object of the user's class.

    `nth` is a mapping's value by position, for keys that no literal spells, and `column` is a
    pandas column by position. `position` is any other member by position: its key is a template
    of the code. Each has a `title`, the key or label as text.
    """

    kind: Literal["attribute", "item", "nth", "column", "position"]
    key: object
    title: str | None = None

    def code(self, base: str) -> str:
        """Python that takes this step from the value named `base`."""
        match self.kind:
            case "attribute" if is_name(str(self.key)):
                return f"{base}.{self.key}"
            case "attribute":
                return f"getattr({base}, {self.key!r})"
            case "item":
                return f"{base}[{self.key!r}]"
            case "nth":
                return f"[*{base}.values()][{self.key}]"
            case "column":
                return f"{base}.iloc[:, {self.key}]"
            case "position":
                return str(self.key).format(base)

    @property
    def label(self) -> str:
        """The member's name in a tree."""
        return self.title or clip(str(self.key))


def is_name(text: str) -> bool:
    """Whether Python reads `text` back as this very identifier."""
    return (
        text.isidentifier()
        and not keyword.iskeyword(text)
        and unicodedata.is_normalized("NFKC", text)
    )


def is_literal(key: object, depth: int = 3) -> bool:
    """Whether `repr(key)` is short, runs no user code, and evaluates to an equal key."""
    if type(key) is str or type(key) is bytes:
        return len(key) <= _LONGEST_KEY
    if type(key) is int:
        return key.bit_length() <= _LONGEST_KEY
    if type(key) is float:
        return math.isfinite(key)
    if type(key) is tuple:
        return depth > 0 and len(key) <= 16 and all(is_literal(part, depth - 1) for part in key)
    return key is None or type(key) is bool
