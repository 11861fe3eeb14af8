"""The panel's download: a report as the text of a file."""

from collections.abc import Generator
from typing import Literal

from arraylens.core.record import Record
from arraylens.features.report.files import FORMATS
from arraylens.features.report.records import Scope
from arraylens.features.report.snapshot import snapshot
from arraylens.shell.panel import Context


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
