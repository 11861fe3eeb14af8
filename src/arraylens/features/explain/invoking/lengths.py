"""What the names in declared shapes stand for in one call, and the result that follows."""

import ast
import itertools
import re
from dataclasses import dataclass, field
from types import NoneType
from typing import Any, NamedTuple

from msgspec.structs import replace

from arraylens.core.descriptor import Descriptor, Shape
from arraylens.core.document import Fact
from arraylens.core.dtype import number
from arraylens.core.dtype.spellings import NUMBER_NAMES, STANDARD
from arraylens.core.signature import Annotation, Axis, Hint, text_of
from arraylens.core.text import phrase, tuple_text
from arraylens.features.explain import python, terms
from arraylens.features.explain.operations import OPERATORS
from arraylens.libraries.common.introspect import class_name
from arraylens.libraries.common.standin import Term, UnpredictableError, WouldRaiseError
from arraylens.libraries.common.tracing import Opaque


class _Bound(NamedTuple):
    """The length that a name stands for, and the parameter that set it. If `loose`, it may be 1."""

    lengths: tuple[int, ...]
    origin: str
    loose: bool


@dataclass(slots=True)
class Lengths:
    """The lengths that a signature's names stand for in one call.

    `integers` are the arguments that a formula may name. `n` and `*n` are different names.
    """

    integers: dict[str, int] = field(default_factory=dict)
    _bound: dict[tuple[str, bool], _Bound] = field(default_factory=dict)

    def copy(self) -> "Lengths":
        """One in which to try an alternative."""
        return Lengths(self.integers, dict(self._bound))

    def bind(self, axis: Axis, lengths: tuple[int, ...], parameter: str) -> str | None:
        """Let a named axis stand for some lengths. If it cannot, this says why."""
        key = str(axis.length), axis.many
        known, origin, loose = self._bound.get(key, (lengths, parameter, axis.broadcasts))
        joint = _broadcast(known, lengths)
        if (
            joint is not None
            and (loose or joint == known)
            and (axis.broadcasts or joint == lengths)
        ):
            self._bound[key] = _Bound(joint, origin, axis.many and loose and axis.broadcasts)
            return None
        theirs, ours = _text(known, axis.many), _text(lengths, axis.many)
        return f"{axis.length} is {theirs} in {origin}, and {ours} here"

    def length(self, axis: Axis) -> int | None:
        """The length of a single axis, if the arguments so far tell it."""
        if isinstance(axis.length, int):
            return None if axis.broadcasts and axis.length == 1 else axis.length
        if axis.is_formula:
            return self._formula(str(axis.length))
        bound = self._bound.get((axis.length or "", False))
        return bound.lengths[0] if bound else None

    def shape(self, axes: tuple[Axis, ...]) -> Shape | None:
        """The shape that some axes stand for; None if not even their number is known."""
        shape: list[int | None] = []
        for axis in axes:
            if not axis.many:
                shape.append(self.length(axis))
            elif axis.length and (bound := self._bound.get((str(axis.length), True))):
                shape += bound.lengths
            else:
                return None
        return tuple(shape)

    def clause(self) -> str:
        """The named lengths as a clause, such as `, with n = 3 and d = 8`."""
        said = [f"{name} = {_text(b.lengths, many)}" for (name, many), b in self._bound.items()]
        return f", with {phrase(said)}" if said else ""

    def _formula(self, text: str) -> int | None:
        """The value of `2*n+1`, or of `{size}`, which names an integer argument."""
        text = re.sub(r"\{(\w+)\}", lambda match: str(self.integers.get(match[1], "?")), text)
        try:
            value = self._computed(ast.parse(text, mode="eval").body)
        except (SyntaxError, ValueError, RecursionError, UnpredictableError, WouldRaiseError):
            return None
        is_length = type(value) in (int, float) and value >= 0 and value % 1 == 0
        return int(value) if is_length else None

    def _computed(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() as value):
                return value
            case ast.Name(name) if (name, False) in self._bound:
                return self._bound[name, False].lengths[0]
            case ast.BinOp(left, op, right):
                name, function, _ = OPERATORS[type(op)]
                return python.compute(name, function, [self._computed(left), self._computed(right)])
            case ast.Call(ast.Name("min" | "max" as name), given, []):
                return (min if name == "min" else max)(map(self._computed, given))
        raise ValueError


def _text(lengths: tuple[int, ...], many: bool) -> str:
    return tuple_text(lengths) if many else str(lengths[0])


def _broadcast(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...] | None:
    pairs = list(itertools.zip_longest(reversed(a), reversed(b), fillvalue=1))[::-1]
    fits = all(m == n or 1 in (m, n) for m, n in pairs)
    return tuple(n if m == 1 else m for m, n in pairs) if fits else None


def result_for(annotation: Annotation, lengths: Lengths) -> Term:
    """The term for a result that is declared so."""
    match annotation:
        case [Hint(kind="array") as hint]:
            return _operand(_array(hint, lengths))
        case [Hint(kind="instance", cls=type() as cls) as hint]:
            if hint.members and not hint.repeats:
                return Term("", cls, items=[result_for(each, lengths) for each in hint.members])
            if cls is NoneType:
                return terms.term_for(None, "")
            if cls in (bool, int, float, complex):
                descriptor = Descriptor("scalar", class_name(cls), "builtins", shape=())
                return Term("", cls, descriptor=descriptor)
    return Term("", Opaque, descriptor=Descriptor("object", text_of(annotation)))


def _array(hint: Hint, lengths: Lengths) -> Descriptor:
    first, *others = hint.dtypes or ("",)
    dtype = number(first) if first in NUMBER_NAMES and not others else None
    descriptor = Descriptor(
        "array",
        hint.text.partition(" ")[0] if hint.cls else "ndarray" if hint.library else "array",
        hint.library,
        dtype,
        None if hint.axes is None else lengths.shape(hint.axes),
        "cpu" if hint.library == "numpy" else None,
        facts=(Fact("dtype", hint.label),) if hint.label and not dtype else (),
    )
    if descriptor.size is None or not (dtype and dtype.itemsize):
        return descriptor
    return replace(descriptor, nbytes=descriptor.size * dtype.itemsize)


def _operand(descriptor: Descriptor) -> Term:
    """A declared result as an operand.

    Only NumPy leaves no device or gradient open, so only its arrays can be computed with.
    """
    name = descriptor.dtype.name if descriptor.dtype else None
    if descriptor.library != "numpy" or name not in STANDARD or descriptor.shape is None:
        return Term("", Opaque, descriptor=descriptor)
    import numpy as np

    example = terms.term_for(np.empty(0, name), "")
    terms.is_array(example)
    return Term("", np.ndarray, descriptor=descriptor, library="numpy", state=example.state)
