"""Reads what an operation gave the stand-ins, and says the same of the real result."""

import math
from collections.abc import Callable, Sequence
from types import NoneType
from typing import Any, cast

from msgspec.structs import replace

from arraylens.core.descriptor import PIVOTED, Descriptor, Shape
from arraylens.core.document import Fact
from arraylens.core.dtype import DType
from arraylens.core.operation import Memory
from arraylens.core.shrink import Ints, dense_like
from arraylens.core.strides import order_of, span
from arraylens.features.explain.terms import buffer_of, describe_as_operand, support_of, term_for
from arraylens.libraries.common.introspect import MISSING, class_attribute, type_name
from arraylens.libraries.common.standin import COMPUTING, Call, Term, UnpredictableError, kinds_in
from arraylens.libraries.registry import adapter_for

_UNNESTED = ("overlapping", "irregular")
_ANY_LAYOUT = frozenset(
    "T mT t transpose permute unsqueeze expand_dims detach clone copy astype".split()  # noqa: SIM905
)
"""Operations that give a view, or a copy, whatever their operand's strides."""

Made = dict[Term, Any]
"""The stand-in for each operand."""

Grow = Callable[[Ints], Shape]


def read(call: Call, value: Any, made: Made, grow: Grow) -> Term:
    """The term for what an operation gave the stand-ins."""
    if isinstance(value, tuple):
        return several([read(call, part, made, grow) for part in value], type(value))
    if value is None:
        return term_for(None, "")
    result = Term("The result", type(value))
    if not describe_as_operand(result, value):
        raise UnpredictableError(f"It gives a {type_name(value)}, which depends on the values.")
    small = result.descriptor
    if small.kind == "scalar":
        _check_scalar(call, result)
        if all(term.is_known for term in call.operands):
            result.value = value
        return result
    shape = grow(cast(Ints, small.shape))
    result.memory, base = _memory(call, result, value, made)
    result.descriptor = at_size(small, shape)
    if base is None:
        _lay_out_fresh(call, result, small)
    elif result.memory == "in place" and shape != base.shape:
        if any(term is not base and term.buffer == base.buffer for term in call.operands):
            raise UnpredictableError(f"{base.source} would be resized while it is read.")
        call.note = f"{base.source} does not have the result's shape, so it is resized to it."
    else:
        _lay_out_view(result, small, base, adapter_for(base.cls).describe(made[base], False))
        if call.name in ("diag", "einsum") and len(shape) < len(base.shape):
            lay_out(result, None, None, base.descriptor.held_bytes)  # its stride is a sum of others
    return result


def _check_scalar(call: Call, result: Term) -> None:
    """Refuse one value whose type is that of the stand-in's, and may not be the real one's."""
    if result.kind in ("string", "bytes"):
        raise UnpredictableError("The dtype of a single string depends on its value.")
    for source in call.arrays[:1] if call.family in ("index", "arrange") else ():
        is_theirs = result.is_python or source.descriptor.kind != "frame"
        if is_theirs and "object" in kinds_in(source.descriptor):
            raise UnpredictableError(f"It is one of the Python objects in {source.source}.")


def several(parts: list[Term], cls: type) -> Term:
    """The term for a tuple of results, such as the values and indices of a maximum."""
    fields = class_attribute(cls, "__match_args__")
    names = fields if fields is not MISSING else tuple(map(str, range(len(parts))))
    labels = (f"[{name}]" if name.isdecimal() else name for name in names)
    facts = map(Fact, labels, (typed_shape(part.descriptor) for part in parts))
    plain = list if cls is list else tuple
    descriptor = Descriptor(
        "sequence", plain.__name__, "builtins", length=len(parts), facts=tuple(facts)
    )
    return Term("", plain, descriptor=descriptor, items=parts, state=names, memory="new")


def typed_shape(descriptor: Descriptor) -> str:
    """A dtype and a shape as text, such as `float32[2, 3]`."""
    lengths = (str(n) if isinstance(n, int) else "?" for n in descriptor.shape or ())
    return f"{descriptor.dtype}[{', '.join(lengths)}]"


def at_size(small: Descriptor, shape: Shape) -> Descriptor:
    """A small result's descriptor at its real shape, with nothing yet said of its layout."""
    size = None if {str, NoneType} & set(map(type, shape)) else math.prod(cast(Ints, shape))
    if small.kind == "array":
        totals, itemsize = small.totals, small.dtype.itemsize if small.dtype else None
        nbytes = None if size is None or itemsize is None else size * itemsize
    else:
        totals = tuple(
            replace(t, nbytes=_scaled(t.nbytes, [t.dtype], small, size)) for t in small.totals
        )
        nbytes = _scaled(small.nbytes, [t.dtype for t in totals] or [small.dtype], small, size)
    return replace(
        small,
        shape=shape,
        nbytes=nbytes,
        held_bytes=None,
        strides=None,
        offset=None,
        order=None,
        facts=(PIVOTED,) if PIVOTED in small.facts else (),
        totals=totals,
    )


def _scaled(
    nbytes: int | None, dtypes: Sequence[DType | None], small: Descriptor, size: int | None
) -> int | None:
    """The bytes of some columns at the real size, if every row takes the same whole number."""
    if size is None or nbytes is None or not all(dtype and dtype.itemsize for dtype in dtypes):
        return None
    if not small.size or not small.lengths:
        return None if size else 0
    return None if nbytes % small.lengths[0] else nbytes * size // small.size


def _memory(call: Call, result: Term, value: Any, made: Made) -> tuple[Memory | None, Term | None]:
    """Where the result's elements lie, and the operand whose memory that is."""
    arrays = call.arrays
    if call.target is None and call.owner and call.family in COMPUTING:
        # A ufunc's `out` may be given by position.
        call.target = next((term for term in arrays[1:] if value is made[term]), None)
    if call.target is not None and value is made[call.target]:
        return "in place", call.target
    makes = call.family in COMPUTING or call.name.endswith(("_like", "_entropy", "_loss", "_hot"))
    fresh: Memory = "new" if makes or call.name == "diff" else "copy"
    base = arrays[0] if arrays else None
    if base and value is made[base]:
        return ("same", base) if _is_faithful(call, base) else (None, None)
    combines = len(arrays if call.name == "einsum" else call.operands) > 1
    if not base or (fresh == "new" and combines) or call.family == "join":
        return fresh, None
    buffers, theirs = support_of(result).buffers, support_of(base).buffers
    if not (buffers and theirs and _is_faithful(call, base)):
        return (fresh if call.family in ("elementwise", "reduce") else None), None
    if base.library != result.library:
        buffers = theirs = _addresses
    return (fresh, None) if set(buffers(value)).isdisjoint(theirs(made[base])) else ("view", base)


def _addresses(value: Any) -> list[int]:
    allocations = adapter_for(type(value)).allocations
    return [allocation.address for allocation in allocations(value)] if allocations else []


def _is_faithful(call: Call, term: Term) -> bool:
    """Whether a stand-in is viewed or copied just as its original would be."""
    descriptor = term.descriptor
    if call.name in _ANY_LAYOUT or call.family in ("index", "elementwise", "reduce"):
        return descriptor.kind != "frame"
    return descriptor.kind != "frame" and (
        descriptor.strides is not None or descriptor.kind != "array"
    )


def lay_out(result: Term, strides: Ints | None, offset: int | None, held: int | None) -> None:
    """Say where a result's elements lie."""
    descriptor, order = result.descriptor, None
    if strides is not None and descriptor.dtype:
        named: Any = "channels_last" if descriptor.library == "torch" else "Fortran"
        order = order_of(
            cast(Ints, descriptor.shape), strides, descriptor.dtype.itemsize or 0, named
        )
    result.descriptor = replace(
        descriptor, strides=strides, offset=offset, order=order, held_bytes=held
    )


def _lay_out_fresh(call: Call, result: Term, small: Descriptor) -> None:
    descriptor, shape, strides = result.descriptor, result.descriptor.lengths, None
    if result.memory is None or descriptor.kind != "array":
        result.descriptor = descriptor if result.memory else replace(descriptor, writeable=None)
        return
    if shape is not None and small.strides is not None and small.dtype:
        follows = all(t.is_python or _has_plain_layout(t.descriptor) for t in call.operands)
        # With three operands, einsum picks its order of work by the real lengths.
        follows &= call.name != "einsum" or len(call.operands) < 3
        if follows or sum(length > 1 for length in shape) < 2:
            strides = dense_like(
                shape, cast(Ints, small.shape), small.strides, small.dtype.itemsize
            )
    lay_out(result, strides, 0 if strides is not None else None, descriptor.nbytes)


def _has_plain_layout(descriptor: Descriptor) -> bool:
    strided = (
        descriptor.strides is not None
        and descriptor.order not in _UNNESTED
        and descriptor.nbytes != 0
    )
    return strided or descriptor.kind == "scalar"


def _lay_out_view(result: Term, small: Descriptor, base: Term, tiny: Descriptor) -> None:
    """Give a view its real strides.

    Each stride of the small view is one of its base's, and so stands for a real one.
    """
    real, result.buffer = base.descriptor, buffer_of(base)
    shape, strides, offset = result.descriptor.lengths, None, None
    if result.descriptor.kind != "array":
        return  # a series keeps its identity, and not always its memory
    if result.memory != "view" and shape == real.shape:
        strides, offset = real.strides, real.offset
    elif shape is not None and None not in (real.strides, tiny.strides, small.strides):
        strides = _view_strides(shape, small, real, tiny)
        if strides is not None and None not in (real.offset, tiny.offset, small.offset):
            offset = _view_offset(shape, strides, small, real, tiny)
    lay_out(result, strides, offset, real.held_bytes)


def _view_strides(shape: Ints, small: Any, real: Any, tiny: Any) -> Ints | None:
    # Longer axes come later, and so win over one of length 1 that has the same small stride.
    axes = sorted(zip(tiny.shape, tiny.strides, real.strides, strict=True))
    known = {small.dtype.itemsize: small.dtype.itemsize, 0: 0}
    known |= {
        abs(t) * n: abs(r) * m
        for n, m, t, r in zip(tiny.shape, real.shape, tiny.strides, real.strides, strict=True)
    }
    known |= {abs(t): abs(r) for _, t, r in axes}
    pairs = zip(shape, small.strides, strict=True)
    if 0 not in shape and any(length > 1 and abs(s) not in known for length, s in pairs):
        return None
    return tuple(known.get(abs(s), abs(s)) * (-1 if s < 0 else 1) for s in small.strides)


def _view_offset(shape: Ints, strides: Ints, small: Any, real: Any, tiny: Any) -> int | None:
    def lowest(found: Any) -> int:
        return int(found.offset + span(found.shape, found.strides, 1)[0])

    if small.offset == tiny.offset:
        return int(real.offset)
    # A flip moves the first element, and leaves the lowest one where it was.
    return lowest(real) - span(shape, strides, 1)[0] if lowest(small) == lowest(tiny) else None
