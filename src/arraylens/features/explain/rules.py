"""The sentence behind each step."""

import ast
from collections.abc import Iterable

from arraylens.core.text import clip, library_name, phrase
from arraylens.features.explain.operations import COMPARISONS
from arraylens.libraries.common.standin import COMBINING, Call, Term

_REARRANGED = {
    "view": "It is a view of {0}, with other strides and no copy.",
    "same": "{0} is already as asked, so it is returned itself.",
    "copy": "It is a copy of {0}.",
    "new": "It is a new array, modelled on {0}.",
    None: "It takes its elements from {0}.",
}


def name_of(term: Term) -> str:
    """How a sentence calls an operand."""
    if term.source.isidentifier() and len(term.source) <= 40:
        return term.source
    text = clip(" ".join(term.source.split()), 40)
    return f"({text})" if isinstance(term.node, ast.BinOp | ast.Compare) else text


def inputs(call: Call) -> list[Term]:
    """The operands that have a say in the result's dtype."""
    if call.is_operator:
        return call.operands
    aside = [term for key, term in call.keywords.items() if key in ("out", "where", "mask")]
    if call.name in ("where", "masked_fill") and len(call.arguments) > 1:
        aside.append(call.arguments[call.name == "masked_fill" or call.owner is None])
    return [t for t in call.operands if t not in aside and not t.is_index] or call.operands


def rule_for(call: Call, result: Term) -> str:
    """Why a result is as it is, naming the operand responsible."""
    if call.note:
        return call.note
    if not result.library:
        return f"{call.name} gives {'several arrays' if result.items else 'None'}."
    if not call.operands:
        return f"{call.name} makes a new array of {result.dtype}."
    first, dtype = call.operands[0], result.dtype
    if call.target is not None and result.memory == "in place":
        verb = "stays" if dtype == call.target.dtype else "becomes"
        clause = f", which {verb} {dtype}" if dtype else ""
        return f"It is written into {name_of(call.target)}{clause}."
    if call.family == "index":
        return _index_rule(call, result)
    if "dtype" in call.keywords and call.family != "cast":
        return f"dtype={call.keywords['dtype'].source} sets the dtype."
    if call.family in (*COMBINING, "reduce", "linalg", "layer"):
        return _promotion_rule(call, result)
    if call.name == "assign":
        return f"The columns of {name_of(first)} that are not assigned to stay as they are."
    if call.family == "filter":
        return f"The values of {name_of(first)} decide the length."
    if call.family in ("compute", "lookup", "resize", "create"):
        return _plain_rule(call, inputs(call)[0], result)
    if first.descriptor.kind == "frame" and result.descriptor.kind == "array":
        return f"The columns of {name_of(first)} are brought to one dtype, {dtype}."
    if first.descriptor.kind == "frame" and call.family == "arrange":
        return f"It takes its columns from {name_of(first)}."
    if result.is_python:
        return f"{name_of(first)} becomes a Python {result.cls.__name__}, which has no dtype."
    if first.is_python:
        return f"{library_name(result.library)} reads {name_of(call.arguments[0])} as {dtype}."
    if dtype and first.dtype and dtype != first.dtype:
        how = {"view": "viewed", "copy": "copied"}.get(result.memory or "", "taken")
        return f"{name_of(first)} is {first.dtype}, and is {how} as {dtype}."
    if (
        result.memory == "copy"
        and call.name in ("flatten", "ravel")
        and first.descriptor.order != "C"
    ):
        order = str(first.descriptor.order).replace("_", " ")
        return f"{name_of(first)} is not in row-major order ({order}), so flattening copies it."
    if call.family == "broadcast":
        return f"It is a view of {name_of(first)}, in which a stride of 0 repeats the elements."
    sources = call.operands if call.name == "array" else [first]
    return _REARRANGED[result.memory].format(listed(sources))


def _plain_rule(call: Call, source: Term, result: Term) -> str:
    if "frame" in (source.descriptor.kind, result.descriptor.kind):
        return f"Each column of {name_of(source)} follows the rule for its own dtype."
    if source.dtype == result.dtype:
        return f"{call.name} keeps {result.dtype}."
    return f"{call.name} gives {result.dtype} for the {source.dtype} of {name_of(source)}."


def _index_rule(call: Call, result: Term) -> str:
    base, *keys = map(name_of, call.operands)
    if result.descriptor.kind == "scalar":
        return f"It is one element of {base}."
    if result.descriptor.lengths is None and keys:
        return f"The mask {keys[0]} copies from {base} as many elements as it has true values."
    if keys and result.memory != "view":
        return f"Indexing with the array {keys[0]} copies from {base}."
    if result.memory == "view":
        return f"Slices and integers give a view of {base}."
    return f"It selects from {base}."


def _promotion_rule(call: Call, result: Term) -> str:
    given, dtype = inputs(call), result.dtype
    typed = [term for term in given if not term.is_python or term.shape] or given
    others = [term for term in typed if term.dtype != dtype]
    if call.name in COMPARISONS:
        return f"A comparison gives {dtype}, whatever the dtype of {name_of(typed[0])}."
    if result.is_python and call.is_operator:
        return f"Python numbers give a Python {result.cls.__name__}."
    if all(term.is_python and not term.shape for term in given):
        return f"With only Python numbers to go by, {library_name(result.library)} picks {dtype}."
    if any(len(term.descriptor.totals) > 1 for term in given):
        return f"Each column of {name_of(typed[0])} follows the rule for its own dtype."
    if not others:
        if len(typed) < len(given):
            weak, strong = name_of(next(t for t in given if t not in typed)), name_of(typed[0])
            return f"{weak} is a Python number, so it takes the {dtype} of {strong}."
        return f"{call.name} keeps {dtype}."
    other, was = name_of(others[0]), others[0].dtype
    if {term.library for term in typed} == {"numpy", "torch"}:
        array = next(term for term in typed if term.library == "numpy")
        if array.descriptor.kind == "array":
            return (
                f"{name_of(array)} is an ndarray, so NumPy's rules give {dtype}, and not torch's."
            )
    if winner := next((term for term in typed if term not in others), None):
        return _winner_rule(winner, others[0], result)
    number = max((term for term in given if term not in typed), key=lambda t: t.rank, default=None)
    if number and number.rank > max(term.rank for term in typed) and number.rank == result.rank:
        kind = f"a Python {number.cls.__name__}"
        return f"{name_of(number)} is {kind}, so {other} goes from {was} to {dtype}."
    unlike = next((term for term in others if term.dtype != was), None)
    if unlike and (call.name != "divide" or unlike.rank > 1) and result.rank >= unlike.rank:
        pair = f"{other} ({was}) nor {name_of(unlike)} ({unlike.dtype})"
        return f"Neither {pair} holds the other, so both become {dtype}."
    if others[0].rank < 2 <= result.rank:
        return f"{call.name} gives floats, so {other} goes from {was} to {dtype}."
    return _plain_rule(call, others[0], result)


def _winner_rule(winner: Term, other: Term, result: Term) -> str:
    ours, theirs = name_of(winner), name_of(other)
    dtype, was = result.dtype, other.dtype
    if is_overruled(other, result):
        what = "is weakly typed" if "weak" in other.descriptor.flags else "has no axes"
        return f"{theirs} {what}, so its {was} does not widen the {dtype} of {ours}."
    if result.library == "jax" and other.rank == result.rank and other.width > result.width:
        return f"JAX has 64-bit types turned off, so the {was} of {theirs} is narrowed to {dtype}."
    if other.rank > 0 and other.rank < result.rank and other.width > result.width:
        return f"{ours} is {dtype}, and any float outranks the {was} of {theirs}, however wide."
    if winner.descriptor.kind == "scalar" and winner.library == "numpy":
        return (
            f"{ours} is a NumPy {dtype}, not a Python number, so it promotes {theirs} from {was}."
        )
    if winner.is_python:
        return f"The list {ours} is read as {dtype}, so {theirs} is promoted from {was}."
    return f"{ours} is {dtype}, so {theirs} is promoted from {was}."


def is_overruled(term: Term, result: Term) -> bool:
    """Whether an operand without axes is wider than the result, and of its kind."""
    ours, theirs = term.dtype, result.dtype
    if term.is_python or not ours or not theirs or term.rank != result.rank or term.rank < 1:
        return False
    weak = "weak" in term.descriptor.flags or not term.shape
    return weak and (ours.itemsize or 0) > (theirs.itemsize or 0)


def listed(terms: Iterable[Term]) -> str:
    """Some operands' names, as a phrase."""
    return phrase(map(name_of, terms))
