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
from arraylens.libraries.common.convert.state import ValueState
from arraylens.libraries.common.convert.steps import ConversionStep, Goal, KnownPitfall
from arraylens.libraries.numpy import convert as numpy
from arraylens.libraries.pandas.version import copies_on_write, is_3


def _export(
    state: ValueState, goal: Goal, dtype: DType, nan: bool = False
) -> Iterator[ConversionStep]:
    """`to_numpy`, and again with `copy=True` if the target cannot take what that gives."""
    cast, masked = dtype != state.dtype, state.has("nullable")
    name = repr(dtype.name) if cast or masked else None
    fill = "$np.nan" if nan and masked else None
    array = state.into("numpy").as_nan().minus("scattered")
    own = array.copied(dtype if cast else None)
    why = goal.why_cast(state, dtype) if cast else "Takes the values."
    code = call("$x.to_numpy", name, na_value=fill)
    guard = ("read-only",) if copies_on_write() or state.has("arrow") else ()
    if not (cast or state.has("scattered")):
        first = ConversionStep(code, array.plus(*guard), "Views the values.")
    elif state.has("may-view"):
        first = ConversionStep(code, array.typed(dtype).plus(*guard), why, None)
    elif (
        state.has("blocks")
        or not state.dtype
        or (cast and state.ndim == 1)
        or (fill and state.surely_missing)
    ):
        first = ConversionStep(code, own, why, True)
    elif cast:  # pandas marks even this new array read-only
        first = ConversionStep(code, own.plus(*guard), why, True)
    else:
        first = ConversionStep(code, array.plus(*guard), why, None)
    yield first
    if refusal := goal.objections(first.state, "read-only", "shared", "reversed", "odd-strides"):
        code = call("$x.to_numpy", name, na_value=fill, copy="True")
        yield ConversionStep(code, own, f"{why} {refusal}" if cast else refusal, True)


def _zero(state: ValueState) -> object:
    """The zero that every column takes. A nullable one refuses 0 for False, and False for 0."""
    return False if state.kinds == {"bool"} else None if "bool" in state.kinds else 0


def _numbers(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    gaps = state.has("missing")
    if not (goal.wants_array and state.numeric) or goal.dtype == OBJECT:
        return
    if gaps and state.has("coded"):
        return
    for dtype in goal.target_dtypes(state) or [FLOAT64]:
        if not numpy.casts_quietly(state, goal, dtype) or numpy.is_extra(dtype):
            common = common_number(state.dtypes)  # the cast is left to a later step
            dtype = nan_carrier(common) if gaps and has_nan(dtype) else common
        if not gaps or (has_nan(dtype) and has_nan(goal.dtype or dtype)):
            yield from _export(state, goal, dtype, gaps)
        elif goal.target.name == "numpy" and _zero(state) is not None:
            data = f"$x.fillna({_zero(state)}).to_numpy({dtype.name!r})"
            if state.kinds <= {"int", "uint"} and is_3():  # 2 writes into Arrow's buffer
                data = f"$x.to_numpy({dtype.name!r}, na_value=0)"
            code, masked = (
                f"$np.ma.array({data}, mask=$x.isna())",
                state.into("numpy").copied(dtype),
            )
            yield ConversionStep(
                code, masked, "Masks the missing values.", state.surely_missing or None
            )


def _others(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    dtype = state.dtype
    if not goal.wants_array:
        return
    if dtype and dtype.unit and not dtype.zone and not state.has("arrow") and goal.dtype != OBJECT:
        yield from _export(state, goal, dtype)
    elif goal.allows_objects(state):
        fill = "None" if state.numeric and state.has("missing") else None
        code = call("$x.to_numpy", "object", na_value=fill)
        objects = state.into("numpy").copied(OBJECT).minus("missing")
        copies = None if state.kinds & {"object", "string"} else True
        yield ConversionStep(code, objects, "Makes Python objects, which keep every value.", copies)


def _fill(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if not state.has("coded") and _zero(state) is not None:
        yield from zero_filling(f"$x.fillna({_zero(state)})", state, goal)


def _drop_zone(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    dtype = state.dtype
    if dtype and dtype.zone and dtype.unit and goal.wants_array:
        naive = state.typed(temporal("datetime", dtype.unit)).minus("scattered")
        yield unzoning("$x.dt.tz_convert(None)", naive, dtype.zone)


def parse(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """Read numbers out of a column of numerals, decimals, or numbers with stray text."""
    floats = has_nan(goal.dtype) if goal.dtype else goal.wants_array
    if not (floats and goal.encodes and state.has("numerals", "decimals")):
        return
    dtype = FLOAT32 if goal.dtype == FLOAT32 else FLOAT64
    after = ValueState(
        "pandas", "series", frozenset([dtype]), state.shape, traits=frozenset(["as-nan"])
    )
    code = f"$pd.to_numeric($x, errors='coerce').astype({dtype.name!r})"
    if goal.wants_array:
        after = after.into("numpy")
        code = f"$np.array($pd.to_numeric($x, errors='coerce'), {numpy.spell(dtype)})"
    step = ConversionStep(code, after, "Reads each item as a number.", True, label="to_numeric")
    if state.has("decimals"):
        yield step._replace(may_lose=INEXACT_DECIMALS)
    else:
        yield step._replace(loses="Text that is not a number becomes NaN.")


def _encode_series(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if goal.needs_numbers(state) and state.kinds <= {"string", "categorical"}:
        codes = state.into("numpy").copied(INT64).minus("missing")
        code = "$x.cat.codes.to_numpy('int64')" if state.has("categorical") else "$x.factorize()[0]"
        yield encoding(code, codes, "Each label becomes a code, and a missing one -1.")


def _encode_frame(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if not goal.needs_numbers(state):
        return
    state, others = state.minus("blocks"), {d.kind for d in state.dtypes - state.numbers}
    if others <= {"string", "categorical"} and not state.has("arrow", "odd-labels"):
        loss = "Each label becomes a column of 0 and 1, after the other columns."
        # Where every label is missing it adds no column, and what is left may be a view.
        dummies = state.some_columns().typed(BOOL, *state.numbers).plus("may-view")
        yield encoding("$pd.get_dummies($x)", dummies, loss)._replace(copies=None)
    skip = "'timedelta'" if "timedelta" in others else None
    yield from selecting(call("$x.select_dtypes", "['number', 'bool']", exclude=skip), state, goal)


def _to_list(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if state.has("missing") and state.numeric:
        code = "$x.to_numpy(object, na_value=None).tolist()"
    elif state.has("missing"):
        code = "$x.astype(object).where($x.notna(), None).to_numpy().tolist()"
    elif state.holder == "frame":
        code = f"$x.to_numpy({'' if state.dtype and state.numeric else 'object'}).tolist()"
    else:
        code = "$x.tolist()"
    yield from listing(code, state, goal)


def _for_arrow(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """The steps that prepare columns for polars and Arrow."""
    if not goal.target.tabular or goal.target is goal.source:
        return
    if state.has("odd-labels"):
        code = "$x.set_axis([f'{name}_{i}' for i, name in enumerate($x.columns)], axis=1)"
        why = f"{goal.target.title} needs a distinct string to name each column."
        yield ConversionStep(code, state.minus("odd-labels"), why, not copies_on_write())
    if state.has("sparse") and (state.holder == "series" or not state.has("dense")):
        dense = state.copied().minus("sparse")
        yield ConversionStep("$x.sparse.to_dense()", dense, "Writes out the fill values too.", None)


def to_columns(code: str, state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """The step by which polars or Arrow takes a series or a frame."""
    if not goal.takes(state) or state.has("odd-labels", "sparse", "swapped"):
        return
    why = "Takes the columns."
    if "float" in state.kinds:
        why += " NaN becomes null, since pandas means it as missing."
    if state.has("labelled"):
        why += " The index is left behind; .reset_index() would keep it."
    copies = None
    if state.kinds <= {"int", "uint", "float"} and not state.has("strided"):
        copies = False
    elif state.kinds == {"bool"} and not state.has("arrow"):
        copies = True  # a byte becomes a bit
    doubt = f"{goal.target.title} picks a type for Python's objects, and may change or refuse them."
    after = columnar.taken(state, goal).plus("missing")
    yield ConversionStep(code, after, why, copies, may_lose=doubt if state.has("guessed") else "")


def pitfall(state: ValueState, goal: Goal) -> KnownPitfall | None:
    """The usual line for a frame's or a series's values, if it goes wrong."""
    series, dtype = state.holder == "series", state.dtype
    if state.holder == "objects":
        return KnownPitfall("$x.to_numpy()", "gives an array of Python objects")
    if series and dtype and dtype.zone and not state.has("arrow"):
        return KnownPitfall("$x.values", "shifts the times to UTC, and drops the zone")
    if not state.dtypes or not state.numeric:
        return None
    if not dtype and "bool" in state.kinds:
        return KnownPitfall(
            "$x.to_numpy()", "gives Python objects, since booleans stand beside numbers"
        )
    if not dtype and not state.has("nullable"):
        return KnownPitfall("$x.to_numpy()", through=common_number(state.dtypes))
    if series and state.surely_missing and state.kinds <= {"int", "uint"}:
        return KnownPitfall("$x.to_numpy()", through=FLOAT64)
    unusual = state.has("scattered", "reversed", "swapped", "odd-strides")
    if goal.target.name == "torch" and dtype and not unusual:
        problem = "warns once, and lets torch write to memory that pandas shares"
        return KnownPitfall("$torch.from_numpy($x.to_numpy())", problem)
    return None


ARRAY_STEPS = (_numbers, _others, _to_list)
SERIES_STEPS = (*ARRAY_STEPS, _for_arrow, _fill, _drop_zone, parse, _encode_series)
FRAME_STEPS = (*ARRAY_STEPS, _for_arrow, _fill, _encode_frame)
