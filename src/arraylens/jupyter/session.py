"""The one dispatcher: serves a panel over any transport that carries text."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from arraylens.core.descriptor import Descriptor
from arraylens.core.errors import one_line
from arraylens.core.record import encode
from arraylens.core.text import clip
from arraylens.features.describe.rows import Row, row
from arraylens.features.describe.summary import devices
from arraylens.features.describe.watcher import Watcher
from arraylens.jupyter import protocol
from arraylens.jupyter.calls import Calls
from arraylens.jupyter.outbox import Outbox
from arraylens.shell.history import Cell, History
from arraylens.shell.namespace import Namespace, last_result, running_shell
from arraylens.shell.panel import Context

if TYPE_CHECKING:
    from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult

REST_SECONDS = 0.15
"""While cells end in quick succession, their updates are sent together this often."""

MAX_LABEL = 200


class Session:
    """Streams a namespace to the viewers on one channel, and answers their calls."""

    def __init__(
        self, namespace: Namespace, send: Callable[[str], None], rest: float = REST_SECONDS
    ) -> None:
        self._namespace, self._outbox = namespace, Outbox(send, rest)
        self._shell = running_shell()
        self._calls = Calls()
        self._viewers: set[str] = set()
        self._hooked = self._in_cell = self._lapsing = False
        self._number = self._silent_cells = 0
        self._idle_since, self._cell = 0.0, Cell()
        self._forget()

    def receive(self, data: Any) -> None:
        """Handle one message from the panel."""
        try:
            message = msgspec.convert(data, protocol.ToKernel)
        except msgspec.ValidationError as error:
            self._send(protocol.Failure(None, f"The message cannot be read: {error}"))
            return
        self._silent_cells, self._lapsing = 0, False
        match message:
            case protocol.Subscribe(viewer) | protocol.Renew(viewer):
                lapsed = viewer not in self._viewers
                self._viewers.add(viewer)
                self._hook(True)
                if lapsed or isinstance(message, protocol.Subscribe):
                    self._catch_up()
                    self._send(self._update(snapshot=True))
            case protocol.Unsubscribe(viewer):
                self._viewers.discard(viewer)
                self._hook(bool(self._viewers))
            case protocol.Call():
                self._send(self._calls.start(message, Context(self._namespace, self._history)))
            case protocol.Resume(call_id):
                self._send(self._calls.resume(call_id))
            case protocol.Cancel(call_id):
                self._calls.cancel(call_id)

    def close(self) -> None:
        """Stop all work, and let go of all state."""
        self._viewers.clear()
        self._hook(False)
        self._forget()

    def _forget(self) -> None:
        self._watcher = Watcher(self._namespace)
        self._history = History()

    def _hook(self, wanted: bool) -> None:
        if not wanted:
            self._calls.cancel_all()
        if self._shell and wanted != self._hooked:
            events = self._shell.events
            change = events.register if wanted else events.unregister
            change("pre_run_cell", self._before_cell)
            change("post_run_cell", self._after_cell)
            self._hooked, self._in_cell = wanted, False

    def _before_cell(self, info: "ExecutionInfo") -> None:
        self._calls.cancel_all()
        self._in_cell = self._in_cell or info.store_history
        if self._silent_cells >= protocol.LEASE:
            self._lapsing = time.monotonic() - self._idle_since > protocol.GRACE_SECONDS

    def _after_cell(self, result: "ExecutionResult | None") -> None:
        if self._in_cell and result is not None and not getattr(result.info, "store_history", True):
            return  # a cell inside a cell, as under %%capture, is part of the outer one
        self._in_cell = False
        self._silent_cells += 1
        self._cell = _cell(result)
        # An interrupt here ends the refresh alone. The next update makes up for it.
        with contextlib.suppress(KeyboardInterrupt):
            self._outbox.post(_line(self._update(snapshot=False)))
        self._idle_since = time.monotonic()
        if self._lapsing:
            self.close()

    def _catch_up(self) -> None:
        """Learn of the last cell, which may have run while nothing watched."""
        result = last_result()
        if result or (self._shell and self._cell.count != self._shell.execution_count - 1):
            self._cell = _cell(result)

    def _update(self, snapshot: bool) -> protocol.Update:
        # Counted first: if this update is never sent, the panel sees a gap and asks again.
        self._number += 1
        changes, cell = self._watcher.refresh(), self._cell
        self._history.record(changes, None if snapshot else cell)
        listed = self._watcher.variables if snapshot else changes.added | changes.changed
        # The last update asks again, in case the first request was lost.
        renew = self._silent_cells == protocol.LEASE or self._lapsing
        held = devices(self._watcher.held)
        rows = tuple(_rows(listed))
        return protocol.Update(self._number, snapshot, rows, changes.removed, held, cell, renew)

    def _send(self, message: protocol.ToPanel) -> None:
        self._outbox.send(_line(message))


def _cell(result: "ExecutionResult | None") -> Cell:
    if result is None:
        return Cell()
    return Cell(result.execution_count, getattr(result.info, "cell_id", None), not result.success)


def _rows(variables: dict[str, Descriptor]) -> Iterator[Row | tuple[str, int]]:
    """Variables that a loop made are mostly alike, so each descriptor is worded and sent once."""
    positions: dict[Descriptor, int] = {}
    for position, (name, descriptor) in enumerate(variables.items()):
        label, first = clip(name, MAX_LABEL), positions.setdefault(descriptor, position)
        yield (name, first) if first != position and label == name else row(label, name, descriptor)


def _line(message: protocol.ToPanel) -> str:
    try:
        return encode(message).decode()
    except (TypeError, ValueError, OverflowError) as error:
        return encode(protocol.Failure(getattr(message, "id", None), one_line(error))).decode()
