"""Scans a value: an array once, a frame column by column, a lazy value on its own scheduler."""

import functools
import itertools
import math
from decimal import Decimal
from typing import Any

import numpy as np
from msgspec.structs import replace

from arraylens.analysis.values.histogram import SAMPLE, counts_for, edges_for
from arraylens.analysis.values.moments import deviation
from arraylens.analysis.values.narrowing import narrowest
from arraylens.analysis.values.tally import Tally, tally_of
from arraylens.analysis.values.times import time_text
from arraylens.libraries.common.reading import Lazy, Reader, Source, Table, source_of
from arraylens.model.job import Job, finish, portion
from arraylens.model.values import Histogram, Number, Stats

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
    if isinstance(source, Lazy):
        return (yield from _scan_lazy(source))
    columns = []
    for position in range(source.width):
        member = source.column(position)
        found = yield from portion(scan_source(member.source), position, source.width)
        columns.append(replace(found, name=member.label))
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
    if isinstance(source, Table):
        return [source.column(position).source for position in range(source.width)]
    return [source]


def _count_chunk(count: int, chunk: object) -> list[Counted]:
    """What a worker does: tally each column of one chunk."""
    readers, sample = _readers(source_of(chunk)), max(SAMPLE // count, _SMALLEST_SAMPLE)
    return [(reader.shape, finish(tally_of(reader, sample=sample))) for reader in readers]


def _scan_lazy(lazy: Lazy) -> Job[Stats]:
    chunks = yield from lazy.each(_count_chunk)
    empty = source_of(lazy.empty)
    columns = [
        _stats(reader, *_stitched(chunks.shape, counted))
        for reader, counted in zip(_readers(empty), zip(*chunks.flat, strict=True), strict=True)
    ]
    if not isinstance(empty, Table):
        return columns[0]
    named = [replace(found, name=empty.column(i).label) for i, found in enumerate(columns)]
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
    dtype, count, parts = reader.dtype, tally.finite, tally.parts
    found: dict[str, Any] = {}
    if parts:
        low, high = parts[-1][:2]
        show = functools.partial(_number, tally.unit, reader)
        means = [part.mean(count) for part in parts[:2]]
        spread = deviation(parts[:2], count)
        edges = edges_for(low, high, tally.whole)
        with np.errstate(all="ignore"), reader.calculator.active():
            counts = counts_for(tally.pieces, edges, count, reader.calculator)
        exact = all(piece.whole for piece in tally.pieces)
        sample = None if exact else sum(len(piece.values) for piece in tally.pieces)
        plain = not tally.unit and isinstance(edges[0], float)
        found = {
            "min": show(low),
            "max": show(high),
            "histogram": Histogram(
                tuple(edges if plain else map(show, edges)), tuple(counts), sample
            ),
        }
        if tally.unit:
            span = np.dtype(tally.unit.str.replace("M", "m"))
            found |= {"mean": show(round(means[0])), "std": _number(span, reader, round(spread))}
        else:
            mean = complex(*map(float, means)) if len(means) > 1 else _rounded(means[0])
            found |= {"mean": mean, "std": _rounded(spread)}
    numeric = dtype.kind in ("bool", "int", "uint", "float", "complex")
    if numeric and tally.grids is not None and (parts or tally.nan or tally.inf):
        flawless = not (tally.nan or tally.inf)
        best = narrowest(dtype, reader.narrow, tally.grids, parts[:2], flawless)
        saved = ((dtype.itemsize or 0) - (best.itemsize or 0)) * tally.stored
        found |= {"narrowest": best, "saved_bytes": saved}
    return Stats(
        dtype,
        shape,
        math.prod(shape),
        count,
        tally.nan,
        tally.inf,
        tally.missing,
        0 if tally.unit and tally.unit.kind == "M" else tally.zero,
        first_nan=tally.first_nan,
        first_inf=tally.first_inf,
        **found,
    )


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
