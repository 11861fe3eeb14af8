"""The shape of nested sequences, found a level at a time without building an array."""

import collections
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from arraylens.libraries.builtins.elements import Elements, read_elements
from arraylens.libraries.introspect import is_a, type_name
from arraylens.libraries.survey import MAX_SAMPLED, SAMPLE
from arraylens.libraries.totals import describe_container
from arraylens.model.descriptor import Descriptor, Fact
from arraylens.model.text import count_text

MAX_DEPTH = 64
"""The most axes that NumPy allows."""

_SEQUENCES = (list, tuple, collections.deque)
_chain = itertools.chain.from_iterable


def spread(sequence: Any, cls: Any) -> list[Any]:
    """SAMPLE items of a long list or tuple, evenly spaced, the last one among them."""
    step = -(-cls.__len__(sequence) // (SAMPLE - 1))
    return [*cls.__getitem__(sequence, slice(0, -1, step)), cls.__getitem__(sequence, -1)]


def describe_nested(value: object, thorough: bool, length: int) -> Descriptor:
    """A sequence's shape and dtype. Unless `thorough`, long levels are sampled."""
    levels = _Levels(value, thorough)
    elements = levels.descend()
    ragged = levels.ragged or elements.ragged
    known: dict[str, Any] = {
        "dtype": elements.dtype,
        "shape": None if ragged or elements.shape is None else (*levels.shape, *elements.shape),
        "length": length,
        "inferred": elements.inferred(ragged) if thorough else (),
    }
    if ragged:
        known["flags"] = ("cyclic" if levels.cyclic else "ragged",)
        known["facts"] = (Fact("no shape", ragged),)
    if elements.classes:
        known["facts"] = (*known.get("facts", ()), Fact("items", elements.classes))
    if levels.sampled:
        known["sampled"] = True
    if elements.plain:
        return Descriptor("sequence", type_name(value), "builtins", **known)
    return describe_container(value, thorough, "sequence", **known)


class _Levels:
    """Goes down through sequences of sequences, noting their lengths."""

    def __init__(self, root: object, thorough: bool) -> None:
        self.root, self.thorough = root, thorough
        self.shape: list[int] = []
        self.ragged: str | None = None
        self.cyclic = self.sampled = False

    def descend(self) -> Elements:
        """Reach the level that holds something other than sequences, and read it."""
        rows, classes = [self.root], {type(self.root)}
        while len(self.shape) < MAX_DEPTH:
            items = self._open(rows, classes)
            classes = set(map(type, items()))
            nested = {cls for cls in classes if issubclass(cls, _SEQUENCES)}
            if not nested:
                return read_elements(items, classes, self.thorough)
            if nested != classes:
                return self._mixed(items, classes - nested)
            rows = list(items())
            if rows[0] and is_a(_plain(rows[0])[0], _SEQUENCES) if classes <= {list, tuple} else 1:
                rows = _distinct(rows)
        self._check_cycle()
        self.ragged = self.ragged or f"it nests more than {MAX_DEPTH} deep"
        return Elements.objects()

    def _open(self, rows: list[Any], classes: set[type]) -> Callable[[], Iterator[Any]]:
        """Note the length of the rows, and give a way to iterate over their items."""
        if not classes <= {list, tuple}:
            rows = [_plain(row) for row in rows]
        lengths = set(map(len, rows))
        shortest, longest = min(lengths), max(lengths)
        if shortest != longest and not self.ragged:
            axis = len(self.shape)
            self.ragged = f"axis {axis} is from {shortest:,} to {count_text(longest, 'item')} long"
        self.shape.append(longest)
        if longest > SAMPLE:
            rows = _distinct(rows)  # `[row] * n` need not be read n times
        if not self.thorough:
            kept = rows[: MAX_SAMPLED // min(max(longest, 1), SAMPLE)]
            self.sampled |= longest > SAMPLE or len(kept) < len(rows)
            rows = [spread(row, type(row)) if len(row) > SAMPLE else row for row in kept]
        return (lambda: iter(rows[0])) if len(rows) == 1 else (lambda: _chain(rows))

    def _mixed(self, items: Callable[[], Iterator[Any]], others: set[type]) -> Elements:
        """Read a level where sequences stand beside other things, such as arrays."""
        self._check_cycle()
        if not self.cyclic and len(self.shape) < MAX_DEPTH:
            beside = read_elements(
                lambda: (item for item in items() if type(item) in others), others, self.thorough
            )
            if beside.shape:  # arrays can line up with lists
                inner = _Levels([i for i in items() if type(i) not in others], self.thorough)
                inner.shape = self.shape[:-1]
                below = inner.descend()
                self.sampled |= inner.sampled
                shape = (*inner.shape[len(self.shape) :], *(below.shape or ()))
                if shape == beside.shape and not inner.ragged and not below.ragged:
                    return beside.joined(below)
        self.ragged = self.ragged or f"the items along axis {len(self.shape) - 1} differ in shape"
        return Elements.objects()

    def _check_cycle(self) -> None:
        """Search depth-first for a sequence that is inside itself."""
        inside: dict[int, Iterator[Any]] = {id(self.root): iter(_plain(self.root))}
        done: set[int] = set()
        for _ in itertools.count() if self.thorough else range(MAX_SAMPLED):
            if not inside:
                return
            item = next(next(reversed(inside.values())), inside)
            if item is inside:
                done.add(inside.popitem()[0])
            elif id(item) in inside:
                self.cyclic, self.ragged = True, "it contains itself"
                return
            elif is_a(item, _SEQUENCES) and id(item) not in done:
                inside[id(item)] = iter(_plain(item))


def _plain(row: Any) -> Any:
    """The row as an exact list or tuple, without a call to a subclass's methods."""
    if type(row) is list or type(row) is tuple:
        return row
    base: Any = next(base for base in _SEQUENCES if is_a(row, base))
    return list(base.__iter__(row))


def _distinct(rows: list[Any]) -> list[Any]:
    return list(dict(zip(map(id, rows), rows, strict=True)).values())
