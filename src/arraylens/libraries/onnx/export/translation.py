"""One step on its way into a graph."""

import ast
import math
from collections.abc import Callable
from typing import Any

from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import number
from arraylens.core.operation import Argument, ExplainedStep
from arraylens.libraries.onnx.export.formulas import MODULAR
from arraylens.libraries.onnx.export.graph import Graph, UnsupportedError, working

_NAMES = {"inf": math.inf, "nan": math.nan, "Ellipsis": Ellipsis}
_SHOWN_BY_RESULT = frozenset(
    """casting copy device dtype force keepdim keepdims memory_format non_blocking optimize
    requires_grad""".split()  # noqa: SIM905
)
"""Keywords that change no value, or whose whole effect is the result's dtype and shape."""

_UNROUNDED = ("add", "subtract", "multiply", "divide")
"""In these, torch does not first round a Python number to half precision."""


class Translation:
    """A step's arguments, to be taken one by one. One that is left over is refused."""

    def __init__(
        self,
        graph: Graph,
        value: Callable[[Argument], str],
        name: str,
        step: ExplainedStep,
        result: Descriptor,
    ) -> None:
        self.graph, self.name, self.step, self._value = graph, name, step, value
        self.library, self.shape = result.library, result.lengths or ()
        self.dtype = result.dtype.name if result.dtype else ""
        self._left = [a for a in step.arguments if a.keyword not in _SHOWN_BY_RESULT]

    def take(self, *keywords: str, by_position: bool = True) -> Argument | None:
        """The next argument, or else the one with any of these keywords."""
        wanted = (None, *keywords) if by_position else keywords
        at = next((at for at, a in enumerate(self._left) if a.keyword in wanted), None)
        return None if at is None else self._left.pop(at)

    def rest(self) -> list[Argument]:
        """All the positional arguments that are left."""
        return list(iter(self.take, None))

    def setting(self, *keywords: str, default: Any = None, by_position: bool = True) -> Any:
        """The value of the next argument, which is a constant."""
        argument = self.take(*keywords, by_position=by_position)
        value = None if argument is None else literal_of(argument)
        return default if value is None else value

    def skip(self, *keywords: str) -> None:
        """Pass over the arguments that only say the result's dtype, shape or device."""
        self._left = [a for a in self._left if a.keyword not in (None, *keywords)]

    def operand(self, argument: Argument | None, dtype: str | None = None) -> str:
        """An operand's value, cast to a dtype. A Python number is a constant of that dtype."""
        if argument is None:
            raise UnsupportedError(f"{self.name} with these arguments")
        if argument.literal is not None:
            value = literal_of(argument)
            if dtype_of(argument).startswith("complex"):
                raise UnsupportedError("complex numbers")
            return self.graph.constant(value, dtype or dtype_of(argument))
        value = self._value(argument)
        return self.graph.cast(value, dtype) if dtype else value

    def widened(self, argument: Argument | None, dtype: str) -> str:
        """An operand promoted to a dtype, and then in the one in which that is computed."""
        if dtype == "uint64" and self.name not in MODULAR:
            raise UnsupportedError(f"{self.name} on uint64, which onnxruntime lacks")
        unrounded = self.library == "torch" and self.name in _UNROUNDED and number(dtype).is_float
        if unrounded and argument and argument.literal:
            dtype = working(dtype)
        return self.graph.cast(self.operand(argument, dtype), working(dtype))

    def check_all_used(self) -> None:
        """Refuse the step if an argument had an effect that was not translated."""
        for argument in self._left:
            if argument.literal != "None":
                given = f"{argument.keyword}=" if argument.keyword else argument.source
                raise UnsupportedError(f"{self.name} with {given}")


def dtype_of(argument: Argument | None) -> str:
    """The name of an operand's dtype."""
    return str(_described(argument).dtype.name)  # type: ignore[union-attr]


def _described(argument: Argument | None) -> Descriptor:
    found = argument and argument.descriptor
    if not found or not found.dtype:
        raise UnsupportedError(f"{argument.source if argument else 'None'} as an operand")
    return found


def shape_of(argument: Argument | None) -> tuple[int, ...]:
    """An operand's shape."""
    return _described(argument).lengths or ()


def literal_of(argument: Argument) -> Any:
    """The value of a constant, from its text."""
    try:
        return _read(ast.parse(argument.literal or "", mode="eval").body)
    except (SyntaxError, ValueError):
        raise UnsupportedError(f"{argument.source} where a plain constant is needed") from None


def _read(node: ast.expr) -> Any:
    match node:
        case ast.Name(name) if name in _NAMES:
            return _NAMES[name]
        case ast.UnaryOp(ast.USub(), operand):
            return -_read(operand)
        case ast.List(parts) | ast.Tuple(parts):
            return list(map(_read, parts))
        case ast.Call(ast.Name("slice"), parts):
            return slice(*map(_read, parts))
    return ast.literal_eval(node)
