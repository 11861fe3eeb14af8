"""A real shell, and a panel that records what it is sent."""

import atexit
import json
import sys

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from arraylens.jupyter.session import Session


class Shell:
    def __enter__(self):
        self._main = sys.modules["__main__"]
        self.ipython = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
        self.ns = self.ipython.user_ns
        self.ipython.run_line_magic("load_ext", "arraylens")
        return self

    def __exit__(self, *error):
        atexit.unregister(self.ipython.atexit_operations)
        self.ipython.reset()
        self.ipython.cleanup()
        InteractiveShell.clear_instance()
        sys.modules["__main__"] = self._main
        for name in ("last_type", "last_value", "last_traceback", "last_exc"):
            vars(sys).pop(name, None)

    def run(self, cell, fails=False):
        """Run a cell, and return its result."""
        result = self.ipython.run_cell(cell, store_history=True)
        assert result.success != fails, result.error_in_exec or result.error_before_exec
        return result

    def describe(self, line="", form="text/plain"):
        """What `%describe line` shows. A mistake in the line raises UsageError."""
        with capture_output() as captured:
            self.ipython.run_line_magic("describe", line)
        return "\n".join(output.data[form] for output in captured.outputs)


class CallFailed(Exception):
    pass


def read(text):
    """The messages in what a session sends, with each row spelled out as the browser does."""
    messages = [json.loads(line) for line in text.split("\n")]
    for message in messages:
        rows = message.get("rows", ())
        for position, row in enumerate(rows):
            if isinstance(row, list):
                rows[position] = rows[row[1]] | {"label": row[0], "path": row[0]}
    return messages


class Panel:
    def __init__(self, namespace, rest=0):
        self.messages = []
        self.session = Session(namespace, lambda text: self.messages.extend(read(text)), rest)
        self.send("subscribe", viewer="test")

    def send(self, kind, **fields):
        self.session.receive({"type": kind, **fields})

    @property
    def last(self):
        return self.messages[-1]

    def call(self, method, **params):
        """A handler's result as the browser gets it."""
        self.send("call", id="1", method=method, params=params)
        while self.last["type"] == "progress":
            self.send("resume", id="1")
        if self.last["type"] == "failure":
            raise CallFailed(self.last["message"])
        return self.last["result"]
