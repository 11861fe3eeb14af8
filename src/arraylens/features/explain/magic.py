"""`%describe --run`: the card of an expression's real value."""

import ast
from typing import Any

from arraylens.core.document import Block, Document
from arraylens.core.errors import InputError
from arraylens.features.describe import redact
from arraylens.features.describe.api import row_for
from arraylens.features.describe.layout import card
from arraylens.shell import paths
from arraylens.shell.options import MagicCall, Mode, Option
from arraylens.shell.privacy.names import Names

RUN = Option(("--run",), "Evaluate the expression for real, and describe its value.")


def run(call: MagicCall) -> Document:
    """A card for the real value of each target."""
    if not call.targets:
        raise InputError("--run needs an expression.")
    blocks: list[Block] = []
    for target in call.targets:
        names = Names(target)
        descriptor = row_for(_evaluate(target, call.namespace), target, thorough=True)
        blocks += card(redact.descriptor(names.with_origin(descriptor, target), names), target)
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


MODES = (Mode((RUN,), run),)
