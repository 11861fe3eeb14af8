"""Reads the rows of nested sequences, through their built-in classes so that no override runs."""

import collections
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from arraylens.core.errors import InputError
from arraylens.libraries.common.introspect import is_a
from arraylens.libraries.common.sample_members import SAMPLE

MAX_DEPTH = 64
"""The most axes that NumPy allows."""

SEQUENCES: tuple[Any, ...] = (list, tuple, collections.deque)
ROWS: tuple[Any, ...] = (*SEQUENCES, range)
"""What a nested sequence may be made of. A range has its own row in a listing."""

_BATCH = 2**15

WHOLE_ROW = 256
"""A sample has every item of a row up to this long."""

Lengths = dict[int, set[int]]
"""The lengths of the rows at each depth."""


def leaves(
    items: Iterable[Any],
    lengths: Lengths,
    sample: bool = False,
    is_row: Callable[[type], bool] = lambda cls: issubclass(cls, ROWS),
    depth: int = 1,
) -> Iterator[tuple[int, list[Any], set[type]]]:
    """Batches of the items that are not rows, with their depth and classes. Fills `lengths`.

    An empty batch comes before some rows are opened, once their lengths are noted.
    With `sample`, a long row among the items gives only a few of its own.
    """
    if depth > MAX_DEPTH:
        raise InputError(f"The sequence contains itself, or nests more than {MAX_DEPTH} deep.")
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, _BATCH)):
        classes = set(map(type, batch))
        nested = {cls for cls in classes if is_row(cls)}
        if nested != classes:
            plain = [item for item in batch if type(item) not in nested] if nested else batch
            yield depth, plain, classes - nested
        if nested:
            rows = batch if nested == classes else [row for row in batch if type(row) in nested]
            exact = nested <= {*ROWS}
            lengths.setdefault(depth, set()).update(map(len if exact else length_of, rows))
            yield depth, [], set()
            opened = map(sample_of, rows) if sample else rows if exact else map(iterate, rows)
            below = itertools.chain.from_iterable(opened)
            yield from leaves(below, lengths, sample, is_row, depth + 1)


def sample_of(row: Any) -> Iterable[Any]:
    """A short row's items, or a few from all along a long one."""
    return (*row[:1], *row[-1:]) if type(row) is range else items_of(row, WHOLE_ROW)[0]


def items_of(row: Any, limit: int) -> tuple[list[Any], bool]:
    """A sequence's items or, past `limit`, SAMPLE spread along it; and whether they are all."""
    base = base_of(row)
    length = base.__len__(row)
    if length <= limit:
        return list(base.__iter__(row)), True
    if base is collections.deque:  # its middle cannot be reached in constant time
        return list(itertools.islice(base.__iter__(row), SAMPLE)), False
    step = -(-length // (SAMPLE - 1))
    return [*base.__getitem__(row, slice(0, -1, step)), base.__getitem__(row, -1)], False


def base_of(row: object) -> Any:
    """The built-in class through which a row is read, so that no override runs."""
    return type(row) if type(row) is list else next(cls for cls in ROWS if is_a(row, cls))


def length_of(row: object) -> int:
    """A row's length."""
    length: int = base_of(row).__len__(row)
    return length


def iterate(row: object) -> Iterator[Any]:
    """A row's items."""
    items: Iterator[Any] = base_of(row).__iter__(row)
    return items


def sliced(row: object, part: slice) -> list[Any]:
    """Some of a row's items."""
    if (base := base_of(row)) is collections.deque:
        return list(itertools.islice(iterate(row), part.start, part.stop, part.step))
    return list(base.__getitem__(row, part))
