"""The public `report`, `load_report` and `diff`."""

import os
from collections.abc import Iterable

from arraylens.core.collector import collector_paused
from arraylens.features.report.compare import compare, kinds
from arraylens.features.report.files import json_file
from arraylens.features.report.files.disk import AnyPath
from arraylens.features.report.records import Diff, Report, Scope
from arraylens.features.report.snapshot import take
from arraylens.shell.namespace import Namespace, namespace_or_default


def report(
    namespace: Namespace | None = None,
    *,
    names: str | Iterable[str] | None = None,
    everything: bool = False,
    values: bool = False,
    statistics: bool = False,
) -> Report:
    """Describe a namespace, to save or to compare. No variable's contents are in it unasked.

    names: only these variables, or paths such as `batch['image']`.
    everything: list modules, functions and classes too.
    values: add scalars, the start of strings, and the items of plain containers.
    statistics: read each array and frame, and add its minimum, mean, count of NaNs and so on.
    """
    chosen = None if names is None else (names,) if isinstance(names, str) else tuple(names)
    scope = Scope(chosen, bool(everything), bool(values), bool(statistics))
    return take(namespace_or_default(namespace), scope)


def load_report(path: AnyPath) -> Report:
    """Read a report that was saved as JSON. Nothing in the file is ever run."""
    return json_file.load(path)


def diff(a: Report | AnyPath, b: Report | AnyPath, *, ignore: str | Iterable[str] = ()) -> Diff:
    """The changes from `a` to `b`, each a report or the path of one. False if there are none.

    ignore: any of added, removed, type, dtype, shape, layout, device, flags and memory.
    """
    ignored = kinds(ignore)
    with collector_paused():
        return compare(_loaded(a), _loaded(b), ignored)


def _loaded(given: Report | AnyPath) -> Report:
    if isinstance(given, Report):
        return given
    if isinstance(given, str | os.PathLike):
        return load_report(given)
    raise TypeError(f"diff compares reports or their paths, not a {type(given).__name__}")
