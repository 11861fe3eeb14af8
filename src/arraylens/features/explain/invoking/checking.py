"""Holds arguments against their annotations."""

import itertools
from collections.abc import Iterator

from arraylens.core.descriptor import Descriptor, Shape
from arraylens.core.dtype import DType, number
from arraylens.core.dtype.spellings import NUMBER_NAMES
from arraylens.core.signature import Annotation, Axis, Hint, text_of
from arraylens.core.text import clip, count_text, library_name
from arraylens.features.explain.invoking.invocation import (
    Change,
    Invocation,
    Mismatch,
    described,
    members_of,
    what_of,
)
from arraylens.features.explain.invoking.lengths import Lengths
from arraylens.features.explain.rules import name_of
from arraylens.libraries.common.introspect import mro_of
from arraylens.libraries.common.standin import Term, WouldRaiseError
from arraylens.libraries.common.tracing import Opaque

BROKEN = "TypeCheckError"
"""The error for a declaration that is broken but not enforced. It is what jaxtyping raises."""

_USUAL = ("float32", "float64", "int64", "int32", "uint8", "complex64", "bool", *NUMBER_NAMES)
"""The dtypes to convert to, the likeliest first."""

_DISTANCES = {"type": 4, "library": 2}
"""How far a kind of mismatch puts an argument from a hint, where any other counts 1."""

_NUMBER_KINDS = {
    id(bool): ("bool",),
    id(int): ("bool", "int", "uint"),
    id(float): ("bool", "int", "uint", "float"),
    id(complex): ("bool", "int", "uint", "float", "complex"),
}


class Checker:
    """Checks one call's arguments in turn, and leaves its mismatches and assumptions in it."""

    def __init__(self, call: Invocation, lengths: Lengths) -> None:
        self.call, self.lengths = call, lengths

    def check(self, parameter: str, annotation: Annotation, term: Term) -> None:
        """Hold an argument against its annotation."""
        self.call.mismatches += self._nearest(parameter, annotation, term)

    def refusal(self, error: str) -> WouldRaiseError:
        """The error that says all the mismatches. The call is told what might fix them."""
        call = self.call
        call.attempts.append([mismatch.change for mismatch in call.mismatches if mismatch.change])
        call.misshapen += (mismatch.term for mismatch in call.mismatches if mismatch.detail)
        said: dict[Term, Mismatch] = {}  # one sentence for each argument
        for each in call.mismatches:
            said[each.term] = said.get(each.term, each)._replace(detail=each.detail)
        return WouldRaiseError(error, clip(" ".join(m.message for m in said.values()), 1000))

    def _nearest(self, parameter: str, annotation: Annotation, term: Term) -> list[Mismatch]:
        """An argument's mismatches. In a union, it is held to the nearest alternative."""
        before, tried = self.lengths, []
        for hint in annotation:
            self.lengths = before.copy()
            if not (mismatches := list(self._against(parameter, hint, term))):
                return []
            tried.append(
                (sum(_DISTANCES.get(each.code, 1) for each in mismatches), mismatches, self.lengths)
            )
        _, mismatches, self.lengths = min(tried, key=lambda each: each[0], default=(0, [], before))
        if len(tried) > 1 and mismatches[0].code == "type":
            return [_mismatch("type", parameter, text_of(annotation), term)]
        return mismatches

    def _against(self, parameter: str, hint: Hint, term: Term) -> Iterator[Mismatch]:
        if hint.kind == "unread" or (term.cls is Opaque and not term.descriptor.library):
            self._assume_fits(hint, term)
        elif hint.kind == "array":
            yield from self._array(parameter, hint, term)
        elif hint.kind == "instance" and not _is_instance(term, hint.cls):
            yield _mismatch("type", parameter, hint.text, term)
        elif hint.members and (members := members_of(term)) is not None:
            if not hint.repeats and len(members) != len(hint.members):
                yield _mismatch("type", parameter, hint.text, term)
                return
            for (key, member), annotation in zip(members.items(), itertools.cycle(hint.members)):
                yield from self._nearest(f"{parameter}[{key!r}]", annotation, member)

    def _assume_fits(self, hint: Hint, term: Term) -> None:
        self.call.assumes.append(f"{name_of(term)} fits {hint.text}, which could not be checked.")

    def _array(self, parameter: str, hint: Hint, term: Term) -> Iterator[Mismatch]:
        descriptor = described(term)
        if (
            descriptor.kind not in ("array", "series", "frame", "index")
            and descriptor.dtype is None
        ):
            if hint.cls is None and descriptor.kind == "object":  # it may pass for an array
                self._assume_fits(hint, term)
            else:
                yield _mismatch("type", parameter, hint.text, term)
            return
        if hint.dtypes and not descriptor.dtype and descriptor.kind == "array":
            self.call.assumes.append(f"The dtype of {name_of(term)} fits {hint.text}.")
        library = (
            hint.library or (descriptor.library if descriptor.kind == "array" else "numpy") or ""
        )
        fits = descriptor.dtype is not None and hint.allows(descriptor.dtype)
        change = Change(term, library, None if fits else _suited(descriptor.dtype, hint))
        if _is_foreign(descriptor, hint):
            wanted = f"{hint.text} from {library_name(library)}"
            yield _mismatch("library", parameter, wanted, term)._replace(change=change)
        elif descriptor.dtype and not fits:
            yield _mismatch("dtype", parameter, hint.text, term)._replace(change=change)
        if hint.axes is None:
            return
        if descriptor.lengths is None:
            self.call.assumes.append(f"The lengths of {name_of(term)} that are not known fit.")
        if descriptor.shape is not None:  # every axis is bound, though only one clash is told
            for code, detail in list(self._clashes(parameter, hint.axes, descriptor.shape))[:1]:
                yield _mismatch(code, parameter, hint.text, term)._replace(detail=detail)

    def _clashes(
        self, parameter: str, axes: tuple[Axis, ...], shape: Shape
    ) -> Iterator[tuple[str, str]]:
        """The code and the words for each way in which a shape breaks its axes."""
        single = sum(not axis.many for axis in axes)
        spare, is_open = len(shape) - single, single < len(axes)
        if spare < 0 or (spare and not is_open):
            count = f"{len(shape)} {'axis' if len(shape) == 1 else 'axes'}"
            yield "shape", f"it has {count}, not {single}{' or more' if is_open else ''}"
            return
        stops = itertools.accumulate(spare if axis.many else 1 for axis in axes)
        for axis, (at, stop) in zip(axes, itertools.pairwise((0, *stops)), strict=True):
            lengths = tuple(length for length in shape[at:stop] if type(length) is int)
            stretches = axis.broadcasts and not axis.many and lengths == (1,)
            if axis.length is None or len(lengths) < stop - at or stretches:
                continue
            if isinstance(axis.length, str) and not axis.is_formula:
                if detail := self.lengths.bind(axis, lengths, parameter):
                    yield "named-length", detail
            elif (wanted := self.lengths.length(axis)) is None:
                self.call.assumes.append(f"Axis {at} of {parameter} is {axis}.")
            elif lengths != (wanted,):
                yield "shape", f"axis {at} is {lengths[0]}, not {wanted}"


def _is_foreign(descriptor: Descriptor, hint: Hint) -> bool:
    if hint.library:
        return (descriptor.library, descriptor.kind) != (hint.library, "array")
    return descriptor.library == "builtins" and descriptor.kind != "array"


def _is_instance(term: Term, cls: type | None) -> bool:
    if any(base is cls for base in mro_of(term.cls)):
        return True
    # An int passes for a float, and a library's scalar for Python's.
    descriptor = described(term)
    kinds = _NUMBER_KINDS.get(id(cls), ())
    return (
        descriptor.kind == "scalar"
        and descriptor.dtype is not None
        and descriptor.dtype.kind in kinds
    )


def _suited(dtype: DType | None, hint: Hint) -> str | None:
    """Of the dtypes that a hint allows, one that loses nothing, or else one of the same kind."""
    allowed = [found for found in map(number, _USUAL) if hint.allows(found)] if hint.dtypes else []
    if dtype:
        allowed.sort(key=lambda other: (not dtype.fits_in(other), other.kind != dtype.kind))
    return allowed[0].name if allowed else None


def _mismatch(code: str, parameter: str, wanted: str, term: Term) -> Mismatch:
    descriptor, given = described(term), "it" if term.source == parameter else name_of(term)
    if descriptor.kind == "none":
        what = "None"
    elif descriptor.kind == "array" or (descriptor.dtype and descriptor.shape and code != "type"):
        what = what_of(descriptor)
        what = f"{descriptor.type_name} {what}" if code in ("library", "type") else what
    else:
        what = (
            f"{'an' if descriptor.type_name[:1].lower() in 'aeiou' else 'a'} {descriptor.type_name}"
        )
        if descriptor.kind == "sequence" and descriptor.length:
            what += f" of {count_text(descriptor.length, 'item')}"
    return Mismatch(code, term, f"{parameter} takes {wanted}, but {given} is {what}")
