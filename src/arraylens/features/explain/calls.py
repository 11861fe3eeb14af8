"""Decides what a call in the source is. Nothing that is not on an allow-list is ever called."""

import inspect
from typing import Any, NamedTuple

from arraylens.features.explain import accessors, members, python, terms
from arraylens.features.explain.indexing import index_call
from arraylens.features.explain.operations import FAMILIES, SYNONYMS, functions_of
from arraylens.features.explain.terms import term_for
from arraylens.libraries.common.introspect import MISSING, class_attribute, instance_dict
from arraylens.libraries.common.standin import Call, Family, Term
from arraylens.libraries.registry import parts

_UFUNC_METHODS = ("reduce", "accumulate", "outer")


class Callee(NamedTuple):
    """The target of a call: a value, or with `method`, that method of the value."""

    source: str
    term: Term
    method: str | None = None


def callee_of(source: str, base: Term, name: str) -> Callee:
    """The target of the call `base.name(...)`."""
    if base.value is MISSING or base.built or terms.is_array(base):
        # Python finds that a method is missing before it evaluates the arguments.
        if base.library or base.cls in (list, tuple):
            members.check_defined(base, name)
        return Callee(source, base, name)
    if members.defines(base, name) and name not in instance_dict(base.value):
        return Callee(source, base, name)
    return Callee(source, members.attribute(base, name))


def call_for(
    callee: Callee, arguments: list[Term], keywords: dict[str, Term]
) -> Call | Term | None:
    """The operation to predict, or the result at once where metadata or plain Python gives it.

    It is None for a call that no allow-list has, such as one to a model or a user's function.
    """
    if accessors.is_accessor(callee.term):
        return accessors.follow(callee.term, callee.method, arguments, keywords)
    if callee.method and accessors.offers(callee.term, callee.method):
        return accessors.start(callee.term, callee.method, arguments, keywords)
    if callee.method and terms.is_array(callee.term):
        return _method(callee.term, callee.method, arguments, keywords)
    return _function(callee, arguments, keywords)


def _method(
    base: Term, name: str, arguments: list[Term], keywords: dict[str, Term]
) -> Call | Term | None:
    if base.value is not MISSING and name in instance_dict(base.value):
        return None
    if not members.defines(base, name):  # it may be a column or a label
        return None
    if name in members.MEASURES and callable(class_attribute(base.cls, name)):
        return members.measure(base, name, [*arguments, *keywords.values()])
    support, plain = terms.support_of(base), name.removesuffix("_")
    family = support.methods.get(plain) or FAMILIES.get(plain)
    if family == "index":
        return _head(base, name, [*arguments, *keywords.values()])
    if not family or plain in support.refused:
        return None
    if plain != name and family not in ("elementwise", "lookup"):
        return None

    def method(array: Any, *given: Any, **named: Any) -> Any:
        return getattr(array, name)(*given, **named)

    call = _call(plain, family, method, [base, *arguments], keywords)
    call.target = base if plain != name else None
    return call


def _head(base: Term, name: str, given: list[Term]) -> Call | None:
    """A frame's `head` or `tail`, as the slice that it is."""
    usual = inspect.signature(class_attribute(base.cls, name)).parameters["n"].default
    count = terms.constant(given[0]) if given else usual
    if type(count) is not int or not count or len(given) > 1:
        return None
    rows = term_for(slice(count) if name == "head" else slice(-count, None), str(count))
    return index_call(base, rows, accessor="iloc" if members.defines(base, "iloc") else None)


def _call(
    name: str,
    family: Family,
    function: Any,
    given: list[Term],
    keywords: dict[str, Term],
    owner: str | None = None,
) -> Call:
    if name in ("max", "min") and len(given) == 2 and all(map(terms.is_array, given)):
        # Between two tensors these are elementwise. In NumPy the second would be an axis.
        if {owner or "torch", *(term.library for term in given)} == {"torch"}:
            name, family = f"{name}imum", "elementwise"
    elif name == "where" and owner and len(given) + len(keywords) == 1:
        family = "filter"
    return Call(SYNONYMS.get(name, name), family, function, given, keywords, owner)


def _function(
    callee: Callee, arguments: list[Term], keywords: dict[str, Term]
) -> Call | Term | None:
    function, method = callee.term.value, callee.method
    if id(function) in python.FUNCTIONS and not method:
        return None if keywords else _python(function, arguments)
    if method and callee.term.built:
        return terms.computed("", members.builder(callee.term, method), arguments, keywords)
    for library, support in parts(lambda one: one.standins).items():
        if substitute := support.substitute(function, method):
            return _call(*substitute, arguments, keywords, library)
        name, _ = functions_of(library).get(id(function), ("", None))
        if name and method in _UFUNC_METHODS and members.defines(callee.term, method):
            family: Family = "contract" if method == "outer" else "reduce"
            function = getattr(function, method)
            return Call(f"{name}.{method}", family, function, arguments, keywords, library)
        if method:
            continue
        if name:
            return _call(name, FAMILIES[name], function, arguments, keywords, library)
        if any(function is made for made in support.constructors):
            return terms.computed("", function, arguments, keywords)
        is_class = issubclass(callee.term.cls, type)
        if is_class and support.is_constant(function) and len(arguments) == 1:
            return Call("astype", "cast", function, arguments, keywords, library)
    return None


def _python(function: Any, arguments: list[Term]) -> Call | Term | None:
    name = python.FUNCTIONS[id(function)]
    if len(arguments) == 1:
        only = arguments[0]
        array = terms.is_array(only)
        if name == "len" and (members.is_indexable(only) or (array and only.shape)):
            return term_for(members.lengths_of(only)[0] if array else len(only.value), "")
        if array and name == "abs":
            return Call(name, "elementwise", function, arguments)
        if array and name in ("float", "int", "bool") and only.descriptor.size is not None:
            return Call("item", "cast", function, arguments)
    return terms.computed(name, function, arguments)
