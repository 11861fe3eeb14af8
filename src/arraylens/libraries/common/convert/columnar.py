"""What the conversions of polars and Arrow share, since their memory is laid out alike."""

from collections.abc import Callable, Iterator
from typing import Any

from arraylens.core.dtype import FLOAT64, OBJECT, DType, temporal
from arraylens.core.dtype.spellings import REALS
from arraylens.libraries.common.convert.fallbacks import has_nan, is_number
from arraylens.libraries.common.convert.shared_steps import INEXACT_DECIMALS, unzoning
from arraylens.libraries.common.convert.state import (
    BYTES,
    DATE,
    DAYS,
    MICROSECONDS,
    TEXT,
    Holder,
    ValueState,
)
from arraylens.libraries.common.convert.steps import ConversionStep, Goal, KnownPitfall
from arraylens.libraries.pandas.version import is_3

HOLDERS: tuple[Holder, ...] = ("series", "frame")

INFERRED = (TEXT, BYTES, DATE, MICROSECONDS)
"""The dtypes besides numbers that both libraries find in Python's objects by themselves."""

_BOTH_HAVE = ("time", "null", "map")
_BATCH = 2**12


def holds(dtype: DType, units: tuple[str, ...]) -> bool:
    """Whether a column can have a dtype, given the library's units of time."""
    if is_number(dtype):
        return dtype.name in REALS
    if dtype.kind in ("datetime", "timedelta"):
        return dtype.unit in units or dtype == DAYS or dtype.name.startswith(("date3", "date6"))
    if dtype.kind == "other":
        return dtype.name.lower().startswith(_BOTH_HAVE)
    return dtype.kind not in ("object", "quantized")


def with_nulls(state: ValueState, dtypes: list[DType]) -> ValueState:
    """Add the traits of the columns that have nulls. `gaps` are nulls in a dtype with no NaN."""
    gaps = any(is_number(dtype) and not has_nan(dtype) for dtype in dtypes)
    return state.plus_those(missing=dtypes, gaps=gaps)


def cast(state: ValueState, dtype: DType) -> ValueState:
    """The state after a cast, which leaves each of a frame's columns in a buffer of its own."""
    return state.copied(dtype).plus_those(scattered=state.holder == "frame")


def from_decimal(code: str, state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """The step from decimals to floats, where the result must be numbers."""
    if state.kinds == {"decimal"} and (goal.needs_numbers(state) or goal.dtype == FLOAT64):
        floats = state.copied(FLOAT64).plus(*state.traits & {"scattered"})
        yield ConversionStep(
            code, floats, "Casts the decimals to float64.", True, may_lose=INEXACT_DECIMALS
        )


def rows(column: Any, as_list: Callable[[Any], list[Any]]) -> Iterator[Any]:
    """A column's rows as Python objects, made a few at a time."""
    for start in range(0, len(column), _BATCH):
        yield from as_list(column[start : start + _BATCH])


def exported(state: ValueState) -> DType | None:
    """The dtype that NumPy has for these columns as they are, short of Python objects."""
    dtype = DAYS if state.dtype == DATE else state.dtype
    return dtype if dtype and (dtype.name in REALS or (dtype.unit and not dtype.zone)) else None


def finer_than_python(state: ValueState) -> str:
    """The warning that Python's own objects may lose precision, if they may."""
    nanoseconds = any("[ns" in dtype.name for dtype in state.dtypes)
    return "Python's times stop at microseconds." if nanoseconds else ""


def objects(
    direct: str | None, listed: str, state: ValueState, goal: Goal
) -> Iterator[ConversionStep]:
    """The step to an array of Python objects: the library's own, or by way of a list."""
    times = exported(state) and not state.numeric and not goal.dtype
    if not goal.wants_array or not goal.allows_objects(state) or times:
        return
    code = f"$np.fromiter({listed}, object)"
    if state.holder == "frame":
        if not direct and ("list" in state.kinds or not state.size()):
            return  # NumPy would find another shape in the list
        code = f"$np.array({listed}, dtype=object)"
    after = state.into("numpy").replace(order=None).copied(OBJECT).minus("missing")
    why = "Makes Python objects, which keep every value."
    yield ConversionStep(direct or code, after, why, True, may_lose=finer_than_python(state))


def in_utc(code: str, state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """The step that gives zoned times to NumPy."""
    dtype = state.dtype
    if dtype and dtype.zone and dtype.unit and goal.wants_array:
        naive = state.into("numpy", "array", "read-only").typed(temporal("datetime", dtype.unit))
        yield unzoning(code, naive.minus("missing"), dtype.zone)


def _is_numpy_backed(dtype: DType) -> bool:
    """Whether pandas has a dtype of its own for a column. Dates would become Python objects."""
    return (
        is_number(dtype) or dtype.kind in ("string", "categorical") or dtype.unit not in (None, "D")
    )


def _has_gaps(state: ValueState, goal: Goal) -> bool:
    """Whether a column whose dtype lacks a NaN has nulls, once any cast is made."""
    return state.has("missing") and not has_nan(goal.dtype) if goal.dtype else state.has("gaps")


def to_pandas(
    keyword: str, state: ValueState, goal: Goal, copies: bool | None
) -> Iterator[ConversionStep]:
    """`to_pandas`, with the keyword that keeps Arrow's types where NumPy's would change values."""
    if goal.target.name != "pandas" or any(d.name not in REALS for d in state.numbers):
        return
    plain = all(map(_is_numpy_backed, state.dtypes))
    if plain and not _has_gaps(state, goal):
        after = state.into_columns("pandas").plus_those(read_only=copies is False)
        if not is_3():  # it has no dtype for text
            after = after.typed(*(OBJECT if dtype == TEXT else dtype for dtype in after.dtypes))
        floats = state.has("missing") and "float" in state.kinds
        why = "Gives NumPy-backed columns" + (", with NaN for the nulls." if floats else ".")
        yield ConversionStep("$x.to_pandas()", after.as_nan() if floats else after, why, copies)
    if not plain or (state.has("missing") and state.kinds & {"int", "uint", "bool", "float"}):
        after = state.into_columns("pandas", "arrow", "nullable", "read-only")
        why = "Keeps Arrow's types, which have nulls of their own."
        yield ConversionStep(f"$x.to_pandas({keyword})", after, why, None)


def from_numpy(state: ValueState, goal: Goal) -> tuple[ValueState, bool | None]:
    """The state of an array's columns, and whether making them copies."""
    after = state.into_columns(goal.target.name)
    after = after.typed(*(DATE if dtype == DAYS else dtype for dtype in after.dtypes))
    if not state.kinds <= {"int", "uint", "float"} or state.has("masked", "missing", "odd-strides"):
        return after.copied(), True if state.kinds <= {"bool", "string"} else None
    if state.order is None or state.size() == 0 or 1 in (state.shape or ()):
        return after, None
    dense = state.order == ("C" if state.ndim == 1 else "Fortran")
    if dense or state.ndim == 1 or state.order == "C":
        return (after, False) if dense else (after.copied(), True)
    return after, None


def column_dtype(state: ValueState) -> DType | None:
    """The dtype in which one column holds the elements of a list as they are."""
    mixed = state.kinds == {"int", "float"} and not state.has("wide")
    dtype = FLOAT64 if mixed else state.dtype
    too_deep = state.has("arrays") and state.ndim > 2
    if not dtype or not state.shape or state.holder != "list" or too_deep:
        return None
    fits = dtype.name in REALS or dtype == TEXT or (dtype in INFERRED and state.ndim == 1)
    return dtype if fits else None


def from_list(state: ValueState, goal: Goal) -> tuple[DType, ValueState] | None:
    """The dtype in which to build one column of a list, and the state of that column."""
    dtype = column_dtype(state)
    if not dtype or not state.shape or (state.regular and (state.ndim > 1 or state.has("arrays"))):
        return None
    after = state.into(goal.target.name, "series").copied(dtype).replace(shape=state.shape[:1])
    return dtype, after if state.regular else after.typed(DType("list", "list", None))


def exchanging(code: str, state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """The step from one of the two libraries to the other, which takes the same buffers."""
    if goal.takes(state) and not state.has("odd-labels"):
        shares = state.numeric and state.holder == "series" and not state.has("scattered")
        yield ConversionStep(
            code, taken(state, goal), "Hands over the buffers.", False if shares else None
        )


def taken(state: ValueState, goal: Goal) -> ValueState:
    """The state of columns in the target, which picks the dtype of `retyped` ones."""
    after = state.into_columns(goal.target.name)
    return after.typed() if state.has("retyped") and not goal.dtype else after


def pitfall(state: ValueState, goal: Goal, export: str) -> KnownPitfall | None:
    """The lines that send integers with nulls through floats."""
    if not state.has("gaps") or not state.kinds & {"int", "uint"}:
        return None
    if goal.target.name == "pandas":
        return KnownPitfall(
            "$x.to_pandas()", "makes floats of the integers in a column that has nulls"
        )
    return (
        KnownPitfall(export, through=FLOAT64)
        if goal.wants_array and state.holder == "series"
        else None
    )
