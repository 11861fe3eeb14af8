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
from arraylens.libraries.common.convert.state import Form
from arraylens.libraries.common.convert.steps import Converter, Goal, Move, Recast, Trap
from arraylens.libraries.pandas.exports import to_columns


def _holds(dtype: DType) -> bool:
    return columnar.holds(dtype, ("s", "ms", "us", "ns"))


def _spell(dtype: DType) -> str:
    return f"${SPELLERS['pyarrow'](dtype)}"


def _cast(form: Form, goal: Goal) -> Iterator[Move]:
    for dtype in goal.casts(form):
        why = goal.why_cast(form, dtype)
        if dtype.kind == "categorical" and form.holder == "series":
            yield Move("$x.dictionary_encode()", form.copied(dtype), why, True)
        if not form.numeric:
            continue
        if not (is_number(dtype) and _holds(dtype)):  # the cast is left to a later step
            dtype, why = common_number(form.dtypes), "Brings the columns to one dtype."
        names = {d.name for d in (dtype, *form.dtypes)}
        if {"bool", "float16"} <= names and dtype.itemsize in (1, 2):
            dtype, why = FLOAT32, "Arrow casts between bool and float16 only by way of float32."
        name = _spell(dtype)
        if form.holder == "frame":
            name = f"$pa.schema([(name, {name}) for name in $x.column_names])"
        # Arrow refuses every integer past a float's run of whole numbers, even those it holds.
        rounds = dtype.is_float and any(d.is_int and not d.fits_in(dtype) for d in form.dtypes)
        code = call("$x.cast", name, safe="False" if rounds or dtype in goal.changes else None)
        if dtype != form.dtype:
            # It may join the chunks, so the result is not taken to be scattered.
            yield Move(code, columnar.cast(form, dtype), why, True)


def _from_decimal(form: Form, goal: Goal) -> Iterator[Move]:
    yield from columnar.from_decimal("$x.cast($pa.float64())", form, goal)


def _fill(form: Form, goal: Goal) -> Iterator[Move]:
    if form.holder == "series":
        # Filling may join the chunks, and NumPy then gets a read-only view.
        yield from zero_filling(f"$x.fill_null({_zero(form)})", form.minus("scattered"), goal)


def _zero(form: Form) -> object:
    return False if form.kinds == {"bool"} else 0


def _whole(form: Form) -> str:
    return "$x.combine_chunks()" if form.has("chunked") else "$x"


def _encode(form: Form, goal: Goal) -> Iterator[Move]:
    yield from columnar.in_utc(_export(form), form, goal)
    if form.kinds <= {"string", "categorical"} and goal.needs_numbers(form):
        code, dtype = f"{_whole(form)}.dictionary_encode().indices", number("int32")
        if form.kinds == {"categorical"}:
            code, dtype = f"{_whole(form)}.indices.cast($pa.int64())", number("int64")
        yield encoding(code, form.copied(dtype).minus("chunked"), "Each label becomes a code.")


def _export(form: Form, view: bool = False) -> str:
    return "$x.to_numpy()" if view or form.has("chunked") else "$x.to_numpy(zero_copy_only=False)"


def _to_objects(form: Form, goal: Goal) -> Iterator[Move]:
    direct = _export(form) if form.kinds == {"string"} and form.holder == "series" else None
    if not form.has("odd-labels"):
        yield from columnar.objects(direct, _listed(form), form, goal)


def _to_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    dtype = columnar.exported(form)
    if dtype is None or not goal.wants_array:
        return
    array, frame = form.into("numpy").typed(dtype), form.holder == "frame"
    whole = "$np.column_stack($x.columns)" if frame else _export(form)
    copy = array.copied(order="C")
    if form.has("missing") and form.numeric:
        if has_nan(dtype) and has_nan(goal.dtype or dtype):
            yield Move(whole, copy.as_nan(), "Puts NaN for the nulls.", True)
        elif goal.target.name == "numpy" or frame:
            column = f"$np.ma.array(column.fill_null({_zero(form)}), mask=column.is_null())"
            code = column.replace("column", "$x")
            code = f"$np.ma.column_stack([{column} for column in $x.columns])" if frame else code
            yield Move(code, copy, "Masks the nulls.", True)
    elif frame or form.has("missing", "scattered") or dtype.kind == "bool" or dtype.unit == "D":
        yield Move(whole, copy.minus("missing"), "Gathers the values into one array.", True)
    else:
        yield Move(_export(form, view=True), array.plus("read-only"), "Views the values.")


def _flatten(form: Form, goal: Goal) -> Iterator[Move]:
    assert form.shape
    boolean = form.kinds == {"bool"}
    export = call(".to_numpy", zero_copy_only="False" if boolean else None)
    code = f"{_whole(form)}.flatten(){export}.reshape(-1, {form.shape[1]})"
    copies = boolean or (None if form.has("chunked") else False)
    why = f"Every list has {form.shape[1]:,} items, so they make an array."
    yield Move(code, form.into("numpy", "array", "read-only").but(order="C"), why, copies)


def _listed(form: Form) -> str:
    if form.holder == "frame":
        return "[list(row) for row in zip(*$x.to_pydict().values())]"
    return "$x.to_pylist()"


def _to_list(form: Form, goal: Goal) -> Iterator[Move]:
    if not form.has("odd-labels"):
        yield from listing(_listed(form), form, goal)


def _to_pandas(form: Form, goal: Goal) -> Iterator[Move]:
    copies = None
    if form.kinds <= {"int", "uint", "float"} and form.holder == "series" and form.size():
        copies = form.has("missing", "scattered")
    yield from columnar.to_pandas("types_mapper=$pd.ArrowDtype", form, goal, copies)


def _from_pandas(form: Form, goal: Goal) -> Iterator[Move]:
    code = "$pa.array($x)" if form.holder == "series" else "$pa.table($x)"
    if form.holder == "frame" and form.has("labelled"):
        code = "$pa.Table.from_pandas($x, preserve_index=False)"
    yield from to_columns(code, form, goal)


def _from_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    if form.ndim not in (1, 2) or not goal.takes(form) or "struct" in form.kinds:
        return
    after, copies = columnar.from_numpy(form, goal)
    if form.ndim == 1:
        yield Move("$pa.array($x)", after, "Makes an Arrow array.", copies)
    elif form.holder == "frame":
        code = "$pa.table({name: $x[name] for name in $x.dtype.names})"
        yield Move(code, after, "Makes a column of each field.", None)
    elif form.size(1):
        code = "$pa.table({str(i): column for i, column in enumerate($x.T)})"
        yield Move(code, after, "Makes a table, since an Arrow array has one axis.", copies)


def _from_list(form: Form, goal: Goal) -> Iterator[Move]:
    if built := columnar.from_list(form, goal):
        dtype, after = built
        named = is_number(dtype) and (
            dtype.kind == "uint" or form.size() == 0 or form.has("missing")
        )
        name = _spell(dtype) if named else None
        if not form.regular:
            name = name and "$pa.list_(" * (form.ndim - 1) + name + ")" * (form.ndim - 1)
        yield Move(call("$pa.array", "$x", name), after, "Builds an Arrow array.", True)
    if form.table and form.table.typed:
        # Table.from_pylist would keep only the keys of the first row.
        keyed = "$pa.Table.from_struct_array($pa.array($x))"
        numbered = "$pa.table({str(i): column for i, column in enumerate(zip(*$x))})"
        yield from tabling(keyed if form.table.keyed else numbered, form, goal)


def _from_tensor(form: Form, goal: Goal) -> Iterator[Move]:
    yield Move("$x.to_numpy()", form.into("numpy"), "Views the tensor's memory as an array.")


def _inspect(value: Any, form: Form, goal: Goal, read: bool) -> Form:
    if form.holder == "scalar" or hasattr(value, "dim_names"):  # a Tensor is no column
        return form
    columns = value.columns if form.holder == "frame" else [value]
    form = columnar.with_nulls(form, [_neutral(c.type) for c in columns if c.null_count])
    form = form.plus_those(retyped=any(map(_has_coded_values, columns)))
    if form.holder == "frame":
        return form.plus_those(odd_labels=len(set(value.column_names)) < len(columns))
    form = form.but(holder="series", order="C")
    if hasattr(value, "num_chunks"):
        form = form.plus_those(chunked=True, scattered=value.num_chunks != 1)
    if form.kinds != {"list"} or not goal.wants_array:
        return form
    item = _neutral(value.type.value_type)
    width = _width(value, read) if is_number(item) and not form.has("missing") else None
    if width and not any(chunk.flatten().null_count for chunk in _chunks(value)):
        return form.but(holder="lists", shape=(len(value), width)).of_columns([item])
    return form.but(holder="objects")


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


def _contents(column: Any, form: Form) -> Any:
    if form.holder == "lists":
        return [chunk.flatten() for chunk in _chunks(column)]
    return (
        columnar.rows(column, lambda part: part.to_pylist()) if form.holder == "objects" else column
    )


def _recast(columns: list[Recast]) -> str:
    labels = "$pa.dictionary($pa.int32(), $pa.string())"
    dtypes = (f"{c.key}: {_spell(c.dtype) if is_number(c.dtype) else labels}" for c in columns)
    field = f"item.with_type({{{', '.join(dtypes)}}}.get(item.name, item.type))"
    return f"$x.cast($pa.schema([{field} for item in $x.schema]), safe=False)"


def _trap(form: Form, goal: Goal) -> Trap | None:
    if (form.library, form.ndim) == ("numpy", 1) and form.has("swapped"):
        return Trap("$pa.array($x)", "raises, since the byte order is foreign")
    return columnar.trap(form, goal, _export(form)) if form.library == "pyarrow" else None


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
    trap=_trap,
    recast=_recast,
)
