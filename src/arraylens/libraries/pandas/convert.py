"""The steps into pandas and within it. This module does not import pandas."""

from collections.abc import Iterator
from typing import Any

from arraylens.core.dtype import FLOAT64, OBJECT, DType, nullable
from arraylens.core.dtype.spellings import MASKED, REALS, STANDARD
from arraylens.libraries.common.convert.fallbacks import common_number, has_nan, is_number
from arraylens.libraries.common.convert.shared_steps import call, tabling, unpacking
from arraylens.libraries.common.convert.state import TEXT, Form
from arraylens.libraries.common.convert.steps import Converter, Goal, Move, Recast, Trap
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
    """A dtype as code: its nullable form, if there are gaps and it has no NaN for them."""
    if gaps and not has_nan(dtype) and dtype.name in MASKED:
        return repr(MASKED[dtype.name])
    return "object" if dtype == OBJECT else repr(dtype.name)


def _in_dtype(form: Form, dtype: DType) -> Form:
    """The form of new columns, of the dtype that `_spell` names."""
    plain = form.copied(dtype).minus("nullable", "arrow", "coded", "sparse", "strided")
    if not form.has("missing") or not is_number(dtype):
        return plain
    return plain.as_nan() if has_nan(dtype) else plain.plus("nullable", "scattered")


def _casts(form: Form, goal: Goal) -> Iterator[DType]:
    """Those of the casts that pandas can make. A lossy one needs to know where the NaNs are."""
    for dtype in goal.casts(form) if goal.target.tabular else ():
        # It will not put NaN for NA in complex numbers, nor take 2 for True beside NA.
        strict = dtype.kind == "bool" and dtype in goal.changes
        refused = form.has("missing") and (
            strict or (dtype.kind == "complex" and form.has("nullable"))
        )
        blind = dtype in goal.changes and goal.source is not CONVERTER
        if _holds(dtype) and not refused and not blind:
            yield dtype


def _cast(form: Form, goal: Goal) -> Iterator[Move]:
    numbers = form.castable(goal.dtype)
    others = form.dtypes - numbers.dtypes
    if any(dtype.kind in ("timedelta", "decimal") for dtype in others):
        return  # select_dtypes takes those for numbers
    for dtype in _casts(numbers, goal):
        if is_number(dtype) and not numpy.casts_quietly(numbers, goal, dtype):
            continue
        name, cast = _spell(dtype, form.has("missing")), _in_dtype(form, dtype)
        code, why = "$x", goal.why_cast(form, dtype)
        if cast.has("nullable") and form.has("arrow"):  # the masked dtypes would come via float64
            if dtype in goal.changes:
                continue
            name, cast = repr(f"{dtype}[pyarrow]"), cast.plus("arrow")
        elif cast.has("nullable") and dtype in goal.changes and "float" in form.kinds:
            code, why = "$x.round()", f"{why} pandas refuses fractions there, so they are rounded."
        if others:
            name = f"dict.fromkeys($x.select_dtypes(['number', 'bool']), {name})"
        yield Move(f"{code}.astype({name})", cast.typed(dtype, *others), why, True)


def _clip(form: Form, goal: Goal) -> Iterator[Move]:
    plain = form.numeric and "bool" not in form.kinds and not form.has("arrow")
    if plain and any(_casts(form, goal)):
        for dtype, limits in numpy.clipping(form, goal):
            why = f"Clips to the range of {dtype}."
            yield Move(f"$x.clip({limits})", form.copied().plus("clipped"), why, True)


def _swap(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.target.tabular and not goal.dtype and (why := goal.objections(form, "swapped")):
        if form.dtype and form.numeric:
            yield Move(f"$x.astype({form.dtype.name!r})", form.copied(form.dtype), why, True)
        elif form.holder == "frame" and not form.has("odd-labels"):
            code = "$x.astype({name: item.name for name, item in $x.dtypes.items()})"
            yield Move(code, form.copied().minus("swapped"), why, True)


def _unbox(form: Form, goal: Goal) -> Iterator[Move]:
    """Cast Python's numbers where they are, which keeps the index."""
    inner, dtype = form.inner, goal.dtype
    flat = inner and inner.ndim == 1 and inner.regular
    if inner and flat and dtype and dtype not in goal.changes and goal.target is CONVERTER:
        code = f"$x.astype({_spell(dtype, inner.has('missing'))})"
        cast = _in_dtype(inner.into("pandas", "series"), dtype)
        yield Move(code, cast, goal.why_cast(inner, dtype), True)


def _decode(form: Form, goal: Goal) -> Iterator[Move]:
    if form.has("coded") and form.has("missing") and form.dtype:
        code, decoded = f"$x.astype({_spell(form.dtype, True)})", _in_dtype(form, form.dtype)
        yield Move(code, decoded, "Looks each code up in the categories.", True)


def _copy(form: Form, goal: Goal) -> Iterator[Move]:
    why = goal.objections(form, "shared")
    if why and goal.target is CONVERTER and not form.has("arrow"):
        yield Move("$x.copy()", form.copied(), why, True)


def _as_series(form: Form, goal: Goal) -> Iterator[Move]:
    series, copies = form.but(holder="series"), False if copies_on_write() else None
    yield Move("$pd.Series($x, copy=False)", series, "Wraps the values in a series.", copies)


def _constructor(form: Form) -> str:
    return "$pd.DataFrame" if form.ndim == 2 else "$pd.Series"


def _text_name() -> str:
    return "'str'" if is_3() else "'string'"  # in pandas 2, 'str' turns None into 'None'


def _from_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    if form.ndim not in (1, 2) or not goal.takes(form.minus("shared")):
        return
    make, after = _constructor(form), form.into_columns("pandas")
    if form.has("missing") and form.dtype and form.dtype.name in MASKED and not has_nan(form.dtype):
        # pd.array(x) is shorter, but pandas 2 drops the mask.
        code = f"{make}($x.data, dtype={MASKED[form.dtype.name]!r}).mask($x.mask)"
        masked = after.copied().plus("nullable", "scattered")
        yield Move(code, masked, "Turns the mask into NA.", True)
    elif form.has("missing") and form.kinds <= {"float", "complex", "datetime", "timedelta"}:
        yield Move(f"{make}($x)", after.copied().as_nan(), "Puts NaN for the mask.", True)
    elif form.has("missing", "masked"):
        return
    elif form.kinds == {"string"}:
        yield Move(
            f"{make}($x, dtype={_text_name()})", after.copied(), "Makes columns of text.", True
        )
    elif form.holder == "frame" or goal.objections(form):
        why = goal.objections(form) or "Copies the values."
        code = call(make, "$x", copy=None if copies_on_write() else "True")
        yield Move(code, after.copied(), why, True)
    else:
        boxed, asks = OBJECT in form.dtypes, copies_on_write()
        # Unasked, pandas would give the text among objects another dtype.
        code = call(make, "$x", dtype="object" if boxed else None, copy="False" if asks else None)
        why = "Wraps the array." + " Without copy=False, pandas would copy it." * asks
        yield Move(code, after, why, None if boxed else False)


def _from_numbers(form: Form, goal: Goal) -> Iterator[Move]:
    if not (form.regular and form.numeric and form.ndim in (1, 2)) or form.has("arrays"):
        return
    make, after, gaps = _constructor(form), form.into_columns("pandas"), form.has("missing")
    dtype = goal.dtype
    if not dtype or dtype in goal.changes or numpy.drops_imaginary(form, dtype):
        dtype = common_number(form.dtypes)
    inferred = dtype == form.dtype and dtype.kind != "uint" and form.size() and not gaps
    name, built = _spell(dtype, gaps), _in_dtype(after, dtype)
    why = f"{name} has NA for None." if built.has("nullable") else f"Builds columns of {dtype}."
    yield Move(call(make, "$x", dtype=None if inferred else name), built, why, True)
    if goal.allows_objects(form):
        objects = after.copied(OBJECT)
        yield Move(f"{make}($x, dtype=object)", objects, "Keeps the Python numbers.", True)


def _from_records(form: Form, goal: Goal) -> Iterator[Move]:
    if table := form.table:
        for move in tabling("$pd.DataFrame($x)", form, goal):
            yield move._replace(loses=table.loses, may_lose=table.may_lose)


def _from_objects(form: Form, goal: Goal) -> Iterator[Move]:
    if (form.table and not goal.dtype) or (form.has("unlike") and form.ndim != 1):
        return
    if not form.regular:
        form = form.but(shape=(form.shape or (None,))[:1]).typed(OBJECT)
    if not form.numeric and form.ndim in (1, 2):
        texts = form.dtype == TEXT
        after = form.into_columns("pandas").copied(TEXT if texts else OBJECT)
        name = "object" if not texts else None if is_3() else _text_name()
        code = call(_constructor(form), "$x", dtype=name)
        yield Move(code, after, "Holds each item as it is.", True)


def _inspect(value: Any, form: Form, goal: Goal, read: bool) -> Form:
    from arraylens.libraries.pandas import storage  # late, since it imports pandas

    return storage.refine(value, form, goal, read)


def _aligned(columns: list[Any]) -> bool:
    from arraylens.libraries.pandas import storage

    return storage.share_an_index(columns)


def _shown(form: Form) -> DType | None:
    dtype = form.dtype
    if dtype and form.has("nullable") and dtype.name in (REALS if form.has("arrow") else MASKED):
        return nullable(dtype, f"{dtype}[pyarrow]" if form.has("arrow") else MASKED[dtype.name])
    return dtype


def _recast(columns: list[Recast]) -> str:
    dtypes = (f"{column.key}: {_spell(column.dtype, column.nullable)}" for column in columns)
    return f"$x.astype({{{', '.join(dtypes)}}})"


def _trap(form: Form, goal: Goal) -> Trap | None:
    if form.library == "pandas":
        return exports.trap(form, goal) if goal.wants_array else None
    flat = form.holder == "list" and form.regular and form.ndim == 1
    floated = form.kinds == {"int", "float"} or (form.kinds == {"int"} and form.has("missing"))
    return Trap("$pd.Series($x)", through=FLOAT64) if flat and floated else None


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
    trap=_trap,
    shown=_shown,
    recast=_recast,
    table="$pd.DataFrame($x)",
    aligned=_aligned,
    joins={"concat": "$pd.concat($x)"},
)
