"""Reads SciPy's sparse formats from what they store. SciPy's own methods may sort it in place."""

import itertools
from typing import Any

import numpy as np

from arraylens.libraries.common.entries import Entries, Storage, compressed, sparse_reader
from arraylens.libraries.common.reading import NARROW_DTYPES, Reader, Window
from arraylens.libraries.introspect import instance_dict
from arraylens.model.descriptor import Descriptor

_NARROW = tuple(name for name in NARROW_DTYPES if name != "float16")


def source(value: Any, found: Descriptor) -> Reader:
    """The reader of a sparse array or matrix."""
    return stored_reader(instance_dict(value), found, np.asarray)


def stored_reader(stored: dict[str, Any], found: Descriptor, host: Any) -> Reader:
    """The reader of the attributes that SciPy and CuPy share. `host` makes a part NumPy's."""
    layout, shape = found.flags[0].removeprefix("sparse "), found.lengths or ()
    storage = _STORAGES.get(layout, _compressed)(stored, shape, layout, host)
    return sparse_reader(found, storage, _NARROW)


def _compressed(stored: dict[str, Any], shape: tuple[int, ...], layout: str, host: Any) -> Storage:
    indices, data = stored["indices"], stored["data"]

    def slots(start: int, stop: int) -> tuple[Any, Any]:
        return host(indices[start:stop]), host(data[start:stop])

    if len(shape) == 1:
        return _coo(
            {"coords": (indices[: stored["indptr"][-1]],), "data": data}, shape, layout, host
        )
    return compressed(host(stored["indptr"]), slots, data.shape[1:] or (1, 1), layout == "csc")


def _coo(stored: dict[str, Any], shape: tuple[int, ...], layout: str, host: Any) -> Storage:
    coordinates = stored.get("coords") or (stored["row"], stored["col"])

    def entries(start: int, stop: int) -> Entries:
        return tuple(host(at[start:stop]) for at in coordinates), host(stored["data"][start:stop])

    return Storage(len(coordinates[0]), entries)


def _dia(stored: dict[str, Any], shape: tuple[int, ...], layout: str, host: Any) -> Storage:
    """A slot is a column. Part of each stored diagonal lies outside the matrix."""
    data, offsets = stored["data"], host(stored["offsets"])
    order = np.argsort(offsets)[::-1]
    count = min(data.shape[1], shape[1])

    def entries(start: int, stop: int) -> Entries:
        columns = np.arange(start, stop)[:, None]
        rows = columns - offsets[order]
        inside = (rows >= 0) & (rows < shape[0])
        columns = np.broadcast_to(columns, rows.shape)
        return (rows[inside], columns[inside]), host(data[:, start:stop])[order].T[inside]

    def near(window: Window) -> range:
        return range(count)[window[1].start : window[1].stop]

    return Storage(count, entries, near, len(offsets), transposed=True)


def _lil(stored: dict[str, Any], shape: tuple[int, ...], layout: str, host: Any) -> Storage:
    starts = np.zeros(shape[0] + 1, np.int64)
    np.cumsum(np.fromiter(map(len, stored["rows"]), np.int64, shape[0]), out=starts[1:])

    def slots(start: int, stop: int) -> tuple[Any, Any]:
        row = np.searchsorted(starts, start, "right") - 1
        skipped = int(start - starts[row])

        def gather(name: str, dtype: Any) -> Any:
            items = itertools.chain.from_iterable(stored[name][row:])
            return np.fromiter(itertools.islice(items, skipped, None), dtype, stop - start)

        return gather("rows", np.int64), gather("data", stored["dtype"])

    return compressed(starts, slots, (1, 1), False)


def _dok(stored: dict[str, Any], shape: tuple[int, ...], layout: str, host: Any) -> Storage:
    known = stored["_dict"]

    def entries(start: int, stop: int) -> Entries:
        keys = list(itertools.islice(known, start, stop))
        data = np.fromiter(map(known.get, keys), stored["dtype"], len(keys))
        return tuple(np.array(keys, np.int64).reshape(-1, len(shape)).T), data

    return Storage(len(known), entries, distinct=True)


_STORAGES = {"coo": _coo, "dia": _dia, "lil": _lil, "dok": _dok}
