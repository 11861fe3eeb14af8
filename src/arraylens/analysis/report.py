"""Gathers what a report holds."""

import platform
import sys
from collections.abc import Generator, Iterable, Mapping
from typing import TypeVar

from arraylens import __version__
from arraylens.analysis.describe import row_for
from arraylens.analysis.members import tree_of
from arraylens.libraries.registry import LIBRARIES
from arraylens.model.descriptor import Descriptor
from arraylens.model.report import FORMAT_VERSION, Contents, Scope

AnyContents = TypeVar("AnyContents", bound=Contents)


def gather(
    cls: type[AnyContents], variables: Mapping[str, object], scope: Scope
) -> Generator[float, None, AnyContents]:
    """The report of some variables, in the order of their names. Yields the fraction done."""
    trees = []
    for done, name in enumerate(sorted(variables)):
        yield done / len(variables)
        # A lone surrogate is the one character that no file can hold.
        encodable = name.encode(errors="backslashreplace").decode()
        trees.append(tree_of(variables[name], encodable, scope.values))
    libraries = _versions(tree.descriptor for tree in trees)
    if scope.names is None and not scope.everything:
        trees = [tree for tree in trees if tree.descriptor.is_data]
    return cls(
        FORMAT_VERSION,
        scope,
        libraries,
        {tree.path: tree.descriptor for tree in trees},
        {tree.path: tree.members for tree in trees if tree.members},
    )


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
