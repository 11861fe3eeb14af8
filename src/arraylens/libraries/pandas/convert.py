"""The steps into pandas and within it. This module does not import pandas."""

from collections.abc import Iterator
from typing import Any

from arraylens.core.dtype import FLOAT64, OBJECT, DType, nullable
from arraylens.core.dtype.spellings import MASKED, REALS, STANDARD
from arraylens.libraries.common.convert.fallbacks import common_number, has_nan, is_number
from arraylens.libraries.common.convert.shared_steps import call, tabling, unpacking
from arraylens.libraries.common.convert.state import TEXT, ValueState
from arraylens.libraries.common.convert.steps import (
    ConversionStep,
    Converter,
    Goal,
    KnownPitfall,
    Recast,
)
from arraylens.libraries.numpy import convert as numpy
from arraylens.libraries.pandas import exports
from arraylens.libraries.pandas.version import copies_on_write, is_3


def _holds(dtype: DType) -> bool:
    if is_number(dtype):
        return dtype.name in STANDARD
    timed = dtype.unit in ("s", "ms", "us", "ns", None) or dtype.name == "date32"
    fielded = dtype.fields and dtype.itemsize  # NumPy's records, and not Arrow's
    return timed and dtype.kind != "quantized" and not fielded


def _spell(dtype: DType, gaps: bool) -> str:
    """A dtype as code: its nullable state, if there are gaps and it has no NaN for them."""
    if gaps and not has_nan(dtype) and dtype.name in MASKED:
        return repr(MASKED[dtype.name])
    return "object" if dtype == OBJECT else repr(dtype.name)


def _in_dtype(state: ValueState, dtype: DType) -> ValueState:
    """The state of new columns, of the dtype that `_spell` names."""
    plain = state.copied(dtype).minus("nullable", "arrow", "coded", "sparse", "strided")
    if not state.has("missing") or not is_number(dtype):
        return plain
    return plain.as_nan() if has_nan(dtype) else plain.plus("nullable", "scattered")


def _casts(state: ValueState, goal: Goal) -> Iterator[DType]:
    """The casts that pandas can make. A lossy one needs to know where the NaNs are."""
    for dtype in goal.casts(state) if goal.target.tabular else ():
        # It will not put NaN for NA in complex numbers, nor take 2 for True beside NA.
        strict = dtype.kind == "bool" and dtype in goal.changes
        refused = state.has("missing") and (
            strict or (dtype.kind == "complex" and state.has("nullable"))
        )
        blind = dtype in goal.changes and goal.source is not CONVERTER
        if _holds(dtype) and not refused and not blind:
            yield dtype


def _cast(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    numbers = state.castable(goal.dtype)
    others = state.dtypes - numbers.dtypes
    if any(dtype.kind in ("timedelta", "decimal") for dtype in others):
        return  # select_dtypes takes those for numbers
    for dtype in _casts(numbers, goal):
        if is_number(dtype) and not numpy.casts_quietly(numbers, goal, dtype):
            continue
        name, cast = _spell(dtype, state.has("missing")), _in_dtype(state, dtype)
        code, why = "$x", goal.why_cast(state, dtype)
        if cast.has("nullable") and state.has("arrow"):  # the masked dtypes would come via float64
            if dtype in goal.changes:
                continue
            name, cast = repr(f"{dtype}[pyarrow]"), cast.plus("arrow")
        elif cast.has("nullable") and dtype in goal.changes and "float" in state.kinds:
            code, why = "$x.round()", f"{why} pandas refuses fractions there, so they are rounded."
        if others:
            name = f"dict.fromkeys($x.select_dtypes(['number', 'bool']), {name})"
        yield ConversionStep(f"{code}.astype({name})", cast.typed(dtype, *others), why, True)


def _clip(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    plain = state.numeric and "bool" not in state.kinds and not state.has("arrow")
    if plain and any(_casts(state, goal)):
        for dtype, limits in numpy.clipping(state, goal):
            why = f"Clips to the range of {dtype}."
            yield ConversionStep(f"$x.clip({limits})", state.copied().plus("clipped"), why, True)


def _swap(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if goal.target.tabular and not goal.dtype and (why := goal.objections(state, "swapped")):
        if state.dtype and state.numeric:
            yield ConversionStep(
                f"$x.astype({state.dtype.name!r})", state.copied(state.dtype), why, True
            )
        elif state.holder == "frame" and not state.has("odd-labels"):
            code = "$x.astype({name: item.name for name, item in $x.dtypes.items()})"
            yield ConversionStep(code, state.copied().minus("swapped"), why, True)


def _unbox(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """Cast Python's numbers where they are, which keeps the index."""
    inner, dtype = state.inner, goal.dtype
    flat = inner and inner.ndim == 1 and inner.regular
    if inner and flat and dtype and dtype not in goal.changes and goal.target is CONVERTER:
        code = f"$x.astype({_spell(dtype, inner.has('missing'))})"
        cast = _in_dtype(inner.into("pandas", "series"), dtype)
        yield ConversionStep(code, cast, goal.why_cast(inner, dtype), True)


def _decode(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if state.has("coded") and state.has("missing") and state.dtype:
        code, decoded = f"$x.astype({_spell(state.dtype, True)})", _in_dtype(state, state.dtype)
        yield ConversionStep(code, decoded, "Looks each code up in the categories.", True)


def _copy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    why = goal.objections(state, "shared")
    if why and goal.target is CONVERTER and not state.has("arrow"):
        yield ConversionStep("$x.copy()", state.copied(), why, True)


def _as_series(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    series, copies = state.replace(holder="series"), False if copies_on_write() else None
    yield ConversionStep(
        "$pd.Series($x, copy=False)", series, "Wraps the values in a series.", copies
    )


def _constructor(state: ValueState) -> str:
    return "$pd.DataFrame" if state.ndim == 2 else "$pd.Series"


def _text_name() -> str:
    return "'str'" if is_3() else "'string'"  # in pandas 2, 'str' turns None into 'None'


def _from_numpy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if state.ndim not in (1, 2) or not goal.takes(state.minus("shared")):
        return
    make, after = _constructor(state), state.into_columns("pandas")
    if (
        state.has("missing")
        and state.dtype
        and state.dtype.name in MASKED
        and not has_nan(state.dtype)
    ):
        # pd.array(x) is shorter, but pandas 2 drops the mask.
        code = f"{make}($x.data, dtype={MASKED[state.dtype.name]!r}).mask($x.mask)"
        masked = after.copied().plus("nullable", "scattered")
        yield ConversionStep(code, masked, "Turns the mask into NA.", True)
    elif state.has("missing") and state.kinds <= {"float", "complex", "datetime", "timedelta"}:
        yield ConversionStep(f"{make}($x)", after.copied().as_nan(), "Puts NaN for the mask.", True)
    elif state.has("missing", "masked"):
        return
    elif state.kinds == {"string"}:
        yield ConversionStep(
            f"{make}($x, dtype={_text_name()})", after.copied(), "Makes columns of text.", True
        )
    elif state.holder == "frame" or goal.objections(state):
        why = goal.objections(state) or "Copies the values."
        code = call(make, "$x", copy=None if copies_on_write() else "True")
        yield ConversionStep(code, after.copied(), why, True)
    else:
        boxed, asks = OBJECT in state.dtypes, copies_on_write()
        # Unasked, pandas would give the text among objects another dtype.
        code = call(make, "$x", dtype="object" if boxed else None, copy="False" if asks else None)
        why = "Wraps the array." + " Without copy=False, pandas would copy it." * asks
        yield ConversionStep(code, after, why, None if boxed else False)


def _from_numbers(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if not (state.regular and state.numeric and state.ndim in (1, 2)) or state.has("arrays"):
        return
    make, after, gaps = _constructor(state), state.into_columns("pandas"), state.has("missing")
    dtype = goal.dtype
    if not dtype or dtype in goal.changes or numpy.drops_imaginary(state, dtype):
        dtype = common_number(state.dtypes)
    inferred = dtype == state.dtype and dtype.kind != "uint" and state.size() and not gaps
    name, built = _spell(dtype, gaps), _in_dtype(after, dtype)
    why = f"{name} has NA for None." if built.has("nullable") else f"Builds columns of {dtype}."
    yield ConversionStep(call(make, "$x", dtype=None if inferred else name), built, why, True)
    if goal.allows_objects(state):
        objects = after.copied(OBJECT)
        yield ConversionStep(
            f"{make}($x, dtype=object)", objects, "Keeps the Python numbers.", True
        )


def _from_records(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if table := state.table:
        for step in tabling("$pd.DataFrame($x)", state, goal):
            yield step._replace(loses=table.loses, may_lose=table.may_lose)


def _from_objects(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if (state.table and not goal.dtype) or (state.has("unlike") and state.ndim != 1):
        return
    if not state.regular:
        state = state.replace(shape=(state.shape or (None,))[:1]).typed(OBJECT)
    if not state.numeric and state.ndim in (1, 2):
        texts = state.dtype == TEXT
        after = state.into_columns("pandas").copied(TEXT if texts else OBJECT)
        name = "object" if not texts else None if is_3() else _text_name()
        code = call(_constructor(state), "$x", dtype=name)
        yield ConversionStep(code, after, "Holds each item as it is.", True)


def _inspect(value: Any, state: ValueState, goal: Goal, read: bool) -> ValueState:
    from arraylens.libraries.pandas import storage  # late, since it imports pandas

    return storage.refine(value, state, goal, read)


def _aligned(columns: list[Any]) -> bool:
    from arraylens.libraries.pandas import storage

    return storage.share_an_index(columns)


def _shown(state: ValueState) -> DType | None:
    dtype = state.dtype
    if dtype and state.has("nullable") and dtype.name in (REALS if state.has("arrow") else MASKED):
        return nullable(dtype, f"{dtype}[pyarrow]" if state.has("arrow") else MASKED[dtype.name])
    return dtype


def _recast(columns: list[Recast]) -> str:
    dtypes = (f"{column.key}: {_spell(column.dtype, column.nullable)}" for column in columns)
    return f"$x.astype({{{', '.join(dtypes)}}})"


def _pitfall(state: ValueState, goal: Goal) -> KnownPitfall | None:
    if state.library == "pandas":
        return exports.pitfall(state, goal) if goal.wants_array else None
    flat = state.holder == "list" and state.regular and state.ndim == 1
    floated = state.kinds == {"int", "float"} or (state.kinds == {"int"} and state.has("missing"))
    return KnownPitfall("$pd.Series($x)", through=FLOAT64) if flat and floated else None


_WITHIN = (_clip, _cast, _swap, _copy)

CONVERTER: Converter = Converter(
    "pandas",
    "pandas",
    {"pd": "pandas"},
    _holds,
    {
        ("pandas", "series"): (*_WITHIN, _decode, *exports.SERIES_STEPS),
        ("pandas", "frame"): (*_WITHIN, *exports.FRAME_STEPS),
        ("pandas", "array"): (*exports.ARRAY_STEPS, _as_series),
        ("pandas", "objects"): (unpacking("$x.tolist()"), _unbox, exports.parse),
        ("numpy", "array"): (_from_numpy,),
        ("numpy", "frame"): (_from_numpy,),
        ("builtins", "list"): (_from_records, _from_numbers, _from_objects),
    },
    holders=("series", "frame", "array"),
    synonyms=("pd",),
    refuses=("swapped",),
    tabular=True,
    nan_is_missing=True,
    inspect=_inspect,
    pitfall=_pitfall,
    shown=_shown,
    recast=_recast,
    table="$pd.DataFrame($x)",
    aligned=_aligned,
    joins={"concat": "$pd.concat($x)"},
)
