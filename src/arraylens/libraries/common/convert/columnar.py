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
    Form,
    Holder,
)
from arraylens.libraries.common.convert.steps import Goal, Move, Trap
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


def with_nulls(form: Form, dtypes: list[DType]) -> Form:
    """The form, given the dtypes of its columns that have nulls. `gaps` are where NaN cannot be."""
    gaps = any(is_number(dtype) and not has_nan(dtype) for dtype in dtypes)
    return form.plus_those(missing=dtypes, gaps=gaps)


def cast(form: Form, dtype: DType) -> Form:
    """The form after a cast, which leaves each of a frame's columns in a buffer of its own."""
    return form.copied(dtype).plus_those(scattered=form.holder == "frame")


def from_decimal(code: str, form: Form, goal: Goal) -> Iterator[Move]:
    """The step from decimals to floats, where the result must be numbers."""
    if form.kinds == {"decimal"} and (goal.needs_numbers(form) or goal.dtype == FLOAT64):
        floats = form.copied(FLOAT64).plus(*form.traits & {"scattered"})
        yield Move(code, floats, "Casts the decimals to float64.", True, may_lose=INEXACT_DECIMALS)


def rows(column: Any, as_list: Callable[[Any], list[Any]]) -> Iterator[Any]:
    """A column's rows as Python objects, made a few at a time."""
    for start in range(0, len(column), _BATCH):
        yield from as_list(column[start : start + _BATCH])


def exported(form: Form) -> DType | None:
    """The dtype that NumPy has for these columns as they are, short of Python objects."""
    dtype = DAYS if form.dtype == DATE else form.dtype
    return dtype if dtype and (dtype.name in REALS or (dtype.unit and not dtype.zone)) else None


def finer_than_python(form: Form) -> str:
    """What Python's own objects may lose."""
    nanoseconds = any("[ns" in dtype.name for dtype in form.dtypes)
    return "Python's times stop at microseconds." if nanoseconds else ""


def objects(direct: str | None, listed: str, form: Form, goal: Goal) -> Iterator[Move]:
    """The step to an array of Python objects: the library's own, or by way of a list."""
    times = exported(form) and not form.numeric and not goal.dtype
    if not goal.wants_array or not goal.allows_objects(form) or times:
        return
    code = f"$np.fromiter({listed}, object)"
    if form.holder == "frame":
        if not direct and ("list" in form.kinds or not form.size()):
            return  # NumPy would find another shape in the list
        code = f"$np.array({listed}, dtype=object)"
    after = form.into("numpy").but(order=None).copied(OBJECT).minus("missing")
    why = "Makes Python objects, which keep every value."
    yield Move(direct or code, after, why, True, may_lose=finer_than_python(form))


def in_utc(code: str, form: Form, goal: Goal) -> Iterator[Move]:
    """The step that gives zoned times to NumPy."""
    dtype = form.dtype
    if dtype and dtype.zone and dtype.unit and goal.wants_array:
        naive = form.into("numpy", "array", "read-only").typed(temporal("datetime", dtype.unit))
        yield unzoning(code, naive.minus("missing"), dtype.zone)


def _is_numpy_backed(dtype: DType) -> bool:
    """Whether pandas has a dtype of its own for a column. Dates would become Python objects."""
    return (
        is_number(dtype) or dtype.kind in ("string", "categorical") or dtype.unit not in (None, "D")
    )


def _has_gaps(form: Form, goal: Goal) -> bool:
    """Whether a column whose dtype lacks a NaN has nulls, once any cast is made."""
    return form.has("missing") and not has_nan(goal.dtype) if goal.dtype else form.has("gaps")


def to_pandas(keyword: str, form: Form, goal: Goal, copies: bool | None) -> Iterator[Move]:
    """`to_pandas`, with the keyword that keeps Arrow's types where NumPy's would change values."""
    if goal.target.name != "pandas" or any(d.name not in REALS for d in form.numbers):
        return
    plain = all(map(_is_numpy_backed, form.dtypes))
    if plain and not _has_gaps(form, goal):
        after = form.into_columns("pandas").plus_those(read_only=copies is False)
        if not is_3():  # it has no dtype for text
            after = after.typed(*(OBJECT if dtype == TEXT else dtype for dtype in after.dtypes))
        floats = form.has("missing") and "float" in form.kinds
        why = "Gives NumPy-backed columns" + (", with NaN for the nulls." if floats else ".")
        yield Move("$x.to_pandas()", after.as_nan() if floats else after, why, copies)
    if not plain or (form.has("missing") and form.kinds & {"int", "uint", "bool", "float"}):
        after = form.into_columns("pandas", "arrow", "nullable", "read-only")
        why = "Keeps Arrow's types, which have nulls of their own."
        yield Move(f"$x.to_pandas({keyword})", after, why, None)


def from_numpy(form: Form, goal: Goal) -> tuple[Form, bool | None]:
    """The form of an array's columns, and whether making them copies."""
    after = form.into_columns(goal.target.name)
    after = after.typed(*(DATE if dtype == DAYS else dtype for dtype in after.dtypes))
    if not form.kinds <= {"int", "uint", "float"} or form.has("masked", "missing", "odd-strides"):
        return after.copied(), True if form.kinds <= {"bool", "string"} else None
    if form.order is None or form.size() == 0 or 1 in (form.shape or ()):
        return after, None
    dense = form.order == ("C" if form.ndim == 1 else "Fortran")
    if dense or form.ndim == 1 or form.order == "C":
        return (after, False) if dense else (after.copied(), True)
    return after, None


def column_dtype(form: Form) -> DType | None:
    """The dtype in which one column holds the elements of a list as they are."""
    mixed = form.kinds == {"int", "float"} and not form.has("wide")
    dtype = FLOAT64 if mixed else form.dtype
    too_deep = form.has("arrays") and form.ndim > 2
    if not dtype or not form.shape or form.holder != "list" or too_deep:
        return None
    fits = dtype.name in REALS or dtype == TEXT or (dtype in INFERRED and form.ndim == 1)
    return dtype if fits else None


def from_list(form: Form, goal: Goal) -> tuple[DType, Form] | None:
    """The dtype in which to build one column of a list, and the form of that column."""
    dtype = column_dtype(form)
    if not dtype or not form.shape or (form.regular and (form.ndim > 1 or form.has("arrays"))):
        return None
    after = form.into(goal.target.name, "series").copied(dtype).but(shape=form.shape[:1])
    return dtype, after if form.regular else after.typed(DType("list", "list", None))


def exchanging(code: str, form: Form, goal: Goal) -> Iterator[Move]:
    """The step from one of the two libraries to the other, which takes the same buffers."""
    if goal.takes(form) and not form.has("odd-labels"):
        shares = form.numeric and form.holder == "series" and not form.has("scattered")
        yield Move(code, taken(form, goal), "Hands over the buffers.", False if shares else None)


def taken(form: Form, goal: Goal) -> Form:
    """The form of columns in the target, which picks the dtype of `retyped` ones."""
    after = form.into_columns(goal.target.name)
    return after.typed() if form.has("retyped") and not goal.dtype else after


def trap(form: Form, goal: Goal, export: str) -> Trap | None:
    """The lines that send integers with nulls through floats."""
    if not form.has("gaps") or not form.kinds & {"int", "uint"}:
        return None
    if goal.target.name == "pandas":
        return Trap("$x.to_pandas()", "makes floats of the integers in a column that has nulls")
    return Trap(export, through=FLOAT64) if goal.wants_array and form.holder == "series" else None
