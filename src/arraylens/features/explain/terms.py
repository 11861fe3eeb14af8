"""Sorts a call's arguments into operands, which get stand-ins, and constants, which are vetted."""

import dataclasses
import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from types import EllipsisType, NoneType
from typing import Any

from arraylens.core.errors import one_line
from arraylens.features.explain import operations, python
from arraylens.features.explain.operations import stand_ins
from arraylens.libraries.builtins.standins import NUMBERS, SEQUENCES, leaves_of
from arraylens.libraries.common.introspect import MISSING, class_name, mro_of, package_of
from arraylens.libraries.common.presence import missing_bytes
from arraylens.libraries.common.standin import Call, StandIns, Term, UnpredictableError
from arraylens.libraries.registry import LIBRARIES, adapter_for

MAX_ITEMS = 4096
"""The arrays in a list, and the parts of a constant."""

_DATA = ("array", "scalar", "series", "frame", "index")
_ATOMS = frozenset(map(id, (*NUMBERS, str, bytes, NoneType, EllipsisType)))
_TYPES = frozenset(map(id, (*NUMBERS, str, bytes, object)))
_SEQUENCES = frozenset(map(id, SEQUENCES))
_NUMBERS = frozenset(map(id, NUMBERS))
_PLAIN_DTYPE = re.compile(r"(?!.*\d{4})[^(),]*")
_OBJECT = re.compile(r"[<>|=]?(O\d*|object_?)")


def term_for(value: object, source: str) -> Term:
    """The term for a value that exists."""
    return Term(source, type(value), value)


def computed(
    name: str, function: Any, given: Iterable[Term], keywords: Mapping[str, Term] | None = None
) -> Term:
    """The term for plain Python, or for a library's constructor, applied to constants."""
    named = {keyword: constant(term) for keyword, term in (keywords or {}).items()}
    value = python.compute(name, functools.partial(function, **named), list(map(constant, given)))
    return Term("", type(value), value, built=library_of(value) is not None)


def support_of(term: Term) -> StandIns:
    """The library's part in predictions, for a term that is an operand."""
    support = stand_ins(term.library)
    assert support
    return support


def library_of(value: Any) -> str | None:
    """The library that defines a function, a class or a constant."""
    if issubclass(type(value), type):
        packages = [package_of(cls) for cls in (*mro_of(value), type(value))]
    else:
        packages = [package_of(type(value))]
    return next(
        (name for name in LIBRARIES for p in packages if p.startswith(name) and name != "builtins"),
        None,
    )


def is_number(term: Term) -> bool:
    """Whether a term is exactly a Python number."""
    return id(term.cls) in _NUMBERS


def is_sequence(term: Term) -> bool:
    """Whether a term is exactly a list or a tuple."""
    return id(term.cls) in _SEQUENCES


def is_array(term: Term) -> bool:
    """Whether a term is an array, a frame or a scalar of a library that has stand-ins."""
    if term.library:
        return not term.is_python
    if term.value is MISSING or id(term.cls) in _ATOMS:
        return False
    return adapter_for(term.cls).library != "builtins" and describe_as_operand(term, term.value)


def describe_as_operand(term: Term, value: object) -> bool:
    """Fill in a term from a stored value or a small result, if that is data with stand-ins."""
    adapter = adapter_for(type(value))
    support = stand_ins(adapter.library)
    if support is None:
        return False
    try:
        descriptor = adapter.describe(value, False)
        if descriptor.kind not in _DATA:
            return False
        if value is term.value and (reason := missing_bytes(value)):
            raise UnpredictableError(f"{term.source} {reason}.")
        state = support.state(value)
    except UnpredictableError:
        raise
    except Exception as error:
        raise UnpredictableError(f"{term.source} cannot be read: {one_line(error)}") from None
    if descriptor.shape is None or (descriptor.kind != "frame" and descriptor.dtype is None):
        raise UnpredictableError(f"{term.source} has no shape or no dtype yet.")
    term.descriptor, term.library, term.state = descriptor, adapter.library or "", state
    return True


def is_operand(term: Term) -> bool:
    """Whether a term is an array, a number or a list of numbers. If so, it is now described."""
    if term.library or is_array(term):
        return True
    if term.value is MISSING or not (is_number(term) or is_sequence(term)):
        return False
    if is_sequence(term) and leaves_of(term.value) is None:
        return False
    term.descriptor, term.library = adapter_for(term.cls).describe(term.value, True), "builtins"
    term.state = support_of(term).state(term.value)
    return True


def items_of(term: Term) -> list[Term]:
    """The members of a list or tuple."""
    if term.items is None:
        if len(term.value) > MAX_ITEMS:
            raise UnpredictableError(f"{term.source} has more than {MAX_ITEMS:,} items.")
        term.items = members_for(term, enumerate(term.value))
    return term.items


def members_for(term: Term, members: Iterable[tuple[object, object]]) -> list[Term]:
    """The terms for what a stored container holds under some keys."""
    # A copy that lacks the items, since a cycle would keep the user's arrays alive.
    container = dataclasses.replace(term, items=None)
    return [
        Term(f"{term.source}[{key!r}]", type(value), value, container=container)
        for key, value in members
    ]


def buffer_of(term: Term) -> object:
    """The key that terms which share memory have in common."""
    if term.buffer is None:
        buffers = support_of(term).buffers if term.value is not MISSING else None
        term.buffer = tuple(buffers(term.value)) if buffers else object()
    return term.buffer


def sort_arguments(call: Call) -> None:
    """Fill in a call's operands. Raises UnpredictableError for an argument that is not safe."""
    name, family = call.name, call.family
    count = operations.operand_count(name, family)
    if len(call.arguments) > operations.MOST_ARGUMENTS.get(name, len(call.arguments)):
        raise UnpredictableError(f"{name} is not predicted with so many arguments.")
    for position, term in enumerate(call.arguments):
        if family == "join" and count == 1 and not position and is_sequence(term):
            for item in items_of(term):
                _add(call, item, 1)
        elif (
            count is None
            or position < count
            or (operations.has_later_arrays(name, family) and _holds_array(call, term))
        ):
            _add(call, term, 0)
        else:
            _vet(call, term)
    for keyword, term in call.keywords.items():
        names_column = name in operations.NAMING and _own_library(call)
        if not (names_column or operations.takes_keyword(name, family, keyword)):
            raise UnpredictableError(f"The keyword {keyword} is not one that can be predicted.")
        if names_column or keyword == "value":
            _add(call, term, 0) if is_array(term) else _vet(call, term, keyword)
        elif keyword in operations.OPERAND_KEYWORDS and term.value is not None:
            _add(call, term, 0)
        else:
            _vet(call, term, keyword)
    if (out := call.keywords.get("out")) and out.value is not None:
        if not is_array(out):
            raise UnpredictableError("Only a single array is predicted as out.")
        call.target = out
    if name in operations.LENGTHS:
        _find_lengths(call)


def _holds_array(call: Call, term: Term) -> bool:
    """Whether a term is data that is not a known constant, or an accessor's key with some in it."""
    if term.items is not None:
        is_key = term.cls is tuple and "." in call.name
        return is_key and any(_holds_array(call, item) for item in term.items)
    return is_array(term) or (is_number(term) and term.value is MISSING)


def _own_library(call: Call) -> str | None:
    """The library that has a call among its own methods, whose constants may be labels."""
    library = call.owner or (call.arguments[0].library if call.arguments else None)
    support = stand_ins(library)
    return library if support and call.name in support.methods else None


def _find_lengths(call: Call) -> None:
    at = operations.LENGTHS[call.name]
    if (call.owner, call.name) == ("torch", "randint"):
        at = slice(0 if "size" in call.keywords else -1, 0 if "size" in call.keywords else None)
    named = (term for key, term in call.keywords.items() if key in operations.LENGTH_KEYWORDS)
    for term in (*call.arguments[at], *named):
        if term.value is MISSING or (is_array(term) and term.descriptor.kind != "scalar"):
            raise UnpredictableError(
                f"It depends on the value of {term.source}, which is not read."
            )
        several = isinstance(term.value, list | tuple)
        if all(isinstance(n, Integral) for n in (term.value if several else [term.value])):
            call.lengths.append(term)
        elif several:
            raise UnpredictableError("Only whole numbers are predicted as lengths.")


def _add(call: Call, term: Term, depth: int) -> None:
    if is_operand(term):
        call.operands.append(term)
    elif is_sequence(term) and depth < 4 and len(call.operands) < MAX_ITEMS:
        items = items_of(term)
        call.keep(len(items))
        for item in items:
            _add(call, item, depth + 1)
    else:
        _vet(call, term)


def _vet(call: Call, term: Term, keyword: str | None = None) -> None:
    takes_labels = _own_library(call)
    if takes_labels and term.cls is dict and term.items is not None:
        for item in term.items:
            _vet(call, item)
        return
    value = constant(term)
    for part in (term, *(term.items or ())):
        is_at_home = call.is_operator or library_of(part.value) == _own_library(call)
        if part.built and not is_at_home and not _is_harmless(part.value):
            raise UnpredictableError(f"{part.source} is not predicted as such an argument.")
    names_dtype = call.family in ("cast", "reshape", "create") and type(value) is str
    if keyword == "dtype" or names_dtype:
        # A dtype can be spelt so that one element takes gigabytes.
        if is_sequence(term) or (type(value) is str and not _PLAIN_DTYPE.fullmatch(value)):
            raise UnpredictableError(f"The dtype {term.source} is not a plain one.")
    elif takes_labels and call.family != "cast":
        return
    elif is_sequence(term):
        # Lengths and axes are the only other constants that come several at a time.
        integers = all(type(part) is int for part in _parts(value, [MAX_ITEMS]))
        is_value = call.family in ("cast", "compute") or keyword in ("initial", "ord", "value")
        is_value &= keyword not in ("axis", "dim") and call.name not in operations.LENGTHS
        if not integers or is_value or (call.name == "norm" and call.arguments[1:2] == [term]):
            raise UnpredictableError(f"{term.source} is not predicted as such an argument.")
    named = value is object or (type(value) is str and _OBJECT.fullmatch(value))
    if call.family != "cast" and (named or (keyword == "dtype" and "object" in repr(value))):
        raise UnpredictableError("Python objects decide their own arithmetic.")


def constant(term: Term) -> Any:
    """The value of a term that can go to a library as it is, without running user code."""
    if term.value is MISSING or (is_array(term) and term.descriptor.kind != "scalar"):
        raise UnpredictableError(f"It depends on the value of {term.source}, which is not read.")
    if term.built:
        return term.value
    if term.items and any(item.built for item in term.items):
        return term.cls(map(constant, term.items))
    for part in _parts(term.value, [MAX_ITEMS]):
        if not _is_harmless(part):
            kind = class_name(type(part))
            raise UnpredictableError(f"{term.source} is or holds a {kind}, whose code is not run.")
    return term.value


def _parts(value: Any, budget: list[int], depth: int = 0) -> Iterator[Any]:
    budget[0] -= 1
    if budget[0] < 0 or depth > 8:
        raise UnpredictableError("A constant in it is too large to read.")
    if type(value) is slice:
        value = (value.start, value.stop, value.step)
    if id(type(value)) in _SEQUENCES:
        for part in value:
            yield from _parts(part, budget, depth + 1)
    else:
        yield value


def _is_harmless(value: Any) -> bool:
    if type(value) is str or type(value) is bytes:
        return len(value) <= MAX_ITEMS
    if id(type(value)) in _ATOMS or id(value) in _TYPES:
        return True
    support = stand_ins(library_of(value))
    return bool(support and support.is_constant(value))
