"""Runs a panel's calls: finds the handler, checks the parameters, and slices long work."""

import functools
import inspect
import time

import msgspec

from arraylens.core.errors import InputError, one_line
from arraylens.core.job import Job
from arraylens.features import handlers_of
from arraylens.jupyter.protocol import Call, Failure, Progress, Reply
from arraylens.shell.panel import Context, Handler

SLICE_SECONDS = 0.1
"""How long a call runs before it hands the kernel back."""

MAX_JOBS = 16
"""The calls that may wait for Resume. Past this, the oldest is dropped."""


class Calls:
    """The calls of one panel. A waiting one refers to the user's values, so it is short-lived."""

    def __init__(self) -> None:
        self._waiting: dict[str, Job[object]] = {}

    def start(self, call: Call, context: Context) -> Progress | Reply | Failure:
        """Run a call for its first slice."""
        self.cancel(call.id)
        if len(self._waiting) >= MAX_JOBS:
            self.cancel(next(iter(self._waiting)))
        self._waiting[call.id] = _job(call, context)
        return self.resume(call.id)

    def resume(self, call_id: str) -> Progress | Reply | Failure:
        """Run a call for one slice."""
        job = self._waiting.pop(call_id, None)
        if job is None:
            return Failure(call_id, "Stopped, because a cell ran.")
        deadline = time.monotonic() + SLICE_SECONDS
        try:
            fraction = next(job)
            while time.monotonic() < deadline:
                fraction = next(job)
        except StopIteration as done:
            return Reply(call_id, done.value)
        except KeyboardInterrupt:
            job.close()
            return Failure(call_id, "Interrupted.")
        except InputError as error:
            return Failure(call_id, str(error))
        except Exception as error:
            return Failure(call_id, one_line(error))
        self._waiting[call_id] = job
        return Progress(call_id, fraction)

    def cancel(self, call_id: str) -> None:
        """Drop a waiting call, if it still waits."""
        if job := self._waiting.pop(call_id, None):
            job.close()

    def cancel_all(self) -> None:
        """Drop every waiting call."""
        for call_id in list(self._waiting):
            self.cancel(call_id)


@functools.cache
def parameters_of(handler: Handler) -> type[msgspec.Struct]:
    """A handler's keyword parameters, as a type that checks them."""
    _, *parameters = inspect.signature(handler).parameters.values()
    fields = [
        (p.name, p.annotation) if p.default is p.empty else (p.name, p.annotation, p.default)
        for p in parameters
    ]
    name = f"{handler.__module__.split('.')[2]}_{handler.__name__}_params".title()
    return msgspec.defstruct(
        name.replace("_", ""), fields, kw_only=True, forbid_unknown_fields=True
    )


def _job(call: Call, context: Context) -> Job[object]:
    handler = _find(call.method)
    parameters = msgspec.convert(call.params, parameters_of(handler))
    result = handler(context, **msgspec.structs.asdict(parameters))
    return (yield from result) if inspect.isgenerator(result) else result


def _find(method: str) -> Handler:
    if handler := handlers_of(method.partition(".")[0]).get(method):
        return handler
    raise InputError(f"There is no method {method!r}.")
