"""The steps out of xarray. This module does not import xarray."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from arraylens.core.dtype import OBJECT
from arraylens.core.text import bytes_text
from arraylens.libraries.common.convert.shared_steps import COMPUTES, LOADS
from arraylens.libraries.common.convert.state import Form
from arraylens.libraries.common.convert.steps import Converter, Goal, Move
from arraylens.libraries.numpy import convert as numpy


def _cast(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.target is CONVERTER:
        for move in numpy.casting(form, goal):
            yield move._replace(copies=not form.has("deferred"))


def _fetching(form: Form) -> tuple[str, bool | None]:
    """What it takes to get at the elements, and whether that copies them."""
    if form.has("deferred"):
        return COMPUTES, True
    if form.has("lazy"):  # xarray may keep what it has loaded
        return LOADS, None
    return ("Takes the values.", None) if form.has("wrapped") else ("Views the values.", False)


def _keeps_labels(form: Form, goal: Goal) -> bool:
    held = all(map(goal.target.holds, form.dtypes)) and (form.numeric or not goal.dtype)
    return goal.target.name == "pandas" and form.has("labelled") and form.ndim > 0 and held


def _to_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.target is CONVERTER or _keeps_labels(form, goal):
        return
    why, copies = _fetching(form)
    array = form.into("numpy").but(device="cpu")
    if not all(map(numpy.holds, form.dtypes)):  # pandas's categories or zoned times
        array = array.typed(OBJECT)
    if copies is not False:
        array = (array.copied() if copies else array).but(order=None)
    array = array.plus_those(read_only=form.has("wrapped"))
    yield Move("$x.to_numpy()", array, f"{why} The dims and coords are left behind.", copies)


def _to_pandas(form: Form, goal: Goal) -> Iterator[Move]:
    if _keeps_labels(form, goal):
        code, why = "$x.to_pandas()", "The coords label the result."
        if form.ndim > 2:
            code, why = "$x.to_series()", "Each dim becomes a level of the index."
            form = form.but(shape=(form.size(),))
        fetches, copies = _fetching(form)
        why = f"{fetches} {why}" if form.has("lazy") else why
        after = form.into_columns("pandas")  # pandas picks its own dtypes for text and times
        yield Move(code, after if form.numeric else after.typed(), why, copies or None)


def _inspect(value: Any, form: Form, goal: Goal, read: bool) -> Form:
    """What is `wrapped` is an index, or an array of another library than NumPy."""
    from arraylens.libraries.xarray.internals import wrapped_data  # late, since it imports xarray

    lazy, variable = form.has("lazy"), getattr(value, "variable", value)
    return form.plus_those(
        deferred=lazy and value.chunks is not None,
        wrapped=not lazy and type(wrapped_data(variable)) is not np.ndarray,
        labelled=hasattr(type(value), "to_pandas"),
    )


def _merged(value: Any, target: str) -> tuple[Move, int | None] | None:
    """A Dataset's frame, which has a row for every combination of its dims. A DataTree has none."""
    if target != "pandas" or not hasattr(type(value), "to_dataframe") or not value.sizes:
        return None
    indexes, rows = set(value.xindexes), math.prod(value.sizes.values())
    columns = [variable for name, variable in value.variables.items() if name not in indexes]
    frame = Form("pandas", "frame", frozenset(), (rows, len(columns)))
    move = Move("$x.to_dataframe()", frame, "Makes a column of each variable.", None)
    if all(column.size >= rows for column in columns):
        return move, None
    before = sum(column.size * column.dtype.itemsize for column in columns)
    after = sum(rows * column.dtype.itemsize for column in columns)
    why = (
        f"{move.why} It repeats each one's values along the dims that it lacks, so"
        f" {bytes_text(before)} become {bytes_text(after)} in {rows:,} rows, besides the index."
    )
    return move._replace(why=why, copies=True), after


CONVERTER: Converter = Converter(
    "xarray",
    "xarray",
    {},
    numpy.holds,
    {("xarray", "array"): (_cast, _to_numpy, _to_pandas)},
    is_target=False,
    inspect=_inspect,
    merged=_merged,
)
