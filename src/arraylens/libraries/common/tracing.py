"""What a library says of a call to one of its models or sessions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from arraylens.core.signature import Signature
from arraylens.libraries.common.standin import Term, WouldRaiseError


class Opaque:
    """The class of a result of which too little is known, which may have any attribute or item."""

    def __getattr__(self, name: str) -> Any: ...

    def __getitem__(self, key: object) -> Any: ...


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


class LayerFailure(NamedTuple):
    """An error in a layer, with the arrays that the layer was given and those at fault.

    `unmet` is a setting, such as `in_features=3`, that the first input does not have. `operation`
    is what raised, if it was the library's. The layer's weights are called `its weight` and so on.
    """

    error: WouldRaiseError
    inputs: list[Term]
    operands: list[Term]
    unmet: str | None
    operation: Operation | None


class TraceStop(NamedTuple):
    """The innermost layer when a trace ended early, with its failure or the reason it is unknown.

    `line` is the code that was running, unless the layer is one of the library's own.
    """

    path: str
    type_name: str
    line: str | None
    why: LayerFailure | str


@dataclass(slots=True)
class Trace:
    """The layers in the order in which they returned, the model last, unless it has a `stop`."""

    visits: list[Visit] = field(default_factory=list)
    stop: TraceStop | None = None
    assumes: list[str] = field(default_factory=list)
    hazards: list[tuple[str, str]] = field(default_factory=list)


class Tracer(Protocol):
    """A library's `tracing` module."""

    def is_model(self, value: object) -> bool:
        """Whether a value is one of the library's models."""

    def trace(
        self, model: Term, method: str | None, arguments: list[Term], keywords: dict[str, Term]
    ) -> Trace:
        """Trace a call to a model, or to its method."""


class Sessions(NamedTuple):
    """How to check a call to an inference session, whose graph declares what it takes.

    is_run: whether a class's method of this name runs the graph.
    bind: takes that method's arguments, and gives the outputs asked for and the feed.
    """

    signature_of: Callable[[object], Signature]
    is_run: Callable[[type, str | None], bool]
    bind: Callable[..., tuple[Any, Any]]
