"""The kernel's work after a cell, message encoding included, against the fastest peer's."""

from collections.abc import Callable, Iterator

from IPython.core.interactiveshell import InteractiveShell

from arraylens.jupyter.session import Session
from benchmarks import workloads
from benchmarks.peers import PEERS, shell_with
from benchmarks.timing import Ratio, seconds

# The targets for a refresh with nothing changed, and for the first listing.
TARGETS = {"typical": (30, 3), "many": (30, 3), "heavy": (3, None), "wide": (3, None)}
TARGETS["separate"] = (None, None)


def opened(shell: InteractiveShell) -> Session:
    """A session that has sent its first listing."""
    session = Session(shell.user_ns, len)
    session.receive({"type": "subscribe", "viewer": "bench"})
    return session


def after_cell(shell: InteractiveShell, session: Session) -> Callable[[], None]:
    """What the shell does for an open panel when a cell ends, with the lease kept up."""

    def refresh() -> None:
        session.receive({"type": "renew", "viewer": "bench"})
        shell.events.trigger("post_run_cell", None)

    return refresh


def measure() -> Iterator[Ratio]:
    """Both ratios on each workload."""
    for name, (unchanged, first) in TARGETS.items():
        namespace = getattr(workloads, name)()
        theirs, peer = min(
            (seconds(make(shell_with(namespace))), peer) for peer, make in PEERS.items()
        )
        shell = shell_with(namespace)
        session = opened(shell)
        yield Ratio(
            f"`{name}`, nothing changed",
            peer,
            seconds(after_cell(shell, session)),
            theirs,
            unchanged,
        )
        session.close()
        listing = seconds(lambda shell=shell: opened(shell).close())
        yield Ratio(f"`{name}`, first listing", peer, listing, theirs, first)
