"""Reads any sparse array from its stored entries, summing duplicates without reordering them."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from arraylens.libraries.common.reading import (
    Block,
    Index,
    Reader,
    Values,
    Window,
    shape_of,
    unreadable,
)
from arraylens.model.descriptor import Descriptor

Entries = tuple[tuple[Any, ...], Any]
"""The coordinates along each axis, and the values there."""

_BATCH = 2**16


@dataclass(frozen=True, slots=True)
class Storage:
    """`count` slots, each of which holds at most `width` entries.

    entries: those in a range of slots.
    near: the slots outside which no entry of a window lies.
    transposed: whether the entries tend to go by columns.
    distinct: whether it is known that no place has two entries.
    rounded: rounds sums to a dtype that NumPy lacks.
    """

    count: int
    entries: Callable[[int, int], Entries]
    near: Callable[[Window], range] | None = None
    width: int = 1
    transposed: bool = False
    distinct: bool = False
    rounded: Callable[[Any], Any] = np.asarray

    def batches(self, slots: range) -> Iterator[tuple[int, int]]:
        """A range of slots in bounded parts."""
        step = max(_BATCH // max(self.width, 1), 1)
        return ((start, min(start + step, slots.stop)) for start in slots[::step])


def compressed(
    starts: Any,
    slots: Callable[[int, int], tuple[Any, Any]],
    block: tuple[int, int],
    transposed: bool,
) -> Storage:
    """CSR, CSC or a block form of them. `slots` gives the minor indices and values of a range."""
    major = int(transposed)

    def entries(start: int, stop: int) -> Entries:
        minor, data = slots(start, stop)
        line = np.searchsorted(starts, np.arange(start, stop, dtype=starts.dtype), "right") - 1
        rows, columns = (minor, line) if transposed else (line, minor)
        down, across = np.indices(block).reshape(2, 1, -1)
        rows, columns = (at.astype(np.int64)[:, None] for at in (rows, columns))
        return (
            (rows * block[0] + down).ravel(),
            (columns * block[1] + across).ravel(),
        ), data.ravel()

    def near(window: Window) -> range:
        part, size = window[major], block[major]
        return range(starts[part.start // size], starts[-(-part.stop // size)])

    return Storage(int(starts[-1]), entries, near, math.prod(block), transposed)


def sparse_reader(found: Descriptor, storage: Storage, narrow: tuple[str, ...]) -> Reader:
    """The reader of an array that is zero wherever nothing is stored."""
    shape = found.lengths
    assert shape is not None
    assert found.dtype
    if math.prod(shape) >= 2**63:
        raise unreadable(found, "has 2**63 elements or more")
    read = functools.partial(_read, storage)
    stored = functools.partial(_blocks, storage, shape)
    return Reader(shape, found.dtype, read, stored=stored, narrow=narrow)


def _read(storage: Storage, window: Window) -> Values:
    dense = np.zeros(shape_of(window), storage.entries(0, 0)[1].dtype)
    for batch in storage.batches(storage.near(window) if storage.near else range(storage.count)):
        coordinates, data = storage.entries(*batch)
        pairs = list(zip(coordinates, window, strict=True))
        inside = np.ones(len(data), bool)
        for at, part in pairs:
            inside &= (at >= part.start) & (at < part.stop)
            if part.step > 1:
                inside &= (at - part.start) % part.step == 0
        places = tuple((at[inside] - part.start) // part.step for at, part in pairs)
        with np.errstate(all="ignore"):
            np.add.at(dense, places, data[inside])
    return Values(storage.rounded(dense))


def _blocks(storage: Storage, shape: tuple[int, ...]) -> Iterator[Block]:
    """The distinct entries, and then one zero that stands for all the rest."""
    keyed, nothing = _Keyed(storage, shape), storage.entries(0, 0)[1]
    ascending, last = True, -1
    for batch in storage.batches(range(storage.count)):
        keys, _ = keyed.read(batch)
        if len(keys):
            keyed.spans[batch] = int(keys.min()), int(keys.max())
            ascending = ascending and keys[0] > last and bool((keys[1:] > keys[:-1]).all())
            last = keys[-1]
        yield Block(nothing, None, lambda _: (), done=0.0)  # lets the caller cancel

    seen = 0
    for keys, data in (
        map(keyed.read, keyed.spans) if ascending or storage.distinct else keyed.summed()
    ):
        seen += len(keys)
        done = seen / (storage.count * storage.width + 1)
        yield Block(data, None, functools.partial(keyed.first, keys), done=done)
    if unstored := math.prod(shape) - seen:
        zero = np.zeros(1, nothing.dtype)
        yield Block(zero, None, lambda _: keyed.first_unstored(), unstored, implied=True)


class _Keyed:
    """Entries by key: their position in the flattened array. `spans` has each batch's range."""

    def __init__(self, storage: Storage, shape: tuple[int, ...]) -> None:
        self.storage, self.shape = storage, shape
        self.order: Any = "F" if storage.transposed else "C"
        self.spans: dict[tuple[int, int], tuple[int, int]] = {}

    def read(self, batch: tuple[int, int]) -> tuple[Any, Any]:
        coordinates, data = self.storage.entries(*batch)
        return np.ravel_multi_index(coordinates, self.shape, order=self.order), data

    def first(self, keys: Any, mask: Any) -> Index:
        at = np.unravel_index(keys[mask], self.shape, order=self.order)
        lowest = np.ravel_multi_index(at, self.shape).argmin()
        return tuple(int(axis[lowest]) for axis in at)

    def first_unstored(self) -> Index:
        gap = 0
        for keys, _ in self.summed():
            filled = int(np.count_nonzero(keys == np.arange(gap, gap + len(keys))))
            gap += filled
            if filled < len(keys):
                break
        return self.first(np.array([gap]), ...)

    def summed(self) -> Iterator[tuple[Any, Any]]:
        """Entries in ascending order, with duplicates summed, and empty parts in between.

        Sorting them all would take a copy of them all, so each pass gathers only the lowest keys
        that are left, from the batches that may have any.
        """
        highest = max((high for _, high in self.spans.values()), default=-1)
        floor, reach = 0, highest
        while floor <= highest:
            ceiling, count = min(floor + reach, highest), 0
            held: list[tuple[Any, Any]] = []
            for batch, (low, high) in self.spans.items():
                if held and (high < floor or low > ceiling):
                    continue
                held.append(self._between(batch, floor, ceiling))
                count += len(held[-1][0])
                if count > 2 * _BATCH:
                    keys, data = (part[:_BATCH].copy() for part in _coalesced(held))
                    held, count = [(keys, data)], len(keys)
                    ceiling = int(keys[-1]) if count == _BATCH else ceiling
                yield held[-1][0][:0], held[-1][1][:0]
            keys, data = _coalesced(held)
            yield keys, self.storage.rounded(data)
            # The next pass aims to come near the limit, if keys go on at this density.
            floor, reach = ceiling + 1, (ceiling + 1 - floor) * 7 * _BATCH // (4 * count + 1)

    def _between(self, batch: tuple[int, int], floor: int, ceiling: int) -> tuple[Any, Any]:
        """A batch's entries in a range of keys. One coordinate rules most of the others out."""
        coordinates, data = self.storage.entries(*batch)
        major = -1 if self.storage.transposed else 0
        lines, step = coordinates[major], math.prod(self.shape) // self.shape[major]
        near = np.flatnonzero((lines >= floor // step) & (lines <= ceiling // step))
        keys = np.ravel_multi_index([at[near] for at in coordinates], self.shape, order=self.order)
        inside = (keys >= floor) & (keys <= ceiling)
        return keys[inside], data[near[inside]]


def _coalesced(parts: list[tuple[Any, Any]]) -> tuple[Any, Any]:
    keys, data = (np.concatenate(column) for column in zip(*parts, strict=True))
    parts.clear()
    order = np.argsort(keys, kind="stable")
    keys, data = keys[order], data[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    with np.errstate(all="ignore"):
        return keys[starts], np.add.reduceat(data, starts, dtype=data.dtype)
