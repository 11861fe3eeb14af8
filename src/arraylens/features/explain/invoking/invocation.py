"""A call to something of the user's, and what predicting it finds out."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from arraylens.core.descriptor import Descriptor, Kind
from arraylens.core.document import Fact
from arraylens.core.operation import Layer
from arraylens.core.signature import as_declared
from arraylens.features.describe.api import row_for
from arraylens.features.explain.calls import Callee
from arraylens.features.explain.mappings import entries_of
from arraylens.features.explain.results import typed_shape
from arraylens.features.explain.terms import is_sequence, items_of
from arraylens.libraries.common.introspect import MISSING, class_name
from arraylens.libraries.common.standin import Call, Term, UnpredictableError

MAX_PARTS_NAMED = 12

_KINDS: dict[type, Kind] = {dict: "mapping", list: "sequence", tuple: "sequence", object: "record"}


class Change(NamedTuple):
    """The library, dtype and device to convert an argument to. None leaves one as it is."""

    term: Term
    library: str
    dtype: str | None = None
    device: str | None = None


class Mismatch(NamedTuple):
    """An argument that breaks its declaration.

    One over its library or dtype has the `change` that fixes it, and one over its shape a `detail`.
    """

    code: str
    term: Term
    claim: str
    detail: str = ""
    change: Change | None = None

    @property
    def message(self) -> str:
        """The whole sentence."""
        return f"{self.claim}: {self.detail}." if self.detail else f"{self.claim}."


@dataclass(slots=True, eq=False)
class Invocation(Call):
    """A call to a model, a session or an annotated function.

    Its `function` takes the invocation itself, and gives the result.
    Each of the `attempts` is a set of conversions that might fix an error. The `misshapen`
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
    if term.descriptor:
        return term.descriptor
    if term.value is not MISSING:
        return row_for(term.value, term.source, thorough=is_sequence(term))
    if term.items is None:
        return Descriptor("object", class_name(term.cls))
    facts = tuple(_parts(term, ""))
    if len(facts) > MAX_PARTS_NAMED:
        facts = (*facts[:MAX_PARTS_NAMED], Fact("and", f"{len(facts) - MAX_PARTS_NAMED:,} more"))
    kind = next(kind for cls, kind in _KINDS.items() if issubclass(term.cls, cls))
    return Descriptor(kind, class_name(term.cls), length=len(term.items), facts=facts)


def _parts(term: Term, prefix: str) -> Iterator[Fact]:
    for at, part in enumerate(term.items or ()):
        named = term.state and type(term.state[at]) is str
        name = f"{prefix}.{term.state[at]}".lstrip(".") if named else f"{prefix}[{at}]"
        if part.items is not None:
            yield from _parts(part, name)
        elif part.descriptor and part.descriptor.kind == "array":
            yield Fact(name, what_of(part.descriptor))


def members_of(term: Term) -> dict[object, Term] | None:
    """The members of a list, a tuple or a mapping, unless they cannot be read or are too many."""
    try:
        if (entries := entries_of(term)) is not None:
            return dict(entries.items())
        is_listed = term.items is not None or (is_sequence(term) and term.value is not MISSING)
        return dict(enumerate(items_of(term))) if is_listed else None
    except UnpredictableError:
        return None


def what_of(array: Descriptor) -> str:
    """An array's dtype and shape, such as `float32[2, 3]`, or as much of that as is declared."""
    shown = as_declared(array)
    return str(shown.dtype) if shown.shape is None else typed_shape(shown)


def settled(term: Term) -> Term:
    """A result with its descriptor, and those of its parts, filled in."""
    for part in term.items or ():
        settled(part)
    if term.value is MISSING:
        term.descriptor = described(term)
    return term
