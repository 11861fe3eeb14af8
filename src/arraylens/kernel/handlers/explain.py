"""The Explain tab, the Promote tab and the banner for the last error."""

import contextlib

from arraylens.analysis import promotion
from arraylens.analysis.describe import row_for
from arraylens.analysis.explain import explain
from arraylens.analysis.explain.members import names_after_dot
from arraylens.analysis.explain.outcome import walk
from arraylens.kernel.errors import diagnosis_of, last_error
from arraylens.kernel.handlers import Context
from arraylens.model.document import Block
from arraylens.model.errors import InputError
from arraylens.model.explanation import ExplainedStep, Explanation
from arraylens.model.job import Job
from arraylens.model.promotion import PromotionTable
from arraylens.model.record import Record
from arraylens.model.text import library_name
from arraylens.reports.layouts import explanation as layout
from arraylens.reports.layouts.promotion import words

OPERATORS = ("+", "-", "*", "/", "//", "%", "**", "@", "&", "==", "<", "+=")


class LayerView(Record, frozen=True):
    """A layer in words. `output` is empty for the one in which the trace stopped."""

    path: str
    type_name: str
    output: str
    size: str


class StepView(Record, frozen=True):
    """A step in words. `outcome` is empty for the one that raises or is unknown."""

    source: str
    outcome: str
    rule: str
    drawing: str | None = None
    layers: tuple[LayerView, ...] = ()


class Explained(Record, frozen=True):
    """An explanation in words, or the `problem` with source that is perhaps still being typed.

    It is `traceable` if it stopped at a call to a model, whose code runs only when asked for.
    """

    result: str = ""
    verdict: tuple[Block, ...] = ()
    steps: tuple[StepView, ...] = ()
    problem: str | None = None
    traceable: bool = False


class Completions(Record, frozen=True):
    """The names that may follow `base` and a dot."""

    base: str
    names: tuple[str, ...]


class OperatorRow(Record, frozen=True):
    """What one operator gives, in a word or two, and in full."""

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
    """What one library would give."""

    library: str
    gives: str
    why: str
    disagrees: bool


class Libraries(Record, frozen=True):
    """The libraries side by side. `more` names those that are installed but were not asked."""

    rows: tuple[LibraryRow, ...]
    more: tuple[str, ...]


class FailedCell(Record, frozen=True):
    """The last cell's error. It has no `blocks` unless that was over an array."""

    type: str = ""
    message: str = ""
    place: str = ""
    code: str = ""
    blocks: tuple[Block, ...] = ()
    traceable: bool = False


def _step_view(step: ExplainedStep) -> StepView:
    layers = tuple(LayerView(*row) for row in layout.layer_rows(step.layers))
    rule = step.rule if step.result else ""
    return StepView(step.source, layout.outcome(step), rule, step.drawing, layers)


def _in_words(found: Explanation) -> Explained:
    steps = map(_step_view, found.steps)
    result = layout.brief(found.result) if found.result else ""
    return Explained(result, tuple(layout.verdict(found)), tuple(steps))


def expression(context: Context, source: str, trace: bool = False) -> Explained:
    """Explain what the user has typed so far. `trace`, which runs a model's code, is a button's."""
    try:
        found = explain(source, context.namespace, trace)
    except InputError as error:
        return Explained(problem=str(error))
    if not trace and found.steps and found.steps[-1].operation == "forward":
        return Explained(steps=tuple(map(_step_view, found.steps[:-1])), traceable=True)
    return _in_words(found)


def completions(context: Context, base: str) -> Completions:
    """The attributes of an expression that an explanation can follow."""
    with contextlib.suppress(InputError):
        if term := walk(base.strip(), context.namespace).result:
            return Completions(base, tuple(sorted(names_after_dot(term))))
    return Completions(base, ())


def operators(context: Context, path: str, other: str) -> Operators:
    """Explain each operator between the value at a path and another value or a scalar."""
    rows = []
    try:
        walk(other.strip(), context.namespace)
        right = f"({other.strip()})" if " " in other.strip() else other.strip()
        for op in OPERATORS:
            found = explain(f"{path} {op} {right}", context.namespace)
            gives = found.error.type if found.error else "unknown"
            gives = layout.brief(found.result, tags=False) if found.result else gives
            hazard = "" if found.error else " ".join(h.message for h in found.hazards)
            rows.append(
                OperatorRow(op, found.source, gives, bool(found.error), hazard, _in_words(found))
            )
    except InputError as error:
        return Operators(problem=str(error))
    return Operators(tuple(rows))


def libraries(context: Context, path: str, other: str, op: str, everything: bool) -> Libraries:
    """The same operands under other rules. Only `everything` imports a library."""
    outcomes = (walk(source.strip(), context.namespace).result for source in (path, other))
    operands = [promotion.operand_for(term) for term in outcomes if term]
    if len(operands) < 2 or op not in promotion.SYMBOLS:
        return Libraries((), ())
    asked = promotion.installed() if everything else promotion.imported()
    found = promotion.promote(*operands, op=op, libraries=asked)
    rows = tuple(LibraryRow(*words(outcome), outcome.disagrees) for outcome in found.outcomes)
    more = (library_name(name) for name in promotion.installed() if name not in asked)
    return Libraries(rows, tuple(more))


def table(context: Context, path: str) -> PromotionTable:
    """The dtypes in the notebook, under the rules of the library of the value at a path."""
    own = row_for(context.value(path), path)
    found = [own, *(row_for(value, name) for name, value in context.variables().items())]
    data = (value for value in found if value.library != "builtins" or value.totals)
    dtypes = (part.dtype for value in data for part in value.totals or (value,) if part.dtype)
    library = own.library if own.library in promotion.PACKAGES else "numpy"
    return promotion.table(library or "numpy", list(dict.fromkeys(dtypes)))


def failure(context: Context, trace: bool = False) -> Job[FailedCell]:
    """Why the last cell failed. `trace`, which can take seconds, is a button's."""
    error = last_error(just_now=True)
    found = (yield from diagnosis_of(error, context.namespace, trace)) if error else None
    if not found:
        return FailedCell()
    blocks, raised = tuple(layout.particulars(found)), found.error
    return FailedCell(raised.type, raised.message, found.place, found.code, blocks, found.traceable)


HANDLERS = (expression, completions, operators, libraries, table, failure)
