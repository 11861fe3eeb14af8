"""The sentence behind each step, the cause of an error, and the drawing of a broadcast."""

import ast
import functools
import itertools
from collections.abc import Iterable

from arraylens.analysis.explain.operations import COMPARISONS
from arraylens.analysis.explain.results import typed_shape
from arraylens.libraries.standin import Call, Term, WouldRaiseError
from arraylens.model.descriptor import Shape
from arraylens.model.explanation import library_name
from arraylens.model.text import clip, tuple_text

_RANKS = {"bool": 0, "uint": 1, "int": 1, "float": 2, "complex": 3}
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


def rank(term: Term) -> int:
    """The place of a term's dtype in the order bool, integer, float, complex; -1 for any other."""
    return _RANKS.get(term.kind, -1)


def width(term: Term) -> int:
    """The bytes of one real number in a term's dtype."""
    dtype = term.found.dtype
    return (dtype.itemsize or 0) // (2 if dtype.kind == "complex" else 1) if dtype else 0


def inputs(call: Call) -> list[Term]:
    """The operands that have a say in the result's dtype."""
    aside = [call.keywords.get(keyword) for keyword in ("out", "where", "mask")]
    if call.name in ("where", "masked_fill") and len(call.arguments) > 1:
        aside.append(call.arguments[call.name == "masked_fill" or call.owner is None])
    return [t for t in call.operands if t not in aside and t.fill] or call.operands


def rule_for(call: Call, result: Term) -> str:
    """Why a result is as it is, naming the operand responsible."""
    if call.note:
        return call.note
    if not call.operands or not result.library:
        if result.library:
            return f"{call.name} makes a new array of {result.found.dtype}."
        return f"{call.name} gives {'several arrays' if result.items else 'None'}."
    first, dtype = call.operands[0], result.found.dtype
    if call.target is not None and result.memory == "in place":
        verb = "stays" if dtype == call.target.found.dtype else "becomes"
        return f"It is written into {name_of(call.target)}" + (
            f", which {verb} {dtype}." if dtype else "."
        )
    if call.family == "index":
        return _index_rule(call, result)
    if "dtype" in call.keywords and call.family != "cast":
        return f"dtype={call.keywords['dtype'].source} sets the dtype."
    if call.family in ("elementwise", "reduce", "matmul", "contract", "join"):
        return _promotion_rule(call, result)
    if result.is_python:
        return f"{name_of(first)} becomes a Python {result.cls.__name__}, which has no dtype."
    if first.is_python:
        return f"{library_name(result.library)} reads {name_of(first)} as {dtype}."
    if dtype != first.found.dtype:
        how = {"view": "the same bytes", "copy": "a copy"}.get(result.memory or "", "it")
        return f"{name_of(first)} is {first.found.dtype}, and {call.name} gives {how} as {dtype}."
    if call.family == "broadcast":
        return f"It is a view of {name_of(first)}, in which a stride of 0 repeats the elements."
    return _REARRANGED[result.memory].format(name_of(first))


def _index_rule(call: Call, result: Term) -> str:
    base, *keys = map(name_of, call.operands)
    if result.found.kind == "scalar":
        return f"It is one element of {base}."
    if result.found.lengths is None and keys:
        return f"The mask {keys[0]} copies from {base} as many elements as it has true values."
    if keys and result.memory != "view":
        return f"Indexing with the array {keys[0]} copies from {base}."
    if result.memory == "view":
        return f"Slices and integers give a view of {base}."
    return f"It selects from {base}."


def _promotion_rule(call: Call, result: Term) -> str:
    given, dtype = inputs(call), result.found.dtype
    typed = [term for term in given if not term.is_python or term.found.shape] or given
    matching = [term for term in typed if term.found.dtype == dtype]
    others = [term for term in typed if term.found.dtype != dtype]
    if call.name in COMPARISONS:
        return f"Comparing {listed(given)} gives {dtype}."
    if any(len(term.found.totals) > 1 for term in given):
        return f"Each column of {name_of(typed[0])} follows the rule for its own dtype."
    if not others:
        if len(typed) < len(given):
            weak, strong = name_of(next(t for t in given if t not in typed)), name_of(typed[0])
            return f"{weak} is a Python number, so it takes the {dtype} of {strong}."
        if len({term.source for term in typed}) == 1:
            return f"{call.name} keeps the {dtype} of {name_of(typed[0])}."
        return f"{listed(typed)} are {'both' if len(typed) == 2 else 'all'} {dtype}."
    other, was = name_of(others[0]), others[0].found.dtype
    if {term.library for term in typed} == {"numpy", "torch"}:
        array = next(term for term in typed if term.library == "numpy")
        if array.found.kind == "array":
            return (
                f"{name_of(array)} is an ndarray, so NumPy's rules give {dtype}, and not torch's."
            )
    if matching:
        return _winner_rule(matching[0], others[0], result)
    number = max((term for term in given if term not in typed), key=rank, default=None)
    if number and rank(number) > max(map(rank, typed)) and rank(number) == rank(result):
        kind = f"a Python {number.cls.__name__}"
        return f"{name_of(number)} is {kind}, so {other} goes from {was} to {dtype}."
    unlike = next((term for term in others if term.found.dtype != was), None)
    if unlike and (call.name != "divide" or rank(unlike) > 1) and rank(result) >= rank(unlike):
        pair = f"{other} ({was}) nor {name_of(unlike)} ({unlike.found.dtype})"
        return f"Neither {pair} holds the other, so both become {dtype}."
    if rank(others[0]) < 2 <= rank(result):
        return f"{call.name} gives floats, so {other} goes from {was} to {dtype}."
    return f"{call.name} gives {dtype} for the {was} of {other}."


def _winner_rule(winner: Term, other: Term, result: Term) -> str:
    ours, theirs, dtype, was = (
        name_of(winner),
        name_of(other),
        result.found.dtype,
        other.found.dtype,
    )
    if is_overruled(other, result):
        what = "is weakly typed" if "weak" in other.found.flags else "has no axes"
        return f"{theirs} {what}, so its {was} does not widen the {dtype} of {ours}."
    if result.library == "jax" and rank(other) == rank(result) and width(other) > width(result):
        return f"JAX has 64-bit types turned off, so the {was} of {theirs} is narrowed to {dtype}."
    if rank(other) > 0 and rank(other) < rank(result) and width(other) > width(result):
        return f"{ours} is {dtype}, and any float outranks the {was} of {theirs}, however wide."
    if winner.found.kind == "scalar" and winner.library == "numpy":
        return (
            f"{ours} is a NumPy {dtype}, not a Python number, so it promotes {theirs} from {was}."
        )
    if winner.is_python:
        return f"The list {ours} is read as {dtype}, so {theirs} is promoted from {was}."
    return f"{ours} is {dtype}, so {theirs} is promoted from {was}."


def is_overruled(term: Term, result: Term) -> bool:
    """Whether an operand without axes is wider than the result, and of its kind."""
    ours, theirs = term.found.dtype, result.found.dtype
    if term.is_python or not ours or not theirs or rank(term) != rank(result) or rank(term) < 1:
        return False
    weak = "weak" in term.found.flags or not term.found.shape
    return weak and (ours.itemsize or 0) > (theirs.itemsize or 0)


def listed(terms: Iterable[Term]) -> str:
    """Some operands' names, as a phrase."""
    names = list(dict.fromkeys(map(name_of, terms)))
    if len(names) > 4:
        return f"{', '.join(names[:3])} and {len(names) - 3:,} more"
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def broadcasting(call: Call) -> list[Term]:
    """The operands whose shapes are aligned by position, if they are not all alike."""
    if call.family != "elementwise" or len(call.operands) < 2:
        return []
    shaped = [term for term in call.operands if term.found.shape]
    labelled = sum(term.library == "pandas" for term in shaped) > 1
    return shaped if not labelled and len({term.found.shape for term in shaped}) > 1 else []


def drawing_for(call: Call, result: Term | None) -> str | None:
    """The shapes one above another, aligned at the right, with a mark under any that clash."""
    shaped = broadcasting(call)
    if not shaped:
        return None
    rows = [(clip(name_of(term), 14), term.found.shape or ()) for term in shaped]
    return _aligned(*rows, *[("=", result.found.shape or ())] if result and result.library else ())


@functools.lru_cache(maxsize=256)
def _aligned(*rows: tuple[str, Shape]) -> str:
    depth = max(len(shape) for _, shape in rows)
    cells = [
        [name, *[""] * (depth - len(shape)), *(str(n) if type(n) is int else "?" for n in shape)]
        for name, shape in rows
    ]
    if clashes := _clashes([shape for _, shape in rows]):
        cells.append(["", *("^" * (axis in clashes) for axis in range(-depth, 0))])
    name_width, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = ([name.ljust(name_width), *map(str.rjust, rest, widths)] for name, *rest in cells)
    return "\n".join("  ".join(line).rstrip() for line in lines)


def _clashes(shapes: list[Shape]) -> list[int]:
    """The axes, counted from the right, on which shapes do not broadcast."""
    columns = itertools.zip_longest(*map(reversed, shapes), fillvalue=1)
    return [-at for at, lengths in enumerate(columns, 1) if len(set(lengths) - {1}) > 1]


def _shaped(term: Term) -> str:
    return f"{name_of(term)} {tuple_text(term.found.shape or ())}"


def cause_of(call: Call, refusal: WouldRaiseError) -> str | None:
    """What about the operands an error comes from, with their real shapes."""
    if refusal.cause or call.note:
        return refusal.cause or call.note
    arrays = [term for term in call.operands if not term.is_python or term.found.shape]
    if not arrays:
        return None
    facts = [_shape_cause(call, arrays), place_cause(arrays), _state_cause(call, refusal)]
    return " ".join(filter(None, facts)) or described(arrays)


def described(arrays: list[Term]) -> str:
    """A sentence with the dtype and shape of each operand."""
    parts = [f"{name_of(t)} is {typed_shape(t.found)}" for t in arrays[:4]]
    return f"{' and '.join(filter(None, (', '.join(parts[:-1]), parts[-1])))}."


def _shape_cause(call: Call, arrays: list[Term]) -> str | None:
    shaped = broadcasting(call)
    for axis in _clashes([term.found.shape or () for term in shaped])[:1]:
        lengths = {t.found.shape[axis]: t for t in shaped if len(t.found.shape or ()) >= -axis}  # type: ignore[index]
        (m, a), (n, b), *_ = ((length, t) for length, t in lengths.items() if length != 1)
        return f"{_shaped(a)} and {_shaped(b)} do not broadcast: {m} meets {n} on axis {axis}."
    if call.family == "matmul" and len(arrays) > 1 and call.name != "vecdot":
        a, b = arrays[:2]
        left, right = a.found.shape, b.found.shape
        if left and right:
            axis = -1 if call.name == "linear" or len(right) == 1 else -2
            if left[-1] != right[axis]:
                return (
                    f"The last axis of {_shaped(a)} has length {left[-1]}, "
                    f"but axis {len(right) + axis} of {_shaped(b)} has length {right[axis]}."
                )
    if call.family == "reshape" and arrays[0].found.size is not None:
        found = arrays[0].found
        return f"{_shaped(arrays[0])} has {found.size:,} elements of {found.dtype}."
    return None


def place_cause(arrays: list[Term]) -> str | None:
    """A sentence about two operands on different devices or from different libraries."""
    placed = [t for t in arrays if t.found.kind != "scalar" and not t.is_python and t.fill]
    for a, b in itertools.pairwise(placed):
        if a.found.device != b.found.device:
            return f"{name_of(a)} is on {a.found.device}, but {name_of(b)} is on {b.found.device}."
        if a.library != b.library and not {a.library, b.library} & {"pandas", "polars", "jax"}:
            ours, theirs = library_name(a.library), library_name(b.library)
            return f"{name_of(a)} is from {ours}, but {name_of(b)} is from {theirs}."
    return None


def _state_cause(call: Call, refusal: WouldRaiseError) -> str | None:
    target, message = call.target, refusal.message
    if target is None:
        return None
    name = name_of(target)
    if "read-only" in message:
        return f"{name} is read-only."
    if "leaf" in message:
        return f"{name} is a leaf that requires grad, or a view of one, so it cannot be written to."
    if "memory location" in message:
        return f"The elements of {name} overlap in memory, so it cannot be written to."
    if " cast " in message:
        return f"The result does not fit the {target.found.dtype} of {name}, which cannot change."
    return None
