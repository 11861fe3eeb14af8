"""The calls that stand-ins cannot answer for: the values decide them, or they could take long."""

import re

from arraylens.features.explain import lengths, sliding
from arraylens.features.explain.terms import is_sequence
from arraylens.libraries.common.standin import (
    TEXT,
    Call,
    Term,
    UnpredictableError,
    WouldRaiseError,
    kinds_in,
)

_MOVES_ONLY = ("arrange", "index", "reshape", "broadcast", "window", "join", "tile")
_NEVER_LOOK = ("to_numpy", "values", "isna", "isnull", "notna", "notnull", "count", "dropna")
_NUMBER = re.compile(r"(u?int|float)\d*")
_SQUEEZING = ("squeeze", "item", "cov", "corrcoef")


def check(call: Call) -> None:
    """Raise UnpredictableError for a call that must not be applied."""
    if not call.operands and call.family not in ("create", "range", "cast", "join", "arrange"):
        raise UnpredictableError(
            f"{call.name} is predicted only with an array as its first argument."
        )
    for term in call.operands:
        _check_operand(call, term)
    unsized = [term for term in call.operands if None in term.shape]
    squeezes = call.name in _SQUEEZING and any(t.descriptor.size is None for t in call.operands)
    if unsized[1:] or squeezes:
        raise UnpredictableError("It depends on a length that only the values give.")
    target = call.target and call.target.descriptor
    if target and target.kind == "array" and target.writeable is None and target.library == "numpy":
        raise UnpredictableError("Whether the array can be written to depends on its origin.")
    if call.name == "one_hot" and not any(
        type(term.value) is int and term.value > 0 for term in call.lengths
    ):
        raise UnpredictableError("Without num_classes, its length depends on the values.")
    if call.name == "einsum" and not (call.arguments and call.arguments[0].cls is str):
        raise UnpredictableError("einsum is predicted only with its subscripts in a string.")
    if call.family in ("resize", "layer"):
        sliding.reach_of(call)  # a library that traces may take long over wide padding too
    elif call.family == "create":
        lengths.check_creation(call)


def _check_operand(call: Call, term: Term) -> None:
    if term.rank >= 0 and not term.is_python:
        return
    kinds = kinds_in(term.descriptor)
    if term.is_python:
        if is_sequence(term) and call.is_operator:
            _check_list_operator(call, term)
        elif "object" in kinds and not call.is_operator:
            raise UnpredictableError(f"{term.source} is too large for any integer dtype.")
    elif "object" in kinds and _looks_inside(call):
        raise UnpredictableError(f"{term.source} holds Python objects, which decide this.")
    elif call.name in ("multiply", "remainder") and kinds & TEXT:
        raise UnpredictableError(
            f"Repeating or formatting the text in {term.source} is not predicted."
        )


def _looks_inside(call: Call) -> bool:
    """Whether the outcome of a call on Python objects depends on what they are."""
    if call.family == "cast" and (call.owner == "torch" or _casts_to_number(call)):
        return False
    return not (
        call.family in _MOVES_ONLY or call.name in _NEVER_LOOK or call.option("numeric_only")
    )


def _casts_to_number(call: Call) -> bool:
    asked = call.option("dtype", position=1) if call.name == "astype" else None
    return bool(_NUMBER.fullmatch(asked if type(asked) is str else getattr(asked, "__name__", "")))


def check_refusal(call: Call, refusal: WouldRaiseError) -> None:
    """The text of a stand-in says nothing about whether the real text can be parsed."""
    texts = [t for t in call.arrays if TEXT & kinds_in(t.descriptor)]
    if texts and call.family == "cast" and refusal.type != "TypeError":
        raise UnpredictableError(f"It depends on the text in {texts[0].source}.") from None


def _check_list_operator(call: Call, sequence: Term) -> None:
    """Python repeats a list that is multiplied by one integer, and extends one in place."""
    single = any(term.descriptor.size == 1 and term is not sequence for term in call.operands)
    if sequence is call.target or (call.name == "multiply" and single):
        raise UnpredictableError(f"Python may repeat or extend {sequence.source} as a list.")
