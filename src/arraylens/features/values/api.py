"""The public `scan`."""

from arraylens.features.values.records import Stats
from arraylens.features.values.stats import scanning
from arraylens.shell.progress import run_showing_progress


def scan(value: object) -> Stats:
    """Read every element once, where it is and in bounded memory, and give the statistics."""
    return run_showing_progress(scanning(value), "Scanning")
