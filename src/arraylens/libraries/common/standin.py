"""What a library offers so that an operation on its values can be predicted.

A prediction applies the real operation to stand-ins: real values of the same dtype, layout and
state, with a few elements each.
"""

import ast
import contextlib
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from types import ModuleType
from typing import Any, Literal, NamedTuple

from arraylens.core.descriptor import Descriptor, Shape
from arraylens.core.dtype import DType
from arraylens.core.operation import Memory
from arraylens.libraries.common.introspect import MISSING, type_name
from arraylens.libraries.registry import adapter_without_hooks

MAX_ITEMSIZE = 4096
"""The bytes in one element of a stand-in."""

MAX_COLUMNS = 2000

_CONSTANTS = ("scalar", "none", "sequence", "dtype", "class")

Family = Literal[
    "elementwise",
    "reduce",
    "matmul",
    "contract",
    "join",
    "arrange",
    "cast",
    "tile",
    "index",
    "reshape",
    "broadcast",
    "window",
    "create",
    "range",
    "compute",
    "lookup",
    "linalg",
    "resize",
    "filter",
    "layer",
    "invoke",
]
"""A way to work out the real shape of an operation's result."""

COMPUTING = frozenset(
    {"elementwise", "reduce", "matmul", "contract", "create", "range", "compute", "linalg", "layer"}
)
"""The families that give new values, where the others only move them."""

COMBINING = ("elementwise", "matmul", "contract", "join")
"""The families whose operands must agree in shape and device, and are promoted to one dtype."""

_DEVICE_SAFE = frozenset(
    {"elementwise", "reduce", "matmul", "contract", "layer", "join", "cast", "create", "range"}
    | {"arrange", "reshape", "broadcast", "window"}
)

TEXT = frozenset({"string", "bytes"})
"""The kinds of dtype that hold text."""

_RANKS = {"bool": 0, "uint": 1, "int": 1, "float": 2, "complex": 3}


class UnpredictableError(Exception):
    """The outcome cannot be told without running the code. The message is one sentence of why."""


class WouldRaiseError(Exception):
    """The real operation raises the exception with this class name."""

    def __init__(self, type: str, message: str, cause: str | None = None) -> None:
        self.type, self.message, self.cause = type, message, cause


@dataclass(slots=True, eq=False)
class Term:
    """A part of an expression: a stored value, a constant, or a result that is only predicted.

    `descriptor` is set once it is known to be an operand, and `state` holds what else is needed
    to make a stand-in. Terms with one `buffer` share memory. A list, tuple or dict has `items`, and
    each of a stored one's has it as its `container`. A `built` value, such as `pl.col('a') * 2`,
    was made by the expression itself from allowed parts.
    """

    source: str
    cls: type
    value: Any = MISSING
    node: ast.expr | None = None
    descriptor: Descriptor = None  # type: ignore[assignment]
    library: str = ""
    state: Any = None
    buffer: object = None
    items: "list[Term] | None" = None
    fill: int = 1
    memory: Memory | None = None
    step: int | None = None
    container: "Term | None" = None
    built: bool = False

    @property
    def shape(self) -> Shape:
        """An operand's shape."""
        return self.descriptor.shape or ()

    @property
    def dtype(self) -> DType | None:
        """An operand's dtype. A frame of several has none."""
        return self.descriptor.dtype

    @property
    def device(self) -> str | None:
        """An operand's device."""
        return self.descriptor.device

    @property
    def itemsize(self) -> int:
        """The bytes of one element; 0 if that varies."""
        return (self.descriptor.dtype and self.descriptor.dtype.itemsize) or 0

    @property
    def width(self) -> int:
        """The bytes of one real number."""
        return self.itemsize // (2 if self.kind == "complex" else 1)

    @property
    def rank(self) -> int:
        """The place of its dtype in the order bool, integer, float, complex; -1 for any other."""
        return _RANKS.get(self.kind, -1)

    @property
    def is_known(self) -> bool:
        """Whether an operand is one value that exists, and so is its own stand-in."""
        return self.value is not MISSING and self.descriptor.kind == "scalar"

    @property
    def is_index(self) -> bool:
        """Whether it holds positions, so that its stand-in holds zeros."""
        return self.fill == 0

    @property
    def kind(self) -> str:
        """The kind of its dtype; empty if it has none."""
        return self.descriptor.dtype.kind if self.descriptor and self.descriptor.dtype else ""

    @property
    def is_python(self) -> bool:
        """Whether it is a Python number or list, with no dtype of its own."""
        return self.library == "builtins"


@dataclass(slots=True, eq=False)
class Call:
    """An operation about to be predicted.

    `owner` is the library of a function, and None for an operator or a method. `operands` are the
    arguments that get stand-ins, and `target` the one written to. The constants in `lengths` are
    shrunk with the operands, and the `kept` lengths are not. `tails` gives the last lengths of some
    stand-ins outright, and `aliases` the real number for any other that an error may quote.
    """

    name: str
    family: Family
    function: Callable[..., Any]
    arguments: list[Term]
    keywords: dict[str, Term] = field(default_factory=dict)
    owner: str | None = None
    is_operator: bool = False
    target: Term | None = None
    operands: list[Term] = field(default_factory=list)
    lengths: list[Term] = field(default_factory=list)
    tails: dict[Term, tuple[int, ...]] = field(default_factory=dict)
    kept: tuple[int, ...] = ()
    aliases: dict[int, int] = field(default_factory=dict)
    assumes: list[str] = field(default_factory=list)
    hazards: list[tuple[str, str]] = field(default_factory=list)
    note: str | None = None

    @property
    def arrays(self) -> list[Term]:
        """The operands that have a dtype of their own."""
        return [term for term in self.operands if term.library != "builtins"]

    @property
    def text(self) -> str:
        """The call written out, which names a length that only its values give."""
        named = (f"{keyword}={term.source}" for keyword, term in self.keywords.items())
        return f"{self.name}({', '.join([*(term.source for term in self.arguments), *named])})"

    @property
    def is_device_safe(self) -> bool:
        """Whether its kernels neither use an element as an address nor assert on its value.

        Either could end a CUDA context. Losses broadcast like arithmetic, but check their inputs.
        """
        return self.family in _DEVICE_SAFE and not self.name.endswith(("_entropy", "_loss"))

    def option(self, *keywords: str, position: int | None = None, default: Any = None) -> Any:
        """The value of a constant that is given by one of these keywords, or by position.

        Anything else is MISSING, so that no array or object of the user's is ever compared.
        """
        given = [self.keywords[name] for name in keywords if name in self.keywords]
        given += [] if position is None else self.arguments[position : position + 1]
        if not given:
            return default
        value = given[0].value
        kind = adapter_without_hooks(type(value)).describe(value, False).kind
        return value if kind in _CONSTANTS else MISSING

    def keep(self, *lengths: int) -> None:
        """Leave some lengths as they are in the stand-ins."""
        self.kept = tuple(sorted({*self.kept, *lengths}))

    def swap(self, old: Term, new: Term, **changes: Any) -> "Call":
        """The same call with another term as one of its arguments."""
        return replace(
            self,
            arguments=[new if term is old else term for term in self.arguments],
            operands=[new if term is old else term for term in self.operands],
            target=new if self.target is old else self.target,
            **changes,
        )


Predict = Callable[[Call], Term]


class Substitute(NamedTuple):
    """A replacement for a function, such as one that draws random numbers, to call on stand-ins."""

    name: str
    family: Family
    function: Callable[..., Any]


@dataclass(frozen=True, slots=True)
class StandIns:
    """One library's part in a prediction.

    state: takes a stored value or a small result. It raises UnpredictableError for one that has
        no faithful stand-in, such as a subclass's.
    make: takes a term, a shape, and strides in elements or None. Every element is `term.fill`.
    buffers: what tells apart the allocations under a value, if the library has views.
    modules: where its functions are. Only those that the table of operations names are called.
    refused: names from that table that do something else, or depend on values, in this library.
    methods: its arrays' methods beyond that table. A dotted name, such as `dt.year`, is a member
        of an accessor. Their constants may be labels, and lists and dicts of labels.
    substitute: takes a function, or an object and the name of a method, that the table lacks.
    positions: from the state of a mask, that of an array of indices.
    copied: from the state of a view, that of a copy of it.
    is_constant: whether a value, such as a dtype, can be passed to the library as it is.
    constructors: classes of such constants, which are safe to call.
    builders: the attributes and methods of what those give that are safe as well.
    around: takes a call and the general way to predict it, and adds the library's own rules.
    trace: for a library that can follow its own operations at full size without computing. It
        takes a function and the arrays to apply it to, and gives the results.
    imported: the module that `{module}` stands for in a fix, and the usual name for it.
    quiet: a context in which the library runs no user code and leaves no trace.
    spelling: templates for fixes, in which `{0}` is the operand.
    """

    state: Callable[[Any], Any]
    make: Callable[[Term, tuple[int, ...], tuple[int, ...] | None], Any]
    buffers: Callable[[Any], Collection[Hashable]] | None = None
    modules: Iterable[ModuleType] = ()
    refused: Collection[str] = ()
    methods: Mapping[str, Family] = field(default_factory=dict)
    substitute: Callable[[Any, str | None], Substitute | None] = lambda value, method: None
    positions: Callable[[Any], Any] = lambda state: None
    copied: Callable[[Any], Any] = lambda state: state
    is_constant: Callable[[Any], bool] = lambda value: False
    constructors: Collection[Any] = ()
    builders: Collection[str] = ()
    around: Callable[[Call, Predict], Term] | None = None
    trace: Callable[[Callable[..., Any], list[Term]], list[Term]] | None = None
    imported: tuple[str, str] = ("", "")
    quiet: Callable[[], contextlib.AbstractContextManager[Any]] = contextlib.nullcontext
    spelling: Mapping[str, str] = field(default_factory=dict)


def by_name(names: Mapping[Family, str]) -> dict[str, Family]:
    """The family of each name, from each family's names with spaces between them."""
    return {name: family for family, text in names.items() for name in text.split()}


@contextlib.contextmanager
def pretending(changes: Mapping[Term, Mapping[str, Any]]) -> Iterator[None]:
    """A context in which some fields of some terms have other values."""
    with contextlib.ExitStack() as stack:
        for term, fields in changes.items():
            for name, value in fields.items():
                stack.callback(setattr, term, name, getattr(term, name))
                setattr(term, name, value)
        yield


def kinds_in(descriptor: Descriptor) -> set[str]:
    """The kinds of a value's dtype, or of its columns, and of all their fields."""
    dtypes = (
        [total.dtype for total in descriptor.totals]
        if descriptor.kind == "frame"
        else [descriptor.dtype]
    )
    kinds: set[str] = set()
    while dtypes:
        if dtype := dtypes.pop():
            kinds.add(dtype.kind)
            dtypes += [field.dtype for field in dtype.fields]
    return kinds


def foreign(value: object) -> UnpredictableError:
    """The reason for a value whose class has rules of its own."""
    return UnpredictableError(f"{type_name(value)} has operations of its own, which are not run.")


def check_width(columns: int) -> None:
    """Refuse a frame whose stand-in, which has all its columns, would not be small."""
    if columns > MAX_COLUMNS:
        raise UnpredictableError(f"A frame of more than {MAX_COLUMNS:,} columns is not predicted.")
