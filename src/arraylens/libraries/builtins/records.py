"""Reads a list of records, such as a training log, for the frame that it makes."""

import contextlib
import itertools
import math
import numbers
from typing import Any, NamedTuple

from arraylens.core.descriptor import MAX_COLUMNS
from arraylens.core.dtype import BOOL, FLOAT64, INT64, OBJECT, UINT64, DType
from arraylens.core.dtype.base import INEXACT_KINDS
from arraylens.core.errors import UnreadableError
from arraylens.core.path import is_literal
from arraylens.libraries.builtins.leaves import sample_of
from arraylens.libraries.builtins.rows import state_of_rows, states_of
from arraylens.libraries.common.convert.columnar import column_dtype
from arraylens.libraries.common.convert.shared_steps import EXAMPLE
from arraylens.libraries.common.convert.state import Records, ValueState
from arraylens.libraries.common.labels import label_text
from arraylens.libraries.common.reading import reader_of


class _Field(NamedTuple):
    """A column, `typed` if Arrow finds its dtype. `loss` is what pandas does to it, if `sure`.

    `boxed` counts the numbers in it that need `.item()`.
    """

    typed: bool
    loss: str = ""
    sure: bool = True
    boxed: int = 0
    arrays: bool = False


def table_of(sequence: Any, state: ValueState, read: bool) -> Records | None:
    """The frame that a list of dicts makes, or one of rows whose fields differ in dtype."""
    rows = list(sample_of(sequence)) if state.has("sampled") else sequence
    if keyed := state.dtype == OBJECT and all(type(row) is dict for row in rows):
        keys = list(dict.fromkeys(itertools.chain.from_iterable(rows)))
    elif _has_fields(state) and all(isinstance(row, list | tuple) for row in rows):
        keys = list(range(len(rows[0])))
    else:
        return None
    frame = ValueState("builtins", "frame", frozenset(), (len(sequence), len(keys)))
    if len(keys) > MAX_COLUMNS:
        doubt = f"With over {MAX_COLUMNS} fields, none was checked for what pandas does to it."
        return Records(frame, keyed, may_lose=doubt)
    fields = {
        key: _field([row.get(key) if keyed else row[key] for row in rows], read, is_literal(key))
        for key in keys
    }
    losses = {
        field.sure: _loss(key, field) for key, field in reversed(fields.items()) if field.loss
    }
    named = not keyed or all(type(key) is str for key in keys)
    return Records(
        frame.plus_those(arrays=any(field.arrays for field in fields.values())),
        keyed,
        named and bool(keys) and all(field.typed for field in fields.values()),
        _unboxing({key: f.boxed == len(sequence) for key, f in fields.items() if f.boxed}, keyed),
        losses.get(True, ""),
        losses.get(False, ""),
    )


def _has_fields(state: ValueState) -> bool:
    narrow = state.ndim == 2 and 0 < (state.size(1) or 0) <= MAX_COLUMNS
    return narrow and state.regular and (len(state.dtypes) > 1 or state.has("unlike"))


def _loss(key: object, field: _Field) -> str:
    effect = field.loss if field.sure else "may change some values; they were not read"
    return f"pandas makes floats of {label_text(key)!r}, which {effect}."


def _unboxing(in_every_row: dict[Any, bool], keyed: bool) -> str:
    """The code of the rows, with Python's numbers under these keys."""
    if not in_every_row:
        return "$x"
    keys = [repr(key).replace("$", "$$") for key in in_every_row]
    item = f"item.item() if key in {{{', '.join(keys)}}} and hasattr(item, 'item') else item"
    if not keyed:
        return f"[[{item} for key, item in enumerate(row)] for row in $x]"
    if not all(in_every_row.values()):
        return f"[{{key: {item} for key, item in row.items()}} for row in $x]"
    return f"[{{**row, {', '.join(f'{key}: row[{key}].item()' for key in keys)}}} for row in $x]"


def _field(items: list[Any], read: bool, unboxes: bool) -> _Field:
    """Unboxes arrays with no axes, and the scalars that inference mangles: narrow or mixed ones.

    They are read only if the worst that their dtypes allow would be a loss.
    """
    foreign = {cls for cls in set(map(type, items)) if cls.__module__ != "builtins"}
    states = {f for cls in foreign for f in states_of(cls, [i for i in items if type(i) is cls])}
    arrays = any(state.holder == "array" for state in states)
    narrow = any((dtype.itemsize or 0) < 4 for state in states for dtype in state.numbers - {BOOL})
    if not (unboxes and (arrays or narrow or len(states) > 1) and all(map(_is_one_number, states))):
        return _Field(False, arrays=True) if arrays else _judged(items)
    plain = [item for item in items if type(item) not in foreign]
    boxed = len(items) - len(plain)
    worst = _judged([*plain, *(_worst(dtype) for state in states for dtype in state.dtypes)])
    if worst.loss and read:
        with contextlib.suppress(UnreadableError):
            values = (reader_of(i).read(()).data.item() if type(i) in foreign else i for i in items)
            return _judged(list(values))._replace(boxed=boxed)
    return worst._replace(sure=False, boxed=boxed)


def _is_one_number(state: ValueState) -> bool:
    """Whether `.item()` gives a number that is just like one of Python's own."""
    fits = state.dtype and state.numeric and any(map(state.dtype.fits_in, (INT64, FLOAT64)))
    absent = state.has("lazy", "masked", "traced", "deleted", "abstract") or state.device == "meta"
    offered = state.holder == "array" or state.library == "numpy"
    return bool(fits) and state.shape == () and offered and not absent


def _worst(dtype: DType) -> float:
    """The value of a dtype that fares worst among floats and gaps."""
    if dtype.is_int:
        return 0 if dtype.fits_in(FLOAT64) else 2**53 + 1
    return math.nan if dtype.is_float else False


def _judged(items: list[Any]) -> _Field:
    state = state_of_rows(items, len(items))
    dtype, gaps = column_dtype(state), state.has("missing")
    if state.ndim != 1 or not (state.regular and state.numeric):
        plain = (state.regular or state.longest) and not state.has("arrays")
        return _Field(bool(plain) and dtype not in (None, UINT64))
    real = state.kinds <= {"int", "uint", "float"} and all(
        own.fits_in(INT64) or own.fits_in(FLOAT64) for own in state.dtypes
    )
    typed, inexact = real or dtype not in (None, UINT64), state.kinds & {*INEXACT_KINDS}
    if "bool" in state.kinds or state.has("huge"):  # pandas keeps the objects
        return _Field(typed)
    if (gaps or inexact) and state.kinds != inexact and state.has("wide", "arrays"):
        wide = [int(i) for i in items if isinstance(i, numbers.Integral) and abs(int(i)) > 2**53]
        if rounded := next((whole for whole in wide if float(whole) != whole), None):
            return _Field(typed and not inexact, f"rounds integers past 2**53{EXAMPLE}{rounded}")
        typed = typed and not (wide and inexact)  # Arrow refuses even those that a float holds
    blurred = gaps and any(item != item for item in items)
    return _Field(typed, "leaves no way to tell its gaps from its NaN" if blurred else "")
