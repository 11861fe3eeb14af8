"""Reads the user's own code: the keys written in it, and the variables that it pivots."""

import ast
import contextlib
import functools
import os
import re
import sys
import sysconfig
import tokenize
import types
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from arraylens.core.quiet import ignoring_warnings
from arraylens.libraries.common.introspect import instance_dict, is_a

Reshape = Literal["pivot", "dummies"]
"""How cells became column labels: as they are, or after the name of their column."""

_RESHAPES: dict[str, Reshape] = {
    **dict.fromkeys(("pivot", "pivot_table", "unstack", "crosstab", "to_dataset"), "pivot"),
    **dict.fromkeys(("T", "transpose"), "pivot"),
    **dict.fromkeys(("get_dummies", "to_dummies"), "dummies"),
}
_TAKE_A_KEY = ("get", "pop", "setdefault")
_INSTALLED = re.compile(r"[/\\](site|dist)-packages[/\\]")
_WORD = re.compile(r"\w+")


class Source:
    """The cells that have run, and the loaded modules that are no installed library's."""

    def __init__(self) -> None:
        main = sys.modules.get("__main__")
        self.variables: dict[str, Any] = instance_dict(main)
        history = self.variables.get("_ih")  # IPython's cells, with their magics as calls
        cells = [cell for cell in history if type(cell) is str] if type(history) is list else []
        self._main = [_text_of(main), *cells]

    def has_key(self, key: str) -> bool:
        """Whether the code uses a string as a key. One that is only an item of data is not."""
        word = next(iter(_WORD.findall(key)), "")
        return any(key in keys_in(text) for text in self._texts_by_word.get(word, ()))

    def reshaped(self, code: str = "") -> dict[str, Reshape]:
        """The variables that come from a pivot. The name `""` stands for the value of `code`."""
        reshaped: dict[str, Reshape] = {}
        if any(_words(text) & {*_RESHAPES, "to_frame"} for text in (*self._main, code)):
            for text in self._main:
                _follow(_statements(text), reshaped)
            for statement in _statements(code):
                _bind([""], getattr(statement, "value", None), reshaped)
        return reshaped

    @functools.cached_property
    def _texts_by_word(self) -> dict[str, list[str]]:
        """So that a file is parsed only if it may have the key."""
        return _index(frozenset((*self._main, *_module_texts(len(sys.modules)))))


@functools.lru_cache(maxsize=1)
def _index(texts: frozenset[str]) -> dict[str, list[str]]:
    """The texts that have each word."""
    index: dict[str, list[str]] = {}
    for text in texts:
        for word in _words(text):
            index.setdefault(word, []).append(text)
    return index


@functools.lru_cache(maxsize=1)
def _module_texts(count: int) -> frozenset[str]:
    """The source of the user's modules, found again when the `count` of all modules changes."""
    return frozenset(map(_text_of, list(sys.modules.values())))


def _text_of(module: object) -> str:
    path = instance_dict(module).get("__file__") if is_a(module, types.ModuleType) else None
    return _read(path) if type(path) is str else ""


@functools.cache
def _read(path: str) -> str:
    is_installed = path.startswith(_library_folders()) or _INSTALLED.search(path)
    if path.endswith(".py") and not is_installed:
        with contextlib.suppress(OSError, SyntaxError, ValueError), tokenize.open(path) as file:
            return file.read()
    return ""


@functools.cache
def _library_folders() -> tuple[str, ...]:
    own = os.path.dirname(str(sys.modules["arraylens"].__file__))
    return tuple(os.path.join(folder, "") for folder in (own, sysconfig.get_path("stdlib")))


@functools.lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(("", *_WORD.findall(text)))


@functools.lru_cache(maxsize=1024)
def _statements(text: str) -> list[ast.stmt]:
    """The statements of some code, with those under `%time` and `%%time` in their place."""
    try:
        with ignoring_warnings():
            body = ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    statements = []
    for statement in body:
        match statement:
            case ast.Expr(
                ast.Call(
                    ast.Attribute(_, method), [ast.Constant(magic), *_, ast.Constant(str(code))]
                )
            ) if method == "run_cell_magic" or (method, magic) == ("run_line_magic", "time"):
                statements += _statements(code)
            case _:
                statements.append(statement)
    return statements


@functools.lru_cache(maxsize=4096)
def keys_in(text: str) -> frozenset[object]:
    """The literals that some code uses as keys, and its parameters and assigned attributes."""
    nodes = (node for statement in _statements(text) for node in ast.walk(statement))
    return frozenset(key for node in nodes for key in _keys_at(node))


def _keys_at(node: ast.AST) -> Iterable[object]:
    match node:
        case ast.Dict(keys):
            return _literals(*keys)
        case ast.Subscript(ast.Attribute(_, "loc" | "at"), ast.Tuple([_, column])):
            return _literals(column)
        case ast.Subscript(base, key) if getattr(base, "attr", "") not in ("loc", "at"):
            return _literals(key)
        case ast.For(iter=keys_listed) | ast.comprehension(iter=keys_listed):
            return _literals(keys_listed)
        case ast.Call(ast.Name("zip"), [first, *_]):
            return _literals(first)
        case ast.Call(ast.Attribute(_, method), [first, *_]) if method in _TAKE_A_KEY:
            return _literals(first)
        case ast.keyword("columns" | "names" as name, labels):
            return [name, *_literals(labels)]
        case ast.keyword("index", ast.Constant(column)):
            return [column]
        case ast.keyword(name) | ast.arg(name) | ast.Attribute(_, name, ast.Store()):
            return [name]
    return ()


def _literals(*nodes: ast.expr | None) -> Iterator[object]:
    for node in nodes:
        if isinstance(node, ast.Constant):
            yield node.value
        elif isinstance(node, ast.List | ast.Tuple):
            yield from _literals(*node.elts)


def _follow(
    statements: Iterable[ast.AST], reshaped: dict[str, Reshape], function: str = ""
) -> None:
    """Update `reshaped` for each assignment in turn. A function counts as what it returns."""
    for statement in statements:
        match statement:
            case ast.Assign(targets, value):
                _bind(_assigned(targets), value, reshaped)
            case ast.AnnAssign(target, _, value):
                _bind(_assigned([target]), value, reshaped)
            case ast.Return(value) if function not in reshaped:
                _bind([function], value, reshaped)
            case ast.FunctionDef(name, _, body):
                reshaped.pop(name, None)
                local = dict(reshaped)
                _follow(body, local, name)
                reshaped |= {name: local[name]} if name in local else {}
            case ast.stmt() | ast.ExceptHandler() if not isinstance(statement, ast.ClassDef):
                _follow(ast.iter_child_nodes(statement), reshaped, function)


def _assigned(targets: list[ast.expr]) -> list[str]:
    parts = (part for target in targets for part in getattr(target, "elts", [target]))
    return [part.id for part in parts if isinstance(part, ast.Name)]


def _bind(names: list[str], value: ast.expr | None, reshaped: dict[str, Reshape]) -> None:
    how = min(_reshapes(value, reshaped), key="pivot".__ne__, default=None)
    for name in names:
        reshaped.pop(name, None)
        reshaped |= {name: how} if how else {}


def _reshapes(value: ast.expr | None, reshaped: dict[str, Reshape]) -> Iterator[Reshape]:
    """The reshapes whose labels an expression may inherit. Keywords and keys pass on none."""
    nodes = [value]
    for node in nodes:
        match node:
            case ast.Name(name) if how := reshaped.get(name) or (
                name != "T" and _RESHAPES.get(name)
            ):
                yield how
            case ast.Attribute(base, name) if name not in ("values", "to_numpy", "numpy"):
                nodes.append(base)
                yield from [_RESHAPES[name]] if name in _RESHAPES else ()
            case ast.Call(ast.Attribute(row, "to_frame"), [], []) if _may_be_row(row):
                yield "pivot"
            case ast.Call(function, arguments) if getattr(function, "attr", "") != "DataFrame":
                nodes += (function, *arguments)
            case ast.Subscript(base):
                nodes.append(base)
            case ast.BinOp(left, _, right):
                nodes += (left, right)
            case ast.List(items) | ast.Tuple(items):
                nodes += items


def _may_be_row(series: ast.expr) -> bool:
    """Whether an expression may be a frame's row, whose name is its label."""
    match series:
        case ast.Name() | ast.Subscript(ast.Attribute(_, "loc" | "iloc")):
            return True
    return False
