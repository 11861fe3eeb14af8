"""The error that blames the input, and the one-line form of any error."""

import difflib
from collections.abc import Iterable

from arraylens.core.text import clip


class InputError(ValueError):
    """The caller's input cannot be used. The message is one line that names the cause."""


class UnreadableError(InputError):
    """The value has no elements, or none that can be read as they stand."""


def first_line(error: BaseException) -> str:
    """The start of an exception's message."""
    return clip(str(error).strip().partition("\n")[0], 400)


def one_line(error: BaseException) -> str:
    """An exception's class and the first line of its message."""
    message = first_line(error)
    return clip(f"{type(error).__name__}: {message}" if message else type(error).__name__, 300)


def did_you_mean(word: str, choices: Iterable[str], most: int = 1) -> str:
    """A sentence, with a leading space, that offers the nearest choices; empty if none is near."""
    nearest = difflib.get_close_matches(word, list(choices), n=most)
    return f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
