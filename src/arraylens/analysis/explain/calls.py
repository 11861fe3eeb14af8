"""Decides what a call in the source is. Nothing that is not on an allow-list is ever called."""

import operator
import sys
from typing import Any, NamedTuple

from arraylens.analysis.explain import members, python, terms
from arraylens.analysis.explain.operations import FAMILIES, SYNONYMS, functions_of, stand_ins
from arraylens.analysis.explain.terms import term_for
from arraylens.libraries.introspect import MISSING, class_attribute, class_name, instance_dict
from arraylens.libraries.registry import LIBRARIES
from arraylens.libraries.standin import Call, Term, UnpredictableError

_UFUNC_METHODS = ("reduce", "accumulate", "outer")


class Callee(NamedTuple):
    """What is called: a value, or with `method`, that method of the value."""

    source: str
    term: Term
    method: str | None = None


def callee_of(source: str, base: Term, name: str) -> Callee:
    """What `base.name(...)` calls."""
    if name in _UFUNC_METHODS and class_name(base.cls) == "ufunc":
        return Callee(source, base, name)
    if base.value is not MISSING and not terms.is_array(base):
        if members.defines(base, name) and name not in instance_dict(base.value):
            return Callee(source, base, name)
        return Callee(source, members.attribute(base, name))
    return Callee(source, base, name)


def call_for(callee: Callee, arguments: list[Term], keywords: dict[str, Term]) -> Call | Term:
    """The operation to predict, or the result at once where metadata or plain Python gives it."""
    if callee.method and terms.is_array(callee.term):
        found = _method(callee.term, callee.method, arguments, keywords)
    else:
        found = _function(callee, arguments, keywords)
    return found or unlisted(callee, arguments, keywords)


def unlisted(callee: Callee, arguments: list[Term], keywords: dict[str, Term]) -> Call | Term:
    """Every call that no allow-list has, such as one to a model or a user's function, ends here."""
    raise UnpredictableError(f"{callee.source} is not an operation that can be predicted.")


def _method(
    base: Term, name: str, arguments: list[Term], keywords: dict[str, Term]
) -> Call | Term | None:
    if base.value is not MISSING and name in instance_dict(base.value):
        return None
    if not members.defines(base, name):
        if members.defines(base, "__getattr__"):  # it may be a column or a label
            return None
        raise members.lacks(base, name)
    if name in ("size", "dim", "numel") and callable(class_attribute(base.cls, name)):
        return _measure(base, name, [*arguments, *keywords.values()])
    plain = name.removesuffix("_")
    family = FAMILIES.get(plain)
    if not family or plain in terms.support_of(base).refused:
        return None
    if plain != name and family != "elementwise":
        return None

    def method(array: Any, *given: Any, **named: Any) -> Any:
        return getattr(array, name)(*given, **named)

    target = base if plain != name else None
    return Call(
        SYNONYMS.get(plain, plain), family, method, [base, *arguments], keywords, target=target
    )


def _measure(base: Term, name: str, given: list[Term]) -> Term | None:
    if name != "size":
        return (
            None
            if given
            else term_for(members.size_of(base) if name == "numel" else base.found.ndim, "")
        )
    shape = members.lengths_of(base)
    if not given:
        return term_for(shape, "")
    return term_for(
        python.compute("index", operator.getitem, [shape, terms.constant(given[0])]), ""
    )


def _function(
    callee: Callee, arguments: list[Term], keywords: dict[str, Term]
) -> Call | Term | None:
    function = callee.term.value
    if id(function) in python.FUNCTIONS and not callee.method:
        return None if keywords else _python(function, arguments)
    for library in LIBRARIES:
        support = stand_ins(library) if library in sys.modules else None
        if support is None:
            continue
        if name := functions_of(library).get(id(function)):
            family = FAMILIES[name]
            if callee.method:
                if callee.method not in _UFUNC_METHODS:
                    return None
                function = getattr(function, callee.method)
                family = "contract" if callee.method == "outer" else "reduce"
                name = f"{name}.{callee.method}"
            return Call(SYNONYMS.get(name, name), family, function, arguments, keywords, library)
        is_class = issubclass(callee.term.cls, type) and not callee.method
        if is_class and support.is_constant(function) and len(arguments) == 1:
            return Call("astype", "cast", function, arguments, keywords, library)
    return None


def _python(function: Any, arguments: list[Term]) -> Call | Term | None:
    name = python.FUNCTIONS[id(function)]
    if len(arguments) == 1:
        only = arguments[0]
        array = terms.is_array(only)
        if name == "len" and (members.is_indexable(only) or (array and only.found.shape)):
            return term_for(members.lengths_of(only)[0] if array else len(only.value), "")
        if array and name == "abs":
            return Call(name, "elementwise", function, arguments)
        if array and name in ("float", "bool") and only.found.size is not None:
            return Call("item", "cast", function, arguments)
    return term_for(python.compute(name, function, list(map(terms.constant, arguments))), "")
