"""Takes the keys, labels and strings that are data out of descriptors, sentences and code."""

import ast
import builtins
import contextlib
import functools
import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from arraylens.analysis import paths
from arraylens.analysis.describe import row_for
from arraylens.analysis.privacy.names import MAX_KEYS, Names, looks_like_value, position_label
from arraylens.libraries.introspect import is_a
from arraylens.libraries.registry import adapter_for
from arraylens.model.descriptor import Descriptor
from arraylens.model.dtype import DType
from arraylens.model.errors import InputError
from arraylens.model.explanation import Argument, Diagnosis, Explanation, Raised
from arraylens.model.path import is_literal
from arraylens.model.record import Record
from arraylens.model.spellings import ALIASES, NUMBER_NAMES

WITHHELD = "…"

_NESTED = ("struct", "list")
_START = 16
"""A message that has this much of a secret is cut there."""

_NUMBER = re.compile(r"(?<![\w[])\d[\d.]*|(?<=\[)\d{4,}")
_QUOTED = re.compile(r"""(?<!\w)b?(?:'(?:\\.|[^'\\])*(?:'|$)|"(?:\\.|[^"\\])*(?:"|$))|`[^`]*`""")
_FIELD = re.compile(r"(?<=['<])[^'<>]+?(?='|: |$)|(?<=, )[^'<>(),\[\]]+?(?=: |…$)")
_CATEGORIES = re.compile(r"(?<=Enum)\(categories=\[.*?(?:\]\)|$)")
_OPTIONS = re.compile(r"(cpu|cuda|mps|meta)(:\d+)?|mean|sum|none|tanh|[CF]")
_CODE_WORDS = frozenset(
    word.lower()
    for word in itertools.chain(
        NUMBER_NAMES, *ALIASES.values(), vars(builtins), ("same_kind", "safe")
    )
)
_CODE_BEFORE = re.compile(r"(ufunc |dtype\(|attribute |argument (#\d+ )?|implemented for )$")
_CODE_AFTER = (" object", " not implemented")

T = TypeVar("T")
_Rules = Mapping[type, Callable[[Any], object]]


def descriptor(value: Descriptor, names: Names) -> Descriptor:
    """A descriptor whose columns go by position where their labels are data."""
    if names.values:
        return value
    if value.error:  # its message may quote anything
        return replace(value, error=value.error.partition(":")[0])
    if value.columns and (positions := names.data_columns(value, value.columns)):
        labels = {repr(value.columns[at].name): position_label(at) for at in positions}
        columns = (
            replace(column, name=position_label(at)) if at in positions else column
            for at, column in enumerate(value.columns)
        )
        findings = _mapped(value.findings, {str: lambda text: _replaced(text, labels)})
        value = replace(value, columns=tuple(columns), findings=findings)
    return fields(value)


def fields(value: Descriptor) -> Descriptor:
    """A descriptor without the values that its nested dtypes have for field names or categories."""
    dtypes = (value.dtype, *(total.dtype for total in value.totals))
    nested = any(dtype and dtype.kind in _NESTED for dtype in dtypes)
    return _mapped(value, {DType: _dtype}) if nested else value


def _dtype(dtype: DType) -> DType:
    def field(name: str) -> str:
        return WITHHELD if looks_like_value(name) else name

    def text(spelling: str) -> str:
        return _FIELD.sub(lambda name: field(name[0]), _CATEGORIES.sub("", spelling))

    inner = tuple(replace(f, name=field(f.name), dtype=_dtype(f.dtype)) for f in dtype.fields)
    spelling = dtype.spelling and text(dtype.spelling)
    return replace(dtype, name=text(dtype.name), spelling=spelling, fields=inner)


def about(result: T, value: object, path: str) -> T:
    """A result about the value at a path, with the code for each data key in that key's place."""
    secrets = _Secrets(path)
    secrets.add_keys(value, path)
    return _mapped(result, {str: secrets.replace, DType: _dtype})


def explanation(found: Explanation, namespace: Mapping[str, object]) -> Explanation:
    """An explanation that quotes no string variable, and no key or label that is data."""
    secrets = _Secrets(found.source)
    secrets.add_operands(namespace)
    # to_onnx() needs these.
    equations = {a.literal for s in found.steps if s.operation == "einsum" for a in s.arguments}

    def described(value: Descriptor) -> Descriptor:
        # Its columns stay as `describe` gives them. They are withheld when it is printed.
        value = fields(secrets.names.with_origin(value, found.source))
        return replace(value, facts=_mapped(value.facts, {str: secrets.replace}))

    def literal(text: str) -> str | None:
        return text if text in equations or not secrets.is_in(text) else None

    rules: _Rules = {str: secrets.replace, Raised: secrets.raised, Descriptor: described}
    return _mapped(found, {**rules, Argument: functools.partial(_argument, literal, rules)})


def _argument(literal: Callable[[str], str | None], rules: _Rules, given: Argument) -> Argument:
    return replace(
        _mapped(replace(given, items=()), rules),
        literal=given.literal and literal(given.literal),
        items=tuple(_argument(literal, rules, item) for item in given.items),
    )


def diagnosis(found: Diagnosis, namespace: Mapping[str, object]) -> Diagnosis:
    """The same for a real error, whose message may quote any cell."""
    secrets = _Secrets(found.code)
    secrets.add_operands(namespace)
    error = replace(found.error, message=_unquoted(found.error.message, found.code))
    rules: _Rules = {
        str: secrets.replace,
        Raised: secrets.raised,
        Descriptor: lambda value: descriptor(value, secrets.names),
    }
    return _mapped(replace(found, error=error), rules)


def mistake(message: str, source: str, namespace: Mapping[str, object]) -> str:
    """The same for the message about an expression that leads nowhere."""
    secrets = _Secrets(source)
    secrets.add_operands(namespace)
    return secrets.replace(message)


def _unquoted(message: str, code: str) -> str:
    """A message that quotes nothing but words of Python, of a library or of the failing code."""

    def quoted(match: re.Match[str]) -> str:
        word = match[0].removeprefix("b").strip("'\"`")
        is_code = _CODE_BEFORE.search(message, 0, match.start()) or word.lower() in _CODE_WORDS
        is_code = is_code or message.startswith(_CODE_AFTER, match.end())
        return match[0] if is_code or _has_word(code, word) else WITHHELD

    return _QUOTED.sub(quoted, message)


class _Secrets:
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
            if adapter_for(type(member)).extents:
                found = row_for(member, inner)
                dtypes = (found.dtype, *(total.dtype for total in found.totals))
                nested = (one for one in dtypes if one and one.kind in _NESTED)
                self.spellings |= {str(d): str(_dtype(d)) for d in nested if d != _dtype(d)}

    def add_operands(self, namespace: Mapping[str, object]) -> None:
        """Add the strings, keys and labels of the stored values that the code names."""
        operands, lookups = _operands(self.code, namespace)
        named = (row_for(value, path).columns for path, value in operands.items())
        columns = {column.name for listed in named for column in listed}
        for operand, value in operands.items():
            for path, member in _members(value, operand, self.names):
                if is_a(member, str):
                    text = str.__str__(cast(str, member))
                    is_option = text.lower() in _CODE_WORDS or _OPTIONS.fullmatch(text)
                    if not (is_option or text in columns):
                        self._add(text, path)
                elif type(member) is bytes or (path in lookups and is_literal(member)):
                    self._add(member, path)
        for operand, value in operands.items():
            self.add_keys(value, operand)

    def _add(self, secret: object, code: str) -> None:
        text = secret if type(secret) is str else repr(secret)
        if text.strip() and not _has_word(self.code, text):
            self._texts.add(text)
            for spelling in (repr(secret), ascii(secret), f'"{text}"', f"`{text}`"):
                self.spellings.setdefault(spelling, code)

    def replace(self, text: str) -> str:
        """A sentence or code, with code that gives each quoted secret in its place."""
        return _replaced(text, self.spellings)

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
        if adapter.library in ("builtins", "numpy") and id(member) not in seen:
            seen.add(id(member))
            page = paths.children(member, 0, max(MAX_KEYS - len(queue), 0))
            queue += [(step.code(inner), child) for step, child in names.children(member, page)]


def _word(text: str) -> str:
    return rf"(?<!\w){re.escape(text)}(?!\w)"


def _has_word(code: str, word: str) -> bool:
    return word in code and bool(re.search(_word(word), code))


def _replaced(text: str, spellings: Mapping[str, str]) -> str:
    """A short number is replaced only where it stands as a key, since counts look the same."""
    patterns = [
        rf"(?<=\[){one}(?=\])|(?<![\w.,]){one}(?=: )"
        if one.isdecimal() and len(one) < 4
        else rf"(?<![\w.]){re.escape(one)}(?!\w|\.\d)"
        for one in sorted((one for one in spellings if one in text), key=len, reverse=True)
    ]
    return re.sub("|".join(patterns), lambda one: spellings[one[0]], text) if patterns else text


def _mapped(value: T, rules: _Rules) -> T:
    """A record in which each part whose class has a rule is what that rule gives."""
    mapped: Any = value
    if type(value) in rules:
        mapped = rules[type(value)](value)
    elif isinstance(value, Record):
        parts = {name: _mapped(getattr(value, name), rules) for name in value.__struct_fields__}
        mapped = replace(value, **parts)
    elif isinstance(value, tuple):
        mapped = tuple([_mapped(part, rules) for part in value])
    elif isinstance(value, dict):
        mapped = {_mapped(key, rules): _mapped(part, rules) for key, part in value.items()}
    return cast(T, mapped)
