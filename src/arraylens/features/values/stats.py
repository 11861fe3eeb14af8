"""Scans a value: an array once, a frame column by column, a lazy value on its own scheduler."""

import functools
import itertools
import math
from decimal import Decimal
from typing import Any

import numpy as np
from msgspec.structs import replace

from arraylens.core.job import Job, finish, portion
from arraylens.features.values.counting import tally_of
from arraylens.features.values.histogram import SAMPLE, histogram_of
from arraylens.features.values.moments import deviation
from arraylens.features.values.narrowing import narrowest
from arraylens.features.values.records import Number, Stats
from arraylens.features.values.tally import Tally
from arraylens.features.values.times import time_text
from arraylens.libraries.common.reading import LazySource, Reader, Source, TableSource, source_of

_COUNTS = ("size", "finite_count", "nan_count", "inf_count", "missing_count", "zero_count")
_SMALLEST_SAMPLE = 32
_LONGEST_INTEGER = 2048  # bits; Python refuses to print a far longer one

Counted = tuple[tuple[int, ...], Tally]


def scanning(value: object) -> Job[Stats]:
    """The statistics of a value, as a job."""
    return (yield from scan_source(source_of(value)))


def scan_source(source: Source) -> Job[Stats]:
    """The statistics of a source, as a job."""
    if isinstance(source, Reader):
        return _stats(source, source.shape, (yield from tally_of(source)))
    if isinstance(source, LazySource):
        return (yield from _scan_lazy(source))
    columns = []
    for position in range(source.width):
        member = source.column(position)
        stats = yield from portion(scan_source(member.source), position, source.width)
        columns.append(replace(stats, name=member.label))
    return _table_stats(source.rows, columns)


def _table_stats(rows: int | None, columns: list[Stats]) -> Stats:
    totals = {name: sum(getattr(c, name) for c in columns) for name in (*_COUNTS, "saved_bytes")}
    stats = Stats(None, None, columns=tuple(columns), **totals)  # type: ignore[arg-type]
    if rows is None:
        return stats
    firsts = {
        name: min(
            ((*at, i) for i, c in enumerate(columns) if (at := getattr(c, name))), default=None
        )
        for name in ("first_nan", "first_inf")
    }
    return replace(stats, shape=(rows, len(columns)), **firsts)


def _readers(source: Source) -> list[Any]:
    if isinstance(source, TableSource):
        return [source.column(position).source for position in range(source.width)]
    return [source]


def _count_chunk(count: int, chunk: object) -> list[Counted]:
    """Tally each column of one chunk. This runs on a worker."""
    readers, sample = _readers(source_of(chunk)), max(SAMPLE // count, _SMALLEST_SAMPLE)
    return [(reader.shape, finish(tally_of(reader, sample=sample))) for reader in readers]


def _scan_lazy(lazy: LazySource) -> Job[Stats]:
    chunks = yield from lazy.each(_count_chunk)
    empty = source_of(lazy.empty)
    columns = [
        _stats(reader, *_stitched(chunks.shape, counted))
        for reader, counted in zip(_readers(empty), zip(*chunks.flat, strict=True), strict=True)
    ]
    if not isinstance(empty, TableSource):
        return columns[0]
    named = [replace(stats, name=empty.column(i).label) for i, stats in enumerate(columns)]
    flat = empty.rows is not None and columns
    return _table_stats(columns[0].size if flat else None, named)


def _stitched(grid: tuple[int, ...], chunks: tuple[Counted, ...]) -> Counted:
    """The shape and tally of the whole. Only a computed chunk is sure to know its lengths."""
    starts = []
    for axis, count in enumerate(grid):
        along = chunks[:: math.prod(grid[axis + 1 :])][:count]
        starts.append([0, *itertools.accumulate(shape[axis] for shape, _ in along)])
    inner = chunks[0][0][len(grid) :]  # the axes of a structured dtype's field
    whole = Tally(chunks[0][1].grids)
    origins = itertools.product(*(along[:-1] for along in starts))
    for origin, (_, tally) in zip(origins, chunks, strict=True):
        whole.join(tally, origin + (0,) * len(inner))
    return (*(along[-1] for along in starts), *inner), whole


def _stats(reader: Reader, shape: tuple[int, ...], tally: Tally) -> Stats:
    dtype, nan, inf = reader.dtype, tally.nan, tally.inf
    found = _measures(reader, tally) if tally.parts else {}
    has_non_finite = bool(nan.count or inf.count)
    if dtype.is_number and tally.grids is not None and (tally.parts or has_non_finite):
        best = narrowest(dtype, reader.narrow, tally.grids, tally.parts[:2], not has_non_finite)
        found["narrowest"] = best
        found["saved_bytes"] = ((dtype.itemsize or 0) - (best.itemsize or 0)) * tally.stored
    return Stats(
        dtype,
        shape,
        math.prod(shape),
        nan_count=nan.count,
        inf_count=inf.count,
        missing_count=tally.missing,
        first_nan=nan.first,
        first_inf=inf.first,
        **found,
    )


def _measures(reader: Reader, tally: Tally) -> dict[str, Any]:
    """The fields of Stats that are about the finite values."""
    parts, ordered, unit = tally.parts[:2], tally.parts[-1], tally.unit
    show = functools.partial(_number, unit, reader)
    histogram = histogram_of(tally.samples, ordered, tally.integers, reader.calculator)
    if unit or not isinstance(histogram.edges[0], float):
        histogram = replace(histogram, edges=tuple(map(show, histogram.edges)))
    means, spread = [part.mean for part in parts], deviation(parts)
    if unit:
        span = np.dtype(unit.str.replace("M", "m"))
        mean, std = show(round(means[0])), _number(span, reader, round(spread))
    else:
        mean = complex(*map(float, means)) if len(means) > 1 else _rounded(means[0])
        std = _rounded(spread)
    return {
        "finite_count": ordered.count,
        "zero_count": 0 if unit and unit.kind == "M" else ordered.zeros,
        "min": show(ordered.low),
        "max": show(ordered.high),
        "mean": mean,
        "std": std,
        "histogram": histogram,
    }


def _number(unit: Any, reader: Reader, number: Any) -> Number:
    """An element, exactly."""
    if unit:
        return time_text(np.int64(min(number, 2**63 - 1)).astype(unit), reader.zone)
    if isinstance(number, int) and number.bit_length() > _LONGEST_INTEGER:
        return _rounded(Decimal(number))
    if isinstance(number, int | float):
        return number
    exact = not isinstance(number, Decimal) and float(number) == number
    return float(number) if exact else str(number)


def _rounded(number: Decimal) -> Number:
    """The nearest float, or text for a number outside the range of floats."""
    nearest = float(number)
    return nearest if math.isfinite(nearest) else f"{number:.16e}"
