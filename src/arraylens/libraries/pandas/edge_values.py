"""In pandas, a zero or a missing value can change the dtype of a result.

Such a call is predicted both with and without one in its stand-ins. Only if the two differ is an
operand read, to see which it is, and only one that is not large.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from arraylens.libraries.common.introspect import MISSING, is_a
from arraylens.libraries.common.standin import (
    Call,
    Predict,
    Term,
    UnpredictableError,
    WouldRaiseError,
    kinds_in,
    pretending,
)
from arraylens.libraries.pandas.labels import sources_of

MAX_READ = 1_000_000
"""The elements of an operand that are looked through."""

_DIVISIONS = ("floor_divide", "remainder", "divmod", "fmod")

Outcome = Term | WouldRaiseError | UnpredictableError
Marks = dict[Term, list[bool]]
"""For each column of some operands, whether it has the witness."""


def predict_either_way(call: Call, predict: Predict) -> Term:
    """The prediction for the values that the operands really have."""
    witness, suspects = _suspects(call)
    if not suspects:
        return predict(call)
    outcome = _outcome(call, predict, {}, witness)
    other = _outcome(call, predict, suspects, witness)
    if _gist(outcome) != _gist(other):
        found = {term: _read(term, marks, witness) for term, marks in suspects.items()}
        unread = next((term for term, marks in found.items() if marks is None), None)
        what = "a zero" if witness == 0 else "a missing value"
        if unread is None:
            marked = {term: marks for term, marks in found.items() if marks and any(marks)}
            outcome = _outcome(call, predict, marked, witness) if marked else outcome
            effect = ", which changes the dtype" if isinstance(outcome, Term) else ""
            for term in marked:
                call.note = f"{term.source} has {what}{effect}."
        elif isinstance(outcome, Term) and not isinstance(other, Term) and call.family == "cast":
            call.assumes.append(f"{unread.source} does not have {what}, which would raise.")
        else:
            what = "is true throughout" if unread.kind == "bool" else f"has {what}"
            raise UnpredictableError(f"The dtype depends on whether {unread.source} {what}.")
    if isinstance(outcome, Term):
        return outcome
    raise outcome


def _suspects(call: Call) -> tuple[float, Marks]:
    """The value that may matter to a call, and where it may be."""
    others = call.operands[1:]
    if call.name in _DIVISIONS and others and not others[0].is_known:
        whole = all(kinds_in(term.descriptor) & {"int", "uint", "bool"} for term in call.operands)
        return 0, {others[0]: [True] * len(_dtypes(others[0]))} if whole else {}
    if call.name == "where" and call.owner is None and others:
        return 0, {others[0]: [True] * len(_dtypes(others[0]))}
    if call.family == "arrange" and call.name != "iloc":
        return math.nan, {}
    floats_too = call.family == "cast" or call.name.startswith(("fillna", "bitwise", "dt.", "str."))
    marks = {
        term: [not is_a(d, np.dtype) or (floats_too and d.kind in "fcmM") for d in _dtypes(term)]
        for term in call.operands
        if term.library == "pandas"
    }
    return math.nan, {term: columns for term, columns in marks.items() if any(columns)}


def _dtypes(term: Term) -> tuple[Any, ...]:
    return tuple(term.state.dtypes) if term.library == "pandas" else (None,)


def _outcome(call: Call, predict: Predict, marks: Marks, witness: float) -> Outcome:
    changes: dict[Term, dict[str, Any]] = {}
    for term, columns in marks.items():
        if term.library == "pandas":
            witnesses = tuple(witness if marked else None for marked in columns)
            changes[term] = {"state": term.state._replace(witnesses=witnesses)}
        else:
            changes[term] = {"state": (0, 0)} if term.is_python else {"fill": 0}
    try:
        with pretending(changes):
            return predict(call)
    except (WouldRaiseError, UnpredictableError) as error:
        return error.with_traceback(None)


def _gist(outcome: Outcome) -> object:
    if not isinstance(outcome, Term):
        return getattr(outcome, "type", None)
    parts = outcome.items or [outcome]
    return [
        (p.cls, p.state.dtypes if p.library == "pandas" else p.descriptor and p.dtype)
        for p in parts
    ]


def _read(term: Term, columns: list[bool], witness: float) -> list[bool] | None:
    """Which of some columns have the witness. Of a part of a stored value, only that none has."""
    sources, stored = sources_of(term), term.value is not MISSING
    compared = not stored and witness == 0 and "bool" in kinds_in(term.descriptor)
    if not sources or compared or any(np.size(source) > MAX_READ for source in sources):
        return None
    found = [_has(column, witness) for source in sources for column in _columns(source)]
    if stored:
        return [has and asked for has, asked in zip(found, columns, strict=True)]
    return None if any(found) else []


def _columns(value: Any) -> list[Any]:
    if type(value) is pd.DataFrame:
        return [column.array for _, column in value.items()]
    return [value.array if type(value) is pd.Series else np.asarray(value)]


def _has(values: Any, witness: float) -> bool:
    if witness == 0:
        return values.dtype.kind in "biuf" and bool((values == 0).any())
    return bool(pd.isna(values).any())


def refuse_unwitnessed(call: Call, ours: list[Term]) -> None:
    """Refuse the calls whose dtype depends on the values in a way that no witness shows."""
    inputs = call.function.nin if type(call.function) is np.ufunc else len(call.arguments)
    if call.owner and (call.target or len(call.arguments) > inputs):
        raise UnpredictableError("Whether pandas can write into out depends on the values.")
    if ours and _is_by_value(call, ours):
        raise UnpredictableError(f"In pandas, the values decide the dtype that {call.name} gives.")


def _is_by_value(call: Call, ours: list[Term]) -> bool:
    dtypes, (first, *others) = ours[0].state.dtypes, call.operands
    match call.name:
        case "clip":
            return first not in ours or not all(_holds(d, t) for d in dtypes for t in others)
        case "where" if call.owner is None:
            return not all(t.is_known or _holds(d, t) for d in dtypes for t in others[1:])
        case "fillna":
            gappy = [d for d in dtypes if not is_a(d, np.dtype) or d.kind not in "biu"]
            return not all(t.is_known or _holds(d, t) for d in gappy for t in others)
        case "quantile":
            return not all(is_a(dtype, np.dtype) for dtype in dtypes)
        case "corr" | "cov":  # the NaN that a constant stand-in gives is a Python float
            return bool(others)
        case "groupby.sum":
            return any(d.kind in "iu" and d.itemsize < 8 for d in dtypes)
        case "groupby.mean":  # float32 is widened where there is only one group
            return any(d.kind == "f" and d.itemsize < 8 for d in dtypes)
        case "bitwise_and" | "bitwise_or" | "bitwise_xor":  # they take floats that are all NaN
            computed = (t for t in ours if t.value is MISSING and t.descriptor.kind == "frame")
            return any("float" in kinds_in(term.descriptor) for term in computed)
    return False


def _holds(dtype: Any, value: Term) -> bool:
    """Whether a column keeps its dtype when a value is put into it, whatever that value is."""
    if dtype == np.float64 and 0 < value.rank < 3:
        return True
    if value.library == "pandas":
        return set(value.state.dtypes) == {dtype}
    dtype = getattr(dtype, "numpy_dtype", dtype)  # that of a nullable one's values
    if not is_a(dtype, np.dtype) or dtype.kind not in "iuf" or not 0 < value.rank < 3:
        return False
    if value.is_known:
        return bool(np.array(value.value).astype(dtype).item() == value.value)
    return not value.is_python and value.dtype is not None and value.dtype.name == dtype.name
