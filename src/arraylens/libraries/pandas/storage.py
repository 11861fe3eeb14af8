"""How a pandas value keeps its columns, as far as a conversion depends on it."""

import datetime
import decimal
import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from arraylens.core.dtype import OBJECT, UINT64, DType
from arraylens.libraries.builtins.rows import state_of_rows
from arraylens.libraries.common.convert.columnar import column_dtype
from arraylens.libraries.common.convert.fallbacks import has_nan, is_number
from arraylens.libraries.common.convert.state import TEXT, ValueState
from arraylens.libraries.common.convert.steps import Goal
from arraylens.libraries.pandas import internals
from arraylens.libraries.pandas.dtypes import from_native

_SAMPLE = 64
_INFERRED = DType("inferred", "struct", None)
# Arrow has a type for each, though not for every mix of what they may hold.
_GUESSED = (
    *(list, tuple, dict, np.ndarray, decimal.Decimal),
    *(datetime.time, datetime.timedelta, datetime.datetime, pd.Timestamp),
)


def refine(value: Any, state: ValueState, goal: Goal, read: bool) -> ValueState:
    """The state, with what the blocks and the axes say. Only `read` lets it look at objects."""
    if isinstance(value, pd.DataFrame | pd.Series):
        parts = [block.values for block in internals.manager_of(value).blocks]
        state = state.plus(*_label_traits(value))
    else:
        parts = [internals.index_values(value) if isinstance(value, pd.Index) else value]
    state = state.plus(*(trait for part in parts for trait in _traits(part, goal)))
    if len(parts) != 1:
        state = state.plus("scattered", "blocks")
    if state.has("missing"):
        state = state.plus("unread")
    if goal.keeps(state):
        return state
    objects = [part for part in parts if isinstance(part, np.ndarray) and part.dtype == object]
    if read and isinstance(value, pd.Series) and state.kinds <= {"object", "string"}:
        state = state.plus(*_numbers_within(parts[0]))
    if objects and read and all(map(_is_text, objects)):
        return state.typed(TEXT, *state.dtypes - {OBJECT})
    if objects and goal.target.tabular and goal.target.name != "pandas" and not goal.dtype:
        columns = (column for block in objects for column in np.atleast_2d(block))
        fates = set(map(_fate, columns)) if read else {"guessed"}
        if "refused" not in fates:
            return state.typed(_INFERRED, *state.dtypes - {OBJECT}).plus("retyped", *fates)
    if state.ndim == 1 and (objects or (state.kinds == {"list"} and goal.wants_array)):
        return state.replace(holder="objects")
    if (
        state.ndim == 1
        and state.has("categorical")
        and not (goal.target.tabular and not goal.dtype)
    ):
        categories = from_native(value.dtype.categories.dtype)
        if is_number(categories) and (goal.dtype is None or is_number(goal.dtype)):
            return state.of_columns([categories]).plus("coded", "missing", "unread")
    return state


def share_an_index(columns: list[Any]) -> bool:
    """Whether columns of one length have the same labels. What is no series counts from 0."""
    first, *others = (
        c.index if isinstance(c, pd.Series) else pd.RangeIndex(len(c)) for c in columns
    )
    return all(first.equals(other) for other in others)


def _fate(column: Any) -> str:
    """Whether Arrow's type for a column of objects is `known`, or `guessed`, or it has none."""
    present = functools.partial(itertools.compress, column, ~pd.isna(column))
    state, classes = state_of_rows(present(), len(column)), set(map(type, present()))
    flat = state.ndim == 1 and state.regular and not state.has("arrays")
    listed = state.ndim == 2 and classes <= {list, np.ndarray} and (state.regular or state.longest)
    dtype = column_dtype(state)
    if dtype and dtype != UINT64 and (flat or listed):
        return "known"
    alike = len(classes) == 1 and classes <= {*_GUESSED}
    mixed = not (state.dtype or state.numeric) or (np.ndarray in classes and state.ndim > 2)
    return "guessed" if alike and not mixed else "refused"


def _numbers_within(items: Any) -> Iterator[str]:
    """`decimals`, or `numerals` if there is text and most of a sample reads as numbers."""
    sort = pd.api.types.infer_dtype(items)
    if sort == "decimal":
        yield "decimals"
    elif sort == "string" or (sort.startswith("mixed") and str in set(map(type, items))):
        sample = items[:: max(len(items) // _SAMPLE, 1)]
        plain = [item for item in sample[~pd.isna(sample)] if type(item) in (str, int, float)]
        numbers = pd.to_numeric(pd.Series(plain, dtype=object), errors="coerce")
        if 2 * numbers.count() > len(sample) - pd.isna(sample).sum():
            yield "numerals"


def _is_text(block: Any) -> bool:
    return all(pd.api.types.infer_dtype(column) == "string" for column in np.atleast_2d(block))


def _traits(part: Any, goal: Goal) -> Iterator[str]:
    yield "sparse" if isinstance(part, pd.arrays.SparseArray) else "dense"
    if isinstance(part, np.ndarray):
        if any(stride < 0 for stride in part.strides):
            yield "reversed"
        if part.strides[-1] != part.itemsize:
            yield "strided"
        # A NaN marks a gap, which matters only to a dtype without one.
        gapless = goal.dtype and is_number(goal.dtype) and not has_nan(goal.dtype)
        if part.dtype.kind == "f" and gapless:
            yield "missing"
        return
    if part is None or not (part.dtype.kind in "mM" and isinstance(part.dtype, np.dtype)):
        yield from ("scattered", "strided")
    if isinstance(part, pd.Categorical):
        yield "categorical"
        labels = part.categories
        if labels.dtype.kind in "biufmM":
            yield "retyped"  # polars has categories only of text
        elif not pd.api.types.is_string_dtype(labels.dtype):
            yield from ("retyped", "guessed")
    elif part is not None and not isinstance(part, pd.arrays.SparseArray):
        if isinstance(part.dtype, pd.ArrowDtype):
            yield "arrow"
        if part.dtype.kind in "biuf":
            yield from ("nullable", "missing")


def _label_traits(value: pd.DataFrame | pd.Series) -> Iterator[str]:
    index = value.index
    counts = isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)
    if not counts or index.name is not None:
        yield "labelled"
    labels = value.columns if isinstance(value, pd.DataFrame) else pd.Index([])
    if not labels.is_unique or labels.inferred_type not in ("string", "integer", "empty"):
        yield "odd-labels"
