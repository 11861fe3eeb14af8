"""Stand-ins for frames and series: the real columns and dtypes, over a few rows."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from arraylens.core.dtype import DType
from arraylens.core.path import is_literal
from arraylens.libraries.common.introspect import is_a, package_of
from arraylens.libraries.common.promotion import Example, Fold, PromotionRules
from arraylens.libraries.common.standin import (
    Call,
    Predict,
    StandIns,
    Substitute,
    Term,
    UnpredictableError,
    WouldRaiseError,
    by_name,
    check_width,
    foreign,
)
from arraylens.libraries.pandas import internals, labels
from arraylens.libraries.pandas.dtypes import from_native, to_native
from arraylens.libraries.pandas.edge_values import predict_either_way, refuse_unwitnessed
from arraylens.libraries.pandas.labels import MAX_LABELS, Picked, State, vetted

_METHODS = by_name({
    "index": "head tail",
    "arrange": "DataFrame Series drop rename reset_index select_dtypes sort_index sort_values",
    "cast": "astype",
    "compute": """
        assign between bfill corr count cov describe diff ffill fillna isin isnull notnull nunique
        pct_change quantile rank shift cat.codes dt.day dt.dayofweek dt.days dt.hour dt.minute
        dt.month dt.quarter dt.total_seconds dt.year rolling.max rolling.mean rolling.median
        rolling.min rolling.std rolling.sum str.contains str.endswith str.len str.lower
        str.startswith str.strip str.upper""",
    "filter": """
        drop_duplicates dropna value_counts groupby.count groupby.mean groupby.median
        groupby.nunique groupby.size groupby.std groupby.sum""",
})  # fmt: skip

_FUNCTIONS = (
    Substitute("concatenate", "join", pd.concat),
    Substitute("Series", "arrange", pd.Series),
    Substitute("DataFrame", "arrange", pd.DataFrame),
)
_SAME_GAPS = (
    "index",
    "iloc",
    "loc",
    "equal",
    "not_equal",
    "less",
    "less_equal",
    "greater",
    "greater_equal",
)
"""The operations whose result has a missing value only if an operand has."""

_SUMMARY_ROWS = 12
"""More rows than `describe` gives."""


def _state(value: Any) -> State:
    if type(value) is pd.Series:
        return State((value.dtype,), value.index, value.name if is_literal(value.name) else None)
    if type(value) is not pd.DataFrame:
        raise foreign(value)
    check_width(len(value.columns))
    return State(tuple(internals.manager_of(value).get_dtypes()), value.index, value.columns)


def ones(dtype: Any, length: int) -> Any:
    """The values of a column that stands in for one of this dtype."""
    if is_a(dtype, np.dtype):
        return np.ones(length, dtype)
    if package_of(type(dtype)) != "pandas":
        raise foreign(dtype)
    if type(dtype) is pd.CategoricalDtype:
        if len(dtype.categories) > MAX_LABELS:
            raise UnpredictableError("It has too many categories to read.")
        dtype = pd.CategoricalDtype(vetted(dtype.categories), dtype.ordered)
        return pd.Categorical.from_codes(np.zeros(length, "int8"), dtype=dtype)
    return pd.Series(np.ones(length, "int64")).astype(dtype).array


def _make(term: Term, shape: tuple[int, ...], strides: object) -> Any:
    state, length = term.state, shape[0]
    dtypes, index = state.dtypes, labels.index_for(state.rows, length)
    if term.descriptor.kind == "series":
        values = np.zeros(length, "int8") if term.is_index else _column(state, 0, length)
        return pd.Series(values, index, dtypes[0], state.columns, copy=False)
    if len(set(dtypes)) == 1 and is_a(dtypes[0], np.dtype) and not state.witnesses:
        frame = pd.DataFrame(np.ones((length, len(dtypes)), dtypes[0]), index, dtype=dtypes[0])
    else:
        frame = pd.DataFrame({at: _column(state, at, length) for at in range(len(dtypes))}, index)
    frame.columns = vetted(state.columns)
    return frame


def _column(state: State, at: int, length: int) -> Any:
    values = ones(state.dtypes[at], length)
    if length and state.witnesses and (witness := state.witnesses[at]) is not None:
        values = values.copy()
        values[0] = None if witness else False if values.dtype.kind == "b" else 0
    return values


def _buffers(value: Any) -> list[int]:
    blocks = internals.manager_of(value).blocks
    return [
        allocation.address
        for block in blocks
        for allocation in internals.allocations_of(block.values)
    ]


def _around(call: Call, predict: Predict) -> Term:
    if call.family == "index" and call.arguments[0].library == "pandas":
        call = labels.selection(call)
    elif call.family in ("reshape", "broadcast", "tile", "resize", "lookup"):
        raise UnpredictableError(f"{call.name} is not predicted with a pandas operand.")
    ours = [term for term in call.operands if term.library == "pandas"]
    refuse_unwitnessed(call, ours)
    labels.refuse_unread(call, ours)
    stacked = False
    if call.owner == "pandas":
        widths = [term.shape[1] if len(term.shape) > 1 else 1 for term in call.operands]
        known = [width for width in widths if type(width) is int]
        check_width(sum(known))
        call.keep(*known, sum(known))
        stacked = call.family == "join" and call.option("axis", default=0) in (0, "index")
        call = call if stacked else dataclasses.replace(call, family="arrange")
    elif call.name == "describe":
        call.keep(_SUMMARY_ROWS)
    elif call.name == "assign":
        call.keep(len(ours[0].state.dtypes) + max(len(call.keywords), 1))
    labels.align(call, [] if stacked else ours)
    try:
        result = predict_either_way(call, predict)
    except WouldRaiseError as refusal:
        # Another library may read a series item by item, which looks up labels that were swapped.
        if refusal.type == "KeyError" and call.operands[0] not in ours:
            raise UnpredictableError("It depends on labels that are not read.") from None
        raise
    for part in result.items or [result]:
        if part.library == "pandas":
            labels.restore_rows(call, part, ours)
            sources = [labels.sources_of(term) for term in call.operands if term.shape]
            if call.name in _SAME_GAPS and all(sources):
                part.state = part.state._replace(sources=sum(sources, ()))
    return result


STANDINS: StandIns = StandIns(
    _state,
    _make,
    _buffers,
    refused=("get", "repeat", "squeeze", "view", "ravel", "pad"),
    methods=_METHODS,
    substitute=lambda value, method: next(
        (known for known in _FUNCTIONS if known.function is value and not method), None
    ),
    constructors=(pd.Timedelta, pd.Timestamp),
    is_constant=lambda value: (
        package_of(type(value)) == "pandas"
        and is_a(value, pd.api.extensions.ExtensionDtype)
        and not is_a(value, pd.CategoricalDtype)
    ),
    positions=lambda state: State((np.dtype("int64"),), Picked(""), None),
    around=_around,
    quiet=lambda: np.errstate(all="ignore"),
    spelling={"cast": "{0}.astype({dtype!r})"},
)


def promoted(examples: list[Example], fold: Fold, name: str) -> DType:
    """The dtype that the operator gives, when no divisor is zero. It raises what pandas does."""
    values = [_value(example) for example in examples]
    if not any(example.has_axes for example in examples[:2]):
        values[0] = pd.Series([values[0]] * 2)
    result = fold(values)
    return from_native(result.dtype if hasattr(result, "dtype") else np.asarray(result).dtype)


def _value(example: Example) -> Any:
    if example.number is not None:
        return example.number
    native = to_native(example.dtype)
    series = pd.Series(ones(native, 2), dtype=native)
    return series if example.has_axes else series.iloc[0]


PROMOTION: PromotionRules = PromotionRules(to_native, promoted)
