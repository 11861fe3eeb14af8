"""The chunks of a Dask array, and the partitions of a frame, series or index."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import dask
import numpy as np

from arraylens.core.descriptor import Descriptor
from arraylens.core.job import Job
from arraylens.libraries.common.reading import LazySource, Window, unreadable
from arraylens.libraries.dask.internals import frame_name, meta_of
from arraylens.libraries.dask.running import computing

Chunks = tuple[tuple[int, ...], ...]
"""For each axis, the lengths of the chunks along it."""

_REMEMBERED = 16
# By the name of a collection's graph, so that scrolling computes only what is in sight.
_counted: dict[str, Chunks] = {}


def source(value: Any, descriptor: Descriptor) -> LazySource:
    """A collection, which is computed only when it is asked for something."""
    if descriptor.kind not in ("array", "frame", "series", "index"):
        raise unreadable(descriptor, "is one value that is yet to be computed. Look at .compute()")
    is_array = descriptor.kind == "array"

    def each(task: Callable[[int, Any], Any]) -> Job[Any]:
        return computing(value, lambda: (_map_blocks if is_array else _map_rows)(value, task))

    def chunks(afresh: bool) -> Job[Chunks]:
        if is_array and descriptor.lengths is not None:
            return tuple(value.chunks)
        name = value.name if is_array else frame_name(value)
        if afresh or name not in _counted:
            counted = yield from (_count_blocks if is_array else _count_rows)(value)
            if len(_counted) == _REMEMBERED:
                del _counted[next(iter(_counted))]
            _counted[name] = counted
        return _counted[name]

    def shape(afresh: bool) -> Job[tuple[int, ...]]:
        return tuple(map(sum, (yield from chunks(afresh))))

    def fetch(window: Window) -> Job[object]:
        known, cut = (yield from chunks(False)), _cut_blocks if is_array else _cut_rows
        return (yield from computing(value, lambda: cut(value, known, window)))

    return LazySource(meta_of(value), each, shape, fetch)


def is_lazy(value: object) -> bool:
    """Every Dask collection is."""
    return True


def _map_blocks(array: Any, task: Callable[[int, Any], Any]) -> Any:
    boxed = functools.partial(_in_array, task, array.npartitions, array.ndim)
    meta = np.empty((0,) * array.ndim, object)
    return array.map_blocks(boxed, chunks=[(1,) * n for n in array.numblocks], meta=meta)


def _map_rows(frame: Any, task: Callable[[int, Any], Any]) -> Any:
    boxed = functools.partial(_in_array, task, frame.npartitions, 1)
    return frame.map_partitions(boxed, meta=np.empty(0, object), enforce_metadata=False)


def _in_array(task: Callable[[int, Any], Any], count: int, ndim: int, chunk: object) -> Any:
    box = np.empty(1, object)
    box[0] = task(count, chunk)
    return box.reshape((1,) * ndim)


def _count_blocks(array: Any) -> Job[Chunks]:
    shapes = yield from computing(array, lambda: _map_blocks(array, lambda _, chunk: chunk.shape))
    lines = (np.moveaxis(shapes, axis, -1)[(0,) * (array.ndim - 1)] for axis in range(array.ndim))
    return tuple(tuple(shape[axis] for shape in line) for axis, line in enumerate(lines))


def _cut_blocks(array: Any, chunks: Chunks, window: Window) -> Any:
    return type(array)(array.dask, array.name, chunks, meta=meta_of(array))[window]


def _count_rows(frame: Any) -> Job[Chunks]:
    """Of the partitions as the optimiser leaves them, since it may fuse some."""

    def lengths() -> Any:
        return dask.delayed(tuple)(list(map(dask.delayed(len), frame.to_delayed())))

    return ((yield from computing(frame, lengths)),)


def _cut_rows(frame: Any, chunks: Chunks, window: Window) -> Any:
    (wanted,), (lengths,) = window, chunks
    starts = itertools.accumulate(lengths, initial=0)
    pieces = [
        dask.delayed(_rows)(partition, max(wanted.start - start, 0), wanted.stop - start)
        for partition, start, length in zip(frame.to_delayed(), starts, lengths, strict=False)
        if start < wanted.stop and start + length > wanted.start
    ]
    return dask.delayed(_joined)(pieces or [meta_of(frame)], wanted.step)


def _rows(partition: Any, start: int, stop: int, step: int = 1) -> Any:
    return getattr(partition, "iloc", partition)[start:stop:step]


def _joined(pieces: list[Any], step: int) -> Any:
    from dask.dataframe.dispatch import concat  # only where frames are, since it needs pandas

    whole = concat(pieces)
    return _rows(whole, 0, len(whole), step)
