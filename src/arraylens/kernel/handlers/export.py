"""The panel's download: a report as the text of a file."""

from collections.abc import Generator
from typing import Literal

from arraylens.kernel.handlers import Context
from arraylens.kernel.snapshot import snapshot
from arraylens.model.record import Record
from arraylens.model.report import Scope
from arraylens.reports.files import FORMATS


class Download(Record, frozen=True):
    """A file's text, to be saved as UTF-8."""

    text: str


def render(
    context: Context, suffix: Literal[".html", ".json", ".md", ".csv"], scope: Scope
) -> Generator[float, None, Download]:
    """A report in one of the formats. Nothing is written on the kernel's machine."""
    report = yield from snapshot(context.namespace, scope)
    return Download(FORMATS[suffix](report).decode())


HANDLERS = (render,)
