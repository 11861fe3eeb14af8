"""What is said about a route: what it loses, what it shares, and why there is no better one."""

import re
from collections.abc import Iterator

from arraylens.core.document import Fact
from arraylens.core.dtype import DType
from arraylens.core.text import phrase
from arraylens.features.convert.goals import is_installed
from arraylens.features.convert.planner import Route, trap_for
from arraylens.features.convert.plans import Case, Verdict
from arraylens.features.convert.records import Conversion, Pitfall
from arraylens.features.convert.writing import Line, Writer
from arraylens.libraries.common.convert.fallbacks import common_number, is_number
from arraylens.libraries.common.convert.state import Form
from arraylens.libraries.common.convert.steps import REFUSALS, Move

_IN_WORDS = {"object": "Python objects", "string": "text", "categorical": "categories"}


def conversion(
    case: Case, route: Route, verdict: Verdict, writer: Writer, line: Line | None = None
) -> Conversion:
    """A route as a suggestion. It is applied to `line`, or else to the variable."""
    form, goal, (exact, losses) = route.form, case.goal, verdict
    written = writer.write((move.code for move in route.moves), line)
    through, sharing = _sharing(case, route, (line or writer.variable).code)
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
        tuple(Fact(_label(move), move.why) for move in route.moves),
        _container(form),
        None if form.holder == "list" else goal.target.shown(form),
        form.shape if form.regular else None,
        None if form.device == "default" else form.device,
        route.copied_bytes,
        through,
        writer.imports(written, missing=True),
    )


def _label(move: Move) -> str:
    """The call that does a step's work: the last one in a chain, or else the outermost."""
    bare = re.sub(r"^\(lambda whole: (.*)\)\(\$x\)$", r"\1", move.code)
    while (shorter := re.sub(r"\([^()]*\)", "", bare)) != bare:
        bare = shorter
    names = re.findall(r"\.(\w+)", bare)
    return move.label or (names[-1] if names else "[…]")


def _container(form: Form) -> str:
    if form.holder == "sparse":
        return "sparse array"
    if form.library == "numpy" and form.has("missing"):
        return "masked array"
    return form.holder


def _sharing(case: Case, route: Route, name: str) -> tuple[bool | None, str]:
    """Whether a write to the result reaches the source, and a sentence on what they share."""
    start, goal = case.form, case.goal
    if route.copies:
        return False, ""
    if route.form.has("deferred"):
        return None, "Nothing is computed yet."
    if not route.moves:
        return goal.target.mutable and not start.has("read-only"), ""
    if route.copies is None:
        guarded = not goal.target.mutable or goal.target.tabular
        return False if guarded else None, f"It may share memory with {name}."
    if route.form.has("borrowed"):
        fixed = f"which {goal.source.title} takes to be fixed"
        return True, f"A write to it would change {name}, {fixed}."
    if goal.target.mutable and not route.form.has("read-only"):
        return True, f"It shares memory with {name}: a write to either shows in the other."
    if goal.source.mutable and not start.has("read-only"):
        return False, f"It is read-only, and a write to {name} can show in it."
    return False, "It is read-only."


def pitfall(case: Case, writer: Writer) -> Pitfall | None:
    """What the obvious line would have done to these values."""
    trap = trap_for(case.form, case.goal)
    if trap is None:
        return None
    problem = trap.problem
    if trap.through:
        loss = case.losses.get(trap.through)
        if loss and not loss.changed:
            return None
        problem = f"makes {trap.through}, which {loss or 'may change some values'}"
    line = writer.write([trap.code])
    return Pitfall(line.code, writer.imports(line), problem)


def obstacles(case: Case) -> Iterator[str]:
    """Why no route keeps every value."""
    form, goal, target = case.form.inner or case.form, case.goal, case.goal.target
    if form.table and target.nan_is_missing and not goal.dtype:
        yield f"{target.title} makes floats of the numbers beside a gap or a float."
        return
    if form.has("unlike") or (target.is_python and form.has("arrays")):
        yield REFUSALS["unlike"]
        return

    def lacks(dtype: DType) -> bool:
        numbers = goal.needs_numbers(form) or (goal.dtype and is_number(goal.dtype))
        return not is_number(dtype) and bool(numbers or not target.holds(dtype))

    if not form.regular:
        yield f"The rows differ in shape, and {target.title} needs them all alike."
    if lacking := set(filter(lacks, form.dtypes)):
        columns = [f"{c.name!r} ({c.dtype})" for c in goal.found.columns if lacks(c.dtype)]
        named = phrase(columns or sorted({_IN_WORDS.get(d.kind, str(d)) for d in lacking}))
        yield f"{goal.dtype or target.title} cannot hold {named}."
        return
    if form.holder == "list" and not form.numeric and not form.dtype:
        kinds = sorted({_IN_WORDS.get(dtype.kind, str(dtype)) for dtype in form.dtypes})
        yield f"No one dtype holds {' beside '.join(kinds)}."
    elif form.numeric and form.dtypes and not goal.dtype:
        common = common_number(form.dtypes)
        if not target.holds(common):
            yield target.lacking or f"{target.title} has no {common}."
        elif not form.dtype and common in goal.changes:
            names = sorted(map(str, form.dtypes), reverse=True)
            yield f"No one dtype holds these values of {' beside '.join(names)}."
    if form.surely_missing and "missing" in goal.refuses:
        yield goal.refuses["missing"]
