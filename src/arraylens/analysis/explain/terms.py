"""Sorts a call's arguments into operands, which get stand-ins, and constants, which are vetted."""

import re
from collections.abc import Iterator
from types import EllipsisType, NoneType
from typing import Any

from arraylens.analysis.explain import operations
from arraylens.analysis.explain.operations import stand_ins
from arraylens.libraries.builtins.standins import NUMBERS, SEQUENCES, leaves_of
from arraylens.libraries.common.standin import Call, StandIns, Term, UnpredictableError
from arraylens.libraries.introspect import MISSING, class_name, mro_of, package_of
from arraylens.libraries.registry import LIBRARIES, adapter_for
from arraylens.model.errors import one_line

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
        found = adapter.describe(value, False)
        if found.kind not in _DATA:
            return False
        state = support.state(value)
    except UnpredictableError:
        raise
    except Exception as error:
        raise UnpredictableError(f"{term.source} cannot be read: {one_line(error)}") from None
    if found.shape is None or (found.kind != "frame" and found.dtype is None):
        raise UnpredictableError(f"{term.source} has no shape or no dtype yet.")
    term.found, term.library, term.state = found, adapter.library or "", state
    return True


def is_operand(term: Term) -> bool:
    """Whether a term is an array, a number or a list of numbers. If so, it is now described."""
    if term.library or is_array(term):
        return True
    if term.value is MISSING or not (is_number(term) or is_sequence(term)):
        return False
    if is_sequence(term) and leaves_of(term.value) is None:
        return False
    term.found, term.library = adapter_for(term.cls).describe(term.value, True), "builtins"
    term.state = support_of(term).state(term.value)
    return True


def items_of(term: Term) -> list[Term]:
    """The members of a list or tuple."""
    if term.items is None:
        if len(term.value) > MAX_ITEMS:
            raise UnpredictableError(f"{term.source} has more than {MAX_ITEMS:,} items.")
        term.items = [term_for(item, f"{term.source}[{i}]") for i, item in enumerate(term.value)]
        for item in term.items:
            item.container = term
    return term.items


def buffer_of(term: Term) -> object:
    """What terms that share memory have in common."""
    if term.buffer is None:
        buffers = support_of(term).buffers if term.value is not MISSING else None
        term.buffer = tuple(buffers(term.value)) if buffers else object()
    return term.buffer


def sort_arguments(call: Call) -> None:
    """Fill in a call's operands. Raises UnpredictableError for an argument that is not safe."""
    count = operations.operand_count(call.name, call.family)
    for position, term in enumerate(call.arguments):
        if count is not None and position >= count:
            _vet(call, term)
        elif call.family == "join" and is_sequence(term):
            for item in items_of(term):
                _add(call, item, 1)
        elif call.name == "to" and position and not is_array(term):
            _vet(call, term)
        else:
            _add(call, term, 0)
    for keyword, term in call.keywords.items():
        if keyword not in operations.KEYWORDS and (keyword, call.family) not in _SHAPE_KEYWORDS:
            raise UnpredictableError(f"The keyword {keyword} is not one that can be predicted.")
        if keyword in operations.OPERAND_KEYWORDS and term.value is not None:
            _add(call, term, 0)
        else:
            _vet(call, term, keyword)
    if (out := call.keywords.get("out")) and out.value is not None:
        if not is_array(out):
            raise UnpredictableError("Only a single array is predicted as out.")
        call.target = out


_SHAPE_KEYWORDS = {("shape", "reshape"), ("shape", "broadcast"), ("size", "broadcast")}


def _add(call: Call, term: Term, depth: int) -> None:
    if is_operand(term):
        call.operands.append(term)
    elif is_sequence(term) and depth < 4 and len(call.operands) < MAX_ITEMS:
        items = items_of(term)
        call.kept += (len(items),) * (len(items) not in call.kept)
        for item in items:
            _add(call, item, depth + 1)
    else:
        _vet(call, term)


def _vet(call: Call, term: Term, keyword: str | None = None) -> None:
    value = constant(term)
    if keyword == "dtype" or (call.family in ("cast", "reshape", "create") and type(value) is str):
        # A dtype can be spelt so that one element takes gigabytes.
        if is_sequence(term) or (type(value) is str and not _PLAIN_DTYPE.fullmatch(value)):
            raise UnpredictableError(f"The dtype {term.source} is not a plain one.")
    elif is_sequence(term):
        # Lengths and axes are the only constants that come several at a time.
        integers = all(type(part) is int for part in _parts(value, [MAX_ITEMS]))
        is_value = call.family == "cast" or keyword in ("initial", "ord", "value")
        if not integers or is_value or (call.name == "norm" and call.arguments[1:2] == [term]):
            raise UnpredictableError(f"{term.source} is not predicted as such an argument.")
    named = value is object or (type(value) is str and _OBJECT.fullmatch(value))
    if call.family != "cast" and (named or (keyword == "dtype" and "object" in repr(value))):
        raise UnpredictableError("Python objects decide their own arithmetic.")


def constant(term: Term) -> Any:
    """The value of a term that can go to a library as it is, without running user code."""
    if term.value is MISSING or (is_array(term) and term.found.kind != "scalar"):
        raise UnpredictableError(f"It depends on the value of {term.source}, which is not read.")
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
