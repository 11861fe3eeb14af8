"""Code that drops a variable's autograd graphs and keeps its values."""

import collections
from collections.abc import Sequence

from arraylens.core.path import is_name
from arraylens.features.describe.walk import Found, Place
from arraylens.libraries.common.introspect import class_attribute
from arraylens.libraries.registry import library

MAX_LINES = 8

_ITEMS_ASSIGNABLE = (list, dict, collections.defaultdict, collections.OrderedDict)
_SEQUENCES = (list, collections.deque)


def detaching(arrays: Sequence[Found]) -> str | None:
    """Statements that rebind each tensor that has a graph; None if a few cannot do that."""
    lines: dict[str, None] = {}
    rebuilt: dict[int, bool] = {}
    for array in arrays:
        detach = library(array.adapter.library).detach
        if not (array.spelled and detach and (detached := detach(array.value))):
            continue
        place = array.place
        if place and type(place.container) in _SEQUENCES:
            if id(place.container) not in rebuilt:
                rebuilt[id(place.container)] = len(set(map(type, place.container))) == 1
            if rebuilt[id(place.container)]:
                lines[_each_item(place, detached.format("t"))] = None
                continue
        if place and not _assignable(place):
            return None
        lines[f"{array.path} = {detached.format(array.path)}"] = None
    return "\n".join(lines) if 0 < len(lines) <= MAX_LINES else None


def _each_item(place: Place, detached: str) -> str:
    """Code that detaches a sequence's items in place, so that its other names let go too."""
    path = place.path
    if type(place.container) is list:
        return f"{path}[:] = [{detached} for t in {path}]"
    return f"{path}.extend([{detached} for t in [{path}.popleft() for _ in list({path})]])"


def _assignable(place: Place) -> bool:
    cls = type(place.container)
    if place.step.kind == "item":
        return cls in _ITEMS_ASSIGNABLE
    named = place.step.kind == "attribute" and is_name(str(place.step.key))
    frozen = getattr(class_attribute(cls, "__dataclass_params__"), "frozen", False)
    return named and not frozen and not issubclass(cls, tuple)
