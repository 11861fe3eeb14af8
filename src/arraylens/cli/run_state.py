"""What passes between the command line and the process that runs the user's code."""

import contextlib
import json
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from arraylens.core.errors import InputError, one_line
from arraylens.core.record import Record, encode
from arraylens.core.text import clip
from arraylens.features.report.files import json_file
from arraylens.features.report.records import Report, Scope
from arraylens.features.report.snapshot import existing, take
from arraylens.libraries.common import hooks
from arraylens.shell.namespace import Namespace, namespace_or_default

FREE_SECONDS = 0.5
SHARE = 0.1
"""Checkpoints may take `FREE_SECONDS` in all, and this share of a run's time besides."""

LAST_STEP = "taking the report"


class Stop(Record, frozen=True):
    """Why a run ended early: at `place`, which begins with `code`, `event` happened.

    The code and the error's message may quote contents, so they never go into a report. If the
    process was lost, the report is of the state `before` some place.
    """

    place: str
    event: str
    code: str = ""
    message: str = ""
    before: str = ""

    @property
    def sentence(self) -> str:
        """The sentence that a report gives for a run that stopped early."""
        return f"{self.place.capitalize()} {self.event}.{self._state}"

    @property
    def line(self) -> str:
        """The line that the terminal shows for a run that stopped early."""
        code, message = (text.strip().partition("\n")[0] for text in (self.code, self.message))
        place = f"{self.place} ({clip(code, 50)})" if code else self.place
        return f"{place} {self.event}{f': {clip(message, 300)}' if message else '.'}{self._state}"

    @property
    def _state(self) -> str:
        return self.before and f" The report is of the state before {self.before}."


def ending(what: str, status: int | None) -> str:
    """The event in which the kernel or the process ended with an exit status."""
    if status is None or status >= 0:
        return f"ended the {what}"
    if -status == signal.SIGKILL:
        return f"got the {what} killed, as happens when memory runs out"
    return f"crashed the {what} ({signal.strsignal(-status)})"


class Pace:
    """Passes over the checkpoints that would slow a run noticeably."""

    def __init__(self) -> None:
        self._began, self._spent = time.monotonic(), 0.0

    def offer(self, checkpoint: Callable[[], object]) -> None:
        """Take a checkpoint, if there is time for it."""
        start = time.monotonic()
        if self._spent <= FREE_SECONDS + SHARE * (start - self._began):
            checkpoint()
            self._spent += time.monotonic() - start


class _Notes(Record, frozen=True):
    scope: Scope
    at: str = "its start"
    saved_before: str = ""
    stop: Stop | None = None
    trouble: str | None = None


class RunState:
    """A private folder, with notes on the run and the latest report of it."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    @property
    def fulfilled(self) -> bool:
        """Whether the last report has been written."""
        return Path(self.folder, "report.json").exists()

    def order(self, scope: Scope) -> None:
        """Say what the report is to hold."""
        self._put_notes(_Notes(scope))

    def reached(self, place: str) -> None:
        """Note the step that begins, for a process that may not live to tell."""
        self._note(at=place)

    def stopped(self, stop: Stop) -> None:
        """Note that the run ended early, unless it already had."""
        self._note(stop=self._notes().stop or stop)

    def ended(self, status: int) -> None:
        """Note the step in which a script's process died, if it did, or if it owes a report."""
        if status or not self.fulfilled:
            self.stopped(Stop(self._notes().at, ending("process", status)))

    def checkpoint(self, place: str, namespace: Namespace | None = None) -> bool:
        """In the user's process: save the state before a step, in case the process ends in it.

        No array protocol is called. Returns whether any value has one that a report would call.
        """
        # The last report tells of any trouble.
        with hooks.protocols_skipped() as skipped, contextlib.suppress(Exception):
            scope = replace(self._notes().scope, statistics=False)
            self._put("checkpoint.json", encode(_report(namespace, scope, finished=False)))
            self._note(saved_before=place)
        return bool(skipped)

    def fulfil(self, namespace: Namespace | None = None) -> None:
        """In the user's process: write the report, or the reason that there is none."""
        notes = self._notes()
        try:
            self._put("report.json", encode(_report(namespace, notes.scope, not notes.stop)))
        except Exception as error:
            self._note(trouble=str(error) if isinstance(error, InputError) else one_line(error))

    def collect(self) -> tuple[Report, Stop | None]:
        """The report, and why the run ended early if it did."""
        notes, path = self._notes(), Path(self.folder, "report.json")
        stop = notes.stop
        if not path.exists():
            if notes.trouble or not (stop and notes.saved_before):
                raise InputError(notes.trouble or (stop.line if stop else "no report was taken"))
            stop, path = replace(stop, before=notes.saved_before), path.with_stem("checkpoint")
        return replace(json_file.load(path), failure=stop.sentence if stop else None), stop

    def _notes(self) -> _Notes:
        return msgspec.convert(json.loads(Path(self.folder, "notes.json").read_bytes()), _Notes)

    def _note(self, **changes: Any) -> None:
        self._put_notes(replace(self._notes(), **changes))

    def _put_notes(self, notes: _Notes) -> None:
        self._put("notes.json", json.dumps(notes.to_dict()).encode())  # `json` takes surrogates

    def _put(self, name: str, data: bytes) -> None:
        """Write a file atomically, since the process may be killed at any moment."""
        draft = Path(self.folder, "draft")
        draft.write_bytes(data)
        draft.replace(draft.with_name(name))


def _report(namespace: Namespace | None, scope: Scope, finished: bool) -> Report:
    """A run that has not `finished` may not have made all the variables that were asked for."""
    namespace = namespace_or_default(namespace)
    names = scope.names if finished else existing(scope.names, namespace)
    return replace(take(namespace, replace(scope, names=names)), scope=scope)
