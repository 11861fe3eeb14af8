"""Runs a long job in a cell, with a line of progress that goes away again."""

import time
from typing import Any, TypeVar

from arraylens.core.job import Job, finish
from arraylens.shell.namespace import running_shell

T = TypeVar("T")

QUIET_SECONDS = 1.0
"""A job that is over within this time shows nothing."""

_REDRAW_SECONDS = 0.25


def run_showing_progress(job: Job[T], label: str) -> T:
    """A job's result. Progress is shown only under a Jupyter kernel, which can take it back."""
    if not hasattr(running_shell(), "kernel"):
        return finish(job)
    due = time.monotonic() + QUIET_SECONDS
    line: Any = None

    def draw(fraction: float) -> None:
        nonlocal due, line
        if time.monotonic() > due:
            from IPython.display import display

            line = line or display({"text/plain": ""}, raw=True, display_id=True)
            line.update({"text/plain": f"{label}… {fraction:.0%}"}, raw=True)
            due = time.monotonic() + _REDRAW_SECONDS

    try:
        return finish(job, draw)
    finally:
        if line:
            line.update({"text/plain": ""}, raw=True)
