"""The statistics that a report holds on request. Importing this imports NumPy."""

import contextlib
import math
from collections.abc import Iterable, Iterator

from arraylens.core.job import Job, portion
from arraylens.features.report.members import Lister
from arraylens.features.report.records import Member, Statistics
from arraylens.features.values.records import Number
from arraylens.features.values.stats import scanning
from arraylens.libraries.common.reading import is_lazy

_SCANNED = ("array", "series", "index", "sequence")


def statistics_of(
    trees: Iterable[tuple[Member, object]], lister: Lister
) -> Job[dict[str, Statistics]]:
    """By path, for each listed array and column. One that is lazy or unreadable has none."""
    arrays = [array for tree, value in trees for array in _arrays(tree, value, lister)]
    found = {}
    for number, (path, array) in enumerate(arrays):
        with contextlib.suppress(Exception):
            if not is_lazy(array):
                stats = yield from portion(scanning(array), number, len(arrays))
                counts = stats.nan_count, stats.inf_count, stats.missing_count, stats.zero_count
                numbers = map(_storable, (stats.min, stats.max, stats.mean, stats.std))
                found[path] = Statistics(*counts, *numbers)
    return found


def _arrays(member: Member, value: object, lister: Lister) -> Iterator[tuple[str, object]]:
    descriptor, listed = member.descriptor, {inner.path: inner for inner in member.members}
    # A list of numbers is one array, even where its items are listed.
    if descriptor.kind in _SCANNED and not (
        listed and (descriptor.totals or descriptor.kind == "array")
    ):
        yield member.path, value
    elif listed:
        for _, path, child in lister.children(value, member.path, descriptor):
            if path in listed:
                yield from _arrays(listed[path], child, lister)


def _storable(number: Number | None) -> int | float | str | None:
    """The number itself, or its text where JSON would not keep it."""
    if isinstance(number, complex):
        return str(number)
    if isinstance(number, int):
        return int(number) if abs(number) < 2**53 else str(number)
    return str(number) if isinstance(number, float) and not math.isfinite(number) else number
