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
from arraylens.libraries.common.convert.state import Form
from arraylens.libraries.common.convert.steps import Converter, Goal, Move, Recast, Trap
from arraylens.libraries.pandas.exports import to_columns

_NUMBERS = "$pl.selectors.numeric() | $pl.selectors.boolean()"


def _holds(dtype: DType) -> bool:
    return dtype.name in ("int128", "uint128") or columnar.holds(dtype, ("ms", "us", "ns"))


def _spell(dtype: DType) -> str:
    return f"${SPELLERS['polars'](dtype)}"


def _cast(form: Form, goal: Goal) -> Iterator[Move]:
    numbers = form.castable(goal.dtype) if goal.target.tabular else form
    others = form.dtypes - numbers.dtypes
    for dtype in goal.casts(numbers) if "decimal" not in form.kinds else ():
        if not _holds(dtype) or (dtype.kind == "categorical" and form.kinds != {"string"}):
            continue
        name = f"{{{_NUMBERS}: {_spell(dtype)}}}" if others else _spell(dtype)
        why, cast = goal.why_cast(form, dtype), columnar.cast(form, dtype).typed(dtype, *others)
        if dtype in goal.overflows and dtype.is_int:
            if not goal.target.tabular:
                continue
            name, why = f"{name}, strict=False", f"{why} What does not fit becomes null."
            cast = cast.plus("missing", "gaps")
        yield Move(f"$x.cast({name})", cast, why, True)


def _from_decimal(form: Form, goal: Goal) -> Iterator[Move]:
    yield from columnar.from_decimal("$x.cast($pl.Float64)", form, goal)


def _fill(form: Form, goal: Goal) -> Iterator[Move]:
    code = "$x.fill_null(strategy='zero')" if "bool" in form.kinds else "$x.fill_null(0)"
    yield from zero_filling(code, form, goal)


def _encode_series(form: Form, goal: Goal) -> Iterator[Move]:
    yield from columnar.in_utc("$x.to_numpy()", form, goal)
    if goal.needs_numbers(form) and form.kinds <= {"string", "categorical"}:
        ranks = form.copied(number("uint32"))
        yield encoding("$x.rank('dense')", ranks, "Each label becomes its rank among them.")


def _encode_frame(form: Form, goal: Goal) -> Iterator[Move]:
    if not goal.needs_numbers(form):
        return
    numbers, others = form.numbers, {d.kind for d in form.dtypes - form.numbers}
    if others <= {"string", "categorical"} and form.size():
        dummies = form.some_columns().typed(number("uint8"), *numbers).plus("selected")
        loss = "Each label becomes a column of 0 and 1."
        yield encoding(f"$x.to_dummies(~({_NUMBERS}))", dummies, loss)
    yield from selecting(f"$x.select({_NUMBERS})", form, goal)


def _to_objects(form: Form, goal: Goal) -> Iterator[Move]:
    texts = form.kinds <= {"string", "categorical", "bytes"}
    rows = "$x.rows()" if form.holder == "frame" else "$x.to_list()"
    yield from columnar.objects("$x.to_numpy()" if texts else None, rows, form, goal)


def _to_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    dtype = columnar.exported(form)
    if dtype is None or not goal.wants_array:
        return
    array = form.into("numpy").typed(dtype)
    array = array.but(order="Fortran" if form.holder == "frame" else "C")
    # A selection may have left one column and no null, and such a column is viewed.
    selected = form.has("selected")
    array = array.but(order=None) if selected else array
    if form.has("missing") and form.numeric:
        if has_nan(dtype) and has_nan(goal.dtype or dtype):
            filled, why = array.copied().as_nan(), "Puts NaN for the nulls."
            if selected:
                yield from _read_only(filled, goal, why, None)
            else:
                yield Move("$x.to_numpy()", filled, why, True)
        elif goal.target.name == "numpy":
            yield Move("$x.to_numpy(masked=True)", array.copied(), "Masks the nulls.", None)
    elif form.has("missing") or dtype.kind == "bool" or dtype.unit == "D":
        yield Move("$x.to_numpy()", array.copied().minus("missing"), "Copies the values.", True)
    elif form.has("scattered"):
        why = "Gathers the values into one array."
        yield from _read_only(array.copied(), goal, why, None if selected else True)
    else:
        yield from _read_only(array, goal, "Views the values.", False)


def _read_only(array: Form, goal: Goal, why: str, copies: bool | None) -> Iterator[Move]:
    """`to_numpy`, and again with `writable=True` if the target cannot take what that gives."""
    yield Move("$x.to_numpy()", array.plus("read-only"), why, copies)
    if refusal := goal.objections(array.plus("read-only"), "read-only", "shared"):
        yield Move("$x.to_numpy(writable=True)", array.copied(), refusal, True)


def _widen(form: Form, goal: Goal) -> Iterator[Move]:
    """Bring the columns to one dtype, where the wanted one is not polars's to cast to."""
    if goal.wants_array and form.numeric and form.dtypes and not form.dtype:
        dtype = common_number(form.dtypes)
        if _holds(dtype):
            why = f"Brings the columns to {dtype}."
            yield Move(f"$x.cast({_spell(dtype)})", columnar.cast(form, dtype), why, True)


def _fix_width(form: Form, goal: Goal) -> Iterator[Move]:
    assert form.shape
    if form.has("fixed"):
        yield from _to_numpy(form, goal)
    else:
        why = f"Every list has {form.shape[1]:,} items, so they make an array."
        yield Move(f"$x.list.to_array({form.shape[1]})", form.plus("fixed"), why, None)


def _to_list(form: Form, goal: Goal) -> Iterator[Move]:
    code = "[list(row) for row in $x.iter_rows()]" if form.holder == "frame" else "$x.to_list()"
    yield from listing(code, form, goal, columnar.finer_than_python(form))


def _to_pandas(form: Form, goal: Goal) -> Iterator[Move]:
    yield from columnar.to_pandas("use_pyarrow_extension_array=True", form, goal, None)


def _to_arrow(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.target.name == "pyarrow":
        yield from columnar.exchanging("$x.to_arrow()", form, goal)


def _in_milliseconds(form: Form) -> Form:
    """polars has no seconds, and by itself takes them as milliseconds."""
    coarse = {dtype for dtype in form.dtypes if dtype.unit == "s"}
    finer = (replace(dtype, name=dtype.name.replace("[s", "[ms")) for dtype in coarse)
    return form.typed(*form.dtypes - coarse, *finer)


def _from_arrow(form: Form, goal: Goal) -> Iterator[Move]:
    make = "$pl.DataFrame" if form.holder == "frame" else "$pl.Series"
    yield from columnar.exchanging(f"{make}($x)", _in_milliseconds(form), goal)


def _from_pandas(form: Form, goal: Goal) -> Iterator[Move]:
    yield from to_columns("$pl.from_pandas($x)", _in_milliseconds(form), goal)


def _from_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    masked_records = form.has("masked") and "struct" in form.kinds
    if form.ndim not in (1, 2) or not goal.takes(form) or masked_records:
        return
    after, copies = columnar.from_numpy(form, goal)
    if form.ndim == 1:
        yield Move("$pl.Series($x)", after, "Makes a series.", copies)
    elif form.holder == "frame":
        yield Move("$pl.DataFrame($x)", after, "Makes a column of each field.", None)
    else:
        yield Move("$pl.DataFrame($x, orient='row')", after, "Makes a frame.", copies)


def _from_list(form: Form, goal: Goal) -> Iterator[Move]:
    if built := columnar.from_list(form, goal):
        dtype, after = built
        name = None if dtype in columnar.INFERRED else _spell(dtype)
        if not form.regular:
            name = "$pl.List(" * (form.ndim - 1) + (name or "$pl.String") + ")" * (form.ndim - 1)
        elif form.dtype and dtype.kind != "uint" and form.size() and not form.has("missing"):
            name = None
        yield Move(call("$pl.Series", "$x", dtype=name), after, "Builds a series.", True)
    if form.table and form.table.typed:
        # Unasked, polars settles the columns on the first hundred rows.
        orient = None if form.table.keyed else "'row'"
        code = call("$pl.DataFrame", "$x", orient=orient, infer_schema_length="None")
        yield from tabling(code, form, goal)


def _inspect(value: Any, form: Form, goal: Goal, read: bool) -> Form:
    if form.has("lazy"):
        return form.plus("uncollected")
    columns = value.get_columns() if form.holder == "frame" else [value]
    gappy = [_neutral(column.dtype) for column in columns if column.null_count()]
    form = columnar.with_nulls(form, gappy)
    if form.holder == "series" and form.kinds == {"list"} and goal.wants_array:
        return _inspect_lists(value, form, read)
    if form.dtype and columnar.exported(form) and form.size():
        with contextlib.suppress(RuntimeError):  # which is how polars says that it would copy
            value.to_numpy(allow_copy=False)
            return form
    return form.plus("scattered")


def _inspect_lists(series: Any, form: Form, read: bool) -> Form:
    item, width = _neutral(series.dtype.inner), getattr(series.dtype, "size", None)
    lists = form.but(holder="lists").of_columns([item]).plus_those(fixed=width)
    if read and not width and len(series) and is_number(item):
        lengths = series.list.len()
        width = lengths.min() if lengths.min() == lengths.max() else None
    if width and is_number(item) and not form.has("missing") and not series.explode().null_count():
        return lists.but(shape=(len(series), width)).plus_those(scattered=series.n_chunks() > 1)
    return form.but(holder="objects")


def _contents(series: Any, form: Form) -> Any:
    if form.holder == "objects":
        return columnar.rows(series, lambda part: part.to_list())
    return [series.explode()] if form.holder == "lists" else series


def _recast(columns: list[Recast]) -> str:
    return f"$x.cast({{{', '.join(f'{c.key}: {_spell(c.dtype)}' for c in columns)}}})"


def _trap(form: Form, goal: Goal) -> Trap | None:
    if form.library != "polars":
        return None
    if form.holder == "lists" and not form.has("fixed"):
        if goal.target.name == "torch":
            return Trap("$x.to_torch()", "raises TypeError on a List column")
        return Trap("$x.to_numpy()", "gives an array of arrays")
    if goal.wants_array and form.holder == "frame" and form.numeric and len(form.dtypes) > 1:
        return Trap("$x.to_numpy()", through=FLOAT64) if FLOAT64 in form.dtypes else None
    return columnar.trap(form, goal, "$x.to_numpy()")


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
    trap=_trap,
    recast=_recast,
    table="$pl.DataFrame($x)",
    joins={"concat": "$pl.concat($x)"},
)
