"""A Python kernel that runs code with no front end, and is always shut down."""

import contextlib
import math
import queue
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from arraylens.cli.run_state import ending
from arraylens.cli.signals import Signalled, relaying
from arraylens.core.errors import InputError

START_SECONDS = 60
GRACE_SECONDS = 10
"""How long code that ran out of time has to heed the interrupt."""

_POLL_SECONDS = 0.1


class KernelLostError(Exception):
    """The kernel will run nothing more. The message says what the code did to it."""


class CellOutcome(NamedTuple):
    """The class and message of what the code raised, and whether it had to be interrupted."""

    error: str | None
    message: str
    late: bool


class Kernel(NamedTuple):
    """A running kernel, and the signals that have been relayed to it."""

    manager: KernelManager
    client: BlockingKernelClient
    signals: set[int]

    def execute(self, code: str, timeout: float | None = None, cell: bool = False) -> CellOutcome:
        """Run code to its end. Unless it is a `cell`, it leaves no trace and fires no hooks."""
        sent = self.client.execute(code, silent=not cell, allow_stdin=False, stop_on_error=False)
        deadline, late = time.monotonic() + (timeout or math.inf), False
        while True:
            with contextlib.suppress(queue.Empty):
                reply = self.client.get_shell_msg(timeout=_POLL_SECONDS)
                if reply["parent_header"].get("msg_id") == sent:
                    if signal.SIGINT in self.signals:  # an idle kernel would have ignored it
                        raise Signalled(signal.SIGINT)
                    content = reply["content"]
                    return CellOutcome(content.get("ename"), content.get("evalue", ""), late)
            if not self.manager.is_alive():
                process = _process_of(self.manager)
                raise KernelLostError(ending("kernel", process.returncode if process else None))
            if time.monotonic() > deadline:
                if late:
                    raise KernelLostError(f"ran for more than {timeout:g} s, and would not stop")
                self.manager.interrupt_kernel()
                deadline, late = time.monotonic() + GRACE_SECONDS, True


@contextlib.contextmanager
def started(name: str, folder: Path) -> Iterator[Kernel]:
    """The kernel of this name, working in `folder`. It leaves nothing in IPython's history."""
    manager = KernelManager(kernel_name=name, kernel_spec_manager=_checked_specs(name))
    with contextlib.ExitStack() as stack:
        log = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
        try:
            manager.start_kernel(
                cwd=str(folder),
                extra_arguments=["--HistoryManager.hist_file=:memory:"],
                stdout=subprocess.DEVNULL,
                stderr=log,
            )
            signals = stack.enter_context(relaying(_process_of(manager)))
            stack.callback(manager.shutdown_kernel)
            client = manager.blocking_client()
            client.start_channels(stdin=False, hb=False, control=False)
            stack.callback(client.stop_channels)
            client.wait_for_ready(timeout=START_SECONDS)
        except (OSError, RuntimeError) as error:
            log.seek(0)
            *_, cause = str(error), *log.read().strip().splitlines()
            raise InputError(f"the kernel {name!r} did not start: {cause}") from None
        client.iopub_channel.close()  # nobody reads the outputs, so they must not pile up
        yield Kernel(manager, client, signals)


def _process_of(manager: KernelManager) -> subprocess.Popen[bytes] | None:
    """The kernel's process, unless it runs on another machine."""
    return getattr(manager.provisioner, "process", None)


def _checked_specs(name: str) -> KernelSpecManager:
    specs = KernelSpecManager()
    installed = sorted(specs.find_kernel_specs())
    if name.lower() not in installed:
        advice = (
            f"Choose {' or '.join(installed)} with --kernel" if installed else "Install ipykernel"
        )
        raise InputError(f"its kernel {name!r} is not installed. {advice}")
    language = specs.get_kernel_spec(name).language
    if language.lower() != "python":
        raise InputError(f"its kernel {name!r} runs {language or 'another language'}, not Python")
    return specs
