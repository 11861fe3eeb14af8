"""Gathers what a report holds."""

import platform
import sys
from collections.abc import Iterable, Mapping, Sequence

from arraylens import __version__
from arraylens.analysis.describe import row_for
from arraylens.analysis.memory.ledger import Root
from arraylens.analysis.memory.maps import memory_map
from arraylens.analysis.privacy.names import Names
from arraylens.analysis.report.members import Lister
from arraylens.analysis.report.withholding import is_public, withheld
from arraylens.analysis.walk.keys import KeyNames, is_positional
from arraylens.libraries.registry import LIBRARIES
from arraylens.model.descriptor import Descriptor
from arraylens.model.job import Job, portion
from arraylens.model.report import FORMAT_VERSION, AnyContents, Member, Scope, flatten


def gather(
    cls: type[AnyContents], variables: Mapping[str, object], roots: Sequence[Root], scope: Scope
) -> Job[AnyContents]:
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
        from arraylens.analysis.report.statistics import statistics_of

        statistics = yield from portion(statistics_of(pairs, lister), 2, stages)
    return cls(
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
    for found in described:
        module = found.type_name.removeprefix("module ") if found.kind == "module" else None
        packages.add((module or found.library or "").partition(".")[0])
    versions = {"python": platform.python_version(), "arraylens": __version__}
    for name in sorted((packages - sys.stdlib_module_names) & sys.modules.keys()):
        for fact in row_for(sys.modules[name], name).facts:
            if fact.label == "version":
                versions[name] = fact.text
    return versions
