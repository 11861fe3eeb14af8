"""Families whose results have lengths that no operand has: sums, products, or unknown ones."""

import dataclasses
import math
from typing import Any

from arraylens.core.descriptor import Shape
from arraylens.core.shrink import Ints, Scale
from arraylens.features.explain.probe import probe, traced
from arraylens.features.explain.results import Grow, at_size, lay_out
from arraylens.features.explain.terms import is_sequence, term_for
from arraylens.libraries.common.standin import Call, Term, UnpredictableError

_JOINED_ALONG = {"vstack": 0, "hstack": 1, "column_stack": 1, "dstack": 2}
_INVERTING = ("cholesky", "inv", "inverse", "solve")


def predict_join(call: Call) -> Term:
    """The result's lengths are the operands', but for one axis, along which they add up."""
    parts = [term for term in call.operands if term is not call.target]
    appends = call.name == "append"
    given = call.arguments[:2] if appends else call.arguments and call.arguments[0].items
    if not given or given != parts:
        raise UnpredictableError("Only a list or tuple of arrays is predicted as joined.")
    asked = call.option("axis", "dim", position=1 + appends, default=None if appends else 0)
    shapes = [term.shape for term in parts]

    def grow(scale: Scale) -> Grow:
        def lengths(small: Ints) -> Shape:
            if asked is None and call.name in ("concatenate", "append"):
                return (_sum([term.descriptor.size for term in parts]),)
            flat = call.name == "hstack" and len(shapes[0]) < 2
            axis = 0 if flat else _JOINED_ALONG.get(call.name, asked) % len(small)
            # Where no axis is added, fewer axes mean torch's empty vector, which joins anything.
            adds = call.name not in ("concatenate", "hstack")
            total = _sum([s[axis] if len(s) == len(small) else int(adds or not s) for s in shapes])
            return tuple(total if at == axis else scale.grow(n) for at, n in enumerate(small))

        return lengths

    if call.target is not None and call.name != "stack":
        raise UnpredictableError("Joining into out is not predicted.")
    if call.name == "stack":
        call.keep(*[len(parts)] * (call.target is not None))
        return probe(call, factors=(len(parts),))
    return probe(call, grow=grow)


def _sum(lengths: list[int | str | None] | list[int | None]) -> int | None:
    known = [length for length in lengths if isinstance(length, int)]
    return sum(known) if len(known) == len(lengths) else None


def predict_tile(call: Call) -> Term:
    """The result's lengths are products of the operand's and of the counts."""
    counts = [term.value for term in call.arguments[1:]]
    per_element = call.name == "repeat_interleave" or (
        call.name == "repeat" and call.arguments[0].library != "torch"
    )
    if counts and isinstance(counts[0], list | tuple) and not per_element:
        counts = list(counts[0])
    counts = counts[:1] if per_element else counts
    if not counts or any(type(count) is not int for count in counts):
        raise UnpredictableError("Only whole numbers are predicted as counts of repeats.")
    if math.prod(filter(None, counts)).bit_length() > 62:
        raise UnpredictableError("It repeats more often than memory allows.")
    return probe(call, factors=tuple(map(abs, counts)))


def check_creation(call: Call) -> None:
    """Refuse the forms in which more than the lengths asked for decide the shape."""
    given = (*call.arguments, *call.keywords.values())
    if call.target or any(is_sequence(term) and term not in call.lengths for term in given):
        raise UnpredictableError(f"This form of {call.name} is not predicted.")


def predict_range(call: Call) -> Term:
    """The dtype is that of a range of one number, and arithmetic gives the length."""
    ends = [term.value for term in call.arguments]
    if not 0 < len(ends) < 4 or not all(type(n) in (int, float) and abs(n) < 2**53 for n in ends):
        raise UnpredictableError("A range is predicted only from plain numbers.")
    start, stop, step = [0, *ends, 1] if len(ends) == 1 else [*ends, 1][:3]
    whole = all(type(n) is int for n in ends)
    if not step or not 0 <= (stop - start) / step < 2**53 or call.target:
        raise UnpredictableError("This form of arange is not predicted.")
    length = len(range(start, stop, step)) if whole else math.ceil((stop - start) / step)
    units = [term_for(type(n)(unit), "") for n, unit in ((start, 0), (stop, 1), (step, 1))]
    small = dataclasses.replace(call, arguments=units)
    result = traced(small) or probe(small)
    if result.rank < 2 and (not whole or result.kind == "bool"):
        raise UnpredictableError("A range whose dtype does not hold its steps is not predicted.")
    strides, result.descriptor = result.descriptor.strides, at_size(result.descriptor, (length,))
    if strides:
        lay_out(result, (result.itemsize,), 0, result.descriptor.nbytes)
    return result


def predict_filter(call: Call) -> Term:
    """The values decide the first length, which is named after the call."""
    if "axis" in call.keywords or "dim" in call.keywords:
        raise UnpredictableError(f"{call.name} is not predicted along an axis.")

    def lengths(small: Ints) -> Shape:
        return (call.text, *small[1:]) if small else ()

    result = probe(call, grow=lambda scale: lengths)
    for part in result.items or [result]:
        part.memory = "new" if part.descriptor.kind == "array" else None
        lay_out(part, None, None, None)
    return result


def predict_linalg(call: Call) -> Term:
    """Labels are in the order of their lengths, so the lesser of two is read back rightly."""
    if call.kept or any(term.descriptor.lengths is None for term in call.operands):
        raise UnpredictableError(f"{call.name} is predicted only on arrays of known shape.")
    if call.name == "diag" and call.keywords:
        raise UnpredictableError("Only the main diagonal is predicted.")
    if call.name not in _INVERTING:
        return probe(call)
    if call.arguments[:1] != call.arrays[:1] or call.operands[0].descriptor.kind != "array":
        raise UnpredictableError(f"{call.name} is predicted only on an array.")

    def on_identity(matrix: Any, *rest: Any, **keywords: Any) -> Any:
        matrix = matrix * False  # a matrix of ones is singular
        for at in range(min(matrix.shape[-2:]) if matrix.ndim > 1 else 0):
            matrix[..., at, at] = 1
        return call.function(matrix, *rest, **keywords)

    return probe(dataclasses.replace(call, function=on_identity))
