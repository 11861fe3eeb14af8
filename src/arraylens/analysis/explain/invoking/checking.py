"""Holds arguments against their annotations, and named lengths against one another."""

import ast
import itertools
import re
from typing import Any

from arraylens.analysis.explain import python, terms
from arraylens.analysis.explain.invoking.invocation import Change, Mismatch, described, what_of
from arraylens.analysis.explain.mappings import entries_of
from arraylens.analysis.explain.operations import OPERATORS
from arraylens.analysis.explain.rules import name_of
from arraylens.libraries.common.standin import Term, UnpredictableError, WouldRaiseError
from arraylens.libraries.introspect import MISSING, mro_of
from arraylens.model.descriptor import Descriptor, Shape
from arraylens.model.dtype import DType, number
from arraylens.model.explanation import library_name
from arraylens.model.signature import Annotation, Axis, Hint, text_of
from arraylens.model.spellings import NUMBER_NAMES
from arraylens.model.text import count_text, tuple_text

_USUAL = ("float32", "float64", "int64", "int32", "uint8", "complex64", "bool", *NUMBER_NAMES)
"""The dtypes to convert to, the likeliest first."""

_NUMBER_KINDS = {
    id(bool): ("bool",),
    id(int): ("bool", "int", "uint"),
    id(float): ("bool", "int", "uint", "float"),
    id(complex): ("bool", "int", "uint", "float", "complex"),
}


class Anything:
    """The class of a result that is declared only vaguely, which may have any attribute."""

    def __getattr__(self, name: str) -> Any: ...


class Checker:
    """One call's arguments. `named` has what each name stands for, and the parameter that said so.

    A name for any number of axes stands for a shape, and is `loose` while that may still broadcast.
    """

    def __init__(self, numbers: dict[str, int]) -> None:
        self.numbers = numbers
        self.named: dict[tuple[str, bool], tuple[Any, str, bool]] = {}
        self.assumes: list[str] = []

    def check(self, parameter: str, annotation: Annotation, term: Term) -> list[Mismatch]:
        """What is wrong with an argument. In a union, it is held to the nearest part."""
        before, nearest = self.named, None
        for hint in annotation:
            self.named = dict(before)
            found = self._against(parameter, hint, term)
            if not found:
                return []
            distance = sum({"type": 4, "library": 2}.get(each.code, 1) for each in found)
            if nearest is None or distance < nearest[0]:
                nearest = distance, found, self.named
        if nearest is None:
            return []
        _, found, self.named = nearest
        if len(annotation) > 1 and found[0].code == "type":
            return [_mismatch("type", parameter, text_of(annotation), term)]
        return found

    def _against(self, parameter: str, hint: Hint, term: Term) -> list[Mismatch]:
        if hint.kind == "unread" or term.cls is Anything:
            self.assumes.append(f"{name_of(term)} fits {hint.text}, which could not be checked.")
            return []
        if hint.kind == "array":
            return self._array(parameter, hint, term)
        if hint.kind == "instance" and not _is_instance(term, hint.cls):
            return [_mismatch("type", parameter, hint.text, term)]
        members = _members(term) if hint.members else None
        if members is None:
            return []
        if not hint.repeats and len(members) != len(hint.members):
            return [_mismatch("type", parameter, hint.text, term)]
        pairs = zip(members.items(), itertools.cycle(hint.members))
        return [m for (key, item), a in pairs for m in self.check(f"{parameter}[{key!r}]", a, item)]

    def _array(self, parameter: str, hint: Hint, term: Term) -> list[Mismatch]:
        found = described(term)
        is_data = found.kind in ("array", "series", "frame", "index") or found.dtype is not None
        if not is_data:
            if hint.cls is None and found.kind == "object":  # it may pass for an array
                return self._against(parameter, hint._replace(kind="unread"), term)
            return [_mismatch("type", parameter, hint.text, term)]
        foreign = hint.library not in (None, found.library) or (
            found.kind != "array" and (hint.library or found.library == "builtins")
        )
        unfit = found.dtype is not None and not hint.allows(found.dtype)
        if hint.dtypes and not found.dtype and found.kind == "array":
            self.assumes.append(f"The dtype of {name_of(term)} fits {hint.text}.")
        mismatches = []
        if foreign or unfit:
            chosen = _suited(found.dtype, hint) if unfit or not found.dtype else None
            library = hint.library or (found.library if found.kind == "array" else "numpy")
            wanted = f"{hint.text} from {library_name(library or '')}" if foreign else hint.text
            code, change = "library" if foreign else "dtype", Change(term, library, chosen)
            mismatches.append(_mismatch(code, parameter, wanted, term)._replace(change=change))
        if hint.axes is not None and (
            clash := self._shape(parameter, hint.axes, found.shape, term)
        ):
            wrong = _mismatch(clash[0], parameter, hint.text, term, clash[1])
            mismatches.append(wrong._replace(change=Change(term, None)))
        return mismatches

    def _shape(
        self, parameter: str, axes: tuple[Axis, ...], shape: Shape | None, term: Term
    ) -> tuple[str, str] | None:
        """The code and the words for how a shape breaks its axes."""
        if shape is None or not all(type(length) is int for length in shape):
            self.assumes.append(f"The lengths of {name_of(term)} that are not known fit.")
        if shape is None:
            return None
        many = sum(axis.many for axis in axes)
        spare = len(shape) - len(axes) + many
        if spare < 0 or (spare and not many):
            count = f"{len(shape)} {'axis' if len(shape) == 1 else 'axes'}"
            return "shape", f"it has {count}, not {len(axes) - many}{' or more' * many}"
        at, clashes = 0, []
        for axis in axes:
            lengths, at = shape[at : at + (width := spare if axis.many else 1)], at + width
            if axis.length is not None and all(type(length) is int for length in lengths):
                clashes.append(self._bind(parameter, axis, lengths, at - 1))
        return next(filter(None, clashes), None)

    def _bind(self, parameter: str, axis: Axis, lengths: Any, at: int) -> tuple[str, str] | None:
        if axis.broadcasts and lengths == (1,) and not axis.many:
            return None
        if isinstance(axis.length, int) or axis.is_formula:
            wanted = self.lengths(axis)
            if wanted == (None,):
                self.assumes.append(f"Axis {at} of {parameter} is {axis}.")
            if wanted in ((None,), lengths):
                return None
            return "shape", f"axis {at} is {lengths[0]}, not {wanted and wanted[0]}"
        key = str(axis.length), axis.many
        known, origin, loose = self.named.get(key, (lengths, parameter, axis.broadcasts))
        joint = _broadcast(known, lengths)
        if (
            (loose or joint == known)
            and (axis.broadcasts or joint == lengths)
            and joint is not None
        ):
            self.named[key] = joint, origin, axis.many and loose and axis.broadcasts
            return None
        ours, theirs = (tuple_text(s) if axis.many else s[0] for s in (lengths, known))
        return "named-length", f"{axis.length} is {theirs} in {origin}, and {ours} here"

    def lengths(self, axis: Axis) -> Shape | None:
        """What an axis stands for, given the arguments; None if not even its rank is known."""
        if isinstance(axis.length, str) and axis.is_formula:
            return (self._formula(axis.length),)
        if isinstance(axis.length, int):
            return (None if axis.broadcasts and axis.length == 1 else axis.length,)
        known = self.named.get((str(axis.length), axis.many))
        return known[0] if known and axis.length else None if axis.many else (None,)

    def _formula(self, text: str) -> int | None:
        """The value of `2*n+1`, or of `{size}`, which names an integer argument."""
        names = {name: known[0][0] for (name, many), known in self.named.items() if not many}
        text = re.sub(r"\{(\w+)\}", lambda found: str(self.numbers.get(found[1], "?")), text)
        try:
            value = _computed(ast.parse(text, mode="eval").body, names)
        except (SyntaxError, ValueError, RecursionError, UnpredictableError, WouldRaiseError):
            return None
        return int(value) if type(value) in (int, float) and value % 1 == 0 <= value else None


def _computed(node: ast.expr, names: dict[str, int]) -> Any:
    match node:
        case ast.Constant(int() as value):
            return value
        case ast.Name(name) if name in names:
            return names[name]
        case ast.BinOp(left, op, right):
            name, function, _ = OPERATORS[type(op)]
            return python.compute(name, function, [_computed(left, names), _computed(right, names)])
        case ast.Call(ast.Name("min" | "max" as name), given, []):
            return (min if name == "min" else max)(_computed(part, names) for part in given)
    raise ValueError


def _broadcast(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...] | None:
    pairs = list(itertools.zip_longest(reversed(a), reversed(b), fillvalue=1))[::-1]
    fits = all(m == n or 1 in (m, n) for m, n in pairs)
    return tuple(n if m == 1 else m for m, n in pairs) if fits else None


def _is_instance(term: Term, cls: type | None) -> bool:
    if any(base is cls for base in mro_of(term.cls)):
        return True
    # An int passes for a float, and a library's scalar for Python's.
    found = described(term)
    kinds = _NUMBER_KINDS.get(id(cls), ())
    return found.kind == "scalar" and found.dtype is not None and found.dtype.kind in kinds


def _members(term: Term) -> dict[object, Term] | None:
    """Those of a list, a tuple or a mapping, unless they are too many to check."""
    try:
        if (entries := entries_of(term)) is not None:
            return dict(entries.items())
        listed = term.items is not None or (terms.is_sequence(term) and term.value is not MISSING)
        return dict(enumerate(terms.items_of(term))) if listed else None
    except UnpredictableError:
        return None


def _suited(dtype: DType | None, hint: Hint) -> str | None:
    """Of the dtypes that a hint allows, one that loses nothing, or else one of the same kind."""
    allowed = [found for found in map(number, _USUAL) if hint.allows(found)] if hint.dtypes else []
    if dtype:
        allowed.sort(key=lambda other: (not dtype.fits_in(other), other.kind != dtype.kind))
    return allowed[0].name if allowed else None


def _mismatch(code: str, parameter: str, wanted: str, term: Term, detail: str = "") -> Mismatch:
    what = _what(described(term), named=code in ("library", "type"))
    given = "it" if term.source == parameter else name_of(term)
    return Mismatch(
        code, f"{parameter} takes {wanted}, but {given} is {what}{detail and ': '}{detail}."
    )


def _what(found: Descriptor, named: bool) -> str:
    if found.kind == "none":
        return "None"
    if found.kind == "array" or (found.dtype and found.shape):
        return f"{found.type_name} " * named + what_of(found)
    length = (
        f" of {count_text(found.length, 'item')}"
        if found.kind == "sequence" and found.length
        else ""
    )
    return f"{'an' if found.type_name[:1].lower() in 'aeiou' else 'a'} {found.type_name}{length}"
