"""Statistics as a card or a table of columns, and the outcome of a search for NaNs."""

import collections
import math
import re
from collections.abc import Iterator

from arraylens.model.descriptor import MAX_COLUMNS, Fact
from arraylens.model.document import Block, Facts, Heading, Table, Text
from arraylens.model.text import bytes_text, clip, count_text
from arraylens.model.values import Histogram, Hunt, Number, Sighting, Stats
from arraylens.reports.layouts.descriptor import findings

MAX_SIGHTINGS = 200

_BARS = "▁▂▃▄▅▆▇█"
_PATHS_NAMED = 5
_UNFOLDED = 20
_PER_VARIABLE = 2
_VARIABLE = re.compile(r"\b(?!getattr\()\w+")
_SHORT_FLOATS = {"float16": "e", "float32": "f", "bfloat16": "f"}


def card(stats: Stats, name: str | None = None) -> Iterator[Block]:
    """Everything that the statistics say."""
    what = _what(stats)
    yield Heading(name, what) if name else Heading(what)
    if stats.dtype:
        drawn = [Fact("histogram", _bars(stats.histogram))] if stats.histogram else []
        yield Facts((*facts(stats), *drawn))
    elif stats.columns:
        yield _columns(stats.columns[:MAX_COLUMNS], "column" if stats.shape else "array")
    yield from notes(stats)
    if stats.histogram and (note := sample_note(stats.histogram)):
        yield Text(note, "muted")


def facts(stats: Stats) -> Iterator[Fact]:
    """An array's statistics. A count of nothing is left out, unless that is news."""
    of = " |z|" if stats.dtype and stats.dtype.kind == "complex" else ""
    for label, text in _measures(stats).items():
        if text:
            yield Fact(label + of if label in ("min", "max") else label, text)
    floats = stats.dtype is not None and stats.dtype.kind in ("float", "complex")
    for label, count, first in (
        ("NaN", stats.nan_count, stats.first_nan),
        ("inf", stats.inf_count, stats.first_inf),
        ("missing", stats.missing_count, None),
        ("not numbers", _strays(stats), None),
        ("zero", stats.zero_count, None),
    ):
        if count:
            yield Fact(label, f"{count:,} ({_share(count, stats.size)})")
        if first:
            yield Fact(f"first {label}", index_text(first))
    if floats and not stats.nan_count:
        yield Fact("NaN" if stats.inf_count else "NaN, inf", "none")
    elif stats.min is None and not (stats.nan_count or stats.inf_count or stats.missing_count):
        yield Fact("missing", "none")
    if stats.saved_bytes and stats.finite_count:
        yield Fact("fits in", f"{stats.narrowest}, saves {bytes_text(stats.saved_bytes)}")


def notes(stats: Stats) -> Iterator[Block]:
    """What holds for a table as a whole."""
    if stats.dtype:
        return
    if (unlisted := len(stats.columns) - MAX_COLUMNS) > 0:
        yield Text(f"And {count_text(unlisted, 'more column')}.", "muted")
    yield Text(f"In all: {flaws(stats) or 'no NaN, inf or missing value'}.", "muted")
    if any(column.histogram and column.histogram.sampled for column in stats.columns):
        yield Text("Histograms are from samples; the rest is exact.", "muted")
    if stats.saved_bytes:
        yield Text(f"Narrower dtypes would save {bytes_text(stats.saved_bytes)}.", "muted")


def summary(stats: Stats) -> str:
    """The statistics in one line, which mentions only the counts that are unusual."""
    measures = _measures(stats)
    spread = (
        "{min} to {max}, mean {mean}, std {std}".format_map(measures) if measures["min"] else ""
    )
    return ", ".join(filter(None, (spread, flaws(stats))))


def flaws(found: Stats | Sighting) -> str:
    """Such as `3 NaN, 1 inf`."""
    missing = found.missing_count if isinstance(found, Stats) else 0
    counts = [(found.nan_count, "NaN"), (found.inf_count, "inf"), (missing, "missing")]
    counts += [(_strays(found), "not numbers")] if isinstance(found, Stats) else []
    return ", ".join(f"{count:,} {label}" for count, label in counts if count)


def sample_note(histogram: Histogram) -> str | None:
    """The sentence that owns up to a sample."""
    if histogram.sample is None:
        return None
    return f"Histogram from a sample of {count_text(histogram.sample, 'value')}; the rest is exact."


def bin_text(low: Number, high: Number, stats: Stats) -> str:
    """The values that a histogram's bin takes."""
    if isinstance(low, int) and isinstance(high, int):
        return str(low) if high - low == 1 else f"{low} to {high - 1}"
    return f"{rounded_text(low, stats.std, 3)} to {rounded_text(high, stats.std, 3)}"


def element_text(number: Number | None, stats: Stats) -> str:
    """An element, with the fewest digits that tell it from its neighbours in its dtype."""
    code = _SHORT_FLOATS.get(stats.dtype.name if stats.dtype else "")
    if not (code and isinstance(number, float)):
        return "" if number is None else str(number)
    import numpy as np

    return str(float(np.format_float_scientific(np.dtype(code).type(number))))


def rounded_text(number: Number | None, spread: Number | None, digits: int = 6) -> str:
    """A number with enough digits to show differences of the size of `spread`."""
    if not isinstance(number, float | complex):
        return "" if number is None else str(number)
    size = max(abs(number.real), abs(number.imag))
    if 0 < size < math.inf and isinstance(spread, float):
        digits += max(int(math.log10(size) - math.log10(spread)), 0) if spread else 0
    return f"{number:.{digits}g}" if digits < 17 else str(number).strip("()")


def index_text(index: tuple[int, ...]) -> str:
    """An index as Python writes it after a name."""
    return f"[{', '.join(map(str, index))}]"


def hunt_title(hunt: Hunt) -> str:
    """The outcome in one sentence."""
    if hunt.found:
        return f"NaN or inf in {count_text(len(hunt.found), 'place')}."
    return f"No NaN or inf in {count_text(hunt.searched, 'value')}."


def sighting_text(sighting: Sighting) -> str:
    """How much of a value is not finite, and where that starts."""
    if not sighting.first:
        return "NaN" if sighting.nan_count else "inf"
    return f"{flaws(sighting)} of {sighting.size:,}, first at {index_text(sighting.first)}"


def sightings(hunt: Hunt) -> list[tuple[str, str]]:
    """Each place with its words. Those with some finite values, the likely sources, come first.

    Once NaN has spread through several variables, each lists only a few of its other places.
    """
    partly = [(s.path, sighting_text(s)) for s in hunt.found if s.nan_count + s.inf_count < s.size]
    wholly = collections.defaultdict(list)
    for found in hunt.found:
        if found.nan_count + found.inf_count >= found.size:
            variable = next(iter(_VARIABLE.findall(found.path)), found.path)
            wholly[variable].append((found.path, sighting_text(found)))
    spread = len(hunt.found) > _UNFOLDED and len(wholly) > 1
    for variable, places in wholly.items():
        if spread and len(places) > _PER_VARIABLE + 1:
            rest = f"and {len(places) - _PER_VARIABLE:,} more with no finite value"
            places[_PER_VARIABLE:] = [(variable, rest)]
    return partly + [place for places in wholly.values() for place in places]


def hunt_notes(hunt: Hunt) -> Iterator[Block]:
    """What a search did not read, or does not list."""
    if (unlisted := len(sightings(hunt)) - MAX_SIGHTINGS) > 0:
        yield Text(f"And {unlisted:,} more.", "muted")
    by_reason = collections.defaultdict(list)
    for skipped in hunt.skipped:
        by_reason[skipped.reason].append(clip(skipped.path))
    for reason, paths in by_reason.items():
        more = f" and {len(paths) - _PATHS_NAMED:,} more" if paths[_PATHS_NAMED:] else ""
        yield Text(f"Skipped {', '.join(paths[:_PATHS_NAMED])}{more}. {reason}", "muted")
    yield from findings(hunt.left_out)


def _hunt(hunt: Hunt) -> Iterator[Block]:
    yield Text(hunt_title(hunt), "warning" if hunt.found else "plain")
    if hunt.found:
        yield Table(("where", "what"), tuple(sightings(hunt)[:MAX_SIGHTINGS]))
    yield from hunt_notes(hunt)


def _strays(stats: Stats) -> int:
    """The items that the statistics leave out, where others are numbers."""
    if stats.dtype is None:
        return sum(map(_strays, stats.columns))
    return stats.other_count if stats.finite_count else 0


def _what(stats: Stats) -> str:
    if stats.dtype:
        return clip(str(stats.dtype), 60) + index_text(stats.shape or ())
    return " × ".join(f"{n:,}" for n in stats.shape or ()) or count_text(
        len(stats.columns), "array"
    )


def _measures(stats: Stats) -> dict[str, str]:
    return {
        "min": element_text(stats.min, stats),
        "max": element_text(stats.max, stats),
        "mean": rounded_text(stats.mean, stats.std),
        "std": rounded_text(stats.std, None),
    }


def _share(count: int, size: int) -> str:
    """A percentage that is never rounded to none or to all."""
    if count == size:
        return "all"
    percent = 100 * count / size
    return "<0.1%" if percent < 0.1 else ">99.9%" if percent > 99.9 else f"{percent:.3g}%"


def _bars(histogram: Histogram, merged: int = 1) -> str:
    counts = histogram.counts
    if merged > 1:
        counts = tuple(sum(counts[i : i + merged]) for i in range(0, len(counts), merged))
    fullest = max(counts)
    return "".join([_BARS[(n * len(_BARS) - 1) // fullest] if n else " " for n in counts])


def _columns(columns: tuple[Stats, ...], noun: str) -> Table:
    """A row for each column, without the headings under which there would be nothing."""
    rows = [
        {
            noun: stats.name or "",
            "dtype": clip(str(stats.dtype or ""), 30),
            "NaN": _nonzero(stats.nan_count),
            "inf": _nonzero(stats.inf_count),
            "missing": _nonzero(stats.missing_count),
            "not numbers": _nonzero(_strays(stats)),
            **_measures(stats),
            "zero": _nonzero(stats.zero_count),
            "histogram": _bars(stats.histogram, 3) if stats.histogram else "",
            "fits in": str(stats.narrowest) if stats.saved_bytes and stats.finite_count else "",
        }
        for stats in columns
    ]
    header = tuple(title for title in rows[0] if any(row[title] for row in rows))
    words = (noun, "dtype", "histogram", "fits in")
    numeric = tuple(i for i, title in enumerate(header) if title not in words)
    return Table(header, tuple(tuple(row[title] for title in header) for row in rows), numeric)


def _nonzero(count: int) -> str:
    return f"{count:,}" if count else ""


LAYOUTS = {Stats: card, Hunt: _hunt}
