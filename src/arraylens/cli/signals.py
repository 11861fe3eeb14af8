"""Passes the command's signals on to the process that runs the user's code, each exactly once.

Ctrl-C signals a whole process group and `kill` one process, and a handler cannot tell which
happened. So this file also runs as a helper process in the command's group, with the signals
blocked: one that is pending there was sent to the group. The helper also kills the user's process
if the command itself is killed.
"""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator

_RELAYED = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")


class Signalled(BaseException):
    """A signal that was sent to the command ended the user's code."""

    def __init__(self, number: int) -> None:
        self.number = number


@contextlib.contextmanager
def relaying(process: subprocess.Popen[bytes] | None) -> Iterator[set[int]]:
    """Relay signals to a process, and give those received. If it dies of one, raise `Signalled`."""
    received: set[int] = set()
    if process is None or sys.platform == "win32":  # a remote kernel, or no signals to relay
        yield received
        return
    numbers = [signal.Signals[name] for name in _RELAYED]

    def relay(number: int, frame: object) -> None:
        received.add(number)
        assert helper.stdin
        helper.stdin.write(bytes([number]))

    with contextlib.ExitStack() as stack:
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)  # which the helper inherits
        try:
            command = [sys.executable, "-I", "-S", __file__, str(process.pid)]
            helper = stack.enter_context(subprocess.Popen(command, 0, stdin=subprocess.PIPE))
            stack.callback(helper.kill)
            for number in numbers:
                stack.callback(signal.signal, number, signal.signal(number, relay))
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        try:
            yield received
        finally:
            if process.returncode and -process.returncode in received:
                raise Signalled(-process.returncode)


def _serve(pid: int) -> None:
    """The helper: read the number of each signal that the command gets, until the command dies."""
    while message := os.read(0, 1):
        number = message[0]
        to_group = number in signal.sigpending() and signal.sigwait([number])
        _send(pid, number, already_sent_to_group=bool(to_group))
    _send(pid, signal.SIGKILL, already_sent_to_group=False)


def _send(pid: int, number: int, already_sent_to_group: bool) -> None:
    with contextlib.suppress(ProcessLookupError):
        if os.getpgid(pid) == pid:  # a kernel, which leads a group of its own
            os.killpg(pid, number)
        elif not already_sent_to_group:
            os.kill(pid, number)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
