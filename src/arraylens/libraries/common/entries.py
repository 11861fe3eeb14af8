"""Reads any sparse array from its stored entries, which stay as and where they are."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from arraylens.core.descriptor import Descriptor
from arraylens.libraries.common.duplicates import Part, summed
from arraylens.libraries.common.reading import (
    Block,
    Index,
    Reader,
    Values,
    Window,
    shape_of,
    unreadable,
)

Entries = tuple[tuple[Any, ...], Any]
"""The coordinates along the sparse axes, and the values there, which have any dense axes."""

Host = Callable[[Any], Any]
"""Makes a NumPy array of a slice of one of the library's arrays."""

_BATCH = 2**16


class Storage(NamedTuple):
    """How a format keeps its entries.

    entries: bounded batches, among which are all the entries of a window.
    dtype: NumPy's dtype for the values.
    by_columns: whether the entries tend to go by columns.
    rounded: rounds sums to a dtype that NumPy lacks.
    """

    entries: Callable[[Window], Iterator[Entries]]
    dtype: Any
    by_columns: bool = False
    rounded: Callable[[Any], Any] = np.asarray


def batches(start: int, stop: int, width: int = 1) -> Iterator[slice]:
    """A range in bounded parts, where each position has `width` values."""
    step = max(_BATCH // max(width, 1), 1)
    return (slice(at, min(at + step, stop)) for at in range(start, stop, step))


def lines_of(first: int, starts: Any, slots: slice) -> Any:
    """The row of each of some slots, where the rows from `first` on begin at `starts`."""
    lengths = np.diff(starts.clip(slots.start, slots.stop))
    return np.arange(first, first + len(lengths)).repeat(lengths)


def coordinate_storage(coordinates: Sequence[Any], data: Any, host: Host) -> Storage:
    """COO, which has an array of coordinates for each sparse axis."""

    def entries(window: Window) -> Iterator[Entries]:
        for slots in batches(0, len(coordinates[0]), math.prod(data.shape[1:])):
            yield tuple(host(at[slots]) for at in coordinates), host(data[slots])

    down, across = ((np.diff(host(coordinates[axis][:_BATCH])) >= 0).all() for axis in (0, -1))
    return Storage(entries, host(data[:0]).dtype, by_columns=across and not down)


def compressed_storage(starts: Any, minor: Any, data: Any, host: Host, by_columns: bool) -> Storage:
    """CSR or CSC, or a block form of them, whose `data` has a matrix in each slot."""
    block, major = tuple(data.shape[1:]) or (1, 1), int(by_columns)

    def entries(window: Window) -> Iterator[Entries]:
        part, size = window[major], block[major]
        for lines in batches(part.start // size, -(-part.stop // size)):
            bounds = host(starts[lines.start : lines.stop + 1])
            for slots in batches(int(bounds[0]), int(bounds[-1]), math.prod(block)):
                places = lines_of(lines.start, bounds, slots), host(minor[slots])
                places = places[::-1] if by_columns else places
                yield _unblocked(places, block), host(data[slots]).ravel()

    return Storage(entries, host(data[:0]).dtype, by_columns)


def _unblocked(places: tuple[Any, ...], block: tuple[int, ...]) -> tuple[Any, ...]:
    """The coordinates of the elements of the blocks at some places."""
    if block == (1, 1):
        return places
    return tuple(
        (at.astype(np.int64)[:, None] * size + within.ravel()).ravel()
        for at, size, within in zip(places, block, np.indices(block), strict=True)
    )


def sparse_reader(descriptor: Descriptor, storage: Storage, narrow: tuple[str, ...]) -> Reader:
    """The reader of an array that is zero wherever nothing is stored."""
    shape = descriptor.lengths
    assert shape is not None
    assert descriptor.dtype
    if math.prod(shape) >= 2**63:
        raise unreadable(descriptor, "has 2**63 elements or more")

    def stored() -> Iterator[Block]:
        try:
            yield from _blocks(storage, shape)
        except OSError as error:
            reason = f"has unordered entries, and no temporary file could hold them: {error}"
            raise unreadable(descriptor, reason) from None

    read = functools.partial(_read, storage)
    return Reader(shape, descriptor.dtype, read, stored=stored, narrow=narrow)


def _read(storage: Storage, window: Window) -> Values:
    dense = np.zeros(shape_of(window), storage.dtype)
    for coordinates, data in storage.entries(window):
        pairs = list(zip(coordinates, window, strict=False))
        inside = np.ones(len(data), bool)
        for at, part in pairs:
            inside &= (at >= part.start) & (at < part.stop)
            if part.step > 1:
                inside &= (at - part.start) % part.step == 0
        places = tuple((at[inside] - part.start) // part.step for at, part in pairs)
        with np.errstate(all="ignore"):
            np.add.at(dense, places, data[(inside, *window[len(pairs) :])])
    return Values(storage.rounded(dense))


def _blocks(storage: Storage, shape: tuple[int, ...]) -> Iterator[Block]:
    """The distinct entries, and then one zero that stands for all the rest."""
    order, size = "F" if storage.by_columns else "C", math.prod(shape)
    pause = Block(
        np.zeros(0, storage.dtype), None, lambda _: (), done=0.0
    )  # lets the caller cancel
    lowest, total = [], 0
    for keys, data in _keyed(storage, shape, order):
        lowest.append(int(keys.min()))
        total += data.size
        yield pause

    seen = 0
    for keys, data in summed(_keyed(storage, shape, order), lowest):
        seen += data.size
        first = functools.partial(_first, shape, order, keys, data.shape[1:])
        share = data.size / min(total, size)
        yield Block(storage.rounded(data).ravel(), None, first, done=seen / total, share=share)
    if seen < size:
        zero = np.zeros(1, storage.dtype)
        yield Block(zero, None, lambda _: _first_unstored(storage, shape), size - seen, share=0.0)


def _keyed(storage: Storage, shape: tuple[int, ...], order: Any) -> Iterator[Part]:
    """Every entry by its key, which is its position along the flattened sparse axes."""
    for coordinates, data in storage.entries(tuple(slice(0, length, 1) for length in shape)):
        if data.size:
            yield np.ravel_multi_index(coordinates, shape[: len(coordinates)], order=order), data


def _first(shape: Index, order: Any, keys: Any, dense: Index, mask: Any) -> Index:
    sparse = shape[: len(shape) - len(dense)]
    slots, within = np.divmod(np.flatnonzero(mask), math.prod(dense))
    places = np.ravel_multi_index(np.unravel_index(keys[slots], sparse, order), sparse)
    return tuple(map(int, np.unravel_index((places * math.prod(dense) + within).min(), shape)))


def _first_unstored(storage: Storage, shape: tuple[int, ...]) -> Index:
    lowest = [int(keys.min()) for keys, _ in _keyed(storage, shape, "C")]
    gap, width = 0, 1
    for keys, data in summed(_keyed(storage, shape, "C"), lowest):
        gap += int(np.count_nonzero(keys == np.arange(gap, gap + len(keys))))
        width = math.prod(data.shape[1:])
    return tuple(map(int, np.unravel_index(gap * width, shape)))
