"""polars's steps. This module does not import polars."""

import contextlib
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from arraylens.core.dtype import FLOAT64, DType, number
from arraylens.core.dtype.spellings import SPELLERS
from arraylens.libraries.common.convert import columnar
from arraylens.libraries.common.convert.fallbacks import common_number, has_nan, is_number
from arraylens.libraries.common.convert.shared_steps import (
    call,
    encoding,
    listing,
    selecting,
    tabling,
    unpacking,
    zero_filling,
)
from arraylens.libraries.common.convert.state import ValueState
from arraylens.libraries.common.convert.steps import (
    ConversionStep,
    Converter,
    Goal,
    KnownPitfall,
    Recast,
)
from arraylens.libraries.pandas.exports import to_columns

_NUMBERS = "$pl.selectors.numeric() | $pl.selectors.boolean()"


def _holds(dtype: DType) -> bool:
    return dtype.name in ("int128", "uint128") or columnar.holds(dtype, ("ms", "us", "ns"))


def _spell(dtype: DType) -> str:
    return f"${SPELLERS['polars'](dtype)}"


def _cast(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    numbers = state.castable(goal.dtype) if goal.target.tabular else state
    others = state.dtypes - numbers.dtypes
    for dtype in goal.casts(numbers) if "decimal" not in state.kinds else ():
        if not _holds(dtype) or (dtype.kind == "categorical" and state.kinds != {"string"}):
            continue
        name = f"{{{_NUMBERS}: {_spell(dtype)}}}" if others else _spell(dtype)
        why, cast = goal.why_cast(state, dtype), columnar.cast(state, dtype).typed(dtype, *others)
        if dtype in goal.overflows and dtype.is_int:
            if not goal.target.tabular:
                continue
            name, why = f"{name}, strict=False", f"{why} What does not fit becomes null."
            cast = cast.plus("missing", "gaps")
        yield ConversionStep(f"$x.cast({name})", cast, why, True)


def _from_decimal(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    yield from columnar.from_decimal("$x.cast($pl.Float64)", state, goal)


def _fill(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    code = "$x.fill_null(strategy='zero')" if "bool" in state.kinds else "$x.fill_null(0)"
    yield from zero_filling(code, state, goal)


def _encode_series(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    yield from columnar.in_utc("$x.to_numpy()", state, goal)
    if goal.needs_numbers(state) and state.kinds <= {"string", "categorical"}:
        ranks = state.copied(number("uint32"))
        yield encoding("$x.rank('dense')", ranks, "Each label becomes its rank among them.")


def _encode_frame(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if not goal.needs_numbers(state):
        return
    numbers, others = state.numbers, {d.kind for d in state.dtypes - state.numbers}
    if others <= {"string", "categorical"} and state.size():
        dummies = state.some_columns().typed(number("uint8"), *numbers).plus("selected")
        loss = "Each label becomes a column of 0 and 1."
        yield encoding(f"$x.to_dummies(~({_NUMBERS}))", dummies, loss)
    yield from selecting(f"$x.select({_NUMBERS})", state, goal)


def _to_objects(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    texts = state.kinds <= {"string", "categorical", "bytes"}
    rows = "$x.rows()" if state.holder == "frame" else "$x.to_list()"
    yield from columnar.objects("$x.to_numpy()" if texts else None, rows, state, goal)


def _to_numpy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    dtype = columnar.exported(state)
    if dtype is None or not goal.wants_array:
        return
    array = state.into("numpy").typed(dtype)
    array = array.replace(order="Fortran" if state.holder == "frame" else "C")
    # A selection may have left one column and no null, and such a column is viewed.
    selected = state.has("selected")
    array = array.replace(order=None) if selected else array
    if state.has("missing") and state.numeric:
        if has_nan(dtype) and has_nan(goal.dtype or dtype):
            filled, why = array.copied().as_nan(), "Puts NaN for the nulls."
            if selected:
                yield from _read_only(filled, goal, why, None)
            else:
                yield ConversionStep("$x.to_numpy()", filled, why, True)
        elif goal.target.name == "numpy":
            yield ConversionStep(
                "$x.to_numpy(masked=True)", array.copied(), "Masks the nulls.", None
            )
    elif state.has("missing") or dtype.kind == "bool" or dtype.unit == "D":
        yield ConversionStep(
            "$x.to_numpy()", array.copied().minus("missing"), "Copies the values.", True
        )
    elif state.has("scattered"):
        why = "Gathers the values into one array."
        yield from _read_only(array.copied(), goal, why, None if selected else True)
    else:
        yield from _read_only(array, goal, "Views the values.", False)


def _read_only(
    array: ValueState, goal: Goal, why: str, copies: bool | None
) -> Iterator[ConversionStep]:
    """`to_numpy`, and again with `writable=True` if the target cannot take what that gives."""
    yield ConversionStep("$x.to_numpy()", array.plus("read-only"), why, copies)
    if refusal := goal.objections(array.plus("read-only"), "read-only", "shared"):
        yield ConversionStep("$x.to_numpy(writable=True)", array.copied(), refusal, True)


def _widen(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """Bring the columns to one dtype, where the wanted one is not polars's to cast to."""
    if goal.wants_array and state.numeric and state.dtypes and not state.dtype:
        dtype = common_number(state.dtypes)
        if _holds(dtype):
            why = f"Brings the columns to {dtype}."
            yield ConversionStep(
                f"$x.cast({_spell(dtype)})", columnar.cast(state, dtype), why, True
            )


def _fix_width(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    assert state.shape
    if state.has("fixed"):
        yield from _to_numpy(state, goal)
    else:
        why = f"Every list has {state.shape[1]:,} items, so they make an array."
        yield ConversionStep(f"$x.list.to_array({state.shape[1]})", state.plus("fixed"), why, None)


def _to_list(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    code = "[list(row) for row in $x.iter_rows()]" if state.holder == "frame" else "$x.to_list()"
    yield from listing(code, state, goal, columnar.finer_than_python(state))


def _to_pandas(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    yield from columnar.to_pandas("use_pyarrow_extension_array=True", state, goal, None)


def _to_arrow(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if goal.target.name == "pyarrow":
        yield from columnar.exchanging("$x.to_arrow()", state, goal)


def _in_milliseconds(state: ValueState) -> ValueState:
    """The state with seconds as milliseconds, which is how polars takes them."""
    coarse = {dtype for dtype in state.dtypes if dtype.unit == "s"}
    finer = (replace(dtype, name=dtype.name.replace("[s", "[ms")) for dtype in coarse)
    return state.typed(*state.dtypes - coarse, *finer)


def _from_arrow(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    make = "$pl.DataFrame" if state.holder == "frame" else "$pl.Series"
    yield from columnar.exchanging(f"{make}($x)", _in_milliseconds(state), goal)


def _from_pandas(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    yield from to_columns("$pl.from_pandas($x)", _in_milliseconds(state), goal)


def _from_numpy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    masked_records = state.has("masked") and "struct" in state.kinds
    if state.ndim not in (1, 2) or not goal.takes(state) or masked_records:
        return
    after, copies = columnar.from_numpy(state, goal)
    if state.ndim == 1:
        yield ConversionStep("$pl.Series($x)", after, "Makes a series.", copies)
    elif state.holder == "frame":
        yield ConversionStep("$pl.DataFrame($x)", after, "Makes a column of each field.", None)
    else:
        yield ConversionStep("$pl.DataFrame($x, orient='row')", after, "Makes a frame.", copies)


def _from_list(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if built := columnar.from_list(state, goal):
        dtype, after = built
        name = None if dtype in columnar.INFERRED else _spell(dtype)
        if not state.regular:
            name = "$pl.List(" * (state.ndim - 1) + (name or "$pl.String") + ")" * (state.ndim - 1)
        elif state.dtype and dtype.kind != "uint" and state.size() and not state.has("missing"):
            name = None
        yield ConversionStep(call("$pl.Series", "$x", dtype=name), after, "Builds a series.", True)
    if state.table and state.table.typed:
        # Unasked, polars settles the columns on the first hundred rows.
        orient = None if state.table.keyed else "'row'"
        code = call("$pl.DataFrame", "$x", orient=orient, infer_schema_length="None")
        yield from tabling(code, state, goal)


def _inspect(value: Any, state: ValueState, goal: Goal, read: bool) -> ValueState:
    if state.has("lazy"):
        return state.plus("uncollected")
    columns = value.get_columns() if state.holder == "frame" else [value]
    gappy = [_neutral(column.dtype) for column in columns if column.null_count()]
    state = columnar.with_nulls(state, gappy)
    if state.holder == "series" and state.kinds == {"list"} and goal.wants_array:
        return _inspect_lists(value, state, read)
    if state.dtype and columnar.exported(state) and state.size():
        with contextlib.suppress(RuntimeError):  # which is how polars says that it would copy
            value.to_numpy(allow_copy=False)
            return state
    return state.plus("scattered")


def _inspect_lists(series: Any, state: ValueState, read: bool) -> ValueState:
    item, width = _neutral(series.dtype.inner), getattr(series.dtype, "size", None)
    lists = state.replace(holder="lists").of_columns([item]).plus_those(fixed=width)
    if read and not width and len(series) and is_number(item):
        lengths = series.list.len()
        width = lengths.min() if lengths.min() == lengths.max() else None
    if width and is_number(item) and not state.has("missing") and not series.explode().null_count():
        return lists.replace(shape=(len(series), width)).plus_those(scattered=series.n_chunks() > 1)
    return state.replace(holder="objects")


def _contents(series: Any, state: ValueState) -> Any:
    if state.holder == "objects":
        return columnar.rows(series, lambda part: part.to_list())
    return [series.explode()] if state.holder == "lists" else series


def _recast(columns: list[Recast]) -> str:
    return f"$x.cast({{{', '.join(f'{c.key}: {_spell(c.dtype)}' for c in columns)}}})"


def _pitfall(state: ValueState, goal: Goal) -> KnownPitfall | None:
    if state.library != "polars":
        return None
    if state.holder == "lists" and not state.has("fixed"):
        if goal.target.name == "torch":
            return KnownPitfall("$x.to_torch()", "raises TypeError on a List column")
        return KnownPitfall("$x.to_numpy()", "gives an array of arrays")
    if goal.wants_array and state.holder == "frame" and state.numeric and len(state.dtypes) > 1:
        return KnownPitfall("$x.to_numpy()", through=FLOAT64) if FLOAT64 in state.dtypes else None
    return columnar.pitfall(state, goal, "$x.to_numpy()")


_STEPS = (_cast, _to_objects, _to_numpy, _fill, _to_list, _to_pandas, _to_arrow)


def _neutral(native: Any) -> DType:
    from arraylens.libraries.polars.dtypes import from_native  # late, since it imports polars

    return from_native(native)


CONVERTER: Converter = Converter(
    "polars",
    "polars",
    {"pl": "polars"},
    _holds,
    {
        ("polars", "series"): (*_STEPS, _from_decimal, _encode_series),
        ("polars", "frame"): (*_STEPS, _widen, _encode_frame),
        **{("pandas", holder): (_from_pandas,) for holder in columnar.HOLDERS},
        **{("pyarrow", holder): (_from_arrow,) for holder in columnar.HOLDERS},
        ("polars", "lists"): (_fix_width,),
        ("polars", "objects"): (unpacking("$x.to_list()"),),
        ("numpy", "array"): (_from_numpy,),
        ("numpy", "frame"): (_from_numpy,),
        ("builtins", "list"): (_from_list,),
    },
    holders=columnar.HOLDERS,
    synonyms=("pl",),
    refuses=("swapped", "matrix"),
    tabular=True,
    mutable=False,
    inspect=_inspect,
    contents=_contents,
    pitfall=_pitfall,
    recast=_recast,
    table="$pl.DataFrame($x)",
    joins={"concat": "$pl.concat($x)"},
)
