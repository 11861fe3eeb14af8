"""Applies an operation to small stand-ins.

The library itself decides the dtype, the errors, the order of the axes and what is a view.
"""

import contextlib
import functools
import itertools
import math
import operator
import re
from collections.abc import Callable
from typing import Any

from arraylens.core.descriptor import Shape
from arraylens.core.errors import first_line
from arraylens.core.shrink import Ints, Scale, scale_for, shrink_strides
from arraylens.core.strides import c_strides
from arraylens.features.explain.operations import stand_ins
from arraylens.features.explain.results import Grow, Made, read, several
from arraylens.features.explain.terms import support_of
from arraylens.libraries.common.standin import (
    COMPUTING,
    Call,
    Family,
    Term,
    UnpredictableError,
    WouldRaiseError,
)

MAX_WORK = 2**22
"""The elements that an operation on stand-ins may touch."""

_NOT_BY_LENGTH = ("AxisError", "NotImplementedError", "UFuncTypeError")
_INTEGER = re.compile(r"(?<![\d.])(\d+)(?!\d|\.\d)")


def probe(call: Call, factors: Ints = (), grow: Callable[[Scale], Grow] | None = None) -> Term:
    """Predict a call whose constants say nothing about lengths, `factors` apart."""
    shapes = (*[_head(call, term) for term in call.operands], *map(_asked, call.lengths))
    scale = scale_for(shapes, call.kept, factors)
    try:
        value, made = _apply_at(call, scale, factors)
    except WouldRaiseError as refusal:
        by_length = refusal.type not in _NOT_BY_LENGTH or call.family == "index"
        if by_length and any(term.descriptor.lengths is None for term in call.operands):
            raise UnpredictableError("Whether it raises depends on a length not known.") from None
        refusal.message = _real_lengths(refusal.message, call, scale, shapes, factors)
        raise
    return read(call, value, made, grow(scale) if grow else lambda s: tuple(map(scale.grow, s)))


def _head(call: Call, term: Term) -> Shape:
    """The lengths of an operand that get labels."""
    return term.shape[: -len(tail)] if (tail := call.tails.get(term)) else term.shape


def _asked(constant: Term) -> Ints:
    """The lengths that a constant asks for. Any that is negative is the library's to refuse."""
    given = constant.value if isinstance(constant.value, list | tuple) else [constant.value]
    lengths = tuple(n for n in map(operator.index, given) if n >= 0)
    if max(lengths, default=0) >= 2**63:
        raise UnpredictableError(f"{constant.source} is longer than any array can be.")
    return lengths


def _relabelled(value: Any, scale: Scale) -> Any:
    if isinstance(value, list | tuple):
        return scale.shrink(tuple(value))
    return scale.shrink((value,))[0]


def apply(call: Call, made: Made) -> Any:
    """The one place where an operation runs: on stand-ins and vetted constants alone."""
    arguments = [_built(term, made) for term in call.arguments]
    keywords = {name: _built(term, made) for name, term in call.keywords.items()}
    try:
        return call.function(*arguments, **keywords)
    except (UnpredictableError, WouldRaiseError):
        raise
    except MemoryError:
        raise UnpredictableError("Even the stand-ins do not fit in memory.") from None
    except Exception as error:
        raise WouldRaiseError(type(error).__name__, first_line(error)) from None


def _built(term: Term, made: Made) -> Any:
    if term in made:
        return made[term]
    if term.items is None:
        return term.value
    if term.cls is dict:
        return {key: _built(item, made) for key, item in zip(term.state, term.items, strict=True)}
    return (list if term.cls is list else tuple)(_built(item, made) for item in term.items)


def traced(call: Call) -> Term | None:
    """The result by a library's own tracing, if that library does the whole operation."""
    either = call.operands if call.is_operator and call.target is None else call.operands[:1]
    for library in [call.owner] if call.owner else [term.library for term in either]:
        support = stand_ins(library)
        if support and support.trace:
            break
    else:
        return None
    for term in call.operands:
        is_mask = term.is_index and term.kind == "bool"
        is_foreign = term.library not in (library, "numpy", "builtins")
        if is_mask or is_foreign or term.descriptor.lengths is None:
            return None
    if "device" in call.keywords:
        raise UnpredictableError("Tracing does not follow a move to another device.")
    arrays = [term for term in call.operands if term.descriptor.kind == "array"]
    scalars = {t: make(t, (), None) for t in call.operands if t.descriptor.kind == "scalar"}
    parts = support.trace(
        lambda *values: apply(call, scalars | dict(zip(arrays, values, strict=True))), arrays
    )
    for part in parts:
        part.memory = "new" if call.family in COMPUTING else None
    return parts[0] if len(parts) == 1 else several(parts, tuple)


def make(term: Term, shape: Ints, strides: Ints | None) -> Any:
    """A stand-in."""
    try:
        return support_of(term).make(term, shape, strides)
    except (RuntimeError, TypeError, ValueError):
        raise UnpredictableError(f"No stand-in can be made for {term.source}.") from None


def _apply_at(call: Call, scale: Scale, factors: Ints) -> tuple[Any, Made]:
    shapes = [scale.shrink(_head(call, t)) + call.tails.get(t, ()) for t in call.operands]
    asked = [n for term in call.lengths for n in scale.shrink(_asked(term)) if n]
    weight = max([term.itemsize for term in call.operands] + [16])
    if max(_work(call.family, tuple(shapes), factors) * weight // 16, math.prod(asked)) > MAX_WORK:
        raise UnpredictableError("Its operands have too many axes or labels for small stand-ins.")
    made = {term: _relabelled(term.value, scale) for term in call.lengths}
    for term, small in zip(call.operands, shapes, strict=True):
        made[term] = make(
            term, small, _strides(term.shape, term.descriptor.strides, term.itemsize, small)
        )
    return apply(call, made), made


@functools.lru_cache(maxsize=1024)
def _strides(shape: Ints, strides: Ints | None, itemsize: int, small: Ints) -> Ints | None:
    """A stand-in's strides, in elements; None where those of any new array will do."""
    if not strides or not itemsize:
        return None
    shrunk = shrink_strides(shape, strides, itemsize, small)
    return None if shrunk == c_strides(small, 1) and 0 not in small else shrunk


@functools.lru_cache(maxsize=1024)
def _work(family: Family, shapes: tuple[Ints, ...], factors: Ints) -> int:
    """A bound on the elements of the operands and of the result."""
    sizes = [math.prod(shape) or math.prod(filter(None, shape)) for shape in shapes]
    if family == "contract":
        bound = math.prod(sizes) // 16
    elif family == "tile":
        bound = sum(sizes) * math.prod(filter(None, factors))
    elif family == "index":
        bound = sizes[0] * _covering(shapes[1:]) // 16
    else:
        bound = _covering(shapes)
    return max(bound, sum(sizes))


def _covering(shapes: tuple[Ints, ...]) -> int:
    return math.prod(map(max, itertools.zip_longest(*map(reversed, shapes), (1,), fillvalue=1)))


def _real_lengths(message: str, call: Call, scale: Scale, shapes: Any, factors: Ints) -> str:
    """The message with real lengths. They are the numbers that change when the labels do."""
    parts = others = _INTEGER.split(message)
    if len(parts) > 1 and scale.labels:
        with contextlib.suppress(UnpredictableError):
            try:
                _apply_at(call, scale_for(shapes, call.kept, factors, skip=1), factors)
            except WouldRaiseError as again:
                others = _INTEGER.split(again.message)
        if others is parts or len(others) != len(parts):
            return _INTEGER.sub("…", message)
    for at in range(1, len(parts), 2):
        number = int(parts[at])
        real = scale.grow(number) if parts[at] != others[at] else call.aliases.get(number)
        parts[at] = parts[at] if real is None else str(real)
    return "".join(parts)
