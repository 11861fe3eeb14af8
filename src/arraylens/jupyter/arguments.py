"""Reads the line of `%describe`, in which options stand beside Python expressions."""

import re
from collections.abc import Iterable, Iterator

from arraylens.core.errors import InputError, did_you_mean
from arraylens.shell.options import Option
from arraylens.shell.paths import MAX_SOURCE, parse

_PIECE = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\s+|.""", re.DOTALL)
_OPENS_WORD = re.compile(r"[\w'\"]")


def read_line(line: str, known: Iterable[Option]) -> tuple[str, tuple[str, ...], dict[Option, str]]:
    """The source without its options, that source split into expressions, and the options."""
    if len(line) > MAX_SOURCE:
        raise InputError(f"The line is longer than {MAX_SOURCE:,} characters.")
    by_flag = {flag: option for option in known for flag in option.flags}
    options: dict[Option, str] = {}
    rest: list[str] = []
    words = _words(line)
    for word in words:
        flag, equals, value = word.partition("=") if word.startswith("--") else (word, "", "")
        if option := by_flag.get(flag):
            if option.metavar and not equals:
                value = next(words, "")
            if bool(option.metavar) != bool(value) or value in by_flag:
                raise InputError(f"{flag} takes {option.metavar or 'no value'}.")
            options[option] = _unquoted(value)
        elif re.match(r"--[A-Za-z]", word):
            raise InputError(f"There is no option {flag}.{did_you_mean(flag, by_flag)}")
        else:
            rest.append(word)
    return " ".join(rest), _expressions(_words(" ".join(rest), ",")), options


def _words(line: str, after: str = "") -> Iterator[str]:
    """The line split at white space outside brackets and quotes, up to a comment.

    It is also split after each `after`.
    """
    word, depth = "", 0
    for piece in _PIECE.findall(line):
        if piece == "#" and not word:
            return
        depth += (piece in "([{") - (piece in ")]}")
        if depth > 0 or not piece.isspace():
            word += piece
        if word and depth <= 0 and (piece.isspace() or piece == after):
            yield word
            word = ""
    if word:
        yield word


def _unquoted(word: str) -> str:
    quoted = len(word) > 1 and word[0] == word[-1] and word[0] in "'\""
    return word[1:-1] if quoted else word


def _expressions(words: Iterable[str]) -> tuple[str, ...]:
    """Join words into as few expressions as can be: `a + b c` is two, and so is `a, b`."""
    found: list[str] = []
    for word in words:
        if found and found[-1].endswith(","):
            found[-1:] = [found[-1].removesuffix(","), word]
        elif found and not (_OPENS_WORD.match(word) and _is_whole(found[-1]) and _is_start(word)):
            found[-1] += f" {word}"
        else:
            found.append(word)
    return tuple(found)


def _is_start(word: str) -> bool:
    return word not in ("if", "else", "and", "or", "in", "is", "not", "for")


def _is_whole(source: str) -> bool:
    try:
        parse(source)
    except InputError:
        return False
    return True
