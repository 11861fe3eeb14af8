"""What an expression would give, step by step."""

from collections.abc import Iterable
from typing import Any

from arraylens.core.descriptor import Descriptor, Finding
from arraylens.core.document import Block
from arraylens.core.errors import InputError
from arraylens.core.operation import ExplainedStep, Layer, Raised
from arraylens.core.record import Record


class Explanation(Record, frozen=True):
    """Exactly one of `result`, `error` and `unknown` is set. Either of the last two ends the steps.

    `assumes` lists what must be true of the values, which are not read, for the result to hold.
    Each fix, and the fix of each hazard, is the whole source rewritten.
    """

    source: str
    result: Descriptor | None = None
    error: Raised | None = None
    unknown: str | None = None
    steps: tuple[ExplainedStep, ...] = ()
    hazards: tuple[Finding, ...] = ()
    fixes: tuple[Finding, ...] = ()
    assumes: tuple[str, ...] = ()

    @property
    def layers(self) -> tuple[Layer, ...]:
        """The layers of the models that it calls, each after those inside it."""
        return tuple(layer for step in self.steps for layer in step.layers)

    @property
    def activation_bytes(self) -> int:
        """The memory that the outputs of all the layers take together."""
        return sum(layer.activation_bytes for layer in self.layers)

    @property
    def mismatches(self) -> tuple[Finding, ...]:
        """The arguments that break a signature."""
        return tuple(mismatch for step in self.steps for mismatch in step.mismatches)

    def to_onnx(self) -> Any:
        """The expression as an `onnx.ModelProto`. Raises ValueError for what ONNX cannot do."""
        if self.error:
            raise InputError(f"There is nothing to export, since it raises {self.error.type}.")
        if self.unknown:
            reason = f"its result is unknown. {self.unknown}"
            raise InputError(f"There is nothing to export, since {reason}")
        if self.layers:
            raise InputError("to_onnx() cannot export a call to a model. torch.onnx.export can.")
        try:
            from arraylens.libraries.onnx.export import model_for
        except ImportError:
            raise InputError("to_onnx() needs onnx. Get it with: pip install onnx") from None
        return model_for(self.source, self.steps, self.result)

    def _layout(self) -> Iterable[Block]:
        from arraylens.features.explain.layout import card

        return card(self)
