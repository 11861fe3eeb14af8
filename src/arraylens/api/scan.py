"""The public `scan`."""

from arraylens.analysis.values.stats import scanning
from arraylens.kernel.progress import run_showing_progress
from arraylens.model.values import Stats


def scan(value: object) -> Stats:
    """Read every element once, where it is and in bounded memory, and give the statistics."""
    return run_showing_progress(scanning(value), "Scanning")
