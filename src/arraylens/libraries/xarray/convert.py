"""The steps out of xarray. This module does not import xarray."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from arraylens.core.dtype import OBJECT
from arraylens.core.text import bytes_text
from arraylens.libraries.common.convert.shared_steps import COMPUTES, LOADS
from arraylens.libraries.common.convert.state import ValueState
from arraylens.libraries.common.convert.steps import ConversionStep, Converter, Goal
from arraylens.libraries.numpy import convert as numpy


def _cast(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if goal.target is CONVERTER:
        for step in numpy.casting(state, goal):
            yield step._replace(copies=not state.has("deferred"))


def _fetching(state: ValueState) -> tuple[str, bool | None]:
    """The sentence on computing or loading the elements, and whether that copies them."""
    if state.has("deferred"):
        return COMPUTES, True
    if state.has("lazy"):  # xarray may keep what it has loaded
        return LOADS, None
    return ("Takes the values.", None) if state.has("wrapped") else ("Views the values.", False)


def _keeps_labels(state: ValueState, goal: Goal) -> bool:
    held = all(map(goal.target.holds, state.dtypes)) and (state.numeric or not goal.dtype)
    return goal.target.name == "pandas" and state.has("labelled") and state.ndim > 0 and held


def _to_numpy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if goal.target is CONVERTER or _keeps_labels(state, goal):
        return
    why, copies = _fetching(state)
    array = state.into("numpy").replace(device="cpu")
    if not all(map(numpy.holds, state.dtypes)):  # pandas's categories or zoned times
        array = array.typed(OBJECT)
    if copies is not False:
        array = (array.copied() if copies else array).replace(order=None)
    array = array.plus_those(read_only=state.has("wrapped"))
    yield ConversionStep(
        "$x.to_numpy()", array, f"{why} The dims and coords are left behind.", copies
    )


def _to_pandas(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if _keeps_labels(state, goal):
        code, why = "$x.to_pandas()", "The coords label the result."
        if state.ndim > 2:
            code, why = "$x.to_series()", "Each dim becomes a level of the index."
            state = state.replace(shape=(state.size(),))
        fetches, copies = _fetching(state)
        why = f"{fetches} {why}" if state.has("lazy") else why
        after = state.into_columns("pandas")  # pandas picks its own dtypes for text and times
        yield ConversionStep(code, after if state.numeric else after.typed(), why, copies or None)


def _inspect(value: Any, state: ValueState, goal: Goal, read: bool) -> ValueState:
    """Add xarray's traits. `wrapped` data is an index, or another library's array than NumPy's."""
    from arraylens.libraries.xarray.internals import wrapped_data  # late, since it imports xarray

    lazy, variable = state.has("lazy"), getattr(value, "variable", value)
    return state.plus_those(
        deferred=lazy and value.chunks is not None,
        wrapped=not lazy and type(wrapped_data(variable)) is not np.ndarray,
        labelled=hasattr(type(value), "to_pandas"),
    )


def _merged(value: Any, target: str) -> tuple[ConversionStep, int | None] | None:
    """A Dataset's frame, which has a row for every combination of its dims. A DataTree has none."""
    if target != "pandas" or not hasattr(type(value), "to_dataframe") or not value.sizes:
        return None
    indexes, rows = set(value.xindexes), math.prod(value.sizes.values())
    columns = [variable for name, variable in value.variables.items() if name not in indexes]
    frame = ValueState("pandas", "frame", frozenset(), (rows, len(columns)))
    step = ConversionStep("$x.to_dataframe()", frame, "Makes a column of each variable.", None)
    if all(column.size >= rows for column in columns):
        return step, None
    before = sum(column.size * column.dtype.itemsize for column in columns)
    after = sum(rows * column.dtype.itemsize for column in columns)
    why = (
        f"{step.why} It repeats each one's values along the dims that it lacks, so"
        f" {bytes_text(before)} become {bytes_text(after)} in {rows:,} rows, besides the index."
    )
    return step._replace(why=why, copies=True), after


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
