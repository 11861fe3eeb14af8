"""The cause of an error, in the user's own names and the real shapes."""

import itertools
import re

from arraylens.core.dtype import INT64
from arraylens.core.text import library_name, phrase, tuple_text
from arraylens.features.explain.broadcasts import broadcasting, clashes
from arraylens.features.explain.results import typed_shape
from arraylens.features.explain.rules import inputs, name_of
from arraylens.libraries.common.standin import Call, Term, WouldRaiseError

_ABOUT_ROLES = re.compile(r"long|int64|integer|bool", re.IGNORECASE)
_WRITES = {
    "read-only": "{name} is read-only.",
    "leaf": "{name} is a leaf that requires grad, or a view of one, so it cannot be written to.",
    "memory location": "The elements of {name} overlap in memory, so it cannot be written to.",
    " cast ": "The result does not fit the {dtype} of {name}, which cannot change.",
    "immutable": "{name} is a JAX array, which never changes: .at[...].set() gives a new one.",
}
"""By words in an error, what it says of the array that is written to."""

_READS = {
    "requires grad": "{name} requires grad, which NumPy cannot follow.",
    "numpy.object_": "{name} holds Python objects, and a tensor holds only numbers.",
}
"""The same, of the first operand of a call that writes to none."""

_ABOUT_DTYPES = re.compile(r"type|\bcast\b|promot", re.IGNORECASE)


def _shaped(term: Term) -> str:
    return f"{name_of(term)} {tuple_text(term.shape)}"


def cause_of(call: Call, refusal: WouldRaiseError) -> str | None:
    """The sentence that traces an error to the operands, with their real shapes."""
    if refusal.cause or (call.note and not call.hazards):
        return refusal.cause or call.note
    arrays = [term for term in call.operands if not term.is_python or term.shape]
    if not arrays:
        return None
    numbers = [term for term in call.operands if term not in arrays and term.kind != "float"]
    if numbers and refusal.type == "OverflowError":
        number, array = name_of(numbers[0]), arrays[0]
        dtype = f"the {array.dtype} of {name_of(array)}"
        return f"{number} is a Python number, so it takes {dtype}, which its value does not fit."
    message = refusal.message
    facts = (_shape_cause(call, arrays), _place_cause(arrays), _state_cause(call, arrays, message))
    said = " ".join(filter(None, facts)) or _role_cause(call, arrays, message)
    return said or evident_cause(arrays, message)


def evident_cause(arrays: list[Term], message: str) -> str:
    """A sentence on how the operands differ, for an operation of which nothing else is known."""
    if place := _place_cause(arrays):
        return place
    first, typed = arrays[0], [term for term in arrays if term.descriptor.kind != "frame"]
    unlike = next((term for term in typed if term.dtype != first.dtype), None)
    if unlike and first in typed and _ABOUT_DTYPES.search(message):
        ours, theirs = (f"{name_of(term)} is {term.dtype}" for term in (first, unlike))
        return f"{ours}, but {theirs}."
    return f"{phrase([f'{name_of(term)} is {_what(term)}' for term in arrays])}."


def _what(term: Term) -> str:
    dtypes = [str(total.dtype) for total in term.descriptor.totals]
    if len(dtypes) > 3:
        return f"a frame of {term.shape[1]:,} columns"
    return f"a frame of {phrase(dtypes)}" if dtypes else typed_shape(term.descriptor)


def _shape_cause(call: Call, arrays: list[Term]) -> str | None:
    shaped = broadcasting(call)
    for axis in clashes([term.shape for term in shaped])[:1]:
        lengths = {t.shape[axis]: t for t in shaped if len(t.shape) >= -axis}
        (m, a), (n, b), *_ = ((length, t) for length, t in lengths.items() if length != 1)
        return f"{_shaped(a)} and {_shaped(b)} do not broadcast: {m} meets {n}."
    if call.family == "matmul" and len(arrays) > 1 and call.name != "vecdot":
        a, b = arrays[:2]
        left, right = a.shape, b.shape
        if left and right:
            axis = -1 if call.name == "linear" or len(right) == 1 else -2
            if left[-1] != right[axis]:
                return (
                    f"The last axis of {_shaped(a)} has length {left[-1]}, "
                    f"but axis {len(right) + axis} of {_shaped(b)} has length {right[axis]}."
                )
    if call.name in ("cross_entropy", "nll_loss") and len(arrays) > 1:
        scores, labels = arrays[:2]
        wanted = scores.shape[:1] + scores.shape[2:]
        if len(scores.shape) > 1 and labels.shape not in (wanted, scores.shape):
            return (
                f"{_shaped(scores)} has its classes on axis 1, so it takes labels of shape "
                f"{tuple_text(wanted)}, and not {_shaped(labels)}."
            )
    if call.family == "join":
        for a, b in itertools.pairwise(arrays):
            if len(a.shape) != len(b.shape):
                return f"{_shaped(a)} and {_shaped(b)} do not have the same number of axes."
    counts = call.family == "reshape" or (call.name == "item" and arrays[0].descriptor.size != 1)
    if counts and arrays[0].descriptor.size is not None:
        descriptor = arrays[0].descriptor
        return f"{_shaped(arrays[0])} has {descriptor.size:,} elements of {descriptor.dtype}."
    return None


def _place_cause(arrays: list[Term]) -> str | None:
    """A sentence about two operands on different devices or from different libraries."""
    placed = [
        t for t in arrays if t.descriptor.kind != "scalar" and not t.is_python and not t.is_index
    ]
    for a, b in itertools.pairwise(placed):
        if len({a.device, b.device} - {None}) > 1:
            return f"{name_of(a)} is on {a.device}, but {name_of(b)} is on {b.device}."
        if a.library != b.library and not {a.library, b.library} & {"pandas", "polars", "jax"}:
            ours, theirs = library_name(a.library), library_name(b.library)
            return f"{name_of(a)} is from {ours}, but {name_of(b)} is from {theirs}."
    return None


def _role_cause(call: Call, arrays: list[Term], message: str) -> str | None:
    """A sentence about an index or a mask of the wrong dtype."""
    for term in arrays if _ABOUT_ROLES.search(message) else ():
        if term.is_index and term.dtype != INT64:
            return f"{name_of(term)} is {term.dtype}, but positions and classes are int64."
        if term not in inputs(call) and not term.is_index and term.kind != "bool":
            return f"{name_of(term)} is {term.dtype}, but a mask is bool."
    return None


def _state_cause(call: Call, arrays: list[Term], message: str) -> str | None:
    term = call.target or arrays[0]
    for words, sentence in (_WRITES if call.target else _READS).items():
        if words in message:
            return sentence.format(name=name_of(term), dtype=term.dtype)
    return None
