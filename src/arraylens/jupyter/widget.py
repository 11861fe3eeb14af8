"""The panel as an anywidget."""

from pathlib import Path
from typing import Any

import anywidget

from arraylens.jupyter.comm import handle_quietly
from arraylens.jupyter.session import Session
from arraylens.shell.namespace import Namespace, namespace_or_default, running_shell


class Inspector(anywidget.AnyWidget):
    """The panel, in a cell's output. It shows `namespace`, or else the running shell's.

    Variables travel as messages and never as widget state, so a saved notebook holds none.
    """

    _esm = Path(__file__).parent.parent / "static" / "widget.js"

    def __init__(self, namespace: Namespace | None = None) -> None:
        self._session = Session(namespace_or_default(namespace), lambda t: self.send({"json": t}))
        super().__init__()
        self.on_msg(self._receive)
        if running_shell():  # other hosts, such as marimo, have comms of their own kind
            handle_quietly(self.comm, self._handle_msg)

    def close(self) -> None:
        """Remove the panel and stop its updates."""
        if session := vars(self).get("_session"):  # also called when construction failed
            session.close()
        super().close()

    def _receive(self, widget: object, content: Any, buffers: object) -> None:
        self._session.receive(content)
