"""Takes the report of a namespace, for the call, the magic, the panel and the command line."""

import ast
import contextlib
import platform
import sys
from collections.abc import Iterable, Mapping, Sequence

from arraylens import __version__
from arraylens.core.collector import collector_paused
from arraylens.core.descriptor import Descriptor
from arraylens.core.errors import InputError
from arraylens.core.job import Job, finish, portion
from arraylens.features.describe.api import row_for
from arraylens.features.describe.walk.keys import KeyNames, is_positional
from arraylens.features.memory.ledger import Root
from arraylens.features.memory.maps import memory_map
from arraylens.features.memory.roots import roots_of
from arraylens.features.report.members import Lister
from arraylens.features.report.records import FORMAT_VERSION, Diff, Member, Report, Scope, flatten
from arraylens.features.report.redact import is_public, withheld
from arraylens.libraries.common.introspect import is_a
from arraylens.libraries.registry import LIBRARIES
from arraylens.shell import paths
from arraylens.shell.namespace import Namespace, variables_in
from arraylens.shell.privacy.names import Names
from arraylens.shell.progress import run_showing_progress


def gather(variables: Mapping[str, object], roots: Sequence[Root], scope: Scope) -> Job[Report]:
    """The report of some variables, in the order of their names, with the map of `roots`."""
    stages = 3 if scope.statistics else 2
    names = Names(*scope.names or (), values=scope.values)
    pairs = yield from portion(_trees(variables, Lister(KeyNames({}, names))), 0, stages)
    libraries = _versions(tree.descriptor for tree, _ in pairs)
    if scope.names is None and not scope.everything:
        pairs = [(tree, value) for tree, value in pairs if tree.descriptor.is_data]
    listed = {member.path for member in flatten(tree for tree, _ in pairs)}
    # Only now is it known which paths are public, and so may stand for a key.
    lister = Lister(KeyNames(variables, names, lambda path: is_public(path, listed)))
    if any(map(is_positional, listed)):
        pairs = [(_with_keys_named(tree, value, lister), value) for tree, value in pairs]
        listed |= {member.path for member in flatten(tree for tree, _ in pairs)}
    trees = [tree for tree, _ in pairs]
    memory = yield from portion(
        memory_map(roots, names, partial=scope.names is not None), 1, stages
    )
    statistics = {}
    if scope.statistics:
        from arraylens.features.report.statistics import statistics_of

        statistics = yield from portion(statistics_of(pairs, lister), 2, stages)
    return Report(
        FORMAT_VERSION,
        scope,
        libraries,
        {tree.path: tree.descriptor for tree in trees},
        {tree.path: tree.members for tree in trees if tree.members},
        statistics,
        withheld(memory, listed),
    )


def _trees(variables: Mapping[str, object], lister: Lister) -> Job[list[tuple[Member, object]]]:
    pairs = []
    for done, name in enumerate(sorted(variables)):
        yield done / len(variables)
        # A lone surrogate is the one character that no file can hold.
        encodable = name.encode(errors="backslashreplace").decode()
        pairs.append((lister.tree(encodable, variables[name]), variables[name]))
    return pairs


def _with_keys_named(tree: Member, value: object, lister: Lister) -> Member:
    by_position = any(is_positional(m.path) and not m.withheld for m in flatten(tree.members))
    return lister.tree(tree.path, value) if by_position else tree


def _versions(described: Iterable[Descriptor]) -> dict[str, str]:
    """Of the array libraries in use, the modules that are variables, and the values' packages."""
    packages = {*LIBRARIES}
    for descriptor in described:
        module = (
            descriptor.type_name.removeprefix("module ") if descriptor.kind == "module" else None
        )
        packages.add((module or descriptor.library or "").partition(".")[0])
    versions = {"python": platform.python_version(), "arraylens": __version__}
    for name in sorted((packages - sys.stdlib_module_names) & sys.modules.keys()):
        if version := row_for(sys.modules[name], name).fact("version"):
            versions[name] = version.text
    return versions


def snapshot(namespace: Namespace, scope: Scope, mapped: bool = True) -> Job[Report]:
    """The report of a namespace. Unless `mapped`, its memory map is left empty."""
    roots = roots_of(namespace) if mapped else []  # first, since it counts references
    if scope.names is None:
        # Or `before = report()` would itself be a difference in the next report.
        own = {k: v for k, v in variables_in(namespace).items() if not is_a(v, (Report, Diff))}
        return gather(own, roots, scope)
    chosen = {name: _value(name, namespace) for name in scope.names}
    owners = {owner for name in chosen for owner in _owners(name, namespace)}
    return gather(chosen, [root for root in roots if root.name in owners], scope)


def take(namespace: Namespace, scope: Scope, mapped: bool = True) -> Report:
    """The snapshot in one go. Only statistics can take long."""
    if scope.statistics:
        return run_showing_progress(snapshot(namespace, scope, mapped), "Reading the values")
    with collector_paused():
        return finish(snapshot(namespace, scope, mapped))


def existing(names: Iterable[str] | None, namespace: Namespace) -> tuple[str, ...] | None:
    """The selected names that lead to a value."""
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
