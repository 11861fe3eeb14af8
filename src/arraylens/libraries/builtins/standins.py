"""Stand-ins for Python's numbers, and for nested lists of them."""

import itertools
from typing import Any

from arraylens.libraries.common.standin import StandIns, Term, UnpredictableError, foreign
from arraylens.libraries.introspect import MISSING

MAX_ITEMS = 1_000_000
"""The items of a list that are read."""

NUMBERS = (bool, int, float, complex)
SEQUENCES = (list, tuple)


def leaves_of(value: Any) -> list[Any] | None:
    """The items of a rectangular nest of lists and tuples, if they are all Python numbers."""
    level = [value]
    for _ in range(64):
        classes = set(map(type, level))
        if all(any(cls is number for number in NUMBERS) for cls in classes):
            return level
        if not all(cls is list or cls is tuple for cls in classes):
            return None
        if len(set(map(len, level))) > 1:
            return None
        if len(level) * len(level[0]) > MAX_ITEMS:
            raise UnpredictableError(f"A list of more than {MAX_ITEMS:,} items is not read.")
        level = list(itertools.chain.from_iterable(level))
    return None


def _state(value: Any) -> tuple[Any, Any]:
    """The first item of a stand-in and all the others: between them, the widest that there are."""
    if type(value) in NUMBERS:
        return type(value)(1), type(value)(1)
    leaves = leaves_of(value) if type(value) in SEQUENCES else None
    if leaves is None:
        raise foreign(value)
    classes = set(map(type, leaves))
    widest = next((cls for cls in reversed(NUMBERS) if cls in classes), float)
    integers = [leaf for leaf in leaves if type(leaf) is int] if int in classes else [0]
    low, high = min(integers), max(integers)
    if low < -(2**63) or high >= 2**63:
        raise UnpredictableError("A list holds an integer that int64 does not.")
    if widest is complex or not leaves:
        return widest(1), widest(1)
    return widest(min(leaves)), widest(max(leaves))


def _make(term: Term, shape: tuple[int, ...], strides: object) -> Any:
    if not shape:
        return term.state[0] if term.value is MISSING else term.value
    first, rest = term.state
    for length in reversed(shape):
        first, rest = [first, *[rest] * (length - 1)][:length], [rest] * length
    return term.cls(first)


STANDINS = StandIns(_state, _make)
