"""Takes the report of a namespace, for the call, the magic, the panel and the command line."""

import contextlib
from collections.abc import Generator, Iterable

from arraylens.analysis import paths
from arraylens.analysis.report import gather
from arraylens.kernel.shell import Namespace, variables_in
from arraylens.model.errors import InputError
from arraylens.model.report import Scope
from arraylens.reports.report import Report


def snapshot(namespace: Namespace, scope: Scope) -> Generator[float, None, Report]:
    """The report of a namespace. Yields the fraction done."""
    if scope.names is None:
        return gather(Report, variables_in(namespace), scope)
    return gather(Report, {name: _value(name, namespace) for name in scope.names}, scope)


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


def finish(job: Generator[float, None, Report]) -> Report:
    while True:
        try:
            next(job)
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]
