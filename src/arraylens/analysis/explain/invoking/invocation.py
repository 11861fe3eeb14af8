"""A call to something of the user's, and what predicting it finds out."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from arraylens.analysis.describe import row_for
from arraylens.analysis.explain.calls import Callee
from arraylens.analysis.explain.results import typed_shape
from arraylens.analysis.explain.terms import is_sequence
from arraylens.libraries.common.standin import Call, Term
from arraylens.libraries.introspect import MISSING, class_name
from arraylens.model.descriptor import Descriptor, Fact
from arraylens.model.explanation import Layer
from arraylens.model.signature import as_declared

MAX_PARTS_NAMED = 12


class Change(NamedTuple):
    """What an argument should be converted to. None leaves a thing as it is."""

    term: Term
    library: str | None
    dtype: str | None = None
    device: str | None = None


class Mismatch(NamedTuple):
    """An argument that breaks its declaration, with the conversion that mends it, if one can."""

    code: str
    message: str
    change: Change | None = None


@dataclass(slots=True, eq=False)
class Invocation(Call):
    """Its `function` takes the invocation itself, and gives the result.

    Each of the `attempts` is a set of conversions that might mend an error. The `misshapen`
    arguments might also need their axes rearranged. It is `accepted` once its arguments are known
    to fit, even if its result is not known.
    """

    callee: Callee = field(kw_only=True)
    layers: list[Layer] = field(default_factory=list)
    mismatches: list[Mismatch] = field(default_factory=list)
    attempts: list[list[Change]] = field(default_factory=list)
    misshapen: list[Term] = field(default_factory=list)
    accepted: bool = False


def described(term: Term) -> Descriptor:
    """A term's descriptor. That of several results names the arrays among them."""
    if term.found:
        return term.found
    if term.value is not MISSING:
        return row_for(term.value, term.source, thorough=is_sequence(term))
    if term.items is None:
        return Descriptor("object", class_name(term.cls))
    facts = tuple(_parts(term, ""))
    if len(facts) > MAX_PARTS_NAMED:
        facts = (*facts[:MAX_PARTS_NAMED], Fact("and", f"{len(facts) - MAX_PARTS_NAMED:,} more"))
    kind = "mapping" if issubclass(term.cls, dict) else "sequence"
    return Descriptor(kind, class_name(term.cls), length=len(term.items), facts=facts)  # type: ignore[arg-type]


def _parts(term: Term, prefix: str) -> Iterator[Fact]:
    for at, part in enumerate(term.items or ()):
        named = term.state and type(term.state[at]) is str
        name = f"{prefix}.{term.state[at]}".lstrip(".") if named else f"{prefix}[{at}]"
        if part.items is not None:
            yield from _parts(part, name)
        elif part.found and part.found.kind == "array":
            yield Fact(name, what_of(part.found))


def what_of(array: Descriptor) -> str:
    """Such as `float32[2, 3]`, or as much of that as is declared."""
    shown = as_declared(array)
    return str(shown.dtype) if shown.shape is None else typed_shape(shown)


def settled(term: Term) -> Term:
    """A result with its descriptor, and those of its parts, filled in."""
    for part in term.items or ():
        settled(part)
    if term.value is MISSING:
        term.found = described(term)
    return term
