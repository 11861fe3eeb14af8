"""Names a mapping's values: by position where a key is data, and by path where it is an array."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from arraylens.core.path import Step, is_name
from arraylens.features.describe.walk import Children, Found, Walk
from arraylens.libraries.common.introspect import is_a
from arraylens.libraries.registry import adapter_for
from arraylens.shell.privacy.names import Names


class _Code(str):
    """A key that is written as it stands, and not in quotes."""

    __repr__ = str.__str__


class KeyNames:
    """Gives `opt.state[model.fc.weight]`, if that key's path is `allowed`. It must not be kept.

    Without `names`, as in the live panel, no key is withheld.
    """

    def __init__(
        self,
        variables: Mapping[str, object],
        names: Names | None = None,
        allowed: Callable[[str], bool] = lambda path: True,
    ) -> None:
        self._variables, self._allowed = variables, allowed
        self.names = names or Names(values=True)

    def children(self, container: Any, children: Children) -> Children:
        """A container's children, each with the step by which it is shown."""
        children = self.names.children(container, children)
        if not is_a(container, dict):
            return children
        page = list(children)
        if all(step.kind != "nth" for step, _ in page):
            return page
        keys = {id(item): key for key, item in list(dict.items(container))}
        return [(self._step(step, keys.get(id(item))), item) for step, item in page]

    def _step(self, step: Step, key: object) -> Step:
        is_array = step.kind == "nth" and adapter_for(type(key)).allocations
        path = self._paths.get(id(key)) if is_array else None
        return Step("item", _Code(path)) if path else step

    @functools.cached_property
    def _paths(self) -> dict[int, str]:
        walk = Walk(glance=True, rename=self.names.children)
        named = filter(is_name, self._variables)
        arrays = [array for name in named for array in walk.arrays(name, self._variables[name])]
        arrays.sort(key=_obscurity, reverse=True)
        return {
            id(array.value): array.path
            for array in arrays
            if not is_positional(array.path) and self._allowed(array.path)
        }


def is_positional(path: str) -> bool:
    """Whether a path takes some mapping's value by its position."""
    return path.startswith("[*")


def _obscurity(array: Found) -> tuple[bool, int, str]:
    """A name says more than a position, such as one in `param_groups`."""
    by_position = array.place is not None and type(array.place.step.key) is int
    return by_position, len(array.path), array.path
