"""Finds the strings, keys and labels that some code reaches, so that saved output can omit them."""

import ast
import builtins
import contextlib
import functools
import itertools
import re
import types
from collections.abc import Iterator, Mapping
from typing import Any, cast

from arraylens.core.dtype import DType
from arraylens.core.dtype.spellings import ALIASES, NUMBER_NAMES
from arraylens.core.errors import InputError
from arraylens.core.operation import Raised
from arraylens.core.path import is_literal
from arraylens.features.describe.api import row_for
from arraylens.features.describe.redact import (
    NESTED_KINDS,
    WITHHELD,
    Rules,
    T,
    dtype_fields,
    map_record,
    replace_words,
)
from arraylens.libraries.common.introspect import instance_dict, is_a
from arraylens.libraries.registry import LIBRARIES, adapter_for
from arraylens.shell import paths
from arraylens.shell.privacy.names import MAX_KEYS, Names

_NUMBERS = frozenset(map(id, (bool, int, float, complex)))
_START = 16
"""A message that has this much of a secret is cut there."""

_NUMBER = re.compile(r"(?<![\w[])\d[\d.]*|(?<=\[)\d{4,}")

_OPTIONS = re.compile(r"(cpu|cuda|mps|meta)(:\d+)?|mean|sum|none|tanh|[CF]")

CODE_WORDS = frozenset(
    word.lower()
    for word in itertools.chain(
        NUMBER_NAMES, *ALIASES.values(), vars(builtins), ("same_kind", "safe")
    )
)


def redact_keys(result: T, value: object, path: str) -> T:
    """A result about the value at a path, with the code for each data key in that key's place."""
    secrets = Secrets(path)
    secrets.add_keys(value, path)
    rules: Rules = {str: secrets.replace, DType: dtype_fields}
    return map_record(result, rules) if secrets.spellings else result


class Secrets:
    """The data that some `code` reaches and does not itself spell."""

    def __init__(self, code: str) -> None:
        self.code, self.names = code, Names(code)
        self.spellings: dict[str, str] = {}
        """From each way to write a secret to the code that gives it."""
        self._texts: set[str] = set()

    def add_keys(self, value: object, path: str) -> None:
        """Add the data keys and labels in a value, at any depth."""
        for inner, member in _members(value, path, self.names):
            for step, stand_in in self.names.withheld(member).items():
                key = step.key if step.title is None else step.title
                self._add(key, stand_in.key.format(inner))
                self._add(step.label, stand_in.key.format(inner))
                if step.kind == "nth":  # a date, say, is written without quotes
                    self.spellings[step.label] = stand_in.key.format(inner)
            if adapter_for(type(member)).allocations:
                descriptor = row_for(member, inner)
                dtypes = (descriptor.dtype, *(total.dtype for total in descriptor.totals))
                nested = (one for one in dtypes if one and one.kind in NESTED_KINDS)
                self.spellings |= {
                    str(d): str(dtype_fields(d)) for d in nested if d != dtype_fields(d)
                }

    def add_operands(self, namespace: Mapping[str, object]) -> None:
        """Add the strings, keys and labels of the stored values that the code names."""
        operands, lookups = _operands(self.code, namespace)
        named = (row_for(value, path).columns for path, value in operands.items())
        columns = {column.name for listed in named for column in listed}
        for operand, value in operands.items():
            for path, member in _members(value, operand, self.names):
                if is_a(member, str):
                    text = str.__str__(cast(str, member))
                    is_option = text.lower() in CODE_WORDS or _OPTIONS.fullmatch(text)
                    if not (is_option or text in columns):
                        self._add(text, path)
                elif type(member) is bytes or (path in lookups and is_literal(member)):
                    self._add(member, path)
        for operand, value in operands.items():
            self.add_keys(value, operand)

    def _add(self, secret: object, code: str) -> None:
        text = secret if type(secret) is str else repr(secret)
        if text.strip() and not has_word(self.code, text):
            self._texts.add(text)
            for spelling in (repr(secret), ascii(secret), f'"{text}"', f"`{text}`"):
                self.spellings.setdefault(spelling, code)

    def replace(self, text: str) -> str:
        """A sentence or code, with code that gives each quoted secret in its place."""
        return replace_words(text, self.spellings)

    def is_in(self, literal: str) -> bool:
        """Whether a literal is a secret, or is text that was built from one."""
        built = "'" in literal and any(ascii(text)[1:-1] in literal for text in self._texts)
        return built or self.replace(literal) != literal

    def raised(self, error: Raised) -> Raised:
        """A library's message may also have a secret without quotes, escaped or cut short."""
        message = self.replace(error.message)
        for text in sorted((t for t in self._texts if len(t) > 3), key=len, reverse=True):
            message = re.sub(_word(text), WITHHELD, message) if text in message else message
            escaped = repr(text)[1:-1]
            forms = text.partition("\n")[0], escaped, repr(f'"{escaped}')[2:-1]
            for start in (form[:_START] for form in forms):
                if len(start) > 3 and start in message and start != text:
                    message = message.partition(start)[0] + WITHHELD
        if error.type == "KeyError":  # its message is the key, which may be a number or a date
            message = _NUMBER.sub(lambda n: n[0] if n[0] in self.code else WITHHELD, message)
        return Raised(error.type, message, error.cause and self.replace(error.cause))


def _operands(code: str, namespace: Mapping[str, object]) -> tuple[dict[str, object], set[str]]:
    """The stored values that code names, by path, and the paths that are keys into a dict."""
    operands: dict[str, object] = {}
    try:
        nodes = list(ast.walk(paths.parse(code)))
    except InputError:
        nodes = []
    for node in nodes:
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
            with contextlib.suppress(Exception):  # the explanation tells what is wrong with it
                operands[ast.unparse(node)] = paths.resolve_node(node, namespace)
    subscripts = (node for node in nodes if isinstance(node, ast.Subscript))
    lookups = (
        node.slice for node in subscripts if is_a(operands.get(ast.unparse(node.value)), dict)
    )
    return operands, set(map(ast.unparse, lookups))


def _members(value: object, path: str, names: Names) -> Iterator[tuple[str, object]]:
    """A value, and the first of what its lists, mappings and structured arrays hold."""
    queue, seen = [(path, value)], set[int]()
    for inner, member in queue:
        yield inner, member
        adapter = adapter_for(type(member))
        is_open = adapter.library in ("builtins", "numpy") and id(member) not in seen
        if is_open and not _is_numbers(member):
            seen.add(id(member))
            page = paths.children(member, 0, max(MAX_KEYS - len(queue), 0))
            queue += [(step.code(inner), child) for step, child in names.children(member, page)]


def _is_numbers(value: Any) -> bool:
    """Whether a value is a list or a tuple of Python numbers, as far as it would be read."""
    is_sequence = type(value) is list or type(value) is tuple
    return is_sequence and _NUMBERS.issuperset(map(id, set(map(type, value[:MAX_KEYS]))))


def _is_plain(value: object) -> bool:
    """Whether a value is a number, an array of them with no attributes, or a library's module."""
    adapter = adapter_for(type(value))
    if adapter.library in ("numpy", "torch", "jax", "cupy") and adapter.allocations:
        dtype = adapter.describe(value, False).dtype
        return dtype is not None and dtype.is_number and not instance_dict(value)
    if type(value) is types.ModuleType:
        return value.__name__.partition(".")[0] in LIBRARIES
    return id(type(value)) in _NUMBERS


def reaches_only_numbers(code: str, namespace: Mapping[str, object]) -> bool:
    """Whether code names only numbers and arrays of them, so that it can reach no secret."""
    try:
        return all(_is_plain(namespace[name]) for name in _names_in(code))
    except Exception:  # such as a name that does not exist, or a value that cannot be described
        return False


@functools.lru_cache(maxsize=64)
def _names_in(code: str) -> frozenset[str]:
    """The variables in some code."""
    return frozenset(node.id for node in ast.walk(paths.parse(code)) if isinstance(node, ast.Name))


def _word(text: str) -> str:
    return rf"(?<!\w){re.escape(text)}(?!\w)"


def has_word(code: str, word: str) -> bool:
    return word in code and bool(re.search(_word(word), code))
