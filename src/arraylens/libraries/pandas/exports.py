"""The steps by which values leave pandas. This module does not import pandas."""

from collections.abc import Iterator

from arraylens.core.dtype import BOOL, FLOAT32, FLOAT64, INT64, OBJECT, DType, temporal
from arraylens.libraries.common.convert import columnar
from arraylens.libraries.common.convert.fallbacks import common_number, has_nan, nan_carrier
from arraylens.libraries.common.convert.shared_steps import (
    INEXACT_DECIMALS,
    call,
    encoding,
    listing,
    selecting,
    unzoning,
    zero_filling,
)
from arraylens.libraries.common.convert.state import Form
from arraylens.libraries.common.convert.steps import Goal, Move, Trap
from arraylens.libraries.numpy import convert as numpy
from arraylens.libraries.pandas.version import copies_on_write, is_3


def _export(form: Form, goal: Goal, dtype: DType, nan: bool = False) -> Iterator[Move]:
    """`to_numpy`, and again with `copy=True` if the target cannot take what that gives."""
    cast, masked = dtype != form.dtype, form.has("nullable")
    name = repr(dtype.name) if cast or masked else None
    fill = "$np.nan" if nan and masked else None
    array = form.into("numpy").as_nan().minus("scattered")
    own = array.copied(dtype if cast else None)
    why = goal.why_cast(form, dtype) if cast else "Takes the values."
    code = call("$x.to_numpy", name, na_value=fill)
    guard = ("read-only",) if copies_on_write() or form.has("arrow") else ()
    if not (cast or form.has("scattered")):
        first = Move(code, array.plus(*guard), "Views the values.")
    elif form.has("may-view"):
        first = Move(code, array.typed(dtype).plus(*guard), why, None)
    elif (
        form.has("blocks")
        or not form.dtype
        or (cast and form.ndim == 1)
        or (fill and form.surely_missing)
    ):
        first = Move(code, own, why, True)
    elif cast:  # pandas marks even this new array read-only
        first = Move(code, own.plus(*guard), why, True)
    else:
        first = Move(code, array.plus(*guard), why, None)
    yield first
    if refusal := goal.objections(first.form, "read-only", "shared", "reversed", "odd-strides"):
        code = call("$x.to_numpy", name, na_value=fill, copy="True")
        yield Move(code, own, f"{why} {refusal}" if cast else refusal, True)


def _zero(form: Form) -> object:
    """The zero that every column takes. A nullable one refuses 0 for False, and False for 0."""
    return False if form.kinds == {"bool"} else None if "bool" in form.kinds else 0


def _numbers(form: Form, goal: Goal) -> Iterator[Move]:
    gaps = form.has("missing")
    if not (goal.wants_array and form.numeric) or goal.dtype == OBJECT:
        return
    if gaps and form.has("coded"):
        return
    for dtype in goal.endings(form) or [FLOAT64]:
        if not numpy.casts_quietly(form, goal, dtype) or numpy.is_extra(dtype):
            common = common_number(form.dtypes)  # the cast is left to a later step
            dtype = nan_carrier(common) if gaps and has_nan(dtype) else common
        if not gaps or (has_nan(dtype) and has_nan(goal.dtype or dtype)):
            yield from _export(form, goal, dtype, gaps)
        elif goal.target.name == "numpy" and _zero(form) is not None:
            data = f"$x.fillna({_zero(form)}).to_numpy({dtype.name!r})"
            if form.kinds <= {"int", "uint"} and is_3():  # 2 writes into Arrow's buffer
                data = f"$x.to_numpy({dtype.name!r}, na_value=0)"
            code, masked = f"$np.ma.array({data}, mask=$x.isna())", form.into("numpy").copied(dtype)
            yield Move(code, masked, "Masks the missing values.", form.surely_missing or None)


def _others(form: Form, goal: Goal) -> Iterator[Move]:
    dtype = form.dtype
    if not goal.wants_array:
        return
    if dtype and dtype.unit and not dtype.zone and not form.has("arrow") and goal.dtype != OBJECT:
        yield from _export(form, goal, dtype)
    elif goal.allows_objects(form):
        fill = "None" if form.numeric and form.has("missing") else None
        code = call("$x.to_numpy", "object", na_value=fill)
        objects = form.into("numpy").copied(OBJECT).minus("missing")
        copies = None if form.kinds & {"object", "string"} else True
        yield Move(code, objects, "Makes Python objects, which keep every value.", copies)


def _fill(form: Form, goal: Goal) -> Iterator[Move]:
    if not form.has("coded") and _zero(form) is not None:
        yield from zero_filling(f"$x.fillna({_zero(form)})", form, goal)


def _drop_zone(form: Form, goal: Goal) -> Iterator[Move]:
    dtype = form.dtype
    if dtype and dtype.zone and dtype.unit and goal.wants_array:
        naive = form.typed(temporal("datetime", dtype.unit)).minus("scattered")
        yield unzoning("$x.dt.tz_convert(None)", naive, dtype.zone)


def parse(form: Form, goal: Goal) -> Iterator[Move]:
    """Read numbers out of a column of numerals, decimals, or numbers with stray text."""
    floats = has_nan(goal.dtype) if goal.dtype else goal.wants_array
    if not (floats and goal.encodes and form.has("numerals", "decimals")):
        return
    dtype = FLOAT32 if goal.dtype == FLOAT32 else FLOAT64
    after = Form("pandas", "series", frozenset([dtype]), form.shape, traits=frozenset(["as-nan"]))
    code = f"$pd.to_numeric($x, errors='coerce').astype({dtype.name!r})"
    if goal.wants_array:
        after = after.into("numpy")
        code = f"$np.array($pd.to_numeric($x, errors='coerce'), {numpy.spell(dtype)})"
    move = Move(code, after, "Reads each item as a number.", True, label="to_numeric")
    if form.has("decimals"):
        yield move._replace(may_lose=INEXACT_DECIMALS)
    else:
        yield move._replace(loses="Text that is not a number becomes NaN.")


def _encode_series(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.needs_numbers(form) and form.kinds <= {"string", "categorical"}:
        codes = form.into("numpy").copied(INT64).minus("missing")
        code = "$x.cat.codes.to_numpy('int64')" if form.has("categorical") else "$x.factorize()[0]"
        yield encoding(code, codes, "Each label becomes a code, and a missing one -1.")


def _encode_frame(form: Form, goal: Goal) -> Iterator[Move]:
    if not goal.needs_numbers(form):
        return
    form, others = form.minus("blocks"), {d.kind for d in form.dtypes - form.numbers}
    if others <= {"string", "categorical"} and not form.has("arrow", "odd-labels"):
        loss = "Each label becomes a column of 0 and 1, after the other columns."
        # Where every label is missing it adds no column, and what is left may be a view.
        dummies = form.some_columns().typed(BOOL, *form.numbers).plus("may-view")
        yield encoding("$pd.get_dummies($x)", dummies, loss)._replace(copies=None)
    skip = "'timedelta'" if "timedelta" in others else None
    yield from selecting(call("$x.select_dtypes", "['number', 'bool']", exclude=skip), form, goal)


def _to_list(form: Form, goal: Goal) -> Iterator[Move]:
    if form.has("missing") and form.numeric:
        code = "$x.to_numpy(object, na_value=None).tolist()"
    elif form.has("missing"):
        code = "$x.astype(object).where($x.notna(), None).to_numpy().tolist()"
    elif form.holder == "frame":
        code = f"$x.to_numpy({'' if form.dtype and form.numeric else 'object'}).tolist()"
    else:
        code = "$x.tolist()"
    yield from listing(code, form, goal)


def _for_arrow(form: Form, goal: Goal) -> Iterator[Move]:
    """What polars and Arrow ask of columns before they take them."""
    if not goal.target.tabular or goal.target is goal.source:
        return
    if form.has("odd-labels"):
        code = "$x.set_axis([f'{name}_{i}' for i, name in enumerate($x.columns)], axis=1)"
        why = f"{goal.target.title} needs a distinct string to name each column."
        yield Move(code, form.minus("odd-labels"), why, not copies_on_write())
    if form.has("sparse") and (form.holder == "series" or not form.has("dense")):
        dense = form.copied().minus("sparse")
        yield Move("$x.sparse.to_dense()", dense, "Writes out the fill values too.", None)


def to_columns(code: str, form: Form, goal: Goal) -> Iterator[Move]:
    """The step by which polars or Arrow takes a series or a frame."""
    if not goal.takes(form) or form.has("odd-labels", "sparse", "swapped"):
        return
    why = "Takes the columns."
    if "float" in form.kinds:
        why += " NaN becomes null, since pandas means it as missing."
    if form.has("labelled"):
        why += " The index is left behind; .reset_index() would keep it."
    copies = None
    if form.kinds <= {"int", "uint", "float"} and not form.has("strided"):
        copies = False
    elif form.kinds == {"bool"} and not form.has("arrow"):
        copies = True  # a byte becomes a bit
    doubt = f"{goal.target.title} picks a type for Python's objects, and may change or refuse them."
    after = columnar.taken(form, goal).plus("missing")
    yield Move(code, after, why, copies, may_lose=doubt if form.has("guessed") else "")


def trap(form: Form, goal: Goal) -> Trap | None:
    """What goes wrong when people take a frame's or a series's values."""
    series, dtype = form.holder == "series", form.dtype
    if form.holder == "objects":
        return Trap("$x.to_numpy()", "gives an array of Python objects")
    if series and dtype and dtype.zone and not form.has("arrow"):
        return Trap("$x.values", "shifts the times to UTC, and drops the zone")
    if not form.dtypes or not form.numeric:
        return None
    if not dtype and "bool" in form.kinds:
        return Trap("$x.to_numpy()", "gives Python objects, since booleans stand beside numbers")
    if not dtype and not form.has("nullable"):
        return Trap("$x.to_numpy()", through=common_number(form.dtypes))
    if series and form.surely_missing and form.kinds <= {"int", "uint"}:
        return Trap("$x.to_numpy()", through=FLOAT64)
    unusual = form.has("scattered", "reversed", "swapped", "odd-strides")
    if goal.target.name == "torch" and dtype and not unusual:
        problem = "warns once, and lets torch write to memory that pandas shares"
        return Trap("$torch.from_numpy($x.to_numpy())", problem)
    return None


ARRAY_STEPS = (_numbers, _others, _to_list)
SERIES_STEPS = (*ARRAY_STEPS, _for_arrow, _fill, _drop_zone, parse, _encode_series)
FRAME_STEPS = (*ARRAY_STEPS, _for_arrow, _fill, _encode_frame)
