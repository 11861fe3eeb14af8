"""Reads a Python list for its state, since it has no metadata to go by."""

import datetime
import operator
from collections.abc import Iterable
from types import NoneType
from typing import Any

from arraylens.core.dtype import FLOAT64, INT64, OBJECT, UINT64, DType
from arraylens.libraries.builtins.leaves import WHOLE_ROW, Lengths, leaves, sample_of
from arraylens.libraries.builtins.scalars import FIXED_DTYPES, int_dtype
from arraylens.libraries.common.convert.state import (
    BYTES,
    DATE,
    MICROSECONDS,
    TEXT,
    ValueState,
    state_of,
)
from arraylens.libraries.registry import adapter_for

Items = set[tuple[int, ValueState]]
"""The distinct states of a list's items, each with its depth."""

_SAMPLED_ITEMS = 2**12
_PLAIN: dict[type, DType] = {
    **FIXED_DTYPES,
    str: TEXT,
    bytes: BYTES,
    datetime.date: DATE,
    datetime.datetime: MICROSECONDS,
}
_STACKERS = ("torch", "jax", "cupy")
_sort_of = operator.attrgetter(
    "dtype", "shape", "strides", "device", "writeable", "requires_grad", "flags"
)


def state_of_sequence(sequence: Any, read: bool) -> ValueState:
    """The state of a list, tuple, deque or range. Unless `read`, a long one is sampled."""
    if type(sequence) is range:  # its ends settle it
        return state_of_rows(sample_of(sequence), len(sequence)).plus("range")
    return state_of_rows(sequence if read else sample_of(sequence), len(sequence), not read)


def state_of_rows(rows: Iterable[Any], length: int, sample: bool = False) -> ValueState:
    """The state of a list of these rows, read to the last item unless a `sample` will do."""
    lengths: Lengths = {0: {length}}
    items: Items = set()
    ends: set[int] = set()
    count = 0
    for depth, batch, classes in leaves(rows, lengths, sample):
        for cls in classes:
            those: list[Any] = batch
            if len(classes) > 1:
                those = [item for item in batch if type(item) is cls]
            ends |= {min(those), max(those)} if cls is int else set()
            items |= {(depth, state) for state in states_of(cls, those)}
        count += len(batch)
        if sample and count > _SAMPLED_ITEMS:
            break
    scalars = [_integers(ends), *(state for _, state in items if state.library == "builtins")]
    dtypes = {
        dtype for state in (*scalars, *(state for _, state in items)) for dtype in state.dtypes
    }
    state = ValueState("builtins", "list", frozenset(dtypes or [FLOAT64]), None, depth=len(lengths))
    state = state.plus(*(trait for scalar in scalars for trait in scalar.traits))
    state = _with_arrays(_with_shape(state, lengths, items), items)
    if sample and (count > _SAMPLED_ITEMS or max(map(max, lengths.values())) > WHOLE_ROW):
        return state.plus("sampled").replace(longest=0)  # an unread row may be longer
    return state


def _scalar(*dtypes: DType) -> ValueState:
    return ValueState("builtins", "scalar", frozenset(dtypes), ())


def _integers(ends: set[int]) -> ValueState:
    """The state of a list's integers, from the least and the greatest.

    A float may not hold `wide` integers, and no 64-bit dtype holds all the `huge` ones.
    """
    dtypes, size = set(map(int_dtype, ends)), max(map(abs, ends), default=0)
    huge = OBJECT in dtypes or (UINT64 in dtypes and min(ends) < 0)
    if huge:
        dtypes = {INT64, UINT64} if size < 2**1023 else {OBJECT}
    elif UINT64 in dtypes:
        dtypes = {UINT64}
    return _scalar(*dtypes).plus_those(wide=size > 2**53, huge=huge)


def states_of(cls: type, values: list[Any]) -> set[ValueState]:
    """The distinct states among values of one class. `_integers` gives the dtype of ints."""
    if cls is int or cls is NoneType:
        return {_scalar().plus_those(missing=cls is NoneType)}
    if cls is str or cls is bytes:  # NumPy's strings would drop a last NUL
        nul = "\0" if cls is str else b"\0"
        return {_scalar(_PLAIN[cls]).plus_those(nul=any(text.endswith(nul) for text in values))}
    if cls in _PLAIN and not (cls is datetime.datetime and any(time.tzinfo for time in values)):
        return {_scalar(_PLAIN[cls])}
    adapter, sorts = adapter_for(cls), {}
    for value in values:
        descriptor = adapter.describe(value, False)
        if (
            descriptor.kind not in ("array", "scalar", "series")
            or not descriptor.dtype
            or not descriptor.library
        ):
            return {_scalar(OBJECT).plus_those(unlike=descriptor.totals)}
        sorts[_sort_of(descriptor)] = descriptor
        if descriptor.kind == "scalar" and descriptor.dtype.format:
            break  # the class settles the dtype
    return {state_of(descriptor).replace(order=None) for descriptor in sorts.values()}


def _with_shape(state: ValueState, lengths: Lengths, items: Items) -> ValueState:
    depths = set()
    for depth, item in items:
        shape: Any = item.shape or ()
        depths.add(depth + len(shape))
        for axis, length in enumerate(shape, depth):
            lengths.setdefault(axis, set()).add(length)
    shape = tuple(min(found) if len(found) == 1 else None for _, found in sorted(lengths.items()))
    if depths - {len(shape)}:
        return state.plus("ragged")
    if None not in shape:
        return state.replace(shape=shape)
    longest = max(lengths[1]) if None not in shape[2:] else 0
    return state.replace(shape=shape, longest=longest).plus("ragged")


def _with_arrays(state: ValueState, items: Items) -> ValueState:
    """A list of nothing but one library's dense arrays is that library's to stack.

    NumPy can join other `arrays`, unless they are `unlike` its own.
    """
    arrays = [item for _, item in items if item.library != "builtins"]
    if not arrays:
        return state
    first, traits = arrays[0], {trait for item in arrays for trait in item.traits}
    places = {(depth, item.library, item.device) for depth, item in items}
    unlike = state.typed(OBJECT).plus("unlike").replace(longest=0)
    if traits & {"masked", "lazy"} or any(item.holder == "sparse" for item in arrays):
        return unlike
    if places == {(1, first.library, first.device)} and state.dtype:
        state = state.replace(row=first.plus(*traits))
    if len(places) == 1 and first.library in _STACKERS:
        stack = state.replace(library=first.library, holder="stack", device=first.device)
        return stack.plus(*traits & {"grad"})
    on_host = all(item.device == "cpu" for item in arrays) and not traits & {"grad", "conj", "neg"}
    return state.plus("arrays") if on_host else unlike
