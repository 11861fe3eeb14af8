"""Gathers the messages of quick cells, since sending one costs more than the refresh behind it."""

import threading
import time
from collections.abc import Callable


class Outbox:
    """Sends lines of text in order. Those that can wait go at most once every `rest` seconds."""

    def __init__(self, send: Callable[[str], None], rest: float) -> None:
        self._send, self._rest = send, rest
        self._lines: list[str] = []
        self._lock = threading.RLock()
        self._quiet_until = 0.0
        self._draining = False

    def send(self, line: str) -> None:
        """Send a line now, behind any that wait."""
        with self._lock:
            self._lines.append(line)
            self._flush()

    def post(self, line: str) -> None:
        """Send a line now or, if another was just posted, within one rest."""
        with self._lock:
            self._lines.append(line)
            now = time.monotonic()
            if not self._draining:
                if now >= self._quiet_until:
                    self._flush()
                else:
                    # A thread, so that what waits goes out even if the next cell runs for an hour.
                    threading.Thread(target=self._drain, name="arraylens", daemon=True).start()
                    self._draining = True
            self._quiet_until = now + self._rest

    def _drain(self) -> None:
        while True:
            time.sleep(self._rest)
            with self._lock:
                self._draining = False  # first, in case sending raises
                if not self._lines:
                    return
                self._flush()
                self._draining = True

    def _flush(self) -> None:
        lines, self._lines = self._lines, []
        self._send("\n".join(lines))
