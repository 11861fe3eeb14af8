"""The public `scan`."""

from arraylens.analysis.values.stats import scanning
from arraylens.libraries.reading import finish
from arraylens.model.values import Stats


def scan(value: object) -> Stats:
    """Read every element once, where it is and in bounded memory, and give the statistics."""
    return finish(scanning(value))
