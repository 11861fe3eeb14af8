"""The steps to and from nested lists."""

from collections.abc import Iterator
from typing import Any

from arraylens.core.dtype import OBJECT
from arraylens.libraries.builtins.records import table_of
from arraylens.libraries.builtins.rows import form_of_rows, form_of_sequence
from arraylens.libraries.common.convert.fallbacks import common_number, has_nan, nan_carrier
from arraylens.libraries.common.convert.shared_steps import call, listing, padding, zero_filling
from arraylens.libraries.common.convert.state import DATE, DAYS, Form
from arraylens.libraries.common.convert.steps import Converter, Goal, Move, Trap
from arraylens.libraries.numpy import convert as numpy


def _inspect(value: Any, form: Form, goal: Goal, read: bool) -> Form:
    if form.holder == "scalar":
        return form_of_rows([value], 1).but(shape=())
    if form.holder != "list":
        return form
    form = form_of_sequence(value, read).plus_those(unlisted=not isinstance(value, list))
    return form.but(table=table_of(value, form, read)) if goal.target.tabular else form


def _to_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    if not form.regular or form.has("unlike") or goal.target is CONVERTER:
        return
    array = form.into("numpy").copied(order="C")
    if form.numeric:
        natural = common_number(form.dtypes)
        plain = nan_carrier(natural) if form.has("missing") else natural
        for dtype in goal.endings(form) or [plain]:
            marks_gaps = has_nan(dtype) or not form.has("missing")
            direct = dtype not in goal.overflows and numpy.casts_quietly(form, goal, dtype)
            dtype = dtype if direct and marks_gaps and not numpy.is_extra(dtype) else plain
            named = dtype != natural or form.has("missing", "huge") or "uint" in form.kinds
            code = call("$np.array", "$x", dtype=numpy.spell(dtype) if named else None)
            why = f"Builds an array of {dtype}{', with NaN for None' * form.has('missing')}."
            built = array.minus("missing") if dtype == OBJECT else array.as_nan()
            yield Move(code, built.typed(dtype), why, True)
    elif form.dtype and form.dtype.unit and not form.has("arrays"):
        times = array.typed(unit := DAYS if form.dtype == DATE else form.dtype).minus("missing")
        yield Move(f"$np.array($x, {numpy.spell(unit)})", times, "Builds an array of times.", True)
    elif form.dtype and form.dtype != OBJECT and not form.has("missing", "nul"):
        yield Move("$np.array($x)", array, "Builds an array.", True)
        return
    if goal.wants_array and goal.allows_objects(form):
        objects = array.typed(OBJECT).minus("missing")
        yield Move("$np.array($x, dtype=object)", objects, "Keeps the Python objects.", True)


def _pad(form: Form, goal: Goal) -> Iterator[Move]:
    if form.longest and form.numeric and not form.has("missing") and goal.wants_array:
        dtype = common_number(form.dtypes)
        widths = f"(0, {form.longest} - len(row))"
        if form.ndim > 2:
            widths = f"[{widths}{', (0, 0)' * (form.ndim - 2)}]"
        row = (
            "row" if form.has("arrays") and form.dtype else f"$np.array(row, {numpy.spell(dtype)})"
        )
        code = f"$np.stack([$np.pad({row}, {widths}) for row in $x])"
        yield padding(code, form.into("numpy").copied(dtype).but(order=None))


def _from_buffer(form: Form, goal: Goal) -> Iterator[Move]:
    yield Move("$np.asarray(memoryview($x))", form.into("numpy"), "Views the buffer as an array.")


def _fill(form: Form, goal: Goal) -> Iterator[Move]:
    row = f"[{False if form.kinds == {'bool'} else 0} if item is None else item for item in {{}}]"
    if form.regular and not form.has("arrays") and form.ndim in (1, 2):
        code = row.format("$x") if form.ndim == 1 else f"[{row.format('row')} for row in $x]"
        yield from zero_filling(code, form, goal)


def _items_to_lists(form: Form, goal: Goal) -> Iterator[Move]:
    if form.has("unlike"):
        return
    if form.has("arrays") and form.regular and form.dtype:
        yield from listing("$np.array($x).tolist()", form, goal)
    elif not form.has("arrays") and form.holder == "list":
        for move in listing("list($x)", form, goal):
            yield move._replace(why="Puts the items in a list.", label="list")
    elif form.depth == 1:
        item = "item" if form.holder == "stack" else "$np.asarray(item)"
        yield from listing(f"[{item}.tolist() for item in $x]", form, goal)


def _trap(form: Form, goal: Goal) -> Trap | None:
    if form.holder == "list" and goal.target.name == "numpy" and form.numeric and form.regular:
        if form.has("missing"):
            return Trap("$np.array($x)", "gives Python objects, on account of None")
        if len(form.dtypes) > 1 and not form.has("huge"):
            return Trap("$np.array($x)", through=common_number(form.dtypes))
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
    trap=_trap,
)
