"""Arrow's steps. This module does not import pyarrow."""

from collections.abc import Iterator
from typing import Any

from arraylens.core.dtype import FLOAT32, DType, number
from arraylens.core.dtype.spellings import SPELLERS
from arraylens.libraries.common.convert import columnar
from arraylens.libraries.common.convert.fallbacks import common_number, has_nan, is_number
from arraylens.libraries.common.convert.shared_steps import (
    call,
    encoding,
    listing,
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


def _holds(dtype: DType) -> bool:
    return columnar.holds(dtype, ("s", "ms", "us", "ns"))


def _spell(dtype: DType) -> str:
    return f"${SPELLERS['pyarrow'](dtype)}"


def _cast(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    for dtype in goal.casts(state):
        why = goal.why_cast(state, dtype)
        if dtype.kind == "categorical" and state.holder == "series":
            yield ConversionStep("$x.dictionary_encode()", state.copied(dtype), why, True)
        if not state.numeric:
            continue
        if not (is_number(dtype) and _holds(dtype)):  # the cast is left to a later step
            dtype, why = common_number(state.dtypes), "Brings the columns to one dtype."
        names = {d.name for d in (dtype, *state.dtypes)}
        if {"bool", "float16"} <= names and dtype.itemsize in (1, 2):
            dtype, why = FLOAT32, "Arrow casts between bool and float16 only by way of float32."
        name = _spell(dtype)
        if state.holder == "frame":
            name = f"$pa.schema([(name, {name}) for name in $x.column_names])"
        # Arrow refuses every integer past a float's run of whole numbers, even those it holds.
        rounds = dtype.is_float and any(d.is_int and not d.fits_in(dtype) for d in state.dtypes)
        code = call("$x.cast", name, safe="False" if rounds or dtype in goal.changes else None)
        if dtype != state.dtype:
            # It may join the chunks, so the result is not taken to be scattered.
            yield ConversionStep(code, columnar.cast(state, dtype), why, True)


def _from_decimal(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    yield from columnar.from_decimal("$x.cast($pa.float64())", state, goal)


def _fill(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if state.holder == "series":
        # Filling may join the chunks, and NumPy then gets a read-only view.
        yield from zero_filling(f"$x.fill_null({_zero(state)})", state.minus("scattered"), goal)


def _zero(state: ValueState) -> object:
    return False if state.kinds == {"bool"} else 0


def _whole(state: ValueState) -> str:
    return "$x.combine_chunks()" if state.has("chunked") else "$x"


def _encode(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    yield from columnar.in_utc(_export(state), state, goal)
    if state.kinds <= {"string", "categorical"} and goal.needs_numbers(state):
        code, dtype = f"{_whole(state)}.dictionary_encode().indices", number("int32")
        if state.kinds == {"categorical"}:
            code, dtype = f"{_whole(state)}.indices.cast($pa.int64())", number("int64")
        yield encoding(code, state.copied(dtype).minus("chunked"), "Each label becomes a code.")


def _export(state: ValueState, view: bool = False) -> str:
    return "$x.to_numpy()" if view or state.has("chunked") else "$x.to_numpy(zero_copy_only=False)"


def _to_objects(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    direct = _export(state) if state.kinds == {"string"} and state.holder == "series" else None
    if not state.has("odd-labels"):
        yield from columnar.objects(direct, _listed(state), state, goal)


def _to_numpy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    dtype = columnar.exported(state)
    if dtype is None or not goal.wants_array:
        return
    array, frame = state.into("numpy").typed(dtype), state.holder == "frame"
    whole = "$np.column_stack($x.columns)" if frame else _export(state)
    copy = array.copied(order="C")
    if state.has("missing") and state.numeric:
        if has_nan(dtype) and has_nan(goal.dtype or dtype):
            yield ConversionStep(whole, copy.as_nan(), "Puts NaN for the nulls.", True)
        elif goal.target.name == "numpy" or frame:
            column = f"$np.ma.array(column.fill_null({_zero(state)}), mask=column.is_null())"
            code = column.replace("column", "$x")
            code = f"$np.ma.column_stack([{column} for column in $x.columns])" if frame else code
            yield ConversionStep(code, copy, "Masks the nulls.", True)
    elif frame or state.has("missing", "scattered") or dtype.kind == "bool" or dtype.unit == "D":
        yield ConversionStep(
            whole, copy.minus("missing"), "Gathers the values into one array.", True
        )
    else:
        yield ConversionStep(
            _export(state, view=True), array.plus("read-only"), "Views the values."
        )


def _flatten(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    assert state.shape
    boolean = state.kinds == {"bool"}
    export = call(".to_numpy", zero_copy_only="False" if boolean else None)
    code = f"{_whole(state)}.flatten(){export}.reshape(-1, {state.shape[1]})"
    copies = boolean or (None if state.has("chunked") else False)
    why = f"Every list has {state.shape[1]:,} items, so they make an array."
    yield ConversionStep(
        code, state.into("numpy", "array", "read-only").replace(order="C"), why, copies
    )


def _listed(state: ValueState) -> str:
    if state.holder == "frame":
        return "[list(row) for row in zip(*$x.to_pydict().values())]"
    return "$x.to_pylist()"


def _to_list(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if not state.has("odd-labels"):
        yield from listing(_listed(state), state, goal)


def _to_pandas(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    copies = None
    if state.kinds <= {"int", "uint", "float"} and state.holder == "series" and state.size():
        copies = state.has("missing", "scattered")
    yield from columnar.to_pandas("types_mapper=$pd.ArrowDtype", state, goal, copies)


def _from_pandas(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    code = "$pa.array($x)" if state.holder == "series" else "$pa.table($x)"
    if state.holder == "frame" and state.has("labelled"):
        code = "$pa.Table.from_pandas($x, preserve_index=False)"
    yield from to_columns(code, state, goal)


def _from_numpy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if state.ndim not in (1, 2) or not goal.takes(state) or "struct" in state.kinds:
        return
    after, copies = columnar.from_numpy(state, goal)
    if state.ndim == 1:
        yield ConversionStep("$pa.array($x)", after, "Makes an Arrow array.", copies)
    elif state.holder == "frame":
        code = "$pa.table({name: $x[name] for name in $x.dtype.names})"
        yield ConversionStep(code, after, "Makes a column of each field.", None)
    elif state.size(1):
        code = "$pa.table({str(i): column for i, column in enumerate($x.T)})"
        yield ConversionStep(
            code, after, "Makes a table, since an Arrow array has one axis.", copies
        )


def _from_list(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if built := columnar.from_list(state, goal):
        dtype, after = built
        named = is_number(dtype) and (
            dtype.kind == "uint" or state.size() == 0 or state.has("missing")
        )
        name = _spell(dtype) if named else None
        if not state.regular:
            name = name and "$pa.list_(" * (state.ndim - 1) + name + ")" * (state.ndim - 1)
        yield ConversionStep(call("$pa.array", "$x", name), after, "Builds an Arrow array.", True)
    if state.table and state.table.typed:
        # Table.from_pylist would keep only the keys of the first row.
        keyed = "$pa.Table.from_struct_array($pa.array($x))"
        numbered = "$pa.table({str(i): column for i, column in enumerate(zip(*$x))})"
        yield from tabling(keyed if state.table.keyed else numbered, state, goal)


def _from_tensor(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    yield ConversionStep(
        "$x.to_numpy()", state.into("numpy"), "Views the tensor's memory as an array."
    )


def _inspect(value: Any, state: ValueState, goal: Goal, read: bool) -> ValueState:
    if state.holder == "scalar" or hasattr(value, "dim_names"):  # a Tensor is no column
        return state
    columns = value.columns if state.holder == "frame" else [value]
    state = columnar.with_nulls(state, [_neutral(c.type) for c in columns if c.null_count])
    state = state.plus_those(retyped=any(map(_has_coded_values, columns)))
    if state.holder == "frame":
        return state.plus_those(odd_labels=len(set(value.column_names)) < len(columns))
    state = state.replace(holder="series", order="C")
    if hasattr(value, "num_chunks"):
        state = state.plus_those(chunked=True, scattered=value.num_chunks != 1)
    if state.kinds != {"list"} or not goal.wants_array:
        return state
    item = _neutral(value.type.value_type)
    width = _width(value, read) if is_number(item) and not state.has("missing") else None
    if width and not any(chunk.flatten().null_count for chunk in _chunks(value)):
        return state.replace(holder="lists", shape=(len(value), width)).of_columns([item])
    return state.replace(holder="objects")


def _has_coded_values(column: Any) -> bool:
    """Whether it is a dictionary of other things than text, which polars decodes."""
    return hasattr(column.type, "index_type") and "string" not in str(column.type.value_type)


def _chunks(column: Any) -> list[Any]:
    return list(getattr(column, "chunks", [column]))


def _width(column: Any, read: bool) -> int | None:
    """The length that all the lists have."""
    if hasattr(column.type, "list_size") or not read:
        return getattr(column.type, "list_size", None)
    widths = {n for chunk in _chunks(column) for n in chunk.value_lengths().unique().to_pylist()}
    return widths.pop() if len(widths) == 1 else None


def _contents(column: Any, state: ValueState) -> Any:
    if state.holder == "lists":
        return [chunk.flatten() for chunk in _chunks(column)]
    return (
        columnar.rows(column, lambda part: part.to_pylist())
        if state.holder == "objects"
        else column
    )


def _recast(columns: list[Recast]) -> str:
    labels = "$pa.dictionary($pa.int32(), $pa.string())"
    dtypes = (f"{c.key}: {_spell(c.dtype) if is_number(c.dtype) else labels}" for c in columns)
    field = f"item.with_type({{{', '.join(dtypes)}}}.get(item.name, item.type))"
    return f"$x.cast($pa.schema([{field} for item in $x.schema]), safe=False)"


def _pitfall(state: ValueState, goal: Goal) -> KnownPitfall | None:
    if (state.library, state.ndim) == ("numpy", 1) and state.has("swapped"):
        return KnownPitfall("$pa.array($x)", "raises, since the byte order is foreign")
    return columnar.pitfall(state, goal, _export(state)) if state.library == "pyarrow" else None


_STEPS = (_cast, _to_objects, _to_numpy, _fill, _to_list, _to_pandas)


def _neutral(native: Any) -> DType:
    from arraylens.libraries.pyarrow.dtypes import from_native  # late, since it imports pyarrow

    return from_native(native)


CONVERTER: Converter = Converter(
    "pyarrow",
    "Arrow",
    {"pa": "pyarrow"},
    _holds,
    {
        **{("pandas", holder): (_from_pandas,) for holder in columnar.HOLDERS},
        ("pyarrow", "series"): (*_STEPS, _from_decimal, _encode),
        ("pyarrow", "frame"): _STEPS,
        ("pyarrow", "array"): (_from_tensor,),
        ("pyarrow", "lists"): (_flatten,),
        ("pyarrow", "objects"): (unpacking("$x.to_pylist()"),),
        ("numpy", "array"): (_from_numpy,),
        ("numpy", "frame"): (_from_numpy,),
        ("builtins", "list"): (_from_list,),
    },
    holders=(*columnar.HOLDERS, "array"),
    synonyms=("arrow", "pa"),
    refuses=("swapped", "matrix"),
    tabular=True,
    table="$pa.table($x)",
    joins={"concat": "$pa.concat_tables($x)", "RecordBatch": "$pa.Table.from_batches($x)"},
    mutable=False,
    inspect=_inspect,
    contents=_contents,
    pitfall=_pitfall,
    recast=_recast,
)
