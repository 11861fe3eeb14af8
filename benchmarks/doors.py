"""The magic and the panel's requests, as calls that can be timed."""

import contextlib
import io
from collections.abc import Callable, Mapping

from arraylens.jupyter import magic
from arraylens.jupyter.session import Session
from benchmarks.peers import shell_with


def magic_call(namespace: Mapping[str, object], line: str) -> Callable[[], None]:
    """`%describe line`, to its text and HTML."""
    shell = shell_with(namespace)
    magic.register(shell)

    def call() -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            shell.run_line_magic("describe", line)

    return call


def panel_call(
    namespace: Mapping[str, object], method: str, **params: object
) -> Callable[[], None]:
    """One of the panel's requests, to its encoded reply."""
    sent: list[str] = []
    session = Session(namespace, sent.append)

    def call() -> None:
        session.receive({"type": "call", "id": "1", "method": method, "params": params})
        while (reply := sent.pop()).startswith('{"type":"progress"'):
            session.receive({"type": "resume", "id": "1"})
        assert reply.startswith('{"type":"reply"'), reply

    return call
