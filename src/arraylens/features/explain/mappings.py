"""Dicts in an expression: those written out, and those stored, such as a tokenizer's output."""

import collections

from arraylens.core.path import is_literal
from arraylens.features.explain.terms import MAX_ITEMS, constant, members_for
from arraylens.libraries.common.introspect import MISSING, class_attribute, instance_dict, mro_of
from arraylens.libraries.common.standin import Term, UnpredictableError


def mapping(entries: dict[str, Term]) -> Term:
    """The term for a dict that is written out. Its `state` is its keys."""
    return Term("", dict, items=list(entries.values()), state=tuple(entries))


def key_of(term: Term) -> str:
    """The value of a key that is written out."""
    if type(key := constant(term)) is not str:
        raise UnpredictableError("Only a dict whose keys are text is predicted.")
    return key


def entries_of(term: Term) -> dict[str, Term] | None:
    """A mapping's members by key; None for anything else."""
    wraps = any(base is collections.UserDict for base in mro_of(term.cls))
    if not (wraps or issubclass(term.cls, dict)):
        return None
    if term.items is None and term.value is not MISSING:
        stored = instance_dict(term.value).get("data") if wraps else term.value
        reader = getattr(class_attribute(term.cls, "__getitem__"), "__module__", None) or "builtins"
        # transformers' batches and outputs add ways to index, and leave the plain one as it is.
        if reader.partition(".")[0] not in ("builtins", "collections", "transformers"):
            raise UnpredictableError(f"Reading {term.source} would run its own code.")
        if not isinstance(stored, dict) or dict.__len__(stored) > MAX_ITEMS:
            raise UnpredictableError(f"{term.source} has more than {MAX_ITEMS:,} items.")
        if not all(type(key) is str and is_literal(key) for key in dict.keys(stored)):
            raise UnpredictableError(f"{term.source} has a key that is not a name.")
        term.state = tuple(dict.keys(stored))
        term.items = members_for(term, dict.items(stored))
    return None if term.items is None else dict(zip(term.state, term.items, strict=True))


def spread(term: Term) -> dict[str, Term]:
    """The keyword arguments that `**term` gives."""
    if (entries := entries_of(term)) is None:
        raise UnpredictableError(f"{term.source} is not a dict, so it is not unpacked.")
    return entries
