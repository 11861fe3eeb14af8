"""Computes on the scheduler that the user has set.

A thread waits for the scheduler, so that the kernel stays free to report progress and to cancel.
"""

import concurrent.futures
import gc
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import dask

from arraylens.core.errors import UnreadableError
from arraylens.core.job import Job
from arraylens.libraries.common.introspect import is_a, package_of, type_name
from arraylens.libraries.common.presence import missing_bytes_in
from arraylens.libraries.registry import adapter_for

_POLL_SECONDS = 0.02
_CONTAINERS = frozenset(map(id, (dict, list, tuple)))
_WRAPPERS = ("dask", "xarray")


def computing(value: Any, build: Callable[[], Any]) -> Job[Any]:
    """Compute the collection that `build` makes. Even building one may compute, as a sort does."""
    if reason := missing_bytes_in(_inputs(value)):
        raise UnreadableError(f"An array in the graph of this {type_name(value)} {reason}.")
    run = _Run(dask.base.get_scheduler(collections=[value]), build)
    threading.Thread(target=run.work, name="arraylens-dask", daemon=True).start()
    try:
        while not concurrent.futures.wait([run.outcome], _POLL_SECONDS).done:
            yield run.fraction
        return run.outcome.result()
    finally:
        run.stopped.set()


def _inputs(collection: object) -> Iterator[object]:
    """The arrays and frames that a collection's graph holds, which its tasks will read."""
    pending, seen = [collection], {id(collection)}
    while pending:
        holder = pending.pop()
        cls = type(holder)
        adapter = adapter_for(cls)
        if adapter.library != "dask" and (adapter.allocations or adapter.missing_bytes):
            yield holder
        elif id(cls) in _CONTAINERS or (package_of(cls) in _WRAPPERS and not is_a(holder, type)):
            fresh = {id(part): part for part in gc.get_referents(holder) if id(part) not in seen}
            seen.update(fresh)
            pending += fresh.values()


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
