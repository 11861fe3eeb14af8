"""`%describe --run` and `%describe --error`."""

import ast
from typing import Any

from arraylens.analysis import paths
from arraylens.analysis.describe import row_for
from arraylens.analysis.privacy import redact
from arraylens.analysis.privacy.names import Names
from arraylens.kernel.errors import diagnosis_of, last_error
from arraylens.kernel.modes import Invocation, Mode, Option
from arraylens.model.document import Block, Document, Text
from arraylens.model.errors import InputError
from arraylens.model.job import finish
from arraylens.model.record import Record
from arraylens.reports.layouts.descriptor import card

RUN = Option(("--run",), "Evaluate the expression for real, and describe its value.")
ERROR = Option(("--error",), "Explain the dtype, shape, stride or device error that came last.")


def run(invocation: Invocation) -> Document:
    """A card for the real value of each target."""
    if not invocation.targets:
        raise InputError("--run needs an expression.")
    blocks: list[Block] = []
    for target in invocation.targets:
        names = Names(target)
        found = row_for(_evaluate(target, invocation.namespace), target, thorough=True)
        blocks += card(redact.descriptor(names.with_origin(found, target), names), target)
    return Document(tuple(blocks))


def _evaluate(source: str, namespace: Any) -> object:
    """The value of an expression, or of an assignment's target once it has run."""
    match paths.parse(source).body:
        case [ast.Expr()]:
            return eval(source, namespace)
        case [ast.AugAssign(target) | ast.Assign([ast.Name() as target])]:
            exec(source, namespace)
            return eval(ast.unparse(target), namespace)
    raise InputError("--run takes an expression or a simple assignment.")


def explain_error(invocation: Invocation) -> Record:
    """The diagnosis of the last error."""
    if invocation.targets:
        raise InputError("--error takes no expression.")
    error = last_error()
    if error is None:
        raise InputError("No cell has failed.")
    if found := finish(diagnosis_of(error, invocation.namespace, trace=True)):
        return redact.diagnosis(found, invocation.namespace)
    name = type(error).__name__
    return Document((Text(f"No dtype, shape, stride or device was found behind the {name}."),))


MODES = (Mode((RUN,), run), Mode((ERROR,), explain_error))
