"""NumPy's steps. Most routes between two other libraries pass through them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from arraylens.core.dtype import FLOAT32, FLOAT64, INT64, OBJECT, DType, temporal
from arraylens.core.dtype.base import INEXACT_KINDS
from arraylens.core.dtype.spellings import SPELLERS, STANDARD
from arraylens.libraries.common.convert import columnar
from arraylens.libraries.common.convert.fallbacks import (
    bounds,
    contains,
    has_nan,
    is_number,
    real_part,
)
from arraylens.libraries.common.convert.shared_steps import (
    call,
    encoding,
    listing,
    unpacking,
    zero_filling,
)
from arraylens.libraries.common.convert.state import Form
from arraylens.libraries.common.convert.steps import Converter, Goal, Move, Trap
from arraylens.libraries.common.presence import missing_bytes_in

LONG = ("float128", "complex256")
"""The long double and its complex form."""

_OWN = (*STANDARD, *LONG)
_ORDERS = {"C": "ascontiguousarray", "Fortran": "asfortranarray"}
_UNITS = ("Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns")
_RUN = 256
_CURED_BY_COPY = ("shared", "read-only", "reversed", "odd-strides")


def is_extra(dtype: DType | None) -> bool:
    """Whether NumPy has a dtype only through ml_dtypes."""
    return bool(dtype and is_number(dtype) and dtype.name not in _OWN)


def holds(dtype: DType) -> bool:
    """Whether an array can have a dtype."""
    if is_number(dtype):
        return bool(SPELLERS["numpy"](dtype)) and "complex32" not in dtype.name
    return not dtype.zone and dtype.kind not in ("categorical", "quantized", "list", "decimal")


def spell(dtype: DType, module: str = "$np") -> str:
    """A dtype as code."""
    if dtype.kind in ("bool", "object"):
        return dtype.name
    if not is_number(dtype):
        return repr(dtype.name)
    return f"{'$ml_dtypes' if is_extra(dtype) else module}.{dtype.name}"


def order_keyword(form: Form, goal: Goal) -> tuple[str | None, str | None]:
    """The order that a copy should take on the way, if any, and that order as code."""
    order = goal.new_order(form) if goal.order in _ORDERS else None
    return order, order and repr(order[0])


def real(form: Form, goal: Goal) -> Iterator[Move]:
    """Take the real part, which a cast does only with a warning."""
    if form.dtype and goal.dtype and drops_imaginary(form, goal.dtype):
        part = form.typed(real_part(form.dtype)).but(order="sliced")
        copies = None if form.holder == "sparse" else False  # by its format
        yield Move("$x.real", part, f"{goal.dtype} has no imaginary part.", copies)


def drops_imaginary(form: Form, dtype: DType) -> bool:
    """Whether a cast would go from complex numbers to real ones."""
    return "complex" in form.kinds and dtype.kind not in ("complex", "object", "categorical")


def casts_quietly(form: Form, goal: Goal, dtype: DType) -> bool:
    """Whether NumPy casts without a warning. Integers wrap around in silence."""
    wraps = dtype.kind == "bool" or (dtype.is_int and form.kinds <= {"int", "uint", "bool"})
    overflows = dtype in goal.overflows and not wraps and not form.has("clipped")
    return holds(dtype) and not overflows and not drops_imaginary(form, dtype)


def clipping(form: Form, goal: Goal) -> Iterator[tuple[DType, str]]:
    """Each dtype to which a cast would overflow, with its limits as code."""
    for dtype in goal.casts(form):
        if not casts_quietly(form, goal, dtype) and holds(dtype) and "complex" not in form.kinds:
            yield dtype, ", ".join(map(repr, bounds(dtype, form.dtypes)))


def _clip(form: Form, goal: Goal) -> Iterator[Move]:
    unfit = is_extra(form.dtype) or (form.shape == () and form.has("masked"))
    for dtype, limits in () if unfit else clipping(form, goal):
        code, why = f"$x.clip({limits})", f"Clips to the range of {dtype}."
        if not has_nan(dtype):
            code, why = f"$np.nan_to_num($x).clip({limits})", f"{why} NaN becomes 0."
        if form.shape == ():  # a ufunc gives a scalar for it
            code = f"$np.asarray({code})"
        yield Move(code, form.copied().plus("clipped"), why, True)


def _cast(form: Form, goal: Goal) -> Iterator[Move]:
    order, keyword = order_keyword(form, goal)
    for dtype in goal.casts(form):
        if is_extra(form.dtype) and (is_extra(dtype) or dtype in goal.overflows):
            why = f"NumPy casts {form.dtype} to {dtype} by way of float32."
            yield Move("$x.astype($np.float32)", form.copied(FLOAT32), why, True)
        elif casts_quietly(form, goal, dtype):
            why, code = goal.why_cast(form, dtype), call("$x.astype", spell(dtype), order=keyword)
            if form.has("missing") and not _fits(form, dtype):
                why += " What lies under the mask might not cast."
                code = f"$np.ma.array({code.replace('$x', '$x.filled(0)')}, mask=$x.mask)"
            cast = form.copied(dtype, order)
            yield Move(code, cast.minus("masked") if form.has("missing") else cast, why, True)


def casting(form: Form, goal: Goal, has: Callable[[DType], bool] = holds) -> Iterator[Move]:
    """The casts of another library whose `astype` is NumPy's, to the dtypes that it `has`."""
    for dtype in goal.casts(form):
        if has(dtype) and casts_quietly(form, goal, dtype):
            code = f"$x.astype({spell(dtype)})"
            yield Move(code, form.copied(dtype), goal.why_cast(form, dtype), True)


def _fits(form: Form, dtype: DType) -> bool:
    """Whether no element, masked or not, can overflow with a warning."""
    quiet = form.kinds <= {"int", "uint"} and dtype.name != "float16"
    return quiet or contains(dtype, form.dtypes)


def _unit(form: Form, goal: Goal) -> Iterator[Move]:
    """Move times to the coarsest unit that the target has and that is fine enough."""
    dtype = form.dtype
    if not dtype or dtype.kind not in ("datetime", "timedelta") or goal.target.holds(dtype):
        return
    if dtype.unit in _UNITS[0 if dtype.kind == "datetime" else 2 :]:
        finer = (temporal(dtype.kind, unit) for unit in _UNITS)
        for other in filter(goal.target.holds, list(finer)[_UNITS.index(dtype.unit) :]):
            why = f"{goal.target.title} has no {dtype}; {other} is the nearest."
            yield Move(f"$x.astype({spell(other)})", form.copied(other), why, True)
            return


def _count_time(form: Form, goal: Goal) -> Iterator[Move]:
    dtype = form.dtype
    if dtype and dtype.unit and goal.needs_numbers(form) and not form.has("missing"):
        if not goal.target.holds(INT64) or goal.dtype not in (None, INT64, FLOAT64):
            return  # counts of time need all 64 bits
        since = " since 1970" if dtype.kind == "datetime" else ""
        loss = f"Times become counts of {dtype.unit}{since}, and NaT the lowest int64."
        yield encoding("$x.astype($np.int64)", form.copied(INT64), loss)


def _encode_text(form: Form, goal: Goal) -> Iterator[Move]:
    if form.kinds <= {"string", "bytes"} and goal.needs_numbers(form) and not form.has("missing"):
        code = "$np.unique($x, return_inverse=True)[1]"
        if form.ndim != 1:
            code += ".reshape($x.shape)"
        codes = form.copied(INT64, "C").minus("masked")
        yield encoding(code, codes, "Each text becomes its rank among them.")


def _swap(form: Form, goal: Goal) -> Iterator[Move]:
    if why := goal.objections(form, "swapped"):
        order, keyword, native = None, None, "$x.dtype.newbyteorder('=')"
        if form.dtype and form.numeric and form.holder == "array":
            (order, keyword), native = order_keyword(form, goal), spell(form.dtype)
        code = call("$x.astype", native, order=keyword)
        yield Move(code, form.copied(order=order).minus("swapped"), why, True)


def _from_matrix(form: Form, goal: Goal) -> Iterator[Move]:
    if why := goal.objections(form, "matrix"):
        yield Move("$np.asarray($x)", form.minus("matrix"), why)


def _copy(form: Form, goal: Goal) -> Iterator[Move]:
    order, keyword = order_keyword(form, goal)
    why = goal.objections(form, *_CURED_BY_COPY)
    if order:
        plain = not why and not form.has("masked", "missing")
        code = f"$np.{_ORDERS[order]}($x)" if plain else f"$x.copy(order={keyword})"
        why = f"{why} Lays the elements out in {order} order.".strip()
        yield Move(code, form.copied(order=order), why, True if form.order or not plain else None)
    elif why and goal.order == "Fortran":
        yield Move("$x.copy(order='F')", form.copied(), why, True)
    elif why:
        yield Move("$x.copy()", form.copied(order="C"), why, True)


def _unmask(form: Form, goal: Goal) -> Iterator[Move]:
    if not form.has("missing"):
        if form.has("masked"):
            yield Move("$x.data", form.minus("masked"), "No element is masked.")
        return
    if not goal.wants_array or not goal.objections(form, "masked", "missing"):
        return
    plain, copies = form.minus("masked"), None if form.has("unread") else True
    yield from zero_filling("$x.filled(0)", form, goal)
    if form.kinds <= {*INEXACT_KINDS} and form.dtype == goal.wanted(form):
        why = "Puts NaN for the masked elements."
        yield Move("$x.filled($np.nan)", plain.copied().as_nan(), why, copies)
    elif goal.allows_objects(form) and "struct" not in form.kinds:
        code = "$np.where($np.ma.getmaskarray($x), None, $x.data)"
        objects = plain.copied(OBJECT).minus("missing").but(order=None)
        yield Move(code, objects, "Python objects, with None for the masked elements.", True)


def _fill_cast(form: Form, goal: Goal) -> Iterator[Move]:
    """Cast and fill as one step, since a cast alone gives a masked array that is a result too."""
    if form.has("missing") and form.has("masked") and goal.wants_array:
        for dtype in goal.casts(form):
            if dtype.kind == "float" and _fits(form, dtype) and not is_extra(dtype):
                code = f"$x.astype({spell(dtype)}).filled($np.nan)"
                filled = form.copied(dtype).minus("masked").as_nan()
                yield Move(code, filled, goal.why_cast(form, dtype), True)


def _reshape(form: Form, goal: Goal) -> Iterator[Move]:
    if not goal.target.tabular or form.shape is None:
        return
    why = f"{goal.target.title} holds one or two axes"
    if form.ndim == 0:
        yield Move("$x.reshape(1)", form.but(shape=(1,)), f"{why}.")
    elif form.ndim > 2 and form.size() is not None:
        width, viewed = form.size(1), form.order == "C"
        flat = form.but(shape=(form.shape[0], width), order="C" if viewed else None)
        code = f"$x.reshape({form.shape[0]}, {width})"
        copies = False if viewed else None
        yield Move(code, flat, f"{why}, so all but the first become columns.", copies)


def to_list(form: Form, goal: Goal) -> Iterator[Move]:
    """The step to nested lists, which every library that follows NumPy has."""
    dtype = form.dtype
    if dtype and dtype.unit in ("ns", "ps", "fs", "as"):
        code = f"$x.astype('{dtype.kind}64[us]').tolist()"
        yield from listing(code, form, goal, "Python's times stop at microseconds.")
    elif not form.kinds & {"quantized", "other"}:
        yield from listing("$x.tolist()", form, goal)


def _from_scalar(form: Form, goal: Goal) -> Iterator[Move]:
    array = form.copied().but(holder="array")
    yield Move("$np.array($x)", array, "Makes an array with no axes.", True)


def _unbox(form: Form, goal: Goal) -> Iterator[Move]:
    """Cast Python's numbers where they are, with no list between."""
    inner = form.inner
    if not (inner and inner.numeric and inner.shape == form.shape and goal.wants_array):
        return
    if inner.holder != "list" or inner.has("missing", "huge", "arrays", "ragged"):
        return
    for dtype in goal.endings(inner):
        quiet = dtype not in goal.overflows and casts_quietly(inner, goal, dtype)
        if quiet and dtype.name in STANDARD:
            array = form.copied(dtype).but(holder="array", inner=None)
            yield Move(f"$x.astype({spell(dtype)})", array, f"Casts the objects to {dtype}.", True)


def _from_fields(form: Form, goal: Goal) -> Iterator[Move]:
    dtype = goal.wanted(form)
    if dtype and form.numeric and goal.wants_array and casts_quietly(form, goal, dtype):
        code = f"$np.stack([$x[name] for name in $x.dtype.names], 1, dtype={spell(dtype)}"
        code += ")" if contains(dtype, form.dtypes) else ", casting='unsafe')"
        array = form.copied(dtype, "C").but(holder="array")
        yield Move(code, array, "Makes a column of each field.", True)


def joined(items: list[Any]) -> Iterator[Any]:
    """The items, with each run of small arrays of one dtype as one, which is quicker to read."""
    for start in range(0, len(items), _RUN):
        run = items[start : start + _RUN]
        small = all(type(item) is np.ndarray and item.size <= _RUN for item in run)
        alike = small and len({item.dtype for item in run}) == 1
        whole = alike and not missing_bytes_in(run)
        yield from [np.concatenate(run, axis=None)] if whole else run


def _inspect(value: Any, form: Form, goal: Goal, read: bool) -> Form:
    fields = form.dtype.fields if form.dtype else ()
    records = fields and form.ndim == 1 and not any(f.shape or f.dtype.fields for f in fields)
    boxes = form.dtype == OBJECT and (form.ndim == 1 or (form.ndim > 1 and value.size))
    masked, leaves = form.has("masked"), not goal.keeps(form)
    if records and not masked and leaves:
        form = form.of_columns([field.dtype for field in fields])
        return form.but(holder="frame", shape=(len(value), len(fields)))
    form = form.plus_those(
        missing=(gaps := masked and value.mask is not np.ma.nomask),
        unread=gaps and not fields,
        matrix=isinstance(value, np.matrix),
        long_long=value.dtype.char == "Q" != np.dtype("uint64").char,  # unknown to torch
    )
    unpacks = records if masked else boxes and leaves
    return form.but(holder="objects") if unpacks else form


def _contents(value: Any, form: Form) -> Any:
    if form.holder != "objects":
        return value
    return columnar.rows(value, np.ma.MaskedArray.tolist) if form.has("masked") else value.flat


def _trap(form: Form, goal: Goal) -> Trap | None:
    masked = form.holder == "array" and form.has("masked") and form.surely_missing
    if form.library == goal.target.name == "numpy" and masked:
        return Trap("$np.asarray($x)", "drops the mask, so what lay under it turns into data")
    if form.library == "numpy" and form.dtype and form.dtype.unit == "ns":
        return Trap("$x.tolist()", "gives integers") if goal.target.is_python else None
    return None


CONVERTER: Converter = Converter(
    "numpy",
    "NumPy",
    {"np": "numpy", "ml_dtypes": "ml_dtypes"},
    holds,
    {
        ("numpy", "array"): (
            *(real, _clip, _fill_cast, _cast, _swap, _unit, _unmask, _copy, _reshape),
            *(_from_matrix, _count_time, _encode_text, to_list),
        ),
        ("numpy", "scalar"): (_from_scalar, to_list),
        ("numpy", "objects"): (unpacking("$x.tolist()"), _unbox),
        ("numpy", "frame"): (_swap, _from_fields, to_list),
    },
    synonyms=("np", "ndarray"),
    refuses=("masked", "matrix"),
    orders=tuple(_ORDERS),
    inspect=_inspect,
    contents=_contents,
    trap=_trap,
    joins={"stack": "$np.stack($x)", "concat": "$np.concatenate($x)"},
)
