"""Takes the report of a namespace, for the call, the magic, the panel and the command line."""

import ast
import contextlib
from collections.abc import Iterable

from arraylens.analysis import paths
from arraylens.analysis.report.gather import gather
from arraylens.kernel.holders import roots_of
from arraylens.kernel.progress import run_showing_progress
from arraylens.kernel.shell import Namespace, variables_in
from arraylens.libraries.introspect import is_a
from arraylens.model.collector import collector_paused
from arraylens.model.errors import InputError
from arraylens.model.job import Job, finish
from arraylens.model.report import Diff, Scope
from arraylens.reports.report import Report


def snapshot(namespace: Namespace, scope: Scope, mapped: bool = True) -> Job[Report]:
    """The report of a namespace. Unless `mapped`, its memory map is left empty."""
    roots = roots_of(namespace) if mapped else []  # first, since it counts references
    if scope.names is None:
        # Or `before = report()` would itself be a difference in the next report.
        own = {k: v for k, v in variables_in(namespace).items() if not is_a(v, (Report, Diff))}
        return gather(Report, own, roots, scope)
    chosen = {name: _value(name, namespace) for name in scope.names}
    owners = {owner for name in chosen for owner in _owners(name, namespace)}
    return gather(Report, chosen, [root for root in roots if root.name in owners], scope)


def take(namespace: Namespace, scope: Scope, mapped: bool = True) -> Report:
    """The snapshot in one go. Only statistics can take long."""
    if scope.statistics:
        return run_showing_progress(snapshot(namespace, scope, mapped), "Reading the values")
    with collector_paused():
        return finish(snapshot(namespace, scope, mapped))


def existing(names: Iterable[str] | None, namespace: Namespace) -> tuple[str, ...] | None:
    """Those of a selection's names that lead to a value."""
    found = []
    for name in names or ():
        with contextlib.suppress(InputError):
            _value(name, namespace)
            found.append(name)
    return None if names is None else tuple(found)


def _value(name: str, namespace: Namespace) -> object:
    return namespace[name] if name in namespace else paths.resolve(name, namespace)


def _owners(name: str, namespace: Namespace) -> list[str]:
    """The variable with which a path begins."""
    if name in namespace:
        return [name]
    return [node.id for node in ast.walk(paths.parse(name)) if isinstance(node, ast.Name)]
