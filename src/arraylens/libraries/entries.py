"""Reads any sparse array from its stored entries, summing duplicates without reordering them."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from arraylens.libraries.reading import Block, Index, Reader, Values, Window, shape_of, unreadable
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
    rounded: rounds sums to a dtype that NumPy lacks.
    """

    count: int
    entries: Callable[[int, int], Entries]
    near: Callable[[Window], range] | None = None
    width: int = 1
    transposed: bool = False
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
    order: Any = "F" if storage.transposed else "C"

    def keyed(batch: tuple[int, int]) -> tuple[Any, Any]:
        coordinates, data = storage.entries(*batch)
        return np.ravel_multi_index(coordinates, shape, order=order), data

    def first(keys: Any, mask: Any) -> Index:
        at = np.unravel_index(keys[mask], shape, order=order)
        lowest = np.ravel_multi_index(at, shape).argmin()
        return tuple(int(axis[lowest]) for axis in at)

    nothing = storage.entries(0, 0)[1]
    spans, ascending, last = {}, True, -1
    for batch in storage.batches(range(storage.count)):
        keys, _ = keyed(batch)
        if len(keys):
            spans[batch] = int(keys.min()), int(keys.max())
            ascending = ascending and keys[0] > last and bool((keys[1:] > keys[:-1]).all())
            last = keys[-1]
        yield Block(nothing, None, lambda _: (), done=0.0)  # lets the caller cancel

    seen = gap = 0
    for keys, data in map(keyed, spans) if ascending else _summed(keyed, spans):
        if gap == seen:
            gap += int(np.count_nonzero(keys == np.arange(seen, seen + len(keys))))
        seen += len(keys)
        done = seen / (storage.count * storage.width + 1)
        data = data if ascending else storage.rounded(data)
        yield Block(data, None, functools.partial(first, keys), done=done)
    if unstored := math.prod(shape) - seen:
        zero = np.zeros(1, nothing.dtype)
        yield Block(zero, None, functools.partial(first, np.array([gap])), unstored, implied=True)


def _summed(
    keyed: Callable[[tuple[int, int]], tuple[Any, Any]],
    spans: dict[tuple[int, int], tuple[int, int]],
) -> Iterator[tuple[Any, Any]]:
    """Entries in ascending order, with duplicates summed.

    Sorting them all would take a copy of them all, so each pass gathers only the lowest keys that
    are left, from the batches that may have any.
    """
    floor, highest = 0, max(high for _, high in spans.values())
    while floor <= highest:
        ceiling, held, count = highest, [], 0
        for batch, (low, high) in spans.items():
            if high < floor or low > ceiling:
                continue
            keys, data = keyed(batch)
            wanted = np.flatnonzero((keys >= floor) & (keys <= ceiling))
            held.append((keys[wanted], data[wanted]))
            count += len(wanted)
            if count > 2 * _BATCH:
                keys, data = (part[:_BATCH].copy() for part in _coalesced(held))
                held, count = [(keys, data)], len(keys)
                ceiling = int(keys[-1]) if count == _BATCH else ceiling
            yield keys[:0], data[:0]
        yield _coalesced(held)
        floor = ceiling + 1


def _coalesced(parts: list[tuple[Any, Any]]) -> tuple[Any, Any]:
    keys, data = (np.concatenate(column) for column in zip(*parts, strict=True))
    parts.clear()
    order = np.argsort(keys, kind="stable")
    keys, data = keys[order], data[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    with np.errstate(all="ignore"):
        return keys[starts], np.add.reduceat(data, starts, dtype=data.dtype)
