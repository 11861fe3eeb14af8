"""A report as a file, in the format that its suffix names."""

from collections.abc import Callable
from pathlib import Path

from arraylens.model.collector import collector_paused
from arraylens.model.errors import InputError
from arraylens.model.report import Contents
from arraylens.reports import markdown
from arraylens.reports.files import disk, json_file, page, sheet
from arraylens.reports.files.disk import AnyPath
from arraylens.reports.outline import outline

Renderer = Callable[[Contents], bytes]

FORMATS: dict[str, Renderer] = {
    ".json": json_file.render,
    ".html": page.render,
    ".md": lambda report: markdown.render(outline(report, members=True)).encode(),
    ".csv": sheet.render,
}


def renderer_for(path: AnyPath) -> Renderer:
    """What makes the bytes of a file with this name."""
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


def save(report: Contents, path: AnyPath) -> None:
    """Write a report, all or nothing."""
    render = renderer_for(path)
    with disk.naming(path, "write"), collector_paused():
        disk.write(path, render(report))
