"""The Values tab and Find NaNs."""

import itertools
from collections.abc import Generator
from typing import Annotated

from msgspec import Meta

from arraylens.core.descriptor import MAX_COLUMNS
from arraylens.core.document import Block, Facts
from arraylens.core.record import BigInt, Record
from arraylens.core.text import clip, count_text
from arraylens.features.values import grid, image, layout, nans_layout
from arraylens.features.values.find_nans import finding_nans
from arraylens.features.values.records import Bitmap, Outline, Sheet, Stats
from arraylens.features.values.stats import scanning
from arraylens.shell.panel import Context
from arraylens.shell.privacy.names import Names

Place = Annotated[int, Meta(ge=0)]
Span = Annotated[int, Meta(ge=1, le=200)]


class Bar(Record, frozen=True):
    """One bin of a histogram. `height` is 1 for the fullest."""

    height: float
    title: str


class Profile(Record, frozen=True):
    """One array's statistics, laid out. `ends` label the bars. `span` is the range as floats."""

    name: str
    dtype: str
    non_finite: str
    blocks: tuple[Block, ...]
    bars: tuple[Bar, ...] = ()
    ends: tuple[str, ...] = ()
    sample_note: str | None = None
    span: tuple[float, ...] = ()


class Overview(Record, frozen=True):
    """An array's profile, or those of a frame's first columns.

    `first_non_finite` is the index of the first NaN, or else of the first inf.
    """

    profiles: tuple[Profile, ...]
    by_column: bool
    notes: tuple[Block, ...]
    first_non_finite: tuple[BigInt, ...] | None
    first_label: str


class Hit(Record, frozen=True):
    """A value in which Find NaNs found some."""

    path: str
    text: str


class Hits(Record, frozen=True):
    """The result of Find NaNs: the values that have some, and notes on those left unread."""

    title: str
    hits: tuple[Hit, ...]
    notes: tuple[Block, ...]


def statistics(context: Context, path: str) -> Generator[float, None, Overview]:
    """Scan the value at a path."""
    stats = yield from scanning(context.value(path))
    parts = (stats,) if stats.dtype else stats.columns[:MAX_COLUMNS]
    return Overview(
        tuple(map(_profile, parts)),
        stats.dtype is None,
        tuple(layout.notes(stats)),
        stats.first_nan or stats.first_inf,
        "First NaN" if stats.nan_count else "First inf",
    )


def outline(context: Context, path: str) -> Generator[float, None, Outline]:
    """The shape of the grid of the value at a path."""
    return (yield from grid.outline(context.value(path)))


def window(
    context: Context,
    path: str,
    rows: Place | None,
    columns: Place | None,
    index: list[Place],
    height: Span,
    width: Span,
) -> Generator[float, None, Sheet]:
    """The cells from `index` on, along the axes that are the grid's `rows` and `columns`."""
    top, left = (dict(enumerate(index)).get(-1 if a is None else a, 0) for a in (rows, columns))
    down, across = slice(top, top + height), slice(left, left + width)
    plane = grid.Plane((rows, columns), index)
    return (yield from grid.sheet(context.value(path), plane, down, across))


def picture(
    context: Context,
    path: str,
    rows: Place,
    columns: Place,
    channels: Place | None,
    index: list[Place],
    side: Annotated[int, Meta(ge=1, le=image.MAX_SIDE)],
) -> Generator[float, None, Bitmap]:
    """The plane through `index` as an image."""
    plane = grid.Plane((rows, columns, channels), index)
    return (yield from image.bitmap(context.value(path), plane, side))


def find_nans(context: Context) -> Generator[float, None, Hits]:
    """Search every variable."""
    search = yield from finding_nans(context.variables(), Names(values=True))
    hits = tuple(
        itertools.starmap(Hit, nans_layout.location_lines(search)[: nans_layout.MAX_LOCATIONS])
    )
    return Hits(nans_layout.title(search), hits, tuple(nans_layout.notes(search)))


def _profile(stats: Stats) -> Profile:
    words = stats.name or "", clip(str(stats.dtype or ""), 30), layout.non_finite(stats)
    blocks = (Facts(tuple(layout.facts(stats))),)
    if not (histogram := stats.histogram):
        return Profile(*words, blocks)
    bins = (layout.bin_text(*edges, stats) for edges in itertools.pairwise(histogram.edges))
    about, fullest = "about " * histogram.sampled, max(histogram.counts)
    bars = tuple(
        Bar(count / fullest, f"{which}: {about}{count_text(count, 'value')}")
        for count, which in zip(histogram.counts, bins, strict=True)
    )
    ends = tuple(layout.rounded_text(end, stats.std, 3) for end in (stats.min, stats.max))
    span = tuple(
        float(end)
        for end in (stats.min, stats.max)
        if isinstance(end, int | float) and abs(end) < 1e308
    )
    return Profile(*words, blocks, bars, ends, layout.sample_note(histogram), span)


HANDLERS = (statistics, outline, window, picture, find_nans)
