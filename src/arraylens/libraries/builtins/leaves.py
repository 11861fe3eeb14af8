"""Goes through nested rows in bounded batches, whether or not they line up."""

import collections
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from arraylens.libraries.builtins.nested import MAX_DEPTH
from arraylens.model.errors import InputError

_ROWS = (list, tuple, range, collections.deque)
_BATCH = 2**15

Lengths = dict[int, set[int]]
"""The lengths of the rows at each depth."""


def leaves(
    items: Iterable[Any], lengths: Lengths, depth: int = 1
) -> Iterator[tuple[int, list[Any], set[type]]]:
    """Batches of the items that are not rows, with their depth and classes. Fills `lengths`."""
    if depth > MAX_DEPTH:
        raise InputError(f"The sequence contains itself, or nests more than {MAX_DEPTH} deep.")
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, _BATCH)):
        classes = set(map(type, batch))
        nested = {cls for cls in classes if issubclass(cls, _ROWS)}
        if nested != classes:
            plain = [item for item in batch if type(item) not in nested] if nested else batch
            yield depth, plain, classes - nested
        if nested:
            rows = batch if nested == classes else [row for row in batch if type(row) in nested]
            lengths.setdefault(depth, set()).update(map(len, rows))
            yield from leaves(itertools.chain.from_iterable(rows), lengths, depth + 1)
