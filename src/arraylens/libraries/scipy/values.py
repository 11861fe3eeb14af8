"""Reads SciPy's sparse formats from what they store. SciPy's own methods may sort it in place."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from arraylens.core.descriptor import Descriptor
from arraylens.libraries.common.entries import (
    Entries,
    Host,
    Storage,
    batches,
    compressed_storage,
    coordinate_storage,
    lines_of,
    sparse_reader,
)
from arraylens.libraries.common.introspect import instance_dict
from arraylens.libraries.common.reading import NARROW_DTYPES, Reader, Window
from arraylens.libraries.scipy.describe import dok_entries

_NARROW = tuple(name for name in NARROW_DTYPES if name != "float16")


def source(value: Any, descriptor: Descriptor, host: Host = np.asarray) -> Reader:
    """The reader of a sparse array or matrix. CuPy's have the same attributes."""
    layout, shape = descriptor.flags[0].removeprefix("sparse "), descriptor.lengths or ()
    return sparse_reader(descriptor, _storage(layout, instance_dict(value), shape, host), _NARROW)


def _storage(layout: str, stored: dict[str, Any], shape: tuple[int, ...], host: Host) -> Storage:
    match layout:
        case "coo":
            coordinates = stored.get("coords") or (stored["row"], stored["col"])
            return coordinate_storage(coordinates, stored["data"], host)
        case "dia":
            return _diagonals(stored["data"], host(stored["offsets"]), shape[0], host)
        case "lil":
            return _lists(stored["rows"], stored["data"], stored["dtype"])
        case "dok":
            return _dictionary(dok_entries(stored), stored["dtype"])
    starts, minor, data = stored["indptr"], stored["indices"], stored["data"]
    if len(shape) == 1:
        return coordinate_storage([minor[: starts[-1]]], data[: starts[-1]], host)
    return compressed_storage(starts, minor, data, host, by_columns=layout == "csc")


def _diagonals(data: Any, offsets: Any, height: int, host: Host) -> Storage:
    """Part of each stored diagonal lies outside the matrix."""
    downward = np.argsort(offsets)[::-1]

    def entries(window: Window) -> Iterator[Entries]:
        for part in batches(window[1].start, min(window[1].stop, data.shape[1]), len(offsets)):
            columns = np.arange(part.start, part.stop)[:, None]
            rows = columns - offsets[downward]
            inside = (rows >= 0) & (rows < height)
            columns = np.broadcast_to(columns, rows.shape)
            yield (rows[inside], columns[inside]), host(data[:, part])[downward].T[inside]

    return Storage(entries, data.dtype, by_columns=True)


def _lists(minor: Any, data: Any, dtype: Any) -> Storage:
    """The storage of a LIL array, in which each row has a list of columns and one of values."""

    def entries(window: Window) -> Iterator[Entries]:
        for rows in batches(window[0].start, window[0].stop):
            starts = np.cumsum([0, *map(len, minor[rows])])
            columns, values = (itertools.chain.from_iterable(part[rows]) for part in (minor, data))
            for slots in batches(0, starts[-1]):
                lines = lines_of(rows.start, starts, slots)
                places = lines, np.fromiter(columns, np.int64, len(lines))
                yield places, np.fromiter(values, dtype, len(lines))

    return Storage(entries, dtype)


def _dictionary(known: dict[Any, Any], dtype: Any) -> Storage:
    def entries(window: Window) -> Iterator[Entries]:
        keys, values = iter(known), iter(known.values())
        numbers = itertools.chain.from_iterable(keys) if len(window) > 1 else keys
        for slots in batches(0, len(known)):
            count = slots.stop - slots.start
            places = np.fromiter(numbers, np.int64, count * len(window)).reshape(count, -1)
            yield tuple(places.T), np.fromiter(values, dtype, count)

    return Storage(entries, dtype)
