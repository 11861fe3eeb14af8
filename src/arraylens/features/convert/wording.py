"""What is said about a route: what it loses, what it shares, and why there is no better one."""

import re
from collections.abc import Iterator

from arraylens.core.document import Fact
from arraylens.core.dtype import DType
from arraylens.core.text import phrase
from arraylens.features.convert.goals import is_installed
from arraylens.features.convert.planner import Route, known_pitfall
from arraylens.features.convert.plans import Plan, Verdict
from arraylens.features.convert.records import Conversion, Pitfall
from arraylens.features.convert.writing import Line, Writer
from arraylens.libraries.common.convert.fallbacks import common_number, is_number
from arraylens.libraries.common.convert.state import ValueState
from arraylens.libraries.common.convert.steps import REFUSALS, ConversionStep

_IN_WORDS = {"object": "Python objects", "string": "text", "categorical": "categories"}


def conversion(
    plan: Plan, route: Route, verdict: Verdict, writer: Writer, line: Line | None = None
) -> Conversion:
    """A route as a suggestion. It is applied to `line`, or else to the variable."""
    state, goal, (exact, losses) = route.state, plan.goal, verdict
    written = writer.write((step.code for step in route.steps), line)
    through, sharing = _sharing(plan, route, (line or writer.variable).code)
    absent = sorted(p for p in writer.packages(written) if not is_installed(p))
    notes = (
        *losses,
        *([step.why for step in route.steps] or ["It needs no conversion."]),
        sharing,
        goal.target.caveat(state),
        *(f"It needs {package}: pip install {package}" for package in absent),
    )
    return Conversion(
        written.code,
        writer.imports(written),
        route.copies,
        exact,
        tuple(dict.fromkeys(filter(None, notes))),
        losses,
        tuple(Fact(_label(step), step.why) for step in route.steps),
        _container(state),
        None if state.holder == "list" else goal.target.shown(state),
        state.shape if state.regular else None,
        None if state.device == "default" else state.device,
        route.copied_bytes,
        through,
        writer.imports(written, missing=True),
    )


def _label(step: ConversionStep) -> str:
    """The call that does a step's work: the last one in a chain, or else the outermost."""
    bare = re.sub(r"^\(lambda whole: (.*)\)\(\$x\)$", r"\1", step.code)
    while (shorter := re.sub(r"\([^()]*\)", "", bare)) != bare:
        bare = shorter
    names = re.findall(r"\.(\w+)", bare)
    return step.label or (names[-1] if names else "[…]")


def _container(state: ValueState) -> str:
    if state.holder == "sparse":
        return "sparse array"
    if state.library == "numpy" and state.has("missing"):
        return "masked array"
    return state.holder


def _sharing(plan: Plan, route: Route, name: str) -> tuple[bool | None, str]:
    """Whether a write to the result reaches the source, and a sentence on what they share."""
    start, goal = plan.state, plan.goal
    if route.copies:
        return False, ""
    if route.state.has("deferred"):
        return None, "Nothing is computed yet."
    if not route.steps:
        return goal.target.mutable and not start.has("read-only"), ""
    if route.copies is None:
        guarded = not goal.target.mutable or goal.target.tabular
        return False if guarded else None, f"It may share memory with {name}."
    if route.state.has("borrowed"):
        fixed = f"which {goal.source.title} takes to be fixed"
        return True, f"A write to it would change {name}, {fixed}."
    if goal.target.mutable and not route.state.has("read-only"):
        return True, f"It shares memory with {name}: a write to either shows in the other."
    if goal.source.mutable and not start.has("read-only"):
        return False, f"It is read-only, and a write to {name} can show in it."
    return False, "It is read-only."


def pitfall_of(plan: Plan, writer: Writer) -> Pitfall | None:
    """The line that people would try first, if it goes wrong on these values."""
    pitfall = known_pitfall(plan.state, plan.goal)
    if pitfall is None:
        return None
    problem = pitfall.problem
    if pitfall.through:
        loss = plan.losses.get(pitfall.through)
        if loss and not loss.changed:
            return None
        problem = f"makes {pitfall.through}, which {loss or 'may change some values'}"
    line = writer.write([pitfall.code])
    return Pitfall(line.code, writer.imports(line), problem)


def obstacles(plan: Plan) -> Iterator[str]:
    """Why no route keeps every value."""
    state, goal, target = plan.state.inner or plan.state, plan.goal, plan.goal.target
    if state.table and target.nan_is_missing and not goal.dtype:
        yield f"{target.title} makes floats of the numbers beside a gap or a float."
        return
    if state.has("unlike") or (target.is_python and state.has("arrays")):
        yield REFUSALS["unlike"]
        return

    def lacks(dtype: DType) -> bool:
        numbers = goal.needs_numbers(state) or (goal.dtype and is_number(goal.dtype))
        return not is_number(dtype) and bool(numbers or not target.holds(dtype))

    if not state.regular:
        yield f"The rows differ in shape, and {target.title} needs them all alike."
    if lacking := set(filter(lacks, state.dtypes)):
        columns = [f"{c.name!r} ({c.dtype})" for c in goal.descriptor.columns if lacks(c.dtype)]
        named = phrase(columns or sorted({_IN_WORDS.get(d.kind, str(d)) for d in lacking}))
        yield f"{goal.dtype or target.title} cannot hold {named}."
        return
    if state.holder == "list" and not state.numeric and not state.dtype:
        kinds = sorted({_IN_WORDS.get(dtype.kind, str(dtype)) for dtype in state.dtypes})
        yield f"No one dtype holds {' beside '.join(kinds)}."
    elif state.numeric and state.dtypes and not goal.dtype:
        common = common_number(state.dtypes)
        if not target.holds(common):
            yield target.lacking or f"{target.title} has no {common}."
        elif not state.dtype and common in goal.changes:
            names = sorted(map(str, state.dtypes), reverse=True)
            yield f"No one dtype holds these values of {' beside '.join(names)}."
    if state.surely_missing and "missing" in goal.refuses:
        yield goal.refuses["missing"]
