"""Finds the NaNs and infinities in a namespace."""

import cmath
import collections
import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from arraylens.core.errors import UnreadableError, one_line
from arraylens.core.job import Job, finish, portion
from arraylens.core.text import clip
from arraylens.features.describe import secrets
from arraylens.features.describe.walk import Walk
from arraylens.features.values.counting import tally_of
from arraylens.features.values.records import NanLocation, NanSearch, Skipped
from arraylens.libraries.common.presence import require_bytes
from arraylens.libraries.common.reading import (
    LazySource,
    Reader,
    Source,
    TableSource,
    is_lazy,
    source_of,
)
from arraylens.shell.privacy.names import Names

_LAZY = "Lazy, so it was not computed."
_ALWAYS_FINITE = ("bool", "int", "uint", "quantized", "string", "bytes", "datetime", "timedelta")
_FLOATS = frozenset(
    (float, complex, np.float16, np.float32, np.float64, np.complex64, np.complex128)
)
_NUMBERS = frozenset(map(id, (*_FLOATS, int, bool, type(None))))
_SCALARS = _NUMBERS | {id(str)}
_BATCH = 4096

Outcome = NanLocation | Skipped


def finding_nans(variables: Mapping[str, object], names: Names) -> Job[NanSearch]:
    """Search every array and list of floats that the variables hold, each under its first path."""
    walk = Walk(also=_is_suspect, rename=names.children)
    suspects: dict[int, tuple[str, object]] = {}
    for name, value in variables.items():
        for array in walk.search(name, [(name, value)]):
            if array:
                # Equal scalars may well be one object, such as math.nan.
                key = id(array.path if type(array.value) in _FLOATS else array.value)
                if key not in suspects or array.path == name:
                    suspects[key] = array.path, array.value
            yield 0.0
    outcomes: list[Outcome] = []
    searched = 0
    for number, (path, value) in enumerate(suspects.values()):
        here = yield from portion(_search_value(path, value), number, len(suspects))
        searched += not any(isinstance(one, Skipped) and one.path == path for one in here)
        outcomes += _by_position(here, path, value, names)
    return NanSearch(
        searched,
        tuple(one for one in outcomes if isinstance(one, NanLocation)),
        tuple(one for one in outcomes if isinstance(one, Skipped)),
        tuple(walk.left_out),
    )


def _by_position(outcomes: list[Outcome], path: str, table: object, names: Names) -> list[Outcome]:
    """The outcomes in a table, with a position for each column whose label is data."""
    if names.values or all(one.path == path for one in outcomes):
        return outcomes
    withheld = names.withheld(table)
    shown = {step.code(path): stand_in.step.code(path) for step, stand_in in withheld.items()}
    outcomes = [replace(one, path=shown.get(one.path, one.path)) for one in outcomes]
    return list(secrets.redact_keys(tuple(outcomes), table, path))  # for the fields of a field


def _is_suspect(value: Any) -> bool:
    """Whether this is a float that is not finite, or a flat list of numbers with a float in it."""
    if type(value) is list or type(value) is tuple:
        if not value or id(type(value[0])) not in _NUMBERS:
            return False
        classes = set(map(type, value))
        return set(map(id, classes)) <= _NUMBERS and not classes.isdisjoint(_FLOATS)
    return id(type(value)) in _NUMBERS and type(value) in _FLOATS and not cmath.isfinite(value)


def _is_plainly_finite(value: Any) -> bool:
    """A quick answer for a list or a short array, of which there may be very many."""
    if type(value) is np.ndarray and value.dtype.kind == "f" and value.size <= _BATCH:
        require_bytes(value)
        return bool(np.isfinite(value).all())
    try:
        return type(value) in (list, tuple) and all(map(cmath.isfinite, filter(None, value)))
    except OverflowError:
        return False


def _search_value(path: str, value: object) -> Job[list[Outcome]]:
    try:
        if _is_plainly_finite(value):
            return []
        if is_lazy(value):
            return [Skipped(path, _LAZY)]
        return (yield from _search(path, source_of(value)))
    except UnreadableError as error:
        return [Skipped(path, str(error))]
    except Exception as error:
        return [Skipped(path, one_line(error))]


def _search(path: str, source: Source) -> Job[list[Outcome]]:
    outcomes: list[Outcome] = []
    if isinstance(source, LazySource):
        return [Skipped(path, _LAZY)]
    if isinstance(source, TableSource):
        for position in range(source.width):
            steps, column = source.column(position)
            inner = functools.reduce(lambda base, step: step.code(base), steps, path)
            outcomes += yield from portion(_search(inner, column), position, source.width)
        return outcomes
    if source.inside:
        return (yield from _search_rows(path, source.size, source.inside))
    if source.dtype.kind in _ALWAYS_FINITE:
        return []
    tally = yield from tally_of(source, non_finite_only=True)
    nan, inf = tally.nan, tally.inf
    if nan.count or inf.count:
        first = nan.first if nan.count else inf.first
        outcomes.append(NanLocation(clip(path, 2000), source.size, nan.count, inf.count, first))
    if tally.grids is None and source.shape and source.dtype.kind in ("object", "other"):
        inside = functools.partial(_inside_objects, source)
        outcomes += yield from _search_rows(path, source.shape[0], inside)
    return outcomes


def _inside_objects(reader: Reader, rows: slice) -> list[object]:
    window = (rows, *(slice(0, length, 1) for length in reader.shape[1:]))
    items = [item for item in reader.read(window).data.flat if id(type(item)) not in _SCALARS]
    return [array.value for array in Walk(also=_is_suspect).arrays("", items)]


def _search_rows(
    path: str, length: int, inside: Callable[[slice], Iterable[object]]
) -> Job[list[Outcome]]:
    """Search a column of lists, records or arrays, as one place."""
    skipped: dict[Skipped, None] = {}

    def counts(rows: range) -> Job[collections.Counter[str]]:
        found = collections.Counter[str]()
        for value in inside(slice(rows.start, rows.stop, 1)):
            for one in (yield from _search_value(path, value)):
                if isinstance(one, Skipped):
                    skipped[Skipped(path, one.reason)] = None
                else:
                    found.update(nan=one.nan_count, inf=one.inf_count)
        return +found

    totals, earliest = collections.Counter[str](), dict[str, range]()
    starts = range(0, length, _BATCH)
    for number, start in enumerate(starts):
        rows = range(length)[start : start + _BATCH]
        found = yield from portion(counts(rows), number, len(starts))
        totals += found
        earliest = dict.fromkeys(found, rows) | earliest
        yield rows.stop / length
    if not totals:
        return [*skipped]
    label = "nan" if totals["nan"] else "inf"
    rows = earliest[label]
    while half := len(rows) // 2:
        early = finish(counts(rows[:half]))[label]
        rows = rows[:half] if early else rows[half:]
    return [
        NanLocation(clip(path, 2000), None, totals["nan"], totals["inf"], (rows.start,)),
        *skipped,
    ]
