"""One operation of an explained expression: its arguments, and its result or its error."""

from collections.abc import Iterable
from typing import Literal

from arraylens.core.descriptor import Descriptor, Finding
from arraylens.core.document import Block
from arraylens.core.record import BigInt, Record

Memory = Literal["new", "copy", "view", "same", "in place"]
"""Where a result's elements lie: freshly computed, duplicated, or in an operand's own memory."""


class Raised(Record, frozen=True):
    """An exception, by its class name. `cause` puts it in the user's own names."""

    type: str
    message: str
    cause: str | None = None


class Argument(Record, frozen=True):
    """An argument of an explained operation.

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

    def _layout(self) -> Iterable[Block]:
        from arraylens.features.explain.layout import step_card

        return step_card(self)
