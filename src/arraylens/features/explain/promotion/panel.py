"""What an open row's Promote tab shows."""

from arraylens.core.errors import InputError
from arraylens.core.record import Record
from arraylens.core.text import library_name
from arraylens.features.describe.api import row_for
from arraylens.features.explain import layout
from arraylens.features.explain.explanation import explanation_of
from arraylens.features.explain.outcome import walk
from arraylens.features.explain.promotion import compare
from arraylens.features.explain.promotion.layout import words
from arraylens.features.explain.promotion.records import PromotionTable
from arraylens.features.explain.views import Explained, view_of
from arraylens.shell.panel import Context

OPERATORS = ("+", "-", "*", "/", "//", "%", "**", "@", "&", "==", "<", "+=")


class OperatorRow(Record, frozen=True):
    """One operator's outcome, in a word or two and in full."""

    op: str
    source: str
    gives: str
    raises: bool
    hazard: str
    explained: Explained


class Operators(Record, frozen=True):
    """Every operator between two operands, or the `problem` with the second."""

    rows: tuple[OperatorRow, ...] = ()
    problem: str | None = None


class LibraryRow(Record, frozen=True):
    """One library's outcome."""

    library: str
    gives: str
    why: str
    disagrees: bool


class Libraries(Record, frozen=True):
    """The libraries side by side. `more` names those that are installed but were not asked."""

    rows: tuple[LibraryRow, ...]
    more: tuple[str, ...]


def operators(context: Context, path: str, other: str) -> Operators:
    """Explain each operator between the value at a path and another value or a scalar."""
    rows = []
    try:
        walk(other.strip(), context.namespace)
        right = f"({other.strip()})" if " " in other.strip() else other.strip()
        for op in OPERATORS:
            explanation = explanation_of(f"{path} {op} {right}", context.namespace)
            gives = explanation.error.type if explanation.error else "unknown"
            gives = layout.brief(explanation.result, tags=False) if explanation.result else gives
            hazard = "" if explanation.error else " ".join(h.message for h in explanation.hazards)
            rows.append(
                OperatorRow(
                    op,
                    explanation.source,
                    gives,
                    bool(explanation.error),
                    hazard,
                    view_of(explanation),
                )
            )
    except InputError as error:
        return Operators(problem=str(error))
    return Operators(tuple(rows))


def libraries(context: Context, path: str, other: str, op: str, everything: bool) -> Libraries:
    """Promote two operands under each library's rules. Only `everything` imports a library."""
    outcomes = (walk(source.strip(), context.namespace).result for source in (path, other))
    operands = [compare.operand_for(term) for term in outcomes if term]
    if len(operands) < 2 or op not in compare.SYMBOLS:
        return Libraries((), ())
    asked = compare.installed() if everything else compare.imported()
    promotion = compare.promote(*operands, op=op, libraries=asked)
    rows = tuple(LibraryRow(*words(outcome), outcome.disagrees) for outcome in promotion.outcomes)
    more = (library_name(name) for name in compare.installed() if name not in asked)
    return Libraries(rows, tuple(more))


def table(context: Context, path: str) -> PromotionTable:
    """The dtypes in the notebook, under the rules of the library of the value at a path."""
    own = row_for(context.value(path), path)
    descriptors = [own, *(row_for(value, name) for name, value in context.variables().items())]
    data = (value for value in descriptors if value.library != "builtins" or value.totals)
    dtypes = (part.dtype for value in data for part in value.totals or (value,) if part.dtype)
    library = own.library if own.library in compare.PACKAGES else "numpy"
    return compare.table(library or "numpy", list(dict.fromkeys(dtypes)))
