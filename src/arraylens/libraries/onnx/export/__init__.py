"""Turns the steps of an explanation into an ONNX model.

A `Translation` hands one step's arguments to its translator in `elementwise`, `reductions` or
`layout`, which adds nodes to the `Graph`, most of them by one of the `formulas`.
"""

import ast
import functools
from collections.abc import Sequence

import onnx

from arraylens.core.descriptor import Descriptor
from arraylens.core.errors import InputError
from arraylens.core.operation import Argument, ExplainedStep
from arraylens.core.text import clip
from arraylens.libraries.onnx.export import elementwise, formulas, layout, reductions
from arraylens.libraries.onnx.export.graph import Graph, UnsupportedError
from arraylens.libraries.onnx.export.translation import Translation

TRANSLATORS = elementwise.TRANSLATORS | reductions.TRANSLATORS | layout.TRANSLATORS

Steps = Sequence[ExplainedStep]

_PARTS = {".values": "", "[0]": "", ".indices": "arg", "[1]": "arg"}
"""How torch's `max(dim)` is picked apart, and the prefix of the operation that gives each part."""


def model_for(source: str, steps: Steps, result: Descriptor | None) -> onnx.ModelProto:
    """The model for an explained expression. Raises InputError, naming what cannot be exported."""
    export = _Export(steps)
    try:
        outputs = [
            (export.value(each), _exportable(each)) for each in _results(source, steps, result)
        ]
        return export.graph.model(outputs, source)
    except UnsupportedError as lack:
        raise InputError(f"to_onnx() cannot export {lack}.") from None


def _results(code: str, steps: Steps, result: Descriptor | None) -> list[Argument]:
    """The result, or each in a tuple or a list, with the step that makes it."""
    statement = ast.parse(code).body[0]
    if not isinstance(statement, ast.Expr | ast.Assign) or (
        steps and steps[-1].operation == "assign"
    ):
        return [Argument(code, None, result, len(steps) - 1 if steps else None)]
    made = {_plain(step.source): at for at, step in enumerate(steps)}
    whole = statement.value
    if isinstance(whole, ast.Tuple | ast.List):
        sources = list(map(ast.unparse, whole.elts))
        positions = [_step_of(source, made) for source in sources]
        pairs = zip(sources, positions, strict=True)
        return [Argument(source, None, steps[at].result, at) for source, at in pairs]
    source = owner = ast.unparse(whole)
    if source not in made and isinstance(whole, ast.Attribute | ast.Subscript):
        owner = ast.unparse(whole.value)  # a part, such as `x.max(0).values`, has no step
    return [Argument(source, None, result, _step_of(owner, made) if steps else None)]


def _step_of(source: str, made: dict[str, int]) -> int:
    if source not in made:
        raise UnsupportedError(f"{clip(source)} as a result, since no one operation gives it")
    return made[source]


def _plain(source: str) -> str:
    return ast.unparse(ast.parse(f"({source})", mode="eval"))


def _exportable(argument: Argument) -> Descriptor:
    descriptor = argument.descriptor
    if (
        descriptor
        and descriptor.library in ("numpy", "torch")
        and descriptor.kind in ("array", "scalar")
    ):
        return descriptor
    raise UnsupportedError(f"{clip(argument.source)}, which is not one NumPy or torch array")


class _Export:
    """Builds only the steps that the result needs."""

    def __init__(self, steps: Steps) -> None:
        self.graph, self._steps = Graph(), steps
        self.value = functools.cache(self._value)

    def _value(self, use: Argument) -> str:
        """The name in the graph of an array or a scalar."""
        result = _exportable(use)
        if use.step is None:
            return self.graph.input(use.source, result)
        step = self._steps[use.step]
        try:
            name = _operation(step, use)
            if step.memory == "in place" and step is not self._steps[-1]:
                raise UnsupportedError(f"{name} in place, before the last step")
            if result.lengths is None:
                raise UnsupportedError(f"{name} with a length that depends on the values")
            translation = Translation(self.graph, self.value, name, step, result)
            value = TRANSLATORS[name](translation)
            translation.check_all_used()
            return self.graph.cast(value, translation.dtype)
        except UnsupportedError as lack:
            source = clip(" ".join(step.source.split()))
            raise InputError(f"to_onnx() cannot export {lack}, in {source}.") from None


def _operation(step: ExplainedStep, use: Argument) -> str:
    """The name of the translator for what is used of a step."""
    name = step.operation
    if step.result and step.result.kind == "sequence":
        part = next((prefix for end, prefix in _PARTS.items() if use.source.endswith(end)), None)
        if part is None or name not in ("max", "min"):
            raise UnsupportedError(name)
        return part + name
    if formulas.ALIASES.get(name, name) not in TRANSLATORS:
        raise UnsupportedError(name)
    return formulas.ALIASES.get(name, name)
