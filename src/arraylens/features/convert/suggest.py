"""From a value to its conversions: find its state, plan the routes, check them and word them."""

import contextlib
import functools
from collections.abc import Mapping

from msgspec.structs import replace

from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import OBJECT
from arraylens.core.errors import InputError, UnreadableError
from arraylens.core.job import Job
from arraylens.features.convert import goals, joins, members, wording
from arraylens.features.convert.goals import Request
from arraylens.features.convert.members import Container
from arraylens.features.convert.planner import Route
from arraylens.features.convert.plans import RANKS, Plan
from arraylens.features.convert.records import Conversion, Conversions
from arraylens.features.convert.writing import Line, Writer
from arraylens.libraries.builtins.rows import state_of_rows
from arraylens.libraries.common.convert.state import ValueState
from arraylens.libraries.common.convert.steps import Goal
from arraylens.libraries.common.presence import missing_bytes
from arraylens.libraries.registry import adapter_for
from arraylens.shell import paths

_EMPTY = {
    "uncollected": "It is lazy. Collect it first.",
    "deleted": "It has been deleted.",
    **dict.fromkeys(("traced", "abstract", "uninitialized"), "It has a dtype but no values."),
}


def planned(
    descriptor: Descriptor, request: Request, name: str, namespace: Mapping[str, object]
) -> Conversions:
    """The conversions of a value known only by its descriptor, with no loss checked."""
    state, goal = goals.start(descriptor, request)
    if goal.source.tabular:  # how its columns are stored is unknown, so assume the worst
        state = state.replace(holder="frame" if state.ndim == 2 else "series", order=None)
        state = state.plus("scattered", "strided")
    dtypes = (descriptor.dtype, *(total.dtype for total in descriptor.totals))
    if any(dtype and dtype.nullable for dtype in dtypes):
        state = state.plus("nullable", "gaps")
    state = state.plus("missing", "unread") if state.has("masked", "nullable") else state
    plan = Plan(state.plus_those(deferred=state.has("lazy")), goal)
    return _offer(plan, plan.routes(), Writer(name, namespace))


def suggesting(
    value: object,
    request: Request,
    name: str,
    namespace: Mapping[str, object],
    read: bool = True,
    room: int = members.ROOM,
) -> Job[Conversions]:
    """The conversions of a value, as a job. Unless `read`, no array's elements are looked at.

    `room` is the number of members, at any depth, that may be converted one by one.
    """
    writer, descriptor = Writer(name, namespace), _described(value)
    plainly = request._replace(encodes=False)
    convert = functools.partial(suggesting, request=plainly, namespace=namespace, read=read)
    whole = Container(value, descriptor, writer, convert, room)
    # A list of arrays has no dtype or device of its own, so such a request is for its items.
    aimless = request.to is None and request.like is None
    if descriptor.kind == "mapping" or (
        descriptor.kind == "sequence" and descriptor.totals and aimless
    ):
        return (yield from members.by_member(whole, request))
    state, goal = goals.start(descriptor, request)
    goals.require(goal.target)
    if reason := missing_bytes(value):
        return Conversions(name, goal.target.title, (), f"It {reason}.")
    state, unread = _inspected(value, state, goal, read)
    if reason := state.plus_those(abstract=state.device == "meta" != goal.device).first_of(_EMPTY):
        return Conversions(name, goal.target.title, (), reason)
    if (
        descriptor.length == 1
        and state.holder == "frame"
        and goal.wants_array
        and not state.numeric
    ):
        for step, column in paths.children(value, 0, 1):
            inside, _ = goals.start(_described(column), request)
            if _inspected(column, inside, goal, read)[0].holder in ("lists", "objects"):
                path = step.code(writer.variable.code)
                return (yield from suggesting(column, request, path, namespace, read))

    plan, options, readable = Plan(state, goal), None, not state.has("deferred")
    if read and readable:
        with contextlib.suppress(UnreadableError):
            options = yield from plan.reading(value)
    offer = _offer(plan, plan.routes() if options is None else options, writer)
    if not offer.split:
        offer = replace(offer, split=(yield from _split(whole, plan, offer)))
    if state.has("unlike") and room == members.ROOM:  # inside a container, a list stays a list
        offer = _led_by((yield from joins.joining(whole, goal)), offer)
    unsettled = unread or state.has("unread", "sampled") or any(c.exact is None for c in offer)
    return replace(offer, unread=unsettled and readable and not read)


def _led_by(joined: list[Conversion], offer: Conversions) -> Conversions:
    items = sorted((*joined, *offer), key=lambda item: RANKS[item.exact])
    return replace(offer, items=tuple(items), reason=None) if joined else offer


def _described(value: object) -> Descriptor:
    return adapter_for(type(value)).asked().describe(value, False)


def _inspected(value: object, state: ValueState, goal: Goal, read: bool) -> tuple[ValueState, bool]:
    """The state with what the value itself says, and whether its objects were left unread."""
    seen = goal.source.inspect(value, state, goal, read)
    if seen.holder != "objects":
        return seen, OBJECT in seen.dtypes and seen.holder == "frame"
    plain = seen.replace(holder="series" if goal.source.tabular else state.holder)
    if not read:
        return plain, True
    inner = state_of_rows(goal.source.contents(value, seen), seen.size() or 0)
    if seen.ndim > 1:  # the elements were read flat
        if inner.ndim != 1 or inner.holder != "list" or inner.has("arrays", "ragged"):
            return plain, False
        inner = inner.replace(shape=seen.shape)
    useful = inner.numeric or not goal.target.holds(OBJECT)
    return seen.replace(inner=inner) if useful else plain, False


def _offer(plan: Plan, options: list[Route], writer: Writer) -> Conversions:
    items = [wording.conversion(plan, *judged, writer) for judged in plan.chosen(options)]
    pitfall, target = wording.pitfall_of(plan, writer), plan.goal.target.title
    if pitfall and pitfall.code in (item.code for item in items):
        pitfall = None
    if pitfall and items:
        items[0] = replace(items[0], notes=(*items[0].notes, pitfall.message))
    reason = split = None
    if all(item.exact is False for item in items):
        reason = " ".join(wording.obstacles(plan))
        reason = reason or (None if items else f"No route leads from here to {target}.")
        split = _by_row(plan, writer)
    return Conversions(writer.variable.code, target, tuple(items), reason, pitfall, split)


def _by_row(plan: Plan, writer: Writer) -> Conversion | None:
    """Ragged rows of one state, each converted on its own."""
    row = plan.of_row()
    best = row.chosen(row.routes()) if row else []
    if not row or not best or not best[0][0].steps:
        return None
    part = wording.conversion(row, *best[0], writer, Line("row"))
    state, goal = plan.state, plan.goal
    unpack = goal.source.rules[state.library, "objects"][0] if state.inner else None
    listed = writer.write(one.code for one in (unpack(state, goal) if unpack else ()))
    code = f"[{part.code} for row in {listed.code}]"
    return members.gathered(code, "list", [part], "Converts each row on its own.")


def _split(whole: Container, plan: Plan, offer: Conversions) -> Job[Conversion | None]:
    """A frame's columns, or a list's arrays, apart: for when together they lose something."""
    state, descriptor = plan.state, whole.descriptor
    if state.holder == "frame" and offer.reason and plan.goal.wants_array:
        return None if state.has("deferred") else (yield from members.by_column(whole))
    promoted = len(descriptor.totals) > 1 and state.ndim > 1
    if descriptor.kind == "sequence" and descriptor.totals and (offer.reason or promoted):
        with contextlib.suppress(InputError):
            apart = yield from members.by_member(whole, Request())
            return next((item for item in apart if item.code != offer.name), None)
    return None
