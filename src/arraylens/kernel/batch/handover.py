"""What passes between the command line and the process that runs the user's code."""

import json
from pathlib import Path

import msgspec
from msgspec.structs import replace

from arraylens.kernel.shell import Namespace, namespace_or_default
from arraylens.kernel.snapshot import existing, take
from arraylens.model.errors import InputError, one_line
from arraylens.model.record import Record
from arraylens.model.report import Scope
from arraylens.model.text import clip
from arraylens.reports.files import disk, json_file
from arraylens.reports.report import Report


class Stop(Record, frozen=True):
    """Why a run ended early: at `place`, which begins with `code`, `event` happened.

    The code and the error's message may quote contents, so they never go into a report.
    """

    place: str
    event: str
    code: str = ""
    message: str = ""

    @property
    def sentence(self) -> str:
        """What the report says."""
        return f"{self.place.capitalize()} {self.event}."

    @property
    def line(self) -> str:
        """What the terminal says."""
        code, message = (text.strip().partition("\n")[0] for text in (self.code, self.message))
        place = f"{self.place} ({clip(code, 50)})" if code else self.place
        return f"{place} {self.event}" + (f": {clip(message, 300)}" if message else ".")


class _Order(Record, frozen=True):
    scope: Scope
    stop: Stop | None = None
    trouble: str | None = None


class Handover:
    """A private folder, with the order for a report in it, and then the report."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._order, self._report = Path(folder, "order.json"), Path(folder, "report.json")

    def place(self, scope: Scope) -> None:
        """Say what the report is to hold."""
        self._write(_Order(scope))

    def stopped(self, stop: Stop) -> None:
        """Note that the run ended early."""
        self._write(replace(self._read(), stop=stop))

    def fulfil(self, namespace: Namespace | None = None) -> None:
        """In the user's process: write the report, or the reason that there is none."""
        order, namespace = self._read(), namespace_or_default(namespace)
        scope, failure = order.scope, order.stop.sentence if order.stop else None
        # A run that stopped has not made all the variables that were asked for.
        taken = replace(scope, names=existing(scope.names, namespace)) if failure else scope
        try:
            report = take(namespace, taken)
            disk.write(
                self._report, json_file.render(replace(report, scope=scope, failure=failure))
            )
        except Exception as error:
            trouble = str(error) if isinstance(error, InputError) else one_line(error)
            self._write(replace(order, trouble=trouble))

    def collect(self) -> tuple[Report, Stop | None]:
        """The report, and why the run ended early if it did."""
        order = self._read()
        if not self._report.exists():
            raise InputError(order.trouble or "its process ended before a report could be taken")
        return json_file.load(self._report, Report), order.stop

    def _read(self) -> _Order:
        return msgspec.convert(json.loads(self._order.read_bytes()), _Order)

    def _write(self, order: _Order) -> None:
        self._order.write_bytes(json.dumps(order.to_dict()).encode())  # it takes surrogates
