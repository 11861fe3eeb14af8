"""What must be true of the values, which are not read, for a call not to raise."""

from collections.abc import Iterator

from arraylens.libraries.common.introspect import MISSING
from arraylens.libraries.common.standin import TEXT, Call, Term, kinds_in

_READ = ("scalar", "sequence")
_DIVISIONS = ("divide", "floor_divide", "remainder", "fmod", "divmod")
_NEEDS = {
    "bincount": "{} has no negative value.",
    "binary_cross_entropy": "Every value of {} is between 0 and 1.",
    "cholesky": "{} is positive definite.",
    **dict.fromkeys(("inv", "inverse", "solve"), "{} is not singular."),
    **dict.fromkeys(("nanargmax", "nanargmin"), "No slice of {} is all NaN."),
}
"""What an operation asks of its first operand."""


def assumptions_of(call: Call, result: Term) -> Iterator[str]:
    """A sentence for each."""
    for position, term in enumerate(call.operands):
        if term.value is MISSING or term.descriptor.kind not in _READ:
            need = _need(call, term, result)
            need = need or (_of_second(call, term, result) if position else _NEEDS.get(call.name))
            if need:
                yield need.replace("{}", term.source, 1)


def _need(call: Call, term: Term, result: Term) -> str | None:
    """What any operand must be."""
    if term.is_python and term.kind == "int" and not result.is_python and result.rank in (0, 1):
        return f"{{}} fits in {result.dtype}."
    if call.family in ("reduce", "compute", "resize") and term.descriptor.size is None:
        if call.family == "reduce":
            return "{} is not empty."
        return "{} is long enough." if term.descriptor.kind == "array" else None
    if call.family == "cast" and result.kind != term.kind:
        is_checked = term.descriptor.kind != "array" and result.rank == 1
        if is_checked or kinds_in(term.descriptor) & {"object", *TEXT}:
            return f"Every value of {{}} converts to {result.descriptor.dtype or 'its new dtype'}."
    return None


def _of_second(call: Call, term: Term, result: Term) -> str | None:
    """What a divisor, an exponent or a quantile must be."""
    if call.name.endswith(("quantile", "percentile")):
        return "Every value of {} is in range."
    is_whole = result.rank in (0, 1)
    if call.name in _DIVISIONS and term.descriptor.size != 0:
        raises = result.is_python or (result.library == "torch" and is_whole)
        return "{} has no zero, since dividing by it raises." if raises else None
    if call.name == "power" and is_whole and term.kind == "int" and term.descriptor.size != 0:
        raises = result.library not in ("torch", "builtins")
        return "{} has no negative value, which would raise." if raises else None
    return None
