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
from arraylens.libraries.builtins.rows import form_of_rows
from arraylens.libraries.common.convert.columnar import column_dtype
from arraylens.libraries.common.convert.fallbacks import has_nan, is_number
from arraylens.libraries.common.convert.state import TEXT, Form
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


def refine(value: Any, form: Form, goal: Goal, read: bool) -> Form:
    """The form, with what the blocks and the axes say. Only `read` lets it look at objects."""
    if isinstance(value, pd.DataFrame | pd.Series):
        parts = [block.values for block in internals.manager_of(value).blocks]
        form = form.plus(*_label_traits(value))
    else:
        parts = [internals.index_values(value) if isinstance(value, pd.Index) else value]
    form = form.plus(*(trait for part in parts for trait in _traits(part, goal)))
    if len(parts) != 1:
        form = form.plus("scattered", "blocks")
    if form.has("missing"):
        form = form.plus("unread")
    if goal.keeps(form):
        return form
    objects = [part for part in parts if isinstance(part, np.ndarray) and part.dtype == object]
    if read and isinstance(value, pd.Series) and form.kinds <= {"object", "string"}:
        form = form.plus(*_numbers_within(parts[0]))
    if objects and read and all(map(_is_text, objects)):
        return form.typed(TEXT, *form.dtypes - {OBJECT})
    if objects and goal.target.tabular and goal.target.name != "pandas" and not goal.dtype:
        columns = (column for block in objects for column in np.atleast_2d(block))
        fates = set(map(_fate, columns)) if read else {"guessed"}
        if "refused" not in fates:
            return form.typed(_INFERRED, *form.dtypes - {OBJECT}).plus("retyped", *fates)
    if form.ndim == 1 and (objects or (form.kinds == {"list"} and goal.wants_array)):
        return form.but(holder="objects")
    if form.ndim == 1 and form.has("categorical") and not (goal.target.tabular and not goal.dtype):
        categories = from_native(value.dtype.categories.dtype)
        if is_number(categories) and (goal.dtype is None or is_number(goal.dtype)):
            return form.of_columns([categories]).plus("coded", "missing", "unread")
    return form


def share_an_index(columns: list[Any]) -> bool:
    """Whether columns of one length have the same labels. What is no series counts from 0."""
    first, *others = (
        c.index if isinstance(c, pd.Series) else pd.RangeIndex(len(c)) for c in columns
    )
    return all(first.equals(other) for other in others)


def _fate(column: Any) -> str:
    """Whether Arrow's type for a column of objects is `known`, or `guessed`, or it has none."""
    present = functools.partial(itertools.compress, column, ~pd.isna(column))
    form, classes = form_of_rows(present(), len(column)), set(map(type, present()))
    flat = form.ndim == 1 and form.regular and not form.has("arrays")
    listed = form.ndim == 2 and classes <= {list, np.ndarray} and (form.regular or form.longest)
    dtype = column_dtype(form)
    if dtype and dtype != UINT64 and (flat or listed):
        return "known"
    alike = len(classes) == 1 and classes <= {*_GUESSED}
    mixed = not (form.dtype or form.numeric) or (np.ndarray in classes and form.ndim > 2)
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
