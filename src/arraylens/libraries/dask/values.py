"""Runs a function on each chunk of a Dask array or frame, on the scheduler that the user has set.

A thread waits for the scheduler, so that the kernel stays free to report progress and to cancel.
"""

import concurrent.futures
import functools
import sys
import threading
from collections.abc import Callable
from typing import Any

import dask
import numpy as np

from arraylens.libraries.common.reading import Lazy, Window, unreadable
from arraylens.model.descriptor import Descriptor
from arraylens.model.job import Job

_POLL_SECONDS = 0.02


def source(value: Any, found: Descriptor) -> Lazy:
    """The chunks of an array, or the partitions of a frame, series or index."""
    if found.kind == "array":
        return _array(value, found.lengths)
    if found.kind not in ("frame", "series", "index"):
        raise unreadable(found, "is one value that is yet to be computed. Look at .compute()")
    return _frame(value)


def is_lazy(value: object) -> bool:
    """Every Dask collection is."""
    return True


def _array(array: Any, shape: tuple[int, ...] | None) -> Lazy:
    def mapped(task: Callable[[int, Any], Any]) -> Any:
        boxed = functools.partial(_in_array, task, array.npartitions, array.ndim)
        meta = np.empty((0,) * array.ndim, object)
        return array.map_blocks(boxed, chunks=[(1,) * n for n in array.numblocks], meta=meta)

    def cut(window: Window) -> Any:
        return array.blocks[(0,) * array.ndim] if shape is None else array[window]

    return _lazy(array, shape, mapped, cut)


def _frame(frame: Any) -> Lazy:
    def mapped(task: Callable[[int, Any], Any]) -> Any:
        boxed = functools.partial(_in_array, task, frame.npartitions, 1)
        return frame.map_partitions(boxed, meta=np.empty(0, object), enforce_metadata=False)

    return _lazy(frame, None, mapped, lambda window: frame.partitions[0])


def _in_array(task: Callable[[int, Any], Any], count: int, ndim: int, chunk: object) -> Any:
    box = np.empty(1, object)
    box[0] = task(count, chunk)
    return box.reshape((1,) * ndim)


def _lazy(
    value: Any, shape: tuple[int, ...] | None, mapped: Callable[..., Any], cut: Callable[..., Any]
) -> Lazy:
    return Lazy(
        shape,
        value._meta,
        lambda task: _computing(value, lambda: mapped(task)),
        lambda window: _computing(value, lambda: cut(window)),
    )


def _computing(value: Any, build: Callable[[], Any]) -> Job[Any]:
    """Compute the collection that `build` makes. Even building one may compute, as a sort does."""
    run = _Run(dask.base.get_scheduler(collections=[value]), build)
    threading.Thread(target=run.work, name="arraylens-dask", daemon=True).start()
    try:
        while not concurrent.futures.wait([run.outcome], _POLL_SECONDS).done:
            yield run.fraction
        return run.outcome.result()
    finally:
        run.stopped.set()


class _Run:
    """One computation. Once it is stopped, no further task of it starts."""

    def __init__(self, scheduler: Any, build: Callable[[], Any]) -> None:
        self.scheduler, self.build = scheduler, build
        self.outcome: concurrent.futures.Future[Any] = concurrent.futures.Future()
        self.stopped = threading.Event()
        self.fraction = 0.0

    def work(self) -> None:
        distributed = sys.modules.get("distributed")
        client = getattr(self.scheduler, "__self__", None)
        try:
            if distributed and isinstance(client, distributed.Client):
                result = self._on_cluster(client, self.build())
            else:
                callbacks = [(None, None, self._before_task, None, None)]
                result = self.build().compute(scheduler=self.scheduler, callbacks=callbacks)
        except BaseException as error:
            self.outcome.set_exception(error)
        else:
            self.outcome.set_result(result)

    def _before_task(self, key: object, graph: object, state: dict[str, Any]) -> None:
        if self.stopped.is_set():
            raise concurrent.futures.CancelledError
        left = sum(len(state[name]) for name in ("ready", "waiting", "running"))
        self.fraction = len(state["finished"]) / (len(state["finished"]) + left)

    def _on_cluster(self, client: Any, collection: Any) -> Any:
        """Dropping the futures ends their tasks. Cancelling might end the user's own, too."""
        started = client.persist(collection)
        futures = client.futures_of(started)
        while not self.stopped.wait(_POLL_SECONDS):
            done = [future for future in futures if future.done()]
            self.fraction = len(done) / len(futures)
            for failed in (future for future in done if future.status != "finished"):
                failed.result()
            if len(done) == len(futures):
                return started.compute(scheduler=self.scheduler)
        return None
