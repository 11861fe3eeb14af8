"""The outcome of a search for NaNs and infinities."""

import collections
import re
from collections.abc import Iterator

from arraylens.core.document import Block, Table, Text
from arraylens.core.text import clip, count_text, phrase
from arraylens.features.describe.layout import findings
from arraylens.features.values.layout import counts_text, index_text
from arraylens.features.values.records import NanLocation, NanSearch

MAX_LOCATIONS = 200

_UNFOLDED = 2
_VARIABLE = re.compile(r"\b(?!getattr\()\w+")


def title(search: NanSearch) -> str:
    """The outcome, as a heading."""
    if search.locations:
        return f"NaN or inf in {count_text(len(search.locations), 'place')}"
    return f"No NaN or inf in {count_text(search.searched, 'value')}"


def location_lines(search: NanSearch) -> list[tuple[str, str]]:
    """A path and a sentence for each location. Those with some finite values come first.

    Once NaN has spread through several variables, each gets one line for its other places.
    """
    lines, all_bad = [], collections.defaultdict(list)
    for location in search.locations:
        if location.nan_count + location.inf_count == location.size:
            all_bad[_variable(location)].append(location)
        else:
            lines.append((location.path, _location_text(location)))
    has_spread = len(set(map(_variable, search.locations))) > 1
    for variable, places in all_bad.items():
        if has_spread and len(places) > _UNFOLDED:
            lines.append((variable, _folded_text(places)))
        else:
            lines += [(location.path, _location_text(location)) for location in places]
    return lines


def notes(search: NanSearch) -> Iterator[Block]:
    """The notes on the values that a search did not read, or does not list."""
    if (unlisted := len(location_lines(search)) - MAX_LOCATIONS) > 0:
        yield Text(f"And {unlisted:,} more.", "muted")
    by_reason = collections.defaultdict(list)
    for skipped in search.skipped:
        by_reason[skipped.reason].append(clip(skipped.path))
    for reason, paths in by_reason.items():
        yield Text(f"Skipped {phrase(paths)}. {reason}", "muted")
    yield from findings(search.left_out)


def card(search: NanSearch) -> Iterator[Block]:
    """A search's card: the locations of NaNs and infinities, and what was not searched."""
    yield Text(title(search), "warning" if search.locations else "plain")
    if search.locations:
        yield Table(("where", "what"), tuple(location_lines(search)[:MAX_LOCATIONS]))
    yield from notes(search)


def _variable(location: NanLocation) -> str:
    return next(iter(_VARIABLE.findall(location.path)), location.path)


def _folded_text(places: list[NanLocation]) -> str:
    """Sum up a variable's locations. Gradients count apart, since the weights may be sound."""
    nouns = collections.Counter(
        "gradient" if one.path.endswith(".grad") else "value" for one in places
    )
    counts = " and ".join(count_text(count, noun) for noun, count in nouns.items())
    return f"all {_non_finite_names(places)} in {counts}"


def _non_finite_names(places: list[NanLocation]) -> str:
    nan, inf = any(one.nan_count for one in places), any(one.inf_count for one in places)
    return "NaN or inf" if nan and inf else "NaN" if nan else "inf"


def _location_text(location: NanLocation) -> str:
    """How much of a value is not finite, and where that starts."""
    size, first = location.size, location.first or ()
    counts = counts_text({"NaN": location.nan_count, "inf": location.inf_count})
    if size is None:
        return f"{counts} inside, first in row {first[0]}"
    if location.nan_count + location.inf_count < size:
        return f"{counts} of {size:,}, first at {index_text(first)}"
    return (
        f"all {size:,} are {_non_finite_names([location])}"
        if size > 1
        else _non_finite_names([location])
    )
