"""A line of progress on a terminal that the user's own code prints to as well."""

import shutil
import sys
from typing import Any

from arraylens.core.text import clip


class StatusLine:
    """A terminal's line of progress.

    It goes away at the first output, and is not drawn over a line that is unfinished.
    """

    def __init__(self) -> None:
        self._write, self._flush = sys.stderr.write, sys.stderr.flush
        self._width, self._mid_line = 0, False
        for stream in (sys.stdout, sys.stderr):
            if stream.isatty():
                self._watch(stream)

    def show(self, text: str) -> None:
        """Replace the line."""
        if not self._mid_line:
            self._draw(clip(text, shutil.get_terminal_size().columns - 2))

    def hide(self) -> None:
        """Blank the line."""
        if self._width:
            self._draw("")

    def _draw(self, text: str) -> None:
        self._write(f"\r{text.ljust(self._width)}\r")
        self._flush()
        self._width = len(text)

    def _watch(self, stream: Any) -> None:
        write, flush = stream.write, stream.flush

        def watched_write(text: str) -> Any:
            self.hide()
            count = write(text)
            self._mid_line = text[-1] not in "\r\n" if text else self._mid_line
            return count

        def watched_flush() -> None:  # input() calls only this before its prompt
            self.hide()
            flush()

        stream.write, stream.flush = watched_write, watched_flush
