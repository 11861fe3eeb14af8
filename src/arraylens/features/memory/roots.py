"""Everything that keeps a notebook's values alive: its variables, and IPython's hidden holders."""

import re
import sys
import traceback
from collections.abc import Iterator
from types import TracebackType
from typing import TYPE_CHECKING

from arraylens.features.memory.ledger import Root
from arraylens.libraries.common.introspect import is_a
from arraylens.shell.namespace import Namespace, running_shell

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

_OUTPUT_NAME = re.compile(r"_\d+")
_UNDERSCORES = ("_", "__", "___")

# flush() leaves `_`, `__` and `___` in the shell's table of hidden names.
_EMPTY_OUTPUTS = """\
get_ipython().displayhook.flush()
get_ipython().push(dict.fromkeys(['_', '__', '___'], ''), interactive=False)"""
_FORGET_ERROR = "get_ipython().InteractiveTB.tb = get_ipython().last_execution_result = None"
_SAVED_ERROR = ("last_exc", "last_type", "last_value", "last_traceback")

_cause, _context, _traceback = (
    vars(BaseException)[name].__get__ for name in ("__cause__", "__context__", "__traceback__")
)
_grouped = vars(BaseExceptionGroup)["exceptions"].__get__


def roots_of(namespace: Namespace) -> list[Root]:
    """The variables, those that start with `_` too, and for a shell's namespace its holders."""
    # Counted before anything here refers to a value. Two references are the name and the argument.
    names = [name for name in list(namespace) if type(name) is str and not _is_dunder(name)]
    referrers = {name: sys.getrefcount(namespace.get(name)) - 2 for name in names}
    values = {name: namespace.get(name) for name in names}
    shell, hidden = running_shell(), []
    if shell and shell.user_ns is namespace:
        hidden = [_outputs(shell, values), _saved_error(shell)]
        cached, own = {path for path, _ in hidden[0].starts}, shell.user_ns_hidden
        names = [n for n in names if n not in cached and own.get(n, own) is not values[n]]
    variables = [
        Root(name, "variable", [(name, values[name])], "", referrers[name]) for name in names
    ]
    return variables + hidden


def _is_dunder(name: str) -> bool:
    return len(name) > 4 and name.startswith("__") and name.endswith("__")


def _outputs(shell: "InteractiveShell", values: Namespace) -> Root:
    hook, starts = shell.displayhook, []
    if hook.do_full_cache:
        cache = values.get("_oh")
        outputs = cache.copy() if type(cache) is dict else {}
        starts += [(f"Out[{count}]", value) for count, value in outputs.items()]
        starts += [
            (name, value)
            for name, value in values.items()
            if name in _UNDERSCORES
            or (_OUTPUT_NAME.fullmatch(name) and name in shell.user_ns_hidden)
        ]
        listed = {id(value) for _, value in starts}
        tables = {"displayhook.{}": vars(hook), "user_ns_hidden[{!r}]": shell.user_ns_hidden}
        starts += [
            (f"get_ipython().{spelling.format(name)}", table[name])
            for spelling, table in tables.items()
            for name in _UNDERSCORES
            if name in table and id(table[name]) not in listed
        ]
    return Root("output cache", "outputs", starts, _EMPTY_OUTPUTS)


def _saved_error(shell: "InteractiveShell") -> Root:
    error = vars(sys).get("last_value")
    # After a syntax error, the printer of tracebacks still has the one before it.
    starts = list(_locals([*_tracebacks(error), vars(shell.InteractiveTB).get("tb")]))
    starts.append(("sys.last_value", error))
    taken = shell.user_ns.get("sys", sys) is not sys
    opening, module = ("", "__import__('sys')") if taken else ("import sys; ", "sys")
    targets = ", ".join(f"{module}.{name}" for name in _SAVED_ERROR if name in vars(sys))
    code = f"{opening}del {targets}\n{_FORGET_ERROR}" if targets else _FORGET_ERROR
    return Root("saved traceback", "traceback", starts, code)


def _tracebacks(error: object) -> Iterator[TracebackType | None]:
    """The tracebacks of an error, and of every error chained to it or grouped in it."""
    errors, seen = [error] if is_a(error, BaseException) else [], {id(error), id(None)}
    for each in errors:
        yield _traceback(each)
        grouped = _grouped(each) if is_a(each, BaseExceptionGroup) else ()
        for chained in (_cause(each), _context(each), *grouped):
            if id(chained) not in seen:
                seen.add(id(chained))
                errors.append(chained)


def _locals(tracebacks: list[TracebackType | None]) -> Iterator[tuple[str, object]]:
    frames = dict.fromkeys(frame for first in tracebacks for frame, _ in traceback.walk_tb(first))
    for frame in frames:
        if frame.f_locals is not frame.f_globals:
            for name, value in dict(frame.f_locals).items():
                yield f"traceback → {frame.f_code.co_name}() → {name}", value
