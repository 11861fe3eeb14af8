"""The Explain tab's calls, and those of the Promote tab."""

import contextlib

from arraylens.core.errors import InputError
from arraylens.core.record import Record
from arraylens.features.explain.explanation import explanation_of
from arraylens.features.explain.members import names_after_dot
from arraylens.features.explain.outcome import walk
from arraylens.features.explain.promotion.panel import libraries, operators, table
from arraylens.features.explain.views import Explained, step_view, view_of
from arraylens.shell.panel import Context


class Completions(Record, frozen=True):
    """The names that may follow `base` and a dot."""

    base: str
    names: tuple[str, ...]


def expression(context: Context, source: str, trace: bool = False) -> Explained:
    """Explain what the user has typed so far. `trace`, which runs a model's code, is a button's."""
    try:
        explanation = explanation_of(source, context.namespace, trace)
    except InputError as error:
        return Explained(problem=str(error))
    if not trace and explanation.steps and explanation.steps[-1].operation == "forward":
        return Explained(steps=tuple(map(step_view, explanation.steps[:-1])), traceable=True)
    return view_of(explanation)


def completions(context: Context, base: str) -> Completions:
    """The attributes of an expression that an explanation can follow."""
    with contextlib.suppress(InputError):
        if term := walk(base.strip(), context.namespace).result:
            return Completions(base, tuple(sorted(names_after_dot(term))))
    return Completions(base, ())


HANDLERS = (expression, completions, operators, libraries, table)
