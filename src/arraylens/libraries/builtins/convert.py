"""The steps to and from nested lists."""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from types import NoneType
from typing import Any

from arraylens.libraries.builtins.leaves import Lengths, leaves
from arraylens.libraries.builtins.scalars import FIXED_DTYPES, int_dtype
from arraylens.libraries.common.forms import TEXT, Form, form_of
from arraylens.libraries.common.moves import (
    Goal,
    Library,
    Move,
    Trap,
    call,
    listing,
    padding,
    zero_filling,
)
from arraylens.libraries.common.numbers import common_number, has_nan, nan_carrier
from arraylens.libraries.numpy import convert as numpy
from arraylens.libraries.registry import adapter_for
from arraylens.model.dtype import FLOAT64, INT64, OBJECT, UINT64, DType

_PLAIN: dict[type, DType] = {**FIXED_DTYPES, str: TEXT}
_sort_of = attrgetter("dtype", "shape", "strides", "device", "writeable", "requires_grad", "flags")


def form_of_rows(rows: Iterable[Any], length: int) -> Form:
    """The form of a list of these rows, read to the last item."""
    lengths: Lengths = {0: {length}}
    dtypes: set[DType] = set()
    ends: set[int] = set()
    traits: set[str] = set()
    items: set[tuple[int, Form | None]] = set()
    records = True
    for depth, batch, classes in leaves(rows, lengths):
        records &= depth == 1 and classes == {dict}
        for cls in classes:
            those: list[Any] = (
                batch if len(classes) == 1 else [item for item in batch if type(item) is cls]
            )
            if cls is NoneType:
                traits.add("missing")
            elif cls is int:
                ends |= {min(those), max(those)}
            elif cls is str and any(text.endswith("\0") for text in those):
                dtypes.add(OBJECT)  # NumPy's strings would drop the NUL
            elif cls in _PLAIN:
                dtypes.add(_PLAIN[cls])
            else:
                items |= {(depth, form) for form in _forms_of(those)}
                continue
            items.add((depth, None))
    if records and items and len(lengths) == 1:
        traits.add("records")
    integers = {int_dtype(end) for end in ends}
    if max(map(abs, ends), default=0) > 2**53:
        traits.add("wide")  # a float may not hold them
    if OBJECT in integers or (UINT64 in integers and min(ends) < 0):
        traits.add("huge")  # no 64-bit dtype holds them all
        integers = {INT64, UINT64} if max(map(abs, ends)) < 2**1023 else {OBJECT}
    dtypes |= integers - {INT64} if UINT64 in integers and "huge" not in traits else integers
    dtypes |= {dtype for _, form in items if form for dtype in form.dtypes}
    form = Form("builtins", "list", frozenset(dtypes or [FLOAT64]), None, traits=frozenset(traits))
    return _with_items(_with_shape(form, lengths, items), items)


def _forms_of(values: list[Any]) -> set[Form]:
    """The distinct forms among values of one class."""
    adapter = adapter_for(type(values[0]))
    sorts = {}
    for value in values:
        found = adapter.describe(value, False)
        if found.kind not in ("array", "scalar", "series") or not found.dtype or not found.library:
            return {Form("builtins", "scalar", frozenset([OBJECT]), ())}
        sorts[_sort_of(found)] = found
        if found.kind == "scalar" and found.dtype.format:
            break  # the class settles the dtype
    return {form_of(found)._replace(order=None) for found in sorts.values()}


def _with_shape(form: Form, lengths: Lengths, items: set[tuple[int, Form | None]]) -> Form:
    depths = set()
    for depth, item in items:
        shape: Any = item.shape or () if item else ()
        depths.add(depth + len(shape))
        for axis, length in enumerate(shape, depth):
            lengths.setdefault(axis, set()).add(length)
    shape = tuple(min(found) if len(found) == 1 else None for _, found in sorted(lengths.items()))
    if depths - {len(shape)}:
        return form.plus("ragged")
    if None not in shape:
        return form._replace(shape=shape)
    longest = max(lengths[1]) if None not in shape[2:] else 0
    return form._replace(shape=shape, longest=longest).plus("ragged")


def _with_items(form: Form, items: set[tuple[int, Form | None]]) -> Form:
    """A list of nothing but one library's dense arrays is that library's to stack."""
    arrays = [item for _, item in items if item and item.library != "builtins"]
    if not arrays:
        return form
    places = {(depth, item and (item.library, item.device)) for depth, item in items}
    traits = {trait for item in arrays for trait in item.traits}
    if "masked" in traits or any(item.holder == "sparse" for item in arrays):
        return form.typed(OBJECT)
    if places == {(1, (arrays[0].library, arrays[0].device))} and form.dtype:
        form = form._replace(row=arrays[0].plus(*traits))
    if len(places) == 1 and arrays[0].library in ("torch", "jax", "cupy"):
        stack = form._replace(library=arrays[0].library, holder="stack", device=arrays[0].device)
        return stack._replace(depth=places.pop()[0]).plus(*traits & {"grad"})
    on_host = all(item.device == "cpu" and not item.has("grad", "conj", "neg") for item in arrays)
    return form.plus("arrays") if on_host else form.typed(OBJECT)


def _inspect(value: Any, form: Form, goal: Goal, read: bool) -> Form:
    if form.holder == "scalar":
        return form_of_rows([value], 1)._replace(shape=())
    if type(value) is range and value:
        return form_of_rows((value[0], value[-1]), len(value)).plus("range")
    return form_of_rows(value, len(value)) if form.holder == "list" else form


def _to_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    if not form.regular or goal.target is LIBRARY:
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
    elif form.dtype and form.dtype != OBJECT and not form.has("missing"):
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
        yield padding(code, form.into("numpy").copied(dtype)._replace(order=None))


def _from_buffer(form: Form, goal: Goal) -> Iterator[Move]:
    yield Move("$np.asarray(memoryview($x))", form.into("numpy"), "Views the buffer as an array.")


def _fill(form: Form, goal: Goal) -> Iterator[Move]:
    row = f"[{False if form.kinds == {'bool'} else 0} if item is None else item for item in {{}}]"
    if form.regular and not form.has("arrays") and form.ndim in (1, 2):
        code = row.format("$x") if form.ndim == 1 else f"[{row.format('row')} for row in $x]"
        yield from zero_filling(code, form, goal)


def _items_to_lists(form: Form, goal: Goal) -> Iterator[Move]:
    if form.has("arrays") and form.regular and form.dtype:
        yield from listing("$np.array($x).tolist()", form, goal)
    elif form.depth == 1 and (form.holder == "stack" or form.has("arrays")):
        item = "item" if form.holder == "stack" else "$np.asarray(item)"
        yield from listing(f"[{item}.tolist() for item in $x]", form, goal)


def _trap(form: Form, goal: Goal) -> Trap | None:
    if form.holder == "list" and goal.target.name == "numpy" and form.numeric and form.regular:
        if form.has("missing"):
            return Trap("$np.array($x)", "gives Python objects, on account of None")
        if len(form.dtypes) > 1 and not form.has("huge"):
            return Trap("$np.array($x)", through=common_number(form.dtypes))
    return None


LIBRARY = Library(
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
    refuses={"arrays": "The items are arrays."},
    inspect=_inspect,
    trap=_trap,
)
