"""The outcome of a search for NaNs and infinities."""

import collections
import re
from collections.abc import Iterator

from arraylens.core.document import Block, Table, Text
from arraylens.core.text import clip, count_text, phrase
from arraylens.features.describe.layout import findings
from arraylens.features.values.layout import counts_text, index_text
from arraylens.features.values.records import Hunt, Sighting

MAX_SIGHTINGS = 200

_UNFOLDED = 2
_VARIABLE = re.compile(r"\b(?!getattr\()\w+")


def title(hunt: Hunt) -> str:
    """The outcome, as a heading."""
    if hunt.found:
        return f"NaN or inf in {count_text(len(hunt.found), 'place')}"
    return f"No NaN or inf in {count_text(hunt.searched, 'value')}"


def sightings(hunt: Hunt) -> list[tuple[str, str]]:
    """Each place with its words. Those with some finite values, the likely sources, come first.

    Once NaN has spread through several variables, each gets one line for its other places.
    """
    lines, spoilt = [], collections.defaultdict(list)
    for found in hunt.found:
        if found.nan_count + found.inf_count == found.size:
            spoilt[_variable(found)].append(found)
        else:
            lines.append((found.path, _sighting_text(found)))
    has_spread = len(set(map(_variable, hunt.found))) > 1
    for variable, places in spoilt.items():
        if has_spread and len(places) > _UNFOLDED:
            lines.append((variable, _folded_text(places)))
        else:
            lines += [(found.path, _sighting_text(found)) for found in places]
    return lines


def notes(hunt: Hunt) -> Iterator[Block]:
    """What a search did not read, or does not list."""
    if (unlisted := len(sightings(hunt)) - MAX_SIGHTINGS) > 0:
        yield Text(f"And {unlisted:,} more.", "muted")
    by_reason = collections.defaultdict(list)
    for skipped in hunt.skipped:
        by_reason[skipped.reason].append(clip(skipped.path))
    for reason, paths in by_reason.items():
        yield Text(f"Skipped {phrase(paths)}. {reason}", "muted")
    yield from findings(hunt.left_out)


def card(hunt: Hunt) -> Iterator[Block]:
    """Where the NaNs and infinities are, and what was not searched."""
    yield Text(title(hunt), "warning" if hunt.found else "plain")
    if hunt.found:
        yield Table(("where", "what"), tuple(sightings(hunt)[:MAX_SIGHTINGS]))
    yield from notes(hunt)


def _variable(sighting: Sighting) -> str:
    return next(iter(_VARIABLE.findall(sighting.path)), sighting.path)


def _folded_text(places: list[Sighting]) -> str:
    """Gradients are told apart: if only they are spoilt, the weights can still be saved."""
    nouns = collections.Counter(
        "gradient" if one.path.endswith(".grad") else "value" for one in places
    )
    counts = " and ".join(count_text(count, noun) for noun, count in nouns.items())
    return f"all {_flaw_names(places)} in {counts}"


def _flaw_names(places: list[Sighting]) -> str:
    nan, inf = any(one.nan_count for one in places), any(one.inf_count for one in places)
    return "NaN or inf" if nan and inf else "NaN" if nan else "inf"


def _sighting_text(sighting: Sighting) -> str:
    """How much of a value is not finite, and where that starts."""
    size, first = sighting.size, sighting.first or ()
    counts = counts_text({"NaN": sighting.nan_count, "inf": sighting.inf_count})
    if size is None:
        return f"{counts} inside, first in row {first[0]}"
    if sighting.nan_count + sighting.inf_count < size:
        return f"{counts} of {size:,}, first at {index_text(first)}"
    return f"all {size:,} are {_flaw_names([sighting])}" if size > 1 else _flaw_names([sighting])
