"""A report as a file, in the format that its suffix names."""

import itertools
from collections.abc import Callable
from pathlib import Path

from arraylens.core.collector import collector_paused
from arraylens.core.errors import InputError
from arraylens.features.report.files import disk, json_file, page, sheet
from arraylens.features.report.files.disk import AnyPath
from arraylens.features.report.layout import appendices, outline
from arraylens.features.report.records import Report
from arraylens.render import markdown

Renderer = Callable[[Report], bytes]


def _markdown(report: Report) -> bytes:
    """The detail is folded, so that an issue shows the outline alone."""
    folds = itertools.starmap(markdown.folded, appendices(report).items())
    opening = markdown.render(outline(report))
    return "\n".join(filter(None, (opening, *folds))).encode()


FORMATS: dict[str, Renderer] = {
    ".json": json_file.render,
    ".html": page.render,
    ".md": _markdown,
    ".csv": sheet.render,
}


def renderer_for(path: AnyPath) -> Renderer:
    """The function that makes the bytes of a file with this name."""
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        *others, last = FORMATS
        with disk.naming(path, "write"):
            raise InputError(f"its name must end in {', '.join(others)} or {last}")
    return FORMATS[suffix]


def check(path: AnyPath) -> None:
    """Refuse a path at which `save` would fail, before any long work is done for it."""
    renderer_for(path)
    with disk.naming(path, "write"):
        disk.check_writable(path)


def save(report: Report, path: AnyPath) -> None:
    """Write a report, all or nothing."""
    render = renderer_for(path)
    with disk.naming(path, "write"), collector_paused():
        disk.write(path, render(report))
