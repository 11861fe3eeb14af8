"""The small steps from which conversions are composed.

Each library's `convert` module holds a `Converter`, and imports nothing of the library itself, so
that a route to torch can be planned where torch is not loaded.

Code is a `string.Template`: `$x` is the value so far, and `$np` a module by its usual alias.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import OBJECT, DType
from arraylens.libraries.common.convert.fallbacks import (
    common_number,
    has_nan,
    nan_carrier,
    nearest_number,
)
from arraylens.libraries.common.convert.state import Holder, ValueState

REFUSALS = {
    "read-only": "{} has no read-only arrays, so it needs a copy.",
    "reversed": "{} has no negative strides, so it needs a copy.",
    "odd-strides": "{} needs strides that are whole numbers of elements.",
    "swapped": "{} needs this machine's byte order.",
    "missing": "{} cannot mark missing values.",
    "masked": "A plain array has no mask.",
    "matrix": "Makes a plain array of the np.matrix, whose rows and columns keep two axes.",
    "arrays": "The items are arrays.",
    "unlisted": "It is another kind of sequence.",
    "unlike": "No route joins these items into one value.",
}
"""Why a library cannot take a state with a trait."""


class ConversionStep(NamedTuple):
    """One step of a route. `copies` is None where the library decides as it runs.

    `loses` names a loss that is certain, and `may_lose` one that is not checked. A change of
    dtype needs neither: the planner notes it, and the values decide. `label` names the step,
    where the last call in its code would not.
    """

    code: str
    state: ValueState
    why: str
    copies: bool | None = False
    loses: str = ""
    may_lose: str = ""
    label: str = ""


class KnownPitfall(NamedTuple):
    """The line that people try first, and its fault; with `through`, if that changes values."""

    code: str
    problem: str = ""
    through: DType | None = None


class Recast(NamedTuple):
    """A column's key as code, its new dtype, and whether that must allow missing values."""

    key: str
    dtype: DType
    nullable: bool


StepRule = Callable[[ValueState, "Goal"], Iterable[ConversionStep]]


@dataclass(frozen=True, slots=True)
class Converter:
    """How values enter, leave and change within one library.

    modules: the modules that its code names, by their usual alias.
    holds: whether it has a dtype.
    rules: the functions that find steps, by the library and holder that they start from.
        `*` is any library.
    holders: those in which a conversion to it may end.
    refuses: the traits that it cannot take, among the REFUSALS.
    devices, orders: those that can be asked for. The first device is the default.
    is_target: other libraries have routes to it.
    tabular: each column has a dtype of its own, and may have missing values.
    mutable: its elements can be written to.
    nan_is_missing: it means NaN as a missing value.
    dlpack: other libraries can take its arrays where they are.
    inspect: adds to a state what a descriptor does not say. It reads elements only if allowed to.
    contents: the elements of `lists` as one flat column, or the rows of `objects`.
    shown: the dtype of a result, as the library writes it.
    caveat: what to know about a result.
    recast: the code that gives some of a frame's columns other dtypes.
    table: the code that makes a frame of a dict of columns.
    aligned: where its rows and columns have labels of any kind, whether some columns line up.
    joins: the code to `stack` or `concat` a list of its values, or one of a type that is named.
    merged: the step from a mapping of its own to one frame of a target, and the bytes it copies.
    lacking: what to know when it has no dtype that a value needs.
    package: what to install, if that is not its name.
    """

    name: str
    title: str
    modules: Mapping[str, str]
    holds: Callable[[DType], bool]
    rules: Mapping[tuple[str, Holder], tuple[StepRule, ...]]
    holders: tuple[Holder, ...] = ("array",)
    synonyms: tuple[str, ...] = ()
    refuses: tuple[str, ...] = ()
    devices: tuple[str, ...] = ("cpu",)
    orders: tuple[str, ...] = ()
    is_target: bool = True
    tabular: bool = False
    mutable: bool = True
    nan_is_missing: bool = False
    dlpack: bool = False
    inspect: Callable[[Any, ValueState, "Goal", bool], ValueState] = (
        lambda value, state, goal, read: state
    )
    contents: Callable[[Any, ValueState], Any] = lambda value, state: value
    pitfall: Callable[[ValueState, "Goal"], KnownPitfall | None] = lambda state, goal: None
    shown: Callable[[ValueState], DType | None] = lambda state: state.dtype
    caveat: Callable[[ValueState], str] = lambda state: ""
    recast: Callable[[list[Recast]], str] | None = None
    table: str = ""
    aligned: Callable[[list[Any]], bool] | None = None
    joins: Mapping[str, str] = field(default_factory=dict)
    merged: Callable[[Any, str], tuple[ConversionStep, int | None] | None] = lambda value, target: (
        None
    )
    lacking: str = ""
    package: str = ""

    @property
    def word(self) -> str:
        """The library's name in a request."""
        return "list" if self.is_python else self.name

    @property
    def is_python(self) -> bool:
        """Whether it stands for nested lists."""
        return "list" in self.holders


class Goal(NamedTuple):
    """The library, dtype, device and order in which a route must end.

    `descriptor` is the value's. `refuses` are the target's reasons, and any that the request adds.
    Unless it `encodes`, no route puts codes for text or times. `changes` are the dtypes known to
    change some value, and `overflows` those among them that some value lies outside.
    """

    descriptor: Descriptor
    source: Converter
    target: Converter
    dtype: DType | None
    device: str
    order: str | None
    refuses: Mapping[str, str]
    encodes: bool = True
    changes: frozenset[DType] = frozenset()
    overflows: frozenset[DType] = frozenset()

    @property
    def wants_array(self) -> bool:
        """Whether the target has one dtype for all its elements."""
        return not self.target.tabular and not self.target.is_python

    def keeps(self, state: ValueState) -> bool:
        """Whether a state is to stay in its library, with its dtypes."""
        return state.library == self.target.name and not self.dtype

    def objections(self, state: ValueState, *traits: str) -> str:
        """Why the state will not do; with `traits`, on account of those alone."""
        among = state.traits.intersection(traits) if traits else state.traits
        if len(among) > 1 and not among.isdisjoint(self.refuses.keys() - {"shared"}):
            among -= {"shared"}
        return " ".join(why for trait, why in self.refuses.items() if trait in among)

    def takes(self, state: ValueState) -> bool:
        """Whether the target can take the state's elements as they are."""
        held = all(map(self.target.holds, state.dtypes))
        return held and state.regular and state.traits.isdisjoint(self.refuses)

    def is_on(self, device: str) -> bool:
        """Whether a device is the one asked for. `cuda` is any such, and `default` any at all."""
        return self.device in (device, device.partition(":")[0], "default")

    def new_order(self, state: ValueState) -> str | None:
        """The order asked for, unless a state has it. Along one axis, Fortran order is C order."""
        flat = state.size() == 0 or sum(length != 1 for length in state.shape or ()) <= 1
        wanted, own = ("C" if flat and o == "Fortran" else o for o in (self.order, state.order))
        return None if wanted == own else wanted

    def wanted(self, state: ValueState) -> DType | None:
        """The one dtype in which a state's numbers should end."""
        if self.dtype or not state.numeric or not state.dtypes:
            return self.dtype
        if state.holder == "frame" and not state.dtype and not self.wants_array:
            return None
        return nearest_number(common_number(state.dtypes), self.target.holds)

    def target_dtypes(self, state: ValueState) -> list[DType]:
        """The dtypes to end in: one with a NaN for what is missing, and the wanted one."""
        wanted = self.wanted(state)
        if wanted is None or not (state.numeric or wanted.kind in ("object", "categorical")):
            return []
        if state.has("as-nan") and not has_nan(wanted):
            return []
        if state.has("missing") and self.wants_array and not self.dtype:
            carrier = nearest_number(nan_carrier(wanted), self.target.holds)
            return list(dict.fromkeys((carrier or wanted, wanted)))
        return [wanted]

    def casts(self, state: ValueState) -> list[DType]:
        """The target dtypes that differ from the value's own."""
        return [dtype for dtype in self.target_dtypes(state) if dtype != state.dtype]

    def why_cast(self, state: ValueState, dtype: DType) -> str:
        """The reason for one of `casts`."""
        if dtype == self.dtype:
            return f"Casts to {dtype}, as asked."
        if dtype != self.wanted(state):
            return f"Casts to {dtype}, which has NaN for the missing values."
        if state.dtype:
            return f"{self.target.title} has no {state.dtype}; {dtype} is the nearest."
        return f"Brings {', '.join(sorted(map(str, state.dtypes)))} to one dtype: {dtype}."

    def needs_numbers(self, state: ValueState) -> bool:
        """Whether what is not a number has to be encoded as one, or is likely wanted so."""
        if state.numeric or not (self.wants_array and self.encodes):
            return False
        if self.dtype:
            return self.dtype.kind != "object"
        features = "categorical" in state.kinds or (state.holder == "frame" and bool(state.numbers))
        return features or not self.target.holds(OBJECT)

    def allows_objects(self, state: ValueState) -> bool:
        """Whether Python objects were asked for, or are all that could keep the values."""
        if self.dtype or not self.target.holds(OBJECT):
            return self.dtype == OBJECT
        return not state.numeric or not self.changes.isdisjoint(self.target_dtypes(state)[:1])
