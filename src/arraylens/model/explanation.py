"""What an expression would give, step by step, and why the last cell failed."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal

from arraylens.model.descriptor import Descriptor, Finding
from arraylens.model.record import BigInt, Record

Memory = Literal["new", "copy", "view", "same", "in place"]
"""Where a result's elements lie: freshly computed, duplicated, or in an operand's own memory."""


class Raised(Record, frozen=True):
    """An exception, by its class name. `cause` puts it in the user's own names."""

    type: str
    message: str
    cause: str | None = None


class Argument(Record, frozen=True):
    """What an operation was applied to.

    An operand has a `descriptor`, and `step` is the position of the step that made it, if one did.
    `literal` is the Python for a known constant. A list of operands has `items`.
    """

    source: str
    keyword: str | None = None
    descriptor: Descriptor | None = None
    step: int | None = None
    literal: str | None = None
    items: tuple["Argument", ...] = ()


class Layer(Record, frozen=True):
    """One call of a model's layer. It has no `output` if the trace stopped in it.

    `activation_bytes` is the memory of its output that no input, weight or earlier output has.
    """

    path: str
    type_name: str
    output: Descriptor | None = None
    activation_bytes: BigInt = 0


class ExplainedStep(Record, frozen=True):
    """One operation. `operation` is a name that no library owns, such as `add` or `reshape`.

    It has no `result` if it raises or is unknown. `rule` says why the result is as it is, and
    `drawing` aligns the shapes that broadcast. A call to a model has `layers`, and one that breaks
    a signature has `mismatches`, each with the conversion of its own argument.
    """

    source: str
    operation: str
    arguments: tuple[Argument, ...]
    result: Descriptor | None = None
    memory: Memory | None = None
    rule: str = ""
    drawing: str | None = None
    layers: tuple[Layer, ...] = ()
    mismatches: tuple[Finding, ...] = ()

    @property
    def copies(self) -> bool | None:
        """Whether the result has memory of its own."""
        return None if self.memory is None else self.memory in ("new", "copy")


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

    exporter: ClassVar[Callable[["Explanation"], Any]]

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
        return Explanation.exporter(self)


class Diagnosis(Record, frozen=True):
    """Why a cell failed.

    `code` is the user's own line, which is at `place`. `operation` is what raised, `inside` the
    library function that holds it, and `operands` what it was given, as they are now. It is
    `traceable` if it has no fix yet, and tracing the model that the line calls may find one.
    """

    error: Raised
    place: str
    code: str
    operation: str
    operands: dict[str, Descriptor]
    inside: str | None = None
    drawing: str | None = None
    fixes: tuple[Finding, ...] = ()
    traceable: bool = False
