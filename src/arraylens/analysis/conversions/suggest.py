"""Plans the routes for a value, checks them on its elements, and picks those worth showing."""

import contextlib
import functools
from collections.abc import Mapping

from msgspec.structs import replace

from arraylens.analysis import paths
from arraylens.analysis.conversions import goals, losses, wording
from arraylens.analysis.conversions.goals import Request
from arraylens.analysis.conversions.losses import Subject
from arraylens.analysis.conversions.members import RANKS, by_column, by_key, gathered
from arraylens.analysis.conversions.planner import Route, routes, trap_for
from arraylens.analysis.conversions.wording import Evidence
from arraylens.analysis.conversions.writing import Line, Writer
from arraylens.libraries.builtins.convert import form_of_rows
from arraylens.libraries.common.forms import Form
from arraylens.libraries.common.moves import Goal
from arraylens.libraries.common.numbers import contains, is_number
from arraylens.libraries.common.reading import UnreadableError
from arraylens.libraries.registry import adapter_for
from arraylens.model.conversion import Conversion, Conversions
from arraylens.model.descriptor import Descriptor
from arraylens.model.dtype import OBJECT, DType
from arraylens.model.job import Job

MAX_SUGGESTIONS = 4

_OWN_COPY = "Copies it, so that the result can be written to on its own."
_EMPTY = {
    "lazy": "It is lazy. Collect it first.",
    "deleted": "It has been deleted.",
    **dict.fromkeys(("traced", "abstract", "uninitialized"), "It has a dtype but no values."),
}


def planned(
    found: Descriptor, request: Request, name: str, namespace: Mapping[str, object]
) -> Conversions:
    """The conversions of a value known only by its descriptor, with no loss checked."""
    form, goal = goals.start(found, request)
    if goal.source.tabular:  # how its columns are stored is unknown, so assume the worst
        form = form._replace(holder="frame" if form.ndim == 2 else "series", order=None)
        form = form.plus("scattered", "strided")
    dtypes = (found.dtype, *(total.dtype for total in found.totals))
    if any(dtype and dtype.nullable for dtype in dtypes):
        form = form.plus("nullable", "gaps")
    form = form.plus("missing", "unread") if form.has("masked", "nullable") else form
    return _offer(found, form, goal, routes(form, goal), Evidence(), Writer(name, namespace))


def suggesting(
    value: object, request: Request, name: str, namespace: Mapping[str, object], read: bool = True
) -> Job[Conversions]:
    """The conversions of a value, as a job. Unless `read`, no array's elements are looked at."""
    writer = Writer(name, namespace)
    found = adapter_for(type(value)).describe(value, False)
    convert = functools.partial(suggesting, request=request, namespace=namespace, read=read)
    if found.kind == "mapping":
        return (yield from by_key(value, request, writer, convert))
    form, goal = goals.start(found, request)
    goals.require(goal.target)
    if form.device == "meta" != goal.device:
        form = form.plus("abstract")
    if reason := form.first_of(_EMPTY):
        return Conversions(name, goal.target.title, (), reason)

    if found.length == 1 and form.holder == "frame" and goal.wants_array and not form.numeric:
        ((step, column),) = paths.children(value, 0, 1)
        inside = goals.start(adapter_for(type(column)).describe(column, False), request)[0]
        if _inspected(column, inside, goal, read)[0].holder in ("lists", "objects"):
            path = step.code(writer.variable.code)
            return (yield from suggesting(column, request, path, namespace, read))

    form, unread = _inspected(value, form, goal, read)
    evidence, options = Evidence(), None
    if read:
        with contextlib.suppress(UnreadableError):
            form, goal, options = yield from _checked(value, form, goal, evidence)
    options = routes(form, goal) if options is None else options
    offer = _offer(found, form, goal, options, evidence, writer)
    if offer.reason and form.holder == "frame" and goal.wants_array:
        split = yield from by_column(value, writer, convert)
        offer = replace(offer, split=split)
    unsettled = unread or form.has("unread") or any(item.exact is None for item in offer)
    return replace(offer, unread=unsettled and not read)


def _inspected(value: object, form: Form, goal: Goal, read: bool) -> tuple[Form, bool]:
    """The form with what the value itself says, and whether its rows were left unread."""
    seen = goal.source.inspect(value, form, goal, read)
    if seen.holder != "objects":
        return seen, OBJECT in seen.dtypes and seen.holder == "frame"
    plain = seen._replace(holder="series" if goal.source.tabular else form.holder)
    if not read:
        return plain, True
    inner = form_of_rows(goal.source.contents(value, seen), seen.size() or 0)
    if seen.ndim > 1:  # the elements were read flat
        if inner.ndim != 1 or inner.holder != "list" or inner.has("arrays", "ragged"):
            return plain, False
        inner = inner._replace(shape=seen.shape).minus("records")
    useful = inner.numeric or not goal.target.holds(OBJECT)
    return seen._replace(inner=inner) if useful else plain, False


def _checked(
    value: object, form: Form, goal: Goal, evidence: Evidence
) -> Job[tuple[Form, Goal, list[Route]]]:
    """Plan, read what the routes hang on, and plan again with what that showed."""
    subject = Subject(value, form, goal.source)
    if form.has("unread"):
        missing = yield from losses.finding_missing(subject)
        form = form.minus("unread") if missing else form.minus("unread", "missing")
    trap, row = trap_for(form, goal), _row_of(form, goal)
    asked = goal.dtype
    if asked and is_number(asked) and form.numeric and not contains(asked, form.dtypes):
        goal = yield from _knowing(subject, {asked}, goal, evidence)  # every route ends in it
    while True:
        found = routes(form, goal)
        by_row = routes(row, goal) if row else []
        doubtful = {dtype for route in found + by_row for dtype in route.casts}
        doubtful |= {trap.through} if trap and trap.through else set()
        before, goal = goal, (yield from _knowing(subject, doubtful, goal, evidence))
        if goal.changes == before.changes:
            break
    if any(wording.conflates(route, form, goal) for route in found):
        evidence.nans = yield from losses.finding_nan(subject)
    return form, goal, found


def _knowing(subject: Subject, dtypes: set[DType], goal: Goal, evidence: Evidence) -> Job[Goal]:
    """The goal, once the values have been checked against some more dtypes."""
    if pending := dtypes - evidence.losses.keys():
        evidence.losses |= yield from losses.checking(subject, pending)
    changes = [loss for loss in evidence.losses.values() if loss.changed]
    return goal._replace(
        changes=frozenset(loss.dtype for loss in changes),
        overflows=frozenset(loss.dtype for loss in changes if loss.overflows),
    )


def _offer(
    found: Descriptor,
    form: Form,
    goal: Goal,
    options: list[Route],
    evidence: Evidence,
    writer: Writer,
) -> Conversions:
    chosen = _chosen(options, form, goal, evidence)
    items = [wording.conversion(route, form, goal, evidence, writer) for route in chosen]
    pitfall = wording.pitfall(trap_for(form, goal), evidence, writer)
    if pitfall and pitfall.code in (item.code for item in items):
        pitfall = None
    if pitfall and items:
        items[0] = replace(items[0], notes=(*items[0].notes, pitfall.message))
    reason = split = None
    if all(item.exact is False for item in items):
        reason = wording.obstacle(found, form, goal, evidence.losses)
        reason = reason or (None if items else f"No route leads from here to {goal.target.title}.")
        split = _by_row(form, goal, evidence, writer)
    return Conversions(
        writer.variable.code, goal.target.title, tuple(items), reason, pitfall, split
    )


def _chosen(options: list[Route], form: Form, goal: Goal, evidence: Evidence) -> list[Route]:
    """The best route to each outcome, and beside a first that shares memory, one that does not."""

    def rank(route: Route) -> tuple[int, bool, int, bool, int]:
        exact, _ = wording.verdict(route, form, goal, evidence)
        alters = sum(bool(move.loses or move.may_lose) for move in route.moves)
        boxed = OBJECT in route.form.dtypes
        return RANKS[exact], route.copies is not False, alters, boxed, route.cost

    best: dict[object, Route] = {}
    for route in sorted(options, key=rank):
        best.setdefault(route.outcome, route)
    chosen = list(best.values())
    if not chosen:
        return []
    first = chosen[0]
    if rank(first)[0] == RANKS[True] and OBJECT not in first.form.dtypes:
        chosen = [route for route in chosen if goal.changes.isdisjoint(route.casts)]
    shares = first.copies is False or (first.copies is None and goal.wants_array)
    if first.moves and shares and (goal.target.mutable or form.library == "numpy"):
        apart = goal._replace(refuses={**goal.refuses, "shared": _OWN_COPY})
        twins = (r for r in routes(form, apart) if r.outcome == first.outcome and r.copies)
        chosen += sorted(twins, key=rank)[:1]
    return sorted(chosen, key=rank)[:MAX_SUGGESTIONS]


def _row_of(form: Form, goal: Goal) -> Form | None:
    """The form of each of the ragged rows, which an array library can take only one by one."""
    rows = form.inner or form
    if not (rows.longest and rows.shape and goal.wants_array):
        return None
    row = rows.row or rows._replace(longest=0).minus("ragged")
    return None if row.holder == "stack" else row._replace(shape=(None, *rows.shape[2:]))


def _by_row(form: Form, goal: Goal, evidence: Evidence, writer: Writer) -> Conversion | None:
    """Ragged rows, each converted on its own."""
    row = _row_of(form, goal)
    if row is None:
        return None
    best = _chosen(routes(row, goal), row, goal, evidence)[:1]
    if not best or not best[0].moves:
        return None
    part = wording.conversion(best[0], row, goal, evidence, writer, Line("row"))
    unpack = goal.source.steps[form.library, "objects"][0] if form.inner else None
    listed = writer.write(move.code for move in (unpack(form, goal) if unpack else ()))
    code = f"[{part.code} for row in {listed.code}]"
    return gathered(code, "list", [part], "Converts each row on its own.")
