"""Turns templates into code, in the user's own names."""

import ast
import functools
import sys
from collections.abc import Iterable, Mapping
from string import Template
from types import ModuleType
from typing import NamedTuple

from arraylens.core.errors import InputError
from arraylens.core.path import is_name
from arraylens.core.text import clip
from arraylens.features.convert.goals import libraries
from arraylens.libraries.common.introspect import is_a
from arraylens.shell.paths import parse

_PRIMARIES = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.List, ast.ListComp)
# Names that the templates bind themselves, which no module may go by.
_BOUND = frozenset(("row", "item", "name", "column", "i", "t", "key", "value", "whole"))


class Line(NamedTuple):
    """An expression, and the modules that it names, by their usual aliases."""

    code: str
    modules: frozenset[str] = frozenset()


@functools.cache
def _paths() -> dict[str, str]:
    """The modules that templates name, by their usual aliases."""
    return {
        usual: path
        for converter in libraries().values()
        for usual, path in converter.modules.items()
    }


def _operand(name: str) -> tuple[Line, set[str]]:
    """An expression in a form that a method call can follow, and the names in it."""
    if is_name(name):
        return Line(name), {name}
    match parse(name).body:
        case [ast.Expr(node)]:
            source = ast.get_source_segment(name.strip(), node) or ""
            names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
            return Line(source if isinstance(node, _PRIMARIES) else f"({source})"), names
    raise InputError(f"{clip(name)!r} does not name a value.")


class Writer:
    """Writes code for one variable among the names of one namespace."""

    def __init__(self, name: str, namespace: Mapping[str, object]) -> None:
        self.variable, names = _operand(name)
        self._taken = names | _BOUND
        self._namespace = namespace
        self._aliases: dict[str, str] = {}

    def write(self, templates: Iterable[str], line: Line | None = None) -> Line:
        """The code of some steps, applied in turn to a line or else to the variable."""
        code, modules = line or self.variable
        for template in map(Template, templates):
            named = set(template.get_identifiers()) - {"x"}
            code = template.substitute({usual: self._alias(usual) for usual in named}, x=code)
            modules |= named
        return Line(code, modules)

    def packages(self, line: Line) -> set[str]:
        """The packages that a line needs."""
        return {_paths()[usual].partition(".")[0] for usual in line.modules}

    def imports(self, line: Line, *, missing: bool = False) -> tuple[str, ...]:
        """The statements that a line needs; with `missing`, those that the user has not run."""
        pairs = sorted((_paths()[usual], self._alias(usual)) for usual in line.modules)
        return tuple(
            f"import {path}" if path == alias else f"import {path} as {alias}"
            for path, alias in pairs
            if not (missing and alias in self._namespace)
        )

    def _alias(self, usual: str) -> str:
        if usual not in self._aliases:
            self._aliases[usual] = self._users_own(usual) or self._free(usual)
        return self._aliases[usual]

    def _users_own(self, usual: str) -> str | None:
        module = sys.modules.get(_paths()[usual])
        if not is_a(module, ModuleType):
            return None
        if self._namespace.get(usual) is module and usual not in self._taken:
            return usual
        names = (name for name, value in dict(self._namespace).items() if value is module)
        usable = (n for n in names if type(n) is str and is_name(n) and n not in self._taken)
        return next((name for name in usable if not name.startswith("_")), None)

    def _free(self, usual: str) -> str:
        alias = usual
        while alias in self._namespace or alias in self._taken:
            alias += "_"
        return alias
