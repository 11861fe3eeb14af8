"""The shape of nested sequences, found a level at a time without building an array."""

import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any

from arraylens.core.descriptor import Descriptor
from arraylens.core.document import Fact
from arraylens.libraries.builtins.elements import Elements, read_elements
from arraylens.libraries.builtins.leaves import MAX_DEPTH, SEQUENCES, items_of, iterate, length_of
from arraylens.libraries.common.introspect import is_a, type_name
from arraylens.libraries.common.sample_members import MAX_SAMPLED, SAMPLE, SHORT
from arraylens.libraries.common.totals import describe_container

Items = Callable[[], Iterator[Any]]


def describe_nested(value: object, thorough: bool) -> Descriptor:
    """A sequence's shape and dtype. Unless `thorough`, long levels are sampled."""
    levels = _Levels(value, thorough)
    elements = levels.descend([value])
    ragged = levels.ragged or elements.ragged
    known: dict[str, Any] = {
        "dtype": elements.dtype,
        "shape": None if ragged or elements.shape is None else (*levels.shape, *elements.shape),
        "length": length_of(value),
        "flags": ("cyclic" if levels.cyclic else "ragged",) if ragged else (),
        "facts": (Fact("no shape", ragged), *elements.facts) if ragged else elements.facts,
        "inferred": elements.inferred(ragged) if thorough else (),
    }
    if elements.plain:
        return Descriptor("sequence", type_name(value), "builtins", sampled=levels.sampled, **known)
    if any(array.requires_grad for array in elements.arrays):
        known["requires_grad"] = True
    if levels.sampled:
        known["sampled"] = True
    return describe_container(value, thorough, "sequence", **known)


class _Levels:
    """Goes down through sequences of sequences, noting their lengths."""

    def __init__(self, root: object, thorough: bool) -> None:
        self.root, self.thorough = root, thorough
        self.shape: list[int] = []
        self.ragged: str | None = None
        self.given_up = self.cyclic = self.sampled = False
        self.budget = MAX_SAMPLED

    def descend(self, rows: list[Any]) -> Elements:
        """Go from a level of sequences to one that holds something else, and read that."""
        classes = set(map(type, rows))
        while len(self.shape) < MAX_DEPTH:
            items = self._open(rows, exact=classes <= set(SEQUENCES))
            # groupby compares each class with the last, which is quicker than hashing it.
            classes = set(map(operator.itemgetter(0), itertools.groupby(items(), type)))
            others = {cls for cls in classes if not issubclass(cls, SEQUENCES)}
            if others == classes:
                return read_elements(items, classes, self.thorough)
            if others:
                return self._mixed(items, others)
            rows = list(items())
            # Rows may repeat, and a level of repeats would multiply the levels under it.
            if is_a(next(iterate(rows[0]), None), SEQUENCES):
                rows = _distinct(rows)
        return self._give_up(f"it nests more than {MAX_DEPTH} deep")

    def _open(self, rows: list[Any], exact: bool) -> Items:
        """Note the length of the rows, and give a way to iterate over their items."""
        lengths = set(map(len if exact else length_of, rows))
        if len(lengths) > 1 and not self.ragged:
            self.ragged = self._first_mismatch() if self.thorough else "its rows differ in length"
        longest = max(lengths)
        self.shape.append(longest)
        if longest > SAMPLE:
            rows = _distinct(rows)  # `[row] * n` need not be read n times
        if not self.thorough:
            limit = SHORT if len(self.shape) == 1 else SAMPLE
            width = max(longest, 1) if longest <= limit else SAMPLE
            kept = rows[: max(self.budget // width, 1)]
            self.budget -= len(kept) * width
            self.sampled |= longest > limit or len(kept) < len(rows)
            rows, exact = [items_of(row, limit)[0] for row in kept], True
        if len(rows) == 1:
            return lambda: iterate(rows[0])
        return lambda: itertools.chain.from_iterable(rows if exact else map(iterate, rows))

    def _mixed(self, items: Items, others: set[type]) -> Elements:
        """Read a level where sequences stand beside other things. Only arrays can line up."""
        depth = len(self.shape)
        beside = read_elements(
            lambda: (i for i in items() if type(i) in others), others, self.thorough
        )
        if beside.shape and not self.ragged:
            below = self.descend([item for item in items() if type(item) not in others])
            inner, self.shape = self.shape[depth:], self.shape[:depth]
            if below.shape is not None and (*inner, *below.shape) == beside.shape:
                return beside.joined(below)
        return self._give_up(f"the items along axis {depth - 1} differ in shape")

    def _give_up(self, reason: str) -> Elements:
        if not self.given_up:  # each level above the one that gave up comes here in turn
            self.given_up = True
            self.cyclic = _contains_itself(self.root, None if self.thorough else MAX_SAMPLED)
        self.ragged = "it contains itself" if self.cyclic else self.ragged or reason
        return Elements.objects()

    def _first_mismatch(self) -> str:
        """Say which row of the level being opened is the first of another length."""
        seen: set[tuple[int, int]] = set()

        def rows(row: Any, path: str, depth: int) -> Iterator[tuple[str, int]]:
            if not depth:
                yield path, length_of(row)
            elif (id(row), depth) not in seen:
                seen.add((id(row), depth))
                for index, item in enumerate(iterate(row)):
                    if is_a(item, SEQUENCES):
                        yield from rows(item, f"{path}[{index}]", depth - 1)

        found = rows(self.root, "", len(self.shape))
        first, expected = next(found)
        path, length = next(row for row in found if row[1] != expected)
        return f"{path} has length {length:,}, and {first} has {expected:,}"


def _contains_itself(root: object, most: int | None) -> bool:
    """Search depth-first, for `most` steps, for a sequence that is inside itself."""
    inside: dict[int, Iterator[Any]] = {id(root): iterate(root)}
    done: set[int] = set()
    for _ in itertools.islice(itertools.count(), most):
        if not inside:
            break
        item = next(next(reversed(inside.values())), inside)
        if item is inside:
            done.add(inside.popitem()[0])
        elif id(item) in inside:
            return True
        elif is_a(item, SEQUENCES) and id(item) not in done:
            inside[id(item)] = iterate(item)
    return False


def _distinct(rows: list[Any]) -> list[Any]:
    return list(dict(zip(map(id, rows), rows, strict=True)).values())
