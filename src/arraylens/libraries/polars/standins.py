"""Stand-ins for polars's series and frames: the real schema, over a few rows."""

import dataclasses
from typing import Any, NamedTuple

import polars as pl
from msgspec.structs import replace

from arraylens.core.dtype.spellings import POLARS_NUMBERS
from arraylens.libraries.common.introspect import MISSING, package_of
from arraylens.libraries.common.standin import (
    Call,
    Predict,
    StandIns,
    Term,
    UnpredictableError,
    WouldRaiseError,
    by_name,
    check_width,
    foreign,
)
from arraylens.libraries.polars.dtypes import from_native

_MADE_FROM_ONES = ("bool", "int", "uint", "float", "string", "datetime", "timedelta")
_NULLING = ("floor_divide", "remainder")
"""Dividing integers by zero gives null."""

_METHODS = by_name({
    "index": "head tail",
    "arrange": "drop rename sort",
    "compute": """
        cum_sum fill_nan fill_null is_between is_in is_nan is_not_null is_null n_unique null_count
        select with_columns""",
    "filter": "drop_nulls filter",
})  # fmt: skip

_BUILDERS = """
    abs alias cast ceil clip count cum_sum exp fill_nan fill_null floor is_between is_in is_nan
    is_not_null is_null log log10 log1p max mean median min n_unique otherwise over round shift sqrt
    std sum then var when"""
"""The methods of expressions. Each gives one value, or one for each row."""


class _State(NamedTuple):
    schema: dict[str, Any]
    has_nulls: bool


def _state(value: Any) -> _State:
    if type(value) is pl.Series:
        return _State({value.name: value.dtype}, value.has_nulls())
    if type(value) is not pl.DataFrame:
        raise foreign(value)
    check_width(value.width)
    return _State(dict(value.schema), any(value.null_count().row(0)) if value.width else False)


def _make(term: Term, shape: tuple[int, ...], strides: object) -> Any:
    schema = term.state.schema
    if any(from_native(dtype).kind not in _MADE_FROM_ONES for dtype in schema.values()):
        raise UnpredictableError(f"A dtype in {term.source} has no stand-in.")
    filled = pl.Series([term.fill] * shape[0], dtype=pl.Int64)
    columns = [filled.cast(dtype).alias(name) for name, dtype in schema.items()]
    return columns[0] if term.descriptor.kind == "series" else pl.DataFrame(columns)


def _around(call: Call, predict: Predict) -> Term:
    ours = [term for term in call.operands if term.library == "polars"]
    given = [*call.arguments, *call.keywords.values()]
    expressions = [term for whole in given for term in whole.items or [whole] if term.built]
    widths = [len(term.state.schema) for term in ours if term.descriptor.kind == "frame"]
    call.keep(*widths)
    if call.name in ("select", "with_columns"):
        # No label may be taken for the number of columns in the result.
        call.keep(sum(widths) * (1 + len(expressions)) + sum(map(_count, given)))
    masked = False
    if call.family == "index" and call.arguments[0] in ours and len(call.arguments) == 2:
        key, masked = call.arguments[1].value, call.arguments[1].kind == "bool"
        # polars refuses a mask in brackets, and its own error says what to write.
        if masked or all(type(name) is str for name in (key if type(key) is list else [key])):
            call = dataclasses.replace(call, family="arrange")
    lengths = {term.shape for term in call.operands} - {(), (1,)}
    if call.name.startswith("bitwise") and len(lengths) > 1 and not widths:
        raise UnpredictableError("polars may panic, and print that, when the lengths differ.")
    try:
        result = predict(call)
    except pl.exceptions.PanicException:
        raise UnpredictableError("polars panics on such operands.") from None
    except WouldRaiseError as refusal:
        if expressions and refusal.message.startswith("conversion from"):
            raise UnpredictableError("Whether it converts depends on the values.") from None
        raise
    if masked:
        raise UnpredictableError("The length of the result depends on the mask's values.")
    if any("cast(" in term.source for term in expressions):
        call.assumes.append("Every value that is cast converts.")
    nulls = any(term.state.has_nulls for term in ours)
    if result.library == "polars":
        made = call.name in _NULLING or "strict" in call.keywords or bool(expressions)
        left = nulls and call.name not in ("is_null", "is_not_null", "null_count")
        _allow_for_nulls(result, left or made)
    elif nulls and (result.value is not MISSING or not result.is_python or call.family != "reduce"):
        raise UnpredictableError("What it gives depends on which values are null.")
    elif nulls:
        call.assumes.append(f"Not every value of {ours[0].source} is null.")
    return result


def _count(term: Term) -> int:
    return len(term.items or term.value) if term.cls is list or term.cls is tuple else 1


def _allow_for_nulls(result: Term, may_have: bool) -> None:
    result.state = result.state._replace(has_nulls=may_have or result.state.has_nulls)
    if result.state.has_nulls or result.kind == "bool" or result.descriptor.kind == "frame":
        # Bits are packed and repeated values stored once, so a stand-in's bytes do not scale.
        totals = tuple(replace(total, nbytes=None) for total in result.descriptor.totals)
        result.descriptor = replace(result.descriptor, nbytes=None, totals=totals)


def _is_dtype(value: Any) -> bool:
    cls = value if issubclass(type(value), type) else type(value)
    plain = package_of(cls) == "polars" and issubclass(cls, pl.DataType)
    return plain and not issubclass(cls, (pl.Array, pl.List, pl.Struct, pl.Object))


STANDINS: StandIns = StandIns(
    _state,
    _make,
    refused=("transpose", "reshape", "repeat", "item", "diff", "gather", "scatter", "append"),
    methods=_METHODS,
    positions=lambda state: None if state.has_nulls else _State({"": pl.Int64}, False),
    constructors=(pl.all, pl.col, pl.len, pl.lit, pl.when),
    builders=_BUILDERS.split(),
    is_constant=_is_dtype,
    around=_around,
    imported=("polars", "pl"),
    spelling={
        **{f"cast {n}": f"{{0}}.cast({{module}}.{cls})" for n, cls in POLARS_NUMBERS.items()},
    },
)
