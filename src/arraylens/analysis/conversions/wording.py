"""What is said about a route: what it loses, what it shares, and why there is no better one."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from arraylens.analysis.conversions.goals import is_installed
from arraylens.analysis.conversions.losses import Loss
from arraylens.analysis.conversions.planner import Route
from arraylens.analysis.conversions.writing import Line, Writer
from arraylens.libraries.common.forms import Form
from arraylens.libraries.common.moves import Goal, Trap
from arraylens.libraries.common.numbers import common_number, is_number
from arraylens.model.conversion import Conversion, Pitfall
from arraylens.model.descriptor import Descriptor, Fact
from arraylens.model.dtype import DType

_NAMED = 3


@dataclass(slots=True)
class Evidence:
    """What reading the values has shown. `nans` is whether some NaN is a value, and not a gap."""

    losses: dict[DType, Loss] = field(default_factory=dict)
    nans: bool | None = None


def conflates(route: Route, start: Form, goal: Goal) -> bool:
    """Whether a route puts NaN for missing values where NaN may be a value already."""
    floats = (start.inner or start).kinds & {"float", "complex"}
    return route.form.has("as-nan") and bool(floats) and not goal.source.nan_is_missing


def verdict(
    route: Route, start: Form, goal: Goal, evidence: Evidence
) -> tuple[bool | None, tuple[str, ...]]:
    """Whether every value survives a route, and the sentences that say which do not, or may not."""
    sure = [move.loses for move in route.moves if move.loses]
    unsure = [move.may_lose for move in route.moves if move.may_lose]
    found = [evidence.losses.get(dtype) for dtype in route.casts]
    if worst := max(filter(None, found), key=lambda loss: loss.changed, default=None):
        sure += [f"{worst.dtype} {worst}."] if worst.changed else []
    if None in found:
        unsure.append(f"{route.casts[-1]} may change some values; they were not read.")
    if conflates(route, start, goal) and evidence.nans is not False:
        loss = "The missing values can no longer be told from {} NaN that was there."
        (sure if evidence.nans else unsure).append(loss.format("the" if evidence.nans else "any"))
    return False if sure else None if unsure else True, (*sure, *unsure)


def conversion(
    route: Route,
    start: Form,
    goal: Goal,
    evidence: Evidence,
    writer: Writer,
    line: Line | None = None,
) -> Conversion:
    """A route as a suggestion. It is applied to `line`, or else to the variable."""
    form, name = route.form, (line or writer.variable).code
    written = writer.write((move.code for move in route.moves), line)
    exact, losses = verdict(route, start, goal, evidence)
    through, sharing = _sharing(route, start, goal, name)
    absent = sorted(p for p in writer.packages(written) if not is_installed(p))
    notes = (
        *losses,
        *([move.why for move in route.moves] or ["It needs no conversion."]),
        sharing,
        goal.target.caveat(form),
        *(f"It needs {package}: pip install {package}" for package in absent),
    )
    return Conversion(
        written.code,
        writer.imports(written),
        route.copies,
        exact,
        tuple(dict.fromkeys(filter(None, notes))),
        losses,
        tuple(Fact(_label(move.code), move.why) for move in route.moves),
        _container(form),
        None if form.holder == "list" else goal.target.shown(form),
        form.shape if form.regular else None,
        None if form.device == "default" else form.device,
        route.copied_bytes,
        through,
        writer.imports(written, missing=True),
    )


def _label(template: str) -> str:
    """The call that does a step's work: the last one in a chain, or else the outermost."""
    bare = template
    while (shorter := re.sub(r"\([^()]*\)", "", bare)) != bare:
        bare = shorter
    names = re.findall(r"\.(\w+)", bare)
    return names[-1] if names else "[…]"


def _container(form: Form) -> str:
    if form.holder == "sparse":
        return "sparse array"
    if form.library == "numpy" and form.has("missing"):
        return "masked array"
    return form.holder


def _sharing(route: Route, start: Form, goal: Goal, name: str) -> tuple[bool | None, str]:
    """Whether a write to the result reaches the source, and a sentence on what they share."""
    if route.copies:
        return False, ""
    if not route.moves:
        return goal.target.mutable and not start.has("read-only"), ""
    if route.copies is None:
        guarded = not goal.target.mutable or goal.target.tabular
        return False if guarded else None, f"It may share memory with {name}."
    if route.form.has("borrowed"):
        return (
            True,
            f"A write to it would change {name}, which {goal.source.title} takes to be fixed.",
        )
    if goal.target.mutable and not route.form.has("read-only"):
        return True, f"It shares memory with {name}: a write to either shows in the other."
    follows = goal.source.mutable and not start.has("read-only")
    return False, "It is read-only" + (
        f", and a write to {name} can show in it." if follows else "."
    )


def pitfall(trap: Trap | None, evidence: Evidence, writer: Writer) -> Pitfall | None:
    """What the obvious line would have done to these values."""
    if trap is None:
        return None
    problem = trap.problem
    if trap.through:
        loss = evidence.losses.get(trap.through)
        if loss and not loss.changed:
            return None
        problem = f"makes {trap.through}, which {loss or 'may change some values'}"
    line = writer.write([trap.code])
    return Pitfall(line.code, writer.imports(line), problem)


def some(names: list[str]) -> str:
    """The first few names, and the number of the rest."""
    more = len(names) - _NAMED
    return ", ".join(names[:_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def obstacle(found: Descriptor, form: Form, goal: Goal, losses: Mapping[DType, Loss]) -> str | None:
    """Why no route keeps every value."""
    return " ".join(_obstacles(found, form.inner or form, goal, losses)) or None


def _obstacles(
    found: Descriptor, form: Form, goal: Goal, losses: Mapping[DType, Loss]
) -> Iterator[str]:
    target = goal.target

    def lacks(dtype: DType) -> bool:
        numbers = goal.needs_numbers(form) or (goal.dtype and is_number(goal.dtype))
        return not is_number(dtype) and bool(numbers or not target.holds(dtype))

    if not form.regular:
        yield f"The rows differ in shape, and {target.title} needs them all alike."
    columns = [
        f"`{column.name}` ({column.dtype})" for column in found.columns if lacks(column.dtype)
    ]
    if columns or any(map(lacks, form.dtypes)):
        named = some(columns or sorted(str(dtype) for dtype in form.dtypes if lacks(dtype)))
        yield f"{goal.dtype or target.title} cannot hold {named}."
    elif form.numeric and form.dtypes and not goal.dtype:
        common = common_number(form.dtypes)
        if not target.holds(common):
            yield target.lacking or f"{target.title} has no {common}."
        elif not form.dtype and common in losses and losses[common].changed:
            names = sorted(map(str, form.dtypes), reverse=True)
            yield f"No one dtype holds these values of {' beside '.join(names)}."
    if form.surely_missing and "missing" in target.refuses:
        yield target.refuses["missing"]
