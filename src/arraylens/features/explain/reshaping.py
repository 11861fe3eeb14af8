"""Operations whose constants are lengths, and so cannot be applied to a shrunken stand-in.

They are applied to a zero-stride array: a stand-in of the real shape that has one element.
That gives the real shape and the real errors, and stride arithmetic gives the layout.
"""

import dataclasses
import operator
from typing import Any

from msgspec.structs import replace

from arraylens.core.shrink import Ints, broadcast_strides, reshaped
from arraylens.core.strides import c_strides
from arraylens.features.explain.probe import apply, make, probe
from arraylens.features.explain.results import at_size, lay_out, several
from arraylens.features.explain.terms import buffer_of, describe_as_operand, support_of, term_for
from arraylens.libraries.common.standin import Call, Term, UnpredictableError, WouldRaiseError

MAX_PIECES = 64

_SPLITS = ("array_split", "chunk", "split")
_EXACT_STRIDES = "Whether the other dtype fits depends on the exact strides."

_WIDEST = 32
"""No numeric dtype is this many times as wide as another."""


def _on_zero_stride_arrays(call: Call) -> Term:
    """The result as a view of the first operand, or several, with the layout left open."""
    made = {}
    for term in call.operands:
        shape = term.descriptor.lengths
        if shape is None:
            raise UnpredictableError(f"The length of {term.source} depends on the values.")
        if term.descriptor.kind not in ("array", "scalar") or not support_of(term).buffers:
            raise UnpredictableError(f"{term.source} has no strides for {call.name} to work on.")
        made[term] = make(term, shape, (0,) * len(shape))
    if not call.arguments or call.arguments[0] not in made:
        raise UnpredictableError(f"{call.name} is predicted only on an array.")
    base, value = call.arguments[0], apply(call, made)
    if isinstance(value, list | tuple):
        return several([_view_of(base, part) for part in value], type(value))
    return _view_of(base, value)


def _view_of(base: Term, value: Any) -> Term:
    result = Term("The result", type(value), buffer=buffer_of(base))
    describe_as_operand(result, value)
    result.descriptor = at_size(result.descriptor, result.shape)
    result.memory = None if base.descriptor.kind == "scalar" else "view"
    lay_out(result, None, None, base.descriptor.held_bytes)
    return result


def predict_window(call: Call) -> Term:
    """Views of some of the elements. Those that only cut an axis keep the strides."""
    if call.name in (*_SPLITS, "unbind") and _pieces(call) > MAX_PIECES:
        raise UnpredictableError(f"It may give more than {MAX_PIECES} arrays.")
    result, base = _on_zero_stride_arrays(call), call.arguments[0].descriptor
    if call.name in (*_SPLITS, "narrow"):
        for part in result.items or [result]:
            lay_out(part, base.strides, None, base.held_bytes)
        result.memory = "view"
    return result


def _pieces(call: Call) -> int:
    """A bound on the arrays that a split gives. torch's `split` is told their length."""
    if call.name == "unbind":
        shape, axis = call.arguments[0].descriptor.lengths or (0,), call.option("dim", position=1)
        return shape[(axis if type(axis) is int else 0) % len(shape)]
    asked = call.arguments[1].value if len(call.arguments) > 1 else ()
    if isinstance(asked, list | tuple):
        return len(asked)
    if type(asked) is not int or not call.operands:
        raise UnpredictableError("Only whole numbers are predicted as the way to split.")
    if (call.name, call.operands[0].library) != ("split", "torch") or call.owner == "numpy":
        return asked
    shape = call.operands[0].descriptor.lengths or (0,)
    axis = call.option("dim", position=2, default=0)
    return (shape[axis % len(shape)] if type(axis) is int else max(shape)) // max(asked, 1)


def predict_broadcast(call: Call) -> Term:
    """A view that repeats elements."""
    result, base = _on_zero_stride_arrays(call), call.arguments[0].descriptor
    if base.strides is not None:
        strides = broadcast_strides(
            base.lengths or (), base.strides, result.descriptor.lengths or ()
        )
        lay_out(result, strides, base.offset, base.held_bytes)
    return result


def predict_reshape(call: Call) -> Term:
    """A view where strides can walk the elements in the new shape, and else a copy or an error."""
    source = call.arguments[0]
    given = [*call.arguments[1:], *call.keywords.values()]
    if call.name == "view" and not any(isinstance(t.value, int | tuple | list) for t in given):
        return _reinterpret(call)
    spelt = [term.value for term in given if type(term.value) is str]
    order = spelt[0].upper() if spelt else "C"
    copy = call.option("copy")
    if order == "A" or (call.name == "view" and source.library != "torch"):
        raise UnpredictableError(f"This form of {call.name} is not predicted.")
    keywords = {name: term for name, term in call.keywords.items() if name != "copy" or not copy}
    result = _on_zero_stride_arrays(dataclasses.replace(call, keywords=keywords))
    base, shape = source.descriptor, result.descriptor.lengths or ()
    itemsize, turn = source.itemsize, -1 if order == "F" else 1
    dense = c_strides(shape[::turn], itemsize)[::turn]
    must_view = call.name.startswith("view") or (copy is not None and not copy)
    if result.memory is None or (base.strides is None and not copy):
        if must_view:
            raise UnpredictableError(f"The strides of {source.source} are not known.")
        result.memory, result.descriptor = None, replace(result.descriptor, writeable=None)
        lay_out(result, None, None, None)
        return result
    old: Any = base.lengths
    strides: Ints | int = dense[::turn]
    if (base.size or 0) > 1 and base.strides:
        strides = reshaped(old[::turn], base.strides[::turn], shape[::turn])
    if isinstance(strides, int):
        why = _why_no_view(source, strides if turn > 0 else len(old) - 1 - strides, turn)
        if must_view:
            raise _refusal_to_view(call, why)
        call.note = f"{why}, and it is copied."
    elif not copy:
        lay_out(result, strides[::turn], base.offset, base.held_bytes)
        return result
    result.memory, result.buffer = "copy", None
    result.state = support_of(result).copied(result.state)
    result.descriptor = replace(result.descriptor, writeable=True)
    lay_out(result, dense, 0, result.descriptor.nbytes)
    return result


def _why_no_view(source: Term, axis: int, turn: int) -> str:
    shape = source.descriptor.lengths or ()
    later = range(axis + turn, len(shape) if turn > 0 else -1, turn)
    first, second = sorted((axis, next(at for at in later if shape[at] > 1)))
    order = str(source.descriptor.order).replace("_", " ")
    order = f"in {order} order" if order in ("C", "Fortran") else order
    return f"{source.source} is {order}, so its axes {first} and {second} cannot be merged in place"


def _refusal_to_view(call: Call, why: str) -> WouldRaiseError:
    """The library's own error, from a transposed square that is flattened in the same way."""
    source = call.arguments[0]
    square, cause = make(source, (2, 2), (1, 2)), f"{why}."
    function = call.function if call.name == "reshape" else operator.methodcaller("view", -1)
    arguments = [source, term_for(-1, "")] if call.name == "reshape" else [source]
    keywords = {name: term for name, term in call.keywords.items() if name == "copy"}
    try:
        apply(Call(call.name, call.family, function, arguments, keywords), {source: square})
    except WouldRaiseError as refusal:
        return WouldRaiseError(refusal.type, refusal.message, cause)
    raise UnpredictableError(cause)


def _reinterpret(call: Call) -> Term:
    """A view of the same bytes as another dtype, which rescales the last axis alone."""
    source = call.arguments[0]
    base, shape = source.descriptor, source.descriptor.lengths
    if shape is None or base.strides is None or not base.dtype or not base.dtype.itemsize:
        raise UnpredictableError(f"The layout of {source.source} is not known.")
    if not shape:
        return probe(call)
    last = shape[-1] if shape[-1] < _WIDEST else _WIDEST + shape[-1] % _WIDEST
    gaps = base.order != "C"
    strides = (
        base.strides
        if gaps or last == shape[-1]
        else c_strides((*shape[:-1], last), base.dtype.itemsize)
    )
    short = dataclasses.replace(
        source, descriptor=replace(base, shape=(*shape[:-1], last), strides=strides)
    )
    try:
        result = probe(call.swap(source, short, kept=(last,), aliases={last: shape[-1]}))
    except WouldRaiseError as refusal:
        if "stride" in refusal.message and "divisible" in refusal.message:
            raise UnpredictableError(_EXACT_STRIDES) from None
        raise
    old, new = base.dtype.itemsize, result.itemsize
    uneven = not new or (old % new and (new % old or _WIDEST % (new // old)))
    loose = gaps or 1 in shape or base.offset is None or base.offset % (new or 1)
    if uneven or (new > old and loose) or (new != old and 0 in shape):
        raise UnpredictableError(_EXACT_STRIDES)
    result.descriptor = replace(result.descriptor, shape=(*shape[:-1], shape[-1] * old // new))
    result.descriptor = replace(result.descriptor, nbytes=base.nbytes)
    strides = base.strides if new == old else (*base.strides[:-1], new)
    lay_out(result, strides, base.offset, base.held_bytes)
    return result
