"""Operations reached in several steps: `s.dt.year`, `s.rolling(7).mean()`, `x.at[i].set(0)`.

The steps are gathered in a term, and applied together once one names a library's operation.
"""

import itertools
from typing import Any, NamedTuple

from arraylens.features.explain import members, terms
from arraylens.libraries.common.standin import Call, Family, Term, UnpredictableError

_INDEXED = ("at", "groupby")


class _Link(NamedTuple):
    """One step. An attribute has no `arguments`, and a subscript has no `name`."""

    name: str | None
    arguments: list[Term] | None
    keywords: dict[str, Term]


class Accessor(NamedTuple):
    """An array, and the steps from it so far."""

    array: Term
    referents: tuple[_Link, ...]


def is_accessor(term: Term) -> bool:
    """Whether a term is part of the way to an operation."""
    return term.cls is Accessor


def offers(array: Term, name: str) -> bool:
    """Whether a term is an array with an accessor of this name."""
    if not terms.is_array(array) or not members.defines(array, name):
        return False
    return any(method.startswith(f"{name}.") for method in terms.support_of(array).methods)


def start(array: Term, name: str, arguments: list[Term] | None, keywords: dict[str, Term]) -> Term:
    """The accessor that an attribute, or with `arguments` a method, gives."""
    return Term("", Accessor, state=Accessor(array, (_Link(name, arguments, keywords),)))


def follow(
    accessor: Term, name: str | None, arguments: list[Term] | None, keywords: dict[str, Term]
) -> Call | Term:
    """The operation that a further step names, or the accessor that a subscript gives."""
    array, referents = accessor.state
    kind, methods = referents[0].name, terms.support_of(array).methods
    if family := methods.get(f"{kind}.{name}"):
        return _call(
            f"{kind}.{name}", family, array, (*referents, _Link(name, arguments, keywords))
        )
    if arguments is None and any(column.name == name for column in array.descriptor.columns):
        name, arguments = None, [terms.term_for(name, repr(name))]
    if name or kind not in _INDEXED or len(referents) > 1 or len(arguments or ()) != 1:
        member = f".{name}" if name else "[...]"
        raise UnpredictableError(
            f"{accessor.source}{member} is not an operation that can be predicted."
        )
    return Term("", Accessor, state=Accessor(array, (*referents, _Link(None, arguments, {}))))


def _call(name: str, family: Family, array: Term, referents: tuple[_Link, ...]) -> Call:
    def function(value: Any, *given: Any, **named: Any) -> Any:
        left = iter(given)
        for link in referents:
            if link.name is None:
                value = value[next(left)]
                continue
            value = getattr(value, link.name)
            if link.arguments is not None:
                own = {keyword: named[keyword] for keyword in link.keywords}
                value = value(*itertools.islice(left, len(link.arguments)), **own)
        return value

    arguments = [term for link in referents for term in link.arguments or ()]
    keywords = {keyword: term for link in referents for keyword, term in link.keywords.items()}
    if len(keywords) < sum(len(link.keywords) for link in referents):
        raise UnpredictableError(f"{name} is not predicted with one keyword in both its steps.")
    return Call(name, family, function, [array, *arguments], keywords)
