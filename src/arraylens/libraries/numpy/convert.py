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
from arraylens.libraries.common.convert.state import ValueState
from arraylens.libraries.common.convert.steps import ConversionStep, Converter, Goal, KnownPitfall
from arraylens.libraries.common.presence import missing_bytes_in

LONG = ("float128", "complex256")
"""The long double and its complex state."""

_OWN = (*STANDARD, *LONG)
_ORDERS = {"C": "ascontiguousarray", "Fortran": "asfortranarray"}
_UNITS = ("Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns")
_RUN = 256
_FIXED_BY_COPY = ("shared", "read-only", "reversed", "odd-strides")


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


def order_keyword(state: ValueState, goal: Goal) -> tuple[str | None, str | None]:
    """The order that a copy should take on the way, if any, and that order as code."""
    order = goal.new_order(state) if goal.order in _ORDERS else None
    return order, order and repr(order[0])


def real(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """Take the real part, which a cast does only with a warning."""
    if state.dtype and goal.dtype and drops_imaginary(state, goal.dtype):
        part = state.typed(real_part(state.dtype)).replace(order="sliced")
        copies = None if state.holder == "sparse" else False  # by its format
        yield ConversionStep("$x.real", part, f"{goal.dtype} has no imaginary part.", copies)


def drops_imaginary(state: ValueState, dtype: DType) -> bool:
    """Whether a cast would go from complex numbers to real ones."""
    return "complex" in state.kinds and dtype.kind not in ("complex", "object", "categorical")


def casts_quietly(state: ValueState, goal: Goal, dtype: DType) -> bool:
    """Whether NumPy casts without a warning. Integers wrap around in silence."""
    wraps = dtype.kind == "bool" or (dtype.is_int and state.kinds <= {"int", "uint", "bool"})
    overflows = dtype in goal.overflows and not wraps and not state.has("clipped")
    return holds(dtype) and not overflows and not drops_imaginary(state, dtype)


def clipping(state: ValueState, goal: Goal) -> Iterator[tuple[DType, str]]:
    """Each dtype to which a cast would overflow, with its limits as code."""
    for dtype in goal.casts(state):
        if not casts_quietly(state, goal, dtype) and holds(dtype) and "complex" not in state.kinds:
            yield dtype, ", ".join(map(repr, bounds(dtype, state.dtypes)))


def _clip(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    unfit = is_extra(state.dtype) or (state.shape == () and state.has("masked"))
    for dtype, limits in () if unfit else clipping(state, goal):
        code, why = f"$x.clip({limits})", f"Clips to the range of {dtype}."
        if not has_nan(dtype):
            code, why = f"$np.nan_to_num($x).clip({limits})", f"{why} NaN becomes 0."
        if state.shape == ():  # a ufunc gives a scalar for it
            code = f"$np.asarray({code})"
        yield ConversionStep(code, state.copied().plus("clipped"), why, True)


def _cast(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    order, keyword = order_keyword(state, goal)
    for dtype in goal.casts(state):
        if is_extra(state.dtype) and (is_extra(dtype) or dtype in goal.overflows):
            why = f"NumPy casts {state.dtype} to {dtype} by way of float32."
            yield ConversionStep("$x.astype($np.float32)", state.copied(FLOAT32), why, True)
        elif casts_quietly(state, goal, dtype):
            why, code = goal.why_cast(state, dtype), call("$x.astype", spell(dtype), order=keyword)
            if state.has("missing") and not _fits(state, dtype):
                why += " What lies under the mask might not cast."
                code = f"$np.ma.array({code.replace('$x', '$x.filled(0)')}, mask=$x.mask)"
            cast = state.copied(dtype, order)
            yield ConversionStep(
                code, cast.minus("masked") if state.has("missing") else cast, why, True
            )


def casting(
    state: ValueState, goal: Goal, has: Callable[[DType], bool] = holds
) -> Iterator[ConversionStep]:
    """The casts of another library whose `astype` is NumPy's, to the dtypes that it `has`."""
    for dtype in goal.casts(state):
        if has(dtype) and casts_quietly(state, goal, dtype):
            code = f"$x.astype({spell(dtype)})"
            yield ConversionStep(code, state.copied(dtype), goal.why_cast(state, dtype), True)


def _fits(state: ValueState, dtype: DType) -> bool:
    """Whether no element, masked or not, can overflow with a warning."""
    quiet = state.kinds <= {"int", "uint"} and dtype.name != "float16"
    return quiet or contains(dtype, state.dtypes)


def _unit(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """Move times to the coarsest unit that the target has and that is fine enough."""
    dtype = state.dtype
    if not dtype or dtype.kind not in ("datetime", "timedelta") or goal.target.holds(dtype):
        return
    if dtype.unit in _UNITS[0 if dtype.kind == "datetime" else 2 :]:
        finer = (temporal(dtype.kind, unit) for unit in _UNITS)
        for other in filter(goal.target.holds, list(finer)[_UNITS.index(dtype.unit) :]):
            why = f"{goal.target.title} has no {dtype}; {other} is the nearest."
            yield ConversionStep(f"$x.astype({spell(other)})", state.copied(other), why, True)
            return


def _count_time(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    dtype = state.dtype
    if dtype and dtype.unit and goal.needs_numbers(state) and not state.has("missing"):
        if not goal.target.holds(INT64) or goal.dtype not in (None, INT64, FLOAT64):
            return  # counts of time need all 64 bits
        since = " since 1970" if dtype.kind == "datetime" else ""
        loss = f"Times become counts of {dtype.unit}{since}, and NaT the lowest int64."
        yield encoding("$x.astype($np.int64)", state.copied(INT64), loss)


def _encode_text(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if (
        state.kinds <= {"string", "bytes"}
        and goal.needs_numbers(state)
        and not state.has("missing")
    ):
        code = "$np.unique($x, return_inverse=True)[1]"
        if state.ndim != 1:
            code += ".reshape($x.shape)"
        codes = state.copied(INT64, "C").minus("masked")
        yield encoding(code, codes, "Each text becomes its rank among them.")


def _swap(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if why := goal.objections(state, "swapped"):
        order, keyword, native = None, None, "$x.dtype.newbyteorder('=')"
        if state.dtype and state.numeric and state.holder == "array":
            (order, keyword), native = order_keyword(state, goal), spell(state.dtype)
        code = call("$x.astype", native, order=keyword)
        yield ConversionStep(code, state.copied(order=order).minus("swapped"), why, True)


def _from_matrix(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if why := goal.objections(state, "matrix"):
        yield ConversionStep("$np.asarray($x)", state.minus("matrix"), why)


def _copy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    order, keyword = order_keyword(state, goal)
    why = goal.objections(state, *_FIXED_BY_COPY)
    if order:
        plain = not why and not state.has("masked", "missing")
        code = f"$np.{_ORDERS[order]}($x)" if plain else f"$x.copy(order={keyword})"
        why = f"{why} Lays the elements out in {order} order.".strip()
        yield ConversionStep(
            code, state.copied(order=order), why, True if state.order or not plain else None
        )
    elif why and goal.order == "Fortran":
        yield ConversionStep("$x.copy(order='F')", state.copied(), why, True)
    elif why:
        yield ConversionStep("$x.copy()", state.copied(order="C"), why, True)


def _unmask(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if not state.has("missing"):
        if state.has("masked"):
            yield ConversionStep("$x.data", state.minus("masked"), "No element is masked.")
        return
    if not goal.wants_array or not goal.objections(state, "masked", "missing"):
        return
    plain, copies = state.minus("masked"), None if state.has("unread") else True
    yield from zero_filling("$x.filled(0)", state, goal)
    if state.kinds <= {*INEXACT_KINDS} and state.dtype == goal.wanted(state):
        why = "Puts NaN for the masked elements."
        yield ConversionStep("$x.filled($np.nan)", plain.copied().as_nan(), why, copies)
    elif goal.allows_objects(state) and "struct" not in state.kinds:
        code = "$np.where($np.ma.getmaskarray($x), None, $x.data)"
        objects = plain.copied(OBJECT).minus("missing").replace(order=None)
        yield ConversionStep(
            code, objects, "Python objects, with None for the masked elements.", True
        )


def _fill_cast(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """Cast and fill as one step, since a cast alone gives a masked array that is a result too."""
    if state.has("missing") and state.has("masked") and goal.wants_array:
        for dtype in goal.casts(state):
            if dtype.kind == "float" and _fits(state, dtype) and not is_extra(dtype):
                code = f"$x.astype({spell(dtype)}).filled($np.nan)"
                filled = state.copied(dtype).minus("masked").as_nan()
                yield ConversionStep(code, filled, goal.why_cast(state, dtype), True)


def _reshape(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if not goal.target.tabular or state.shape is None:
        return
    why = f"{goal.target.title} holds one or two axes"
    if state.ndim == 0:
        yield ConversionStep("$x.reshape(1)", state.replace(shape=(1,)), f"{why}.")
    elif state.ndim > 2 and state.size() is not None:
        width, viewed = state.size(1), state.order == "C"
        flat = state.replace(shape=(state.shape[0], width), order="C" if viewed else None)
        code = f"$x.reshape({state.shape[0]}, {width})"
        copies = False if viewed else None
        yield ConversionStep(code, flat, f"{why}, so all but the first become columns.", copies)


def to_list(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """The step to nested lists, which every library that follows NumPy has."""
    dtype = state.dtype
    if dtype and dtype.unit in ("ns", "ps", "fs", "as"):
        code = f"$x.astype('{dtype.kind}64[us]').tolist()"
        yield from listing(code, state, goal, "Python's times stop at microseconds.")
    elif not state.kinds & {"quantized", "other"}:
        yield from listing("$x.tolist()", state, goal)


def _from_scalar(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    array = state.copied().replace(holder="array")
    yield ConversionStep("$np.array($x)", array, "Makes an array with no axes.", True)


def _unbox(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """Cast Python's numbers where they are, with no list between."""
    inner = state.inner
    if not (inner and inner.numeric and inner.shape == state.shape and goal.wants_array):
        return
    if inner.holder != "list" or inner.has("missing", "huge", "arrays", "ragged"):
        return
    for dtype in goal.target_dtypes(inner):
        quiet = dtype not in goal.overflows and casts_quietly(inner, goal, dtype)
        if quiet and dtype.name in STANDARD:
            array = state.copied(dtype).replace(holder="array", inner=None)
            yield ConversionStep(
                f"$x.astype({spell(dtype)})", array, f"Casts the objects to {dtype}.", True
            )


def _from_fields(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    dtype = goal.wanted(state)
    if dtype and state.numeric and goal.wants_array and casts_quietly(state, goal, dtype):
        code = f"$np.stack([$x[name] for name in $x.dtype.names], 1, dtype={spell(dtype)}"
        code += ")" if contains(dtype, state.dtypes) else ", casting='unsafe')"
        array = state.copied(dtype, "C").replace(holder="array")
        yield ConversionStep(code, array, "Makes a column of each field.", True)


def joined(items: list[Any]) -> Iterator[Any]:
    """The items, with each run of small arrays of one dtype as one, which is quicker to read."""
    for start in range(0, len(items), _RUN):
        run = items[start : start + _RUN]
        small = all(type(item) is np.ndarray and item.size <= _RUN for item in run)
        alike = small and len({item.dtype for item in run}) == 1
        whole = alike and not missing_bytes_in(run)
        yield from [np.concatenate(run, axis=None)] if whole else run


def _inspect(value: Any, state: ValueState, goal: Goal, read: bool) -> ValueState:
    fields = state.dtype.fields if state.dtype else ()
    records = fields and state.ndim == 1 and not any(f.shape or f.dtype.fields for f in fields)
    boxes = state.dtype == OBJECT and (state.ndim == 1 or (state.ndim > 1 and value.size))
    masked, leaves = state.has("masked"), not goal.keeps(state)
    if records and not masked and leaves:
        state = state.of_columns([field.dtype for field in fields])
        return state.replace(holder="frame", shape=(len(value), len(fields)))
    state = state.plus_those(
        missing=(gaps := masked and value.mask is not np.ma.nomask),
        unread=gaps and not fields,
        matrix=isinstance(value, np.matrix),
        long_long=value.dtype.char == "Q" != np.dtype("uint64").char,  # unknown to torch
    )
    unpacks = records if masked else boxes and leaves
    return state.replace(holder="objects") if unpacks else state


def _contents(value: Any, state: ValueState) -> Any:
    if state.holder != "objects":
        return value
    return columnar.rows(value, np.ma.MaskedArray.tolist) if state.has("masked") else value.flat


def _pitfall(state: ValueState, goal: Goal) -> KnownPitfall | None:
    masked = state.holder == "array" and state.has("masked") and state.surely_missing
    if state.library == goal.target.name == "numpy" and masked:
        return KnownPitfall(
            "$np.asarray($x)", "drops the mask, so what lay under it turns into data"
        )
    if state.library == "numpy" and state.dtype and state.dtype.unit == "ns":
        return KnownPitfall("$x.tolist()", "gives integers") if goal.target.is_python else None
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
    pitfall=_pitfall,
    joins={"stack": "$np.stack($x)", "concat": "$np.concatenate($x)"},
)
