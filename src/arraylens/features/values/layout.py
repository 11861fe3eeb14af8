"""Statistics as a card or a table of columns."""

import math
from collections.abc import Iterator

from arraylens.core.descriptor import MAX_COLUMNS
from arraylens.core.document import Block, Fact, Facts, Heading, Table, Text
from arraylens.core.text import bytes_text, clip, count_text
from arraylens.features.values.records import Histogram, Number, Stats

_BARS = "▁▂▃▄▅▆▇█"
_BARS_IN_A_ROW = 11
_WORTH_BYTES = 1024
_SHORT_FLOATS = {"float16": "e", "float32": "f", "bfloat16": "f"}


def card(stats: Stats, name: str | None = None) -> Iterator[Block]:
    """Everything that the statistics say."""
    what = _what(stats)
    yield Heading(name, what) if name else Heading(what)
    if stats.dtype:
        drawn = [Fact("histogram", bars)] if (bars := _bars(stats.histogram)) else []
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
    floats = stats.dtype is not None and stats.dtype.is_inexact
    firsts = {"NaN": stats.first_nan, "inf": stats.first_inf}
    for label, count in (_non_finite_counts(stats) | {"zero": stats.zero_count}).items():
        if count:
            yield Fact(label, f"{count:,} ({_share(count, stats.size)})")
        if first := firsts.get(label):
            yield Fact(f"first {label}", index_text(first))
    if floats and not stats.nan_count:
        yield Fact("NaN" if stats.inf_count else "NaN, inf", "none")
    elif stats.min is None and not (stats.nan_count or stats.inf_count or stats.missing_count):
        yield Fact("missing", "none")
    if stats.saved_bytes and stats.finite_count:
        yield Fact("fits in", f"{stats.narrowest}, saves {bytes_text(stats.saved_bytes)}")


def notes(stats: Stats) -> Iterator[Block]:
    """The notes on a table's statistics as a whole."""
    if stats.dtype:
        return
    if (unlisted := len(stats.columns) - MAX_COLUMNS) > 0:
        yield Text(f"And {count_text(unlisted, 'more column')}.", "muted")
    found = non_finite(stats)
    yield Text(f"In all: {found}." if found else "No NaN, inf or missing values.", "muted")
    if any(column.dtype and column.dtype.kind in ("list", "struct") for column in stats.columns):
        yield Text("Lists and records are not opened here. Find NaNs searches them.", "muted")
    if any(column.histogram and column.histogram.sampled for column in stats.columns):
        yield Text("Histograms are from samples; the rest is exact.", "muted")
    if stats.saved_bytes >= _WORTH_BYTES:
        yield Text(f"Narrower dtypes would save {bytes_text(stats.saved_bytes)}.", "muted")


def summary(stats: Stats) -> str:
    """The statistics in one line, which mentions only the counts that are unusual."""
    measures = _measures(stats)
    spread = (
        "{min} to {max}, mean {mean}, std {std}".format_map(measures) if measures["min"] else ""
    )
    return ", ".join(filter(None, (spread, non_finite(stats))))


def non_finite(stats: Stats) -> str:
    """The counts of all that is not a finite number."""
    return counts_text(_non_finite_counts(stats))


def counts_text(counts: dict[str, int]) -> str:
    """Counts as text, such as `3 NaN, 1 inf`, leaving out those that are 0."""
    return ", ".join(f"{count:,} {label}" for label, count in counts.items() if count)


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
    if digits < 17:
        return f"{number:.{digits}g}"
    # From 2**52 on, a float has no fraction, and ".0" would claim a digit that it lacks.
    return str(number).strip("()").removesuffix(".0")


def index_text(index: tuple[int, ...]) -> str:
    """An index as Python writes it after a name."""
    return f"[{', '.join(map(str, index))}]"


def _non_finite_counts(stats: Stats) -> dict[str, int]:
    return {
        "NaN": stats.nan_count,
        "inf": stats.inf_count,
        "missing": stats.missing_count,
        "non-numeric": _strays(stats),
    }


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


def _bars(histogram: Histogram | None, most: int | None = None) -> str:
    """A histogram in at most so many characters. One with a single bin says nothing."""
    if histogram is None or len(histogram.counts) == 1:
        return ""
    counts = histogram.counts
    if most and (merged := math.ceil(len(counts) / most)) > 1:
        counts = tuple(sum(counts[i : i + merged]) for i in range(0, len(counts), merged))
    fullest = max(counts)
    return "".join([_BARS[(n * len(_BARS) - 1) // fullest] if n else " " for n in counts])


def _columns(columns: tuple[Stats, ...], noun: str) -> Table:
    """A row for each column, without the headings under which there would be nothing."""
    rows = [
        {
            noun: stats.name or "",
            "dtype": clip(str(stats.dtype or ""), 30),
            **{label: _nonzero(count) for label, count in _non_finite_counts(stats).items()},
            **_measures(stats),
            "zero": _nonzero(stats.zero_count),
            "histogram": _bars(stats.histogram, _BARS_IN_A_ROW),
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
