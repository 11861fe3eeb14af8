"""The steps to and from nested lists."""

from collections.abc import Iterator
from typing import Any

from arraylens.core.dtype import OBJECT
from arraylens.libraries.builtins.records import table_of
from arraylens.libraries.builtins.rows import state_of_rows, state_of_sequence
from arraylens.libraries.common.convert.fallbacks import common_number, has_nan, nan_carrier
from arraylens.libraries.common.convert.shared_steps import call, listing, padding, zero_filling
from arraylens.libraries.common.convert.state import DATE, DAYS, ValueState
from arraylens.libraries.common.convert.steps import ConversionStep, Converter, Goal, KnownPitfall
from arraylens.libraries.numpy import convert as numpy


def _inspect(value: Any, state: ValueState, goal: Goal, read: bool) -> ValueState:
    if state.holder == "scalar":
        return state_of_rows([value], 1).replace(shape=())
    if state.holder != "list":
        return state
    state = state_of_sequence(value, read).plus_those(unlisted=not isinstance(value, list))
    return state.replace(table=table_of(value, state, read)) if goal.target.tabular else state


def _to_numpy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if not state.regular or state.has("unlike") or goal.target is CONVERTER:
        return
    array = state.into("numpy").copied(order="C")
    if state.numeric:
        natural = common_number(state.dtypes)
        plain = nan_carrier(natural) if state.has("missing") else natural
        for dtype in goal.target_dtypes(state) or [plain]:
            marks_gaps = has_nan(dtype) or not state.has("missing")
            direct = dtype not in goal.overflows and numpy.casts_quietly(state, goal, dtype)
            dtype = dtype if direct and marks_gaps and not numpy.is_extra(dtype) else plain
            named = dtype != natural or state.has("missing", "huge") or "uint" in state.kinds
            code = call("$np.array", "$x", dtype=numpy.spell(dtype) if named else None)
            why = f"Builds an array of {dtype}{', with NaN for None' * state.has('missing')}."
            built = array.minus("missing") if dtype == OBJECT else array.as_nan()
            yield ConversionStep(code, built.typed(dtype), why, True)
    elif state.dtype and state.dtype.unit and not state.has("arrays"):
        times = array.typed(unit := DAYS if state.dtype == DATE else state.dtype).minus("missing")
        yield ConversionStep(
            f"$np.array($x, {numpy.spell(unit)})", times, "Builds an array of times.", True
        )
    elif state.dtype and state.dtype != OBJECT and not state.has("missing", "nul"):
        yield ConversionStep("$np.array($x)", array, "Builds an array.", True)
        return
    if goal.wants_array and goal.allows_objects(state):
        objects = array.typed(OBJECT).minus("missing")
        yield ConversionStep(
            "$np.array($x, dtype=object)", objects, "Keeps the Python objects.", True
        )


def _pad(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if state.longest and state.numeric and not state.has("missing") and goal.wants_array:
        dtype = common_number(state.dtypes)
        widths = f"(0, {state.longest} - len(row))"
        if state.ndim > 2:
            widths = f"[{widths}{', (0, 0)' * (state.ndim - 2)}]"
        row = (
            "row"
            if state.has("arrays") and state.dtype
            else f"$np.array(row, {numpy.spell(dtype)})"
        )
        code = f"$np.stack([$np.pad({row}, {widths}) for row in $x])"
        yield padding(code, state.into("numpy").copied(dtype).replace(order=None))


def _from_buffer(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    yield ConversionStep(
        "$np.asarray(memoryview($x))", state.into("numpy"), "Views the buffer as an array."
    )


def _fill(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    row = f"[{False if state.kinds == {'bool'} else 0} if item is None else item for item in {{}}]"
    if state.regular and not state.has("arrays") and state.ndim in (1, 2):
        code = row.format("$x") if state.ndim == 1 else f"[{row.format('row')} for row in $x]"
        yield from zero_filling(code, state, goal)


def _items_to_lists(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if state.has("unlike"):
        return
    if state.has("arrays") and state.regular and state.dtype:
        yield from listing("$np.array($x).tolist()", state, goal)
    elif not state.has("arrays") and state.holder == "list":
        for step in listing("list($x)", state, goal):
            yield step._replace(why="Puts the items in a list.", label="list")
    elif state.depth == 1:
        item = "item" if state.holder == "stack" else "$np.asarray(item)"
        yield from listing(f"[{item}.tolist() for item in $x]", state, goal)


def _pitfall(state: ValueState, goal: Goal) -> KnownPitfall | None:
    if state.holder == "list" and goal.target.name == "numpy" and state.numeric and state.regular:
        if state.has("missing"):
            return KnownPitfall("$np.array($x)", "gives Python objects, on account of None")
        if len(state.dtypes) > 1 and not state.has("huge"):
            return KnownPitfall("$np.array($x)", through=common_number(state.dtypes))
    return None


CONVERTER: Converter = Converter(
    "builtins",
    "a list",
    {},
    lambda dtype: dtype.kind != "quantized",
    {
        ("builtins", "list"): (_to_numpy, _fill, _pad, _items_to_lists),
        ("builtins", "array"): (_from_buffer,),
        ("*", "stack"): (_items_to_lists,),
    },
    holders=("list",),
    synonyms=("list", "lists", "python"),
    refuses=("arrays", "unlisted", "unlike"),
    inspect=_inspect,
    pitfall=_pitfall,
)
