"""Finds the operation that each frame of a traceback was running."""

import ast
import collections
import itertools
import linecache
from collections.abc import Iterator, Mapping
from types import TracebackType
from typing import Any, NamedTuple

_SIMPLE_STATEMENTS = (ast.Expr, ast.Assign, ast.AugAssign, ast.Return)

_Position = tuple[int, int]


class Site(NamedTuple):
    """The operation that one frame was running. `statement` is the simple statement around it."""

    source: str
    statement: str
    namespace: Mapping[str, object]
    function: str
    line: int


def entries_of(entry: TracebackType | None) -> Iterator[TracebackType]:
    """A traceback's entries, the outermost first."""
    while entry:
        yield entry
        entry = entry.tb_next


def site_of(entry: TracebackType) -> Site | None:
    """The operation at which a frame raised. None if it is no expression, or has no source."""
    nodes = _running_nodes(entry)
    statement = next((node for node in reversed(nodes) if isinstance(node, ast.stmt)), None)
    whole = statement if isinstance(statement, _SIMPLE_STATEMENTS) else None
    node = nodes[-1] if nodes else None
    if not isinstance(node, ast.expr) or isinstance(getattr(node, "ctx", None), ast.Store):
        node = whole
    if node is None:
        return None
    frame = entry.tb_frame
    names = collections.ChainMap(frame.f_locals, frame.f_globals)
    function = frame.f_code.co_qualname
    return Site(ast.unparse(node), ast.unparse(whole or node), names, function, entry.tb_lineno)


def _running_nodes(entry: TracebackType) -> list[ast.AST]:
    """The syntax around a frame's last instruction, the outermost first."""
    code = entry.tb_frame.f_code
    positions = itertools.islice(code.co_positions(), max(entry.tb_lasti, 0) // 2, None)
    line, end_line, column, end_column = next(positions, (None,) * 4)
    if line is None or end_line is None or column is None or end_column is None:
        return []
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    except (SyntaxError, ValueError):  # the file has changed, or it is not Python
        return []
    return list(_around(tree, (line, column), (end_line, end_column)))


def _around(node: ast.AST, start: _Position, end: _Position) -> Iterator[ast.AST]:
    child: Any
    for child in ast.iter_child_nodes(node):
        if not hasattr(child, "lineno"):  # such as the `for` clause of a comprehension
            yield from _around(child, start, end)
        elif (child.lineno, child.col_offset) <= start and end <= (
            child.end_lineno,
            child.end_col_offset,
        ):
            yield child
            yield from _around(child, start, end)
