"""The sidebar's transport: a Jupyter comm."""

from collections.abc import Callable
from typing import Any

from comm.base_comm import BaseComm

from arraylens.jupyter.session import Session
from arraylens.shell.namespace import namespace_or_default


def handle_quietly(channel: BaseComm, handle: Callable[[Any], None]) -> None:
    """Route a comm's messages to `handle` without firing the shell's `post_execute` event.

    That event makes matplotlib flush, and so lose, the figure of a cell that is still running.
    """
    channel.handle_msg = handle  # type: ignore[method-assign, assignment]


def serve(channel: BaseComm, message: object) -> None:
    """Start a session on a comm that a sidebar has opened."""
    session = Session(namespace_or_default(None), lambda text: channel.send({"json": text}))
    handle_quietly(channel, lambda message: session.receive(message["content"]["data"]))
    channel.on_close(lambda message: session.close())
