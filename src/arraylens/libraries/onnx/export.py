"""Turns the steps of an explanation into an ONNX model."""

import ast
import functools

import onnx

from arraylens.libraries.onnx import arithmetic, layout
from arraylens.libraries.onnx.graph import Graph, NoCounterpartError
from arraylens.libraries.onnx.translation import Translation
from arraylens.model.errors import InputError
from arraylens.model.explanation import Argument, ExplainedStep, Explanation
from arraylens.model.text import clip

_TRANSLATORS = arithmetic.TRANSLATORS | layout.TRANSLATORS
_LIBRARIES = ("numpy", "torch")
_PARTS = {".values": "", "[0]": "", ".indices": "arg", "[1]": "arg"}
"""How torch's `max(dim)` is picked apart, and the operation that gives each part."""


def model_for(found: Explanation) -> onnx.ModelProto:
    """The model for an explanation. Raises InputError, naming what has no counterpart."""
    if found.result is None:
        why = (
            f"it raises {found.error.type}."
            if found.error
            else f"its result is unknown. {found.unknown}"
        )
        raise InputError(f"There is nothing to export, since {why}")
    export = _Export(found)
    try:
        outputs = [(export.value(each), each.descriptor) for each in _results(found)]
        return export.graph.model(outputs, found.source)  # type: ignore[arg-type]
    except NoCounterpartError as lack:
        raise InputError(f"ONNX has no counterpart of {lack}.") from None


def _results(found: Explanation) -> list[Argument]:
    """The result, or each in a tuple, with the step that makes it."""
    statement = ast.parse(found.source).body[0]
    last = len(found.steps) - 1
    if not isinstance(statement, ast.Expr | ast.Assign) or (
        found.steps and found.steps[-1].operation == "assign"
    ):
        return [Argument(found.source, None, found.result, last if found.steps else None)]
    whole = statement.value
    made = {
        ast.dump(ast.parse(f"({s.source})", mode="eval").body): at
        for at, s in enumerate(found.steps)
    }
    results = []
    for node in whole.elts if isinstance(whole, ast.Tuple) else [whole]:
        step = made.get(ast.dump(node))
        descriptor = found.result if step is None or node is whole else found.steps[step].result
        if step is None and isinstance(node, ast.Attribute | ast.Subscript):
            step = made.get(ast.dump(node.value))
        if not descriptor or descriptor.library not in _LIBRARIES or (step is None and found.steps):
            raise NoCounterpartError(
                f"{clip(ast.unparse(node))}, which is not one NumPy or torch array"
            )
        results.append(Argument(ast.unparse(node), None, descriptor, step))
    return results


class _Export:
    """Builds only the steps that the result needs."""

    def __init__(self, found: Explanation) -> None:
        self.graph, self._steps = Graph(), found.steps
        self.value = functools.cache(self._value)

    def _value(self, argument: Argument) -> str:
        """The name in the graph of an array or a scalar."""
        found = argument.descriptor
        if argument.step is not None:
            return self._step(self._steps[argument.step], argument)
        if found is None or found.library not in _LIBRARIES:
            kind = found.type_name if found else "list of arrays"
            raise NoCounterpartError(f"{clip(argument.source)}, a {kind}")
        return self.graph.input(argument.source, found)

    def _step(self, step: ExplainedStep, use: Argument) -> str:
        name, result = step.operation, use.descriptor
        part = next((arg for end, arg in _PARTS.items() if use.source.endswith(end)), None)
        several = step.result is not None and step.result.kind == "sequence"
        try:
            if several and name in ("max", "min") and part is not None:
                name = part + name
            elif several or result is None or result.library not in _LIBRARIES:
                raise NoCounterpartError(name)
            if name not in _TRANSLATORS:
                raise NoCounterpartError(name)
            if step.memory == "in place" and step is not self._steps[-1]:
                raise NoCounterpartError(f"{name} in place, before the last step")
            assert result
            if result.lengths is None:
                raise NoCounterpartError(f"{name} with a length that depends on the values")
            translation = Translation(self.graph, self.value, name, step, result)
            value = _TRANSLATORS[name](translation)
            translation.check_all_used()
            return self.graph.cast(value, translation.dtype)
        except NoCounterpartError as lack:
            source = clip(" ".join(step.source.split()))
            raise InputError(f"ONNX has no counterpart of {lack}, in {source}.") from None
