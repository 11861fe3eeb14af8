"""Entry points through which an installed package teaches arraylens another package's types."""

import functools
import sys
from typing import TYPE_CHECKING

from arraylens.core.errors import one_line
from arraylens.libraries.common.introspect import mro_of, package_of
from arraylens.libraries.registry import LIBRARIES

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

GROUP = "arraylens.libraries"
"""An entry's name is the package that it is for. It points to a function that calls `register`."""

_WITHOUT_PLUGINS = {"", "__main__", "arraylens", *sys.stdlib_module_names, *LIBRARIES}


def load_for(cls: type) -> str | None:
    """Run the entry points for the packages that define a class and its bases. Names a failure."""
    packages = {package_of(base) for base in mro_of(cls)} - _WITHOUT_PLUGINS
    failures = [_load(package) for package in sorted(packages) if package in sys.modules]
    return next(filter(None, failures), None)


@functools.cache
def _entries() -> "EntryPoints":
    # Reading every distribution's metadata is slow, so it waits for the first unknown class.
    from importlib.metadata import entry_points

    return entry_points(group=GROUP)


@functools.cache
def _load(package: str) -> str | None:
    for entry in _entries().select(name=package):
        try:
            entry.load()()
        except Exception as error:
            return f"The entry point {entry.value} failed: {one_line(error)}"
    return None
