"""Stand-ins for Python's numbers, and for nested lists of them."""

import contextlib
import math
from typing import Any

from arraylens.core.errors import InputError
from arraylens.libraries.builtins.leaves import Lengths, leaves
from arraylens.libraries.common.introspect import MISSING
from arraylens.libraries.common.standin import StandIns, Term, UnpredictableError, foreign

MAX_ITEMS = 1_000_000
"""The items of a list that are read."""

NUMBERS = (bool, int, float, complex)
SEQUENCES = (list, tuple)
_NUMBERS, _ROWS = frozenset(map(id, NUMBERS)), frozenset(map(id, SEQUENCES))


def leaves_of(value: Any) -> list[Any] | None:
    """The items of a rectangular nest of lists and tuples, if they are all Python numbers."""
    lengths: Lengths = {}
    numbers: list[Any] = []
    depths = set()
    with contextlib.suppress(InputError):  # it nests too deeply
        for depth, batch, classes in leaves([value], lengths, is_row=lambda cls: id(cls) in _ROWS):
            is_ragged = any(len(found) > 1 for found in lengths.values())
            if is_ragged or not _NUMBERS.issuperset(map(id, classes)):
                return None
            if math.prod(max(*found, 1) for found in lengths.values()) > MAX_ITEMS:
                raise UnpredictableError(f"A list of more than {MAX_ITEMS:,} items is not read.")
            numbers += batch
            depths |= {depth} if batch else set()
        return None if depths & lengths.keys() else numbers
    return None


def _state(value: Any) -> tuple[Any, Any]:
    """A stand-in's first item and its other items. Between them they span the list's values."""
    if type(value) in NUMBERS:
        return type(value)(1), type(value)(1)
    numbers = leaves_of(value) if type(value) in SEQUENCES else None
    if numbers is None:
        raise foreign(value)
    classes = set(map(type, numbers))
    widest = next((cls for cls in reversed(NUMBERS) if cls in classes), float)
    integers = [leaf for leaf in numbers if type(leaf) is int] if int in classes else [0]
    low, high = min(integers), max(integers)
    if low < -(2**63) or high >= 2**63:
        raise UnpredictableError("A list holds an integer that int64 does not.")
    if widest is complex or not numbers:
        return widest(1), widest(1)
    return widest(min(numbers)), widest(max(numbers))


def _make(term: Term, shape: tuple[int, ...], strides: object) -> Any:
    if not shape:
        return term.state[0] if term.value is MISSING else term.value
    first, rest = term.state
    for length in reversed(shape):
        first, rest = [first, *[rest] * (length - 1)][:length], [rest] * length
    return term.cls(first)


STANDINS: StandIns = StandIns(_state, _make)
