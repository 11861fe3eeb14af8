"""Promotion under each library's rules, which the library itself is asked for."""

import ast
import collections
import contextlib
import functools
import importlib.util
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import DType
from arraylens.core.errors import InputError, first_line
from arraylens.core.operation import Raised
from arraylens.core.quiet import ignoring_warnings
from arraylens.core.text import clip, library_name
from arraylens.features.describe.api import describe
from arraylens.features.explain.operations import OPERATORS, stand_ins
from arraylens.features.explain.promotion.records import (
    Promoted,
    Promotion,
    PromotionCell,
    PromotionTable,
)
from arraylens.libraries import registry
from arraylens.libraries.builtins.standins import NUMBERS
from arraylens.libraries.common.introspect import MISSING
from arraylens.libraries.common.promotion import Example
from arraylens.libraries.common.specs import dtype
from arraylens.libraries.common.standin import MAX_ITEMSIZE, Term

PACKAGES = {
    **{name: name for name in ("numpy", "torch", "pandas", "jax")},
    "array_api": "array_api_strict",
    "onnx": "onnx",
}
"""The libraries that are compared, and the package that speaks for each."""

SYMBOLS: dict[str, type[ast.AST]] = {
    "+": ast.Add,
    "-": ast.Sub,
    "*": ast.Mult,
    "/": ast.Div,
    "//": ast.FloorDiv,
    "%": ast.Mod,
    "**": ast.Pow,
    "@": ast.MatMult,
    "&": ast.BitAnd,
    "|": ast.BitOr,
    "^": ast.BitXor,
    "<<": ast.LShift,
    ">>": ast.RShift,
    "==": ast.Eq,
    "!=": ast.NotEq,
    "<": ast.Lt,
    "<=": ast.LtE,
    ">": ast.Gt,
    ">=": ast.GtE,
}

MAX_TABLED = 12

_ABBREVIATIONS = {"uint": "u", "int": "i", "bfloat": "bf", "float": "f", "complex": "c"}
_GROWING = ("*", "**", "<<", "%")


def installed() -> list[str]:
    """The libraries that can be asked, at the cost of importing them."""
    return [name for name, package in PACKAGES.items() if importlib.util.find_spec(package)]


def imported() -> list[str]:
    """NumPy, and the libraries that can be asked at once."""
    return [name for name, package in PACKAGES.items() if name == "numpy" or package in sys.modules]


def promote(*operands: object, op: str = "+", libraries: Iterable[str] | None = None) -> Promotion:
    """The dtype that `op` gives under each library's rules, applied from left to right.

    An operand is a value, or a dtype in any spelling, which stands for an array of it.
    `libraries` defaults to all that are installed, each of which is imported.
    """
    if op not in SYMBOLS:
        raise InputError(f"op must be one of {' '.join(SYMBOLS)}, not {clip(str(op))!r}.")
    if not operands:
        raise InputError("There are no operands to promote.")
    names = installed() if libraries is None else list(libraries)
    if strangers := [name for name in names if name not in PACKAGES]:
        raise InputError(f"libraries must be among {', '.join(PACKAGES)}, not {strangers[0]!r}.")
    examples = list(map(_example, operands))
    if op in _GROWING and any(e.dtype.kind in ("object", "string", "bytes") for e in examples):
        raise InputError(f"{op} is compared only on numbers of up to 64 bits, and times.")
    outcomes = [_outcome(name, examples, op) for name in names]
    votes = collections.Counter(_vote(outcome) for outcome in outcomes if not outcome.unavailable)
    usual = max(votes, key=lambda vote: (votes[vote], vote is not None), default=None)
    marked = (replace(o, disagrees=not o.unavailable and _vote(o) != usual) for o in outcomes)
    return Promotion(tuple(map(_label, examples)), op, tuple(marked))


def _vote(outcome: Promoted) -> str | None:
    return outcome.dtype.name if outcome.dtype else None


def operand_for(term: Term) -> object:
    """The operand that `promote` takes for a term, whether that is stored or predicted."""
    return term.descriptor if term.value is MISSING else term.value


def _example(operand: Any) -> Example:
    descriptor = operand if isinstance(operand, Descriptor) else None
    if not isinstance(operand, str | DType | Descriptor):
        descriptor = describe(operand)
    if descriptor is None or descriptor.kind in ("dtype", "class"):
        example = Example(dtype(operand))
    elif descriptor.dtype is None:
        raise InputError(f"A {descriptor.type_name} has no dtype to promote.")
    else:
        cls = next((cls for cls in NUMBERS if cls.__name__ == descriptor.type_name), None)
        number = None
        if cls and descriptor.library == "builtins":
            number = cls(1) if operand is descriptor else operand
        example = Example(descriptor.dtype, descriptor.shape != (), number)
    if (example.dtype.itemsize or 0) > MAX_ITEMSIZE:
        raise InputError(f"A dtype of more than {MAX_ITEMSIZE:,} bytes is not promoted.")
    return example


def _label(example: Example) -> str:
    if example.number is not None:
        return f"Python {type(example.number).__name__}"
    return str(example.dtype) if example.has_axes else f"0-d {example.dtype}"


def _outcome(library: str, examples: list[Example], op: str) -> Promoted:
    package, (name, function, _) = PACKAGES[library], OPERATORS[SYMBOLS[op]]
    with ignoring_warnings(), contextlib.ExitStack() as stack:
        try:
            rules = registry.library(package).promotion
            assert rules
            for example in examples:
                if example.number is None:
                    rules.to_native(example.dtype)
        except (ImportError, TypeError) as error:
            return Promoted(library, unavailable=first_line(error))
        try:
            for support in filter(None, map(stand_ins, {"numpy", package})):
                stack.enter_context(support.quiet())
            fold = functools.partial(functools.reduce, function)
            return Promoted(library, rules.promoted(examples, fold, name))
        except Exception as error:
            return Promoted(library, error=Raised(type(error).__name__, first_line(error)))


def table(library: str, dtypes: Iterable[DType]) -> PromotionTable:
    """The sum of each pair of these dtypes, for those that are numbers which the library has."""
    plain = {found.name: dtype(found.name) for found in dtypes if found.is_number}
    had = [d for d in plain.values() if not _outcome(library, [Example(d)], "+").unavailable]
    had = sorted(had[:MAX_TABLED], key=_table_order)
    cells = tuple(tuple(_cell(library, (a, b)) for b in had) for a in had)
    title = f"a + b in {library_name(library)}, for this notebook's dtypes"
    return PromotionTable(title, tuple(d.name for d in had), tuple(map(_short, had)), cells)


def _table_order(dtype: DType) -> tuple[object, ...]:
    """Bool, signed, unsigned, float and complex, each from the narrowest."""
    rank = dtype.kind != "bool", dtype.is_inexact, dtype.kind in ("uint", "complex")
    return *rank, dtype.itemsize or 0, dtype.name


def _cell(library: str, pair: Sequence[DType]) -> PromotionCell:
    outcome, sum_ = _outcome(library, list(map(Example, pair)), "+"), f"{pair[0]} + {pair[1]}"
    result = outcome.dtype
    if result is None:
        return PromotionCell("✗", "error", f"{sum_} raises {outcome.error and outcome.error.type}")
    text, title = _short(result), f"{sum_} gives {result}"
    if lost := [operand for operand in pair if not operand.fits_in(result)]:
        return PromotionCell(text, "lossy", f"{title}, which does not hold every {lost[0]}")
    if result not in pair:
        return PromotionCell(text, "wider", f"{title}, which is wider than both")
    return PromotionCell(text, "same" if pair[0] == pair[1] else "promoted", title)


def _short(dtype: DType) -> str:
    for long, short in _ABBREVIATIONS.items():
        if dtype.name.startswith(long):
            return short + dtype.name.removeprefix(long)
    return dtype.name
