"""What a library's `tracing` module says of a call to one of its models.

That module has `is_model(value)`, and `trace(model, name, method, arguments, keywords)`, which
gives a `Trace`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arraylens.libraries.common.standin import Term, WouldRaiseError


class Visit(NamedTuple):
    """One call of a layer that returned. `fresh` is the bytes that no earlier tensor had."""

    path: str
    type_name: str
    output: Term
    fresh: int


class Operation(NamedTuple):
    """A call to one of the library's functions, or with `method`, to that of the first argument."""

    function: Callable[..., Any]
    method: str | None
    arguments: list[Term]
    keywords: dict[str, Term]


class Stop(NamedTuple):
    """The innermost layer when a trace ended early, with the error or the reason it is unknown.

    `operands` are the arrays at fault, and `sizes` the settings that say what the layer takes.
    The layer's own weights are called `its weight` and the like.
    """

    path: str
    type_name: str
    why: WouldRaiseError | str
    inputs: list[Term]
    operands: list[Term]
    sizes: dict[str, object]
    operation: Operation | None = None


@dataclass(slots=True)
class Trace:
    """The layers in the order in which they returned, the model last, unless it has a `stop`.

    `strays` counts the stand-ins that the model's code put where they could not be taken back.
    """

    visits: list[Visit] = field(default_factory=list)
    stop: Stop | None = None
    assumes: list[str] = field(default_factory=list)
    strays: int = 0
