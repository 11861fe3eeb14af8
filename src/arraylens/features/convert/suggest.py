"""From a value to its conversions: find its form, plan the routes, check them and word them."""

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
from arraylens.features.convert.members import Whole
from arraylens.features.convert.planner import Route
from arraylens.features.convert.plans import RANKS, Case
from arraylens.features.convert.records import Conversion, Conversions
from arraylens.features.convert.writing import Line, Writer
from arraylens.libraries.builtins.rows import form_of_rows
from arraylens.libraries.common.convert.state import Form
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
    found: Descriptor, request: Request, name: str, namespace: Mapping[str, object]
) -> Conversions:
    """The conversions of a value known only by its descriptor, with no loss checked."""
    form, goal = goals.start(found, request)
    if goal.source.tabular:  # how its columns are stored is unknown, so assume the worst
        form = form.but(holder="frame" if form.ndim == 2 else "series", order=None)
        form = form.plus("scattered", "strided")
    dtypes = (found.dtype, *(total.dtype for total in found.totals))
    if any(dtype and dtype.nullable for dtype in dtypes):
        form = form.plus("nullable", "gaps")
    form = form.plus("missing", "unread") if form.has("masked", "nullable") else form
    case = Case(form.plus_those(deferred=form.has("lazy")), goal)
    return _offer(case, case.routes(), Writer(name, namespace))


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
    writer, found = Writer(name, namespace), _described(value)
    plainly = request._replace(encodes=False)
    convert = functools.partial(suggesting, request=plainly, namespace=namespace, read=read)
    whole = Whole(value, found, writer, convert, room)
    # A list of arrays has no dtype or device of its own, so such a request is for its items.
    aimless = request.to is None and request.like is None
    if found.kind == "mapping" or (found.kind == "sequence" and found.totals and aimless):
        return (yield from members.by_member(whole, request))
    form, goal = goals.start(found, request)
    goals.require(goal.target)
    if reason := missing_bytes(value):
        return Conversions(name, goal.target.title, (), f"It {reason}.")
    form, unread = _inspected(value, form, goal, read)
    if reason := form.plus_those(abstract=form.device == "meta" != goal.device).first_of(_EMPTY):
        return Conversions(name, goal.target.title, (), reason)
    if found.length == 1 and form.holder == "frame" and goal.wants_array and not form.numeric:
        for step, column in paths.children(value, 0, 1):
            inside, _ = goals.start(_described(column), request)
            if _inspected(column, inside, goal, read)[0].holder in ("lists", "objects"):
                path = step.code(writer.variable.code)
                return (yield from suggesting(column, request, path, namespace, read))

    case, options, readable = Case(form, goal), None, not form.has("deferred")
    if read and readable:
        with contextlib.suppress(UnreadableError):
            options = yield from case.reading(value)
    offer = _offer(case, case.routes() if options is None else options, writer)
    if not offer.split:
        offer = replace(offer, split=(yield from _split(whole, case, offer)))
    if form.has("unlike") and room == members.ROOM:  # inside a container, a list stays a list
        offer = _led_by((yield from joins.joining(whole, goal)), offer)
    unsettled = unread or form.has("unread", "sampled") or any(c.exact is None for c in offer)
    return replace(offer, unread=unsettled and readable and not read)


def _led_by(joined: list[Conversion], offer: Conversions) -> Conversions:
    items = sorted((*joined, *offer), key=lambda item: RANKS[item.exact])
    return replace(offer, items=tuple(items), reason=None) if joined else offer


def _described(value: object) -> Descriptor:
    return adapter_for(type(value)).asked().describe(value, False)


def _inspected(value: object, form: Form, goal: Goal, read: bool) -> tuple[Form, bool]:
    """The form with what the value itself says, and whether its objects were left unread."""
    seen = goal.source.inspect(value, form, goal, read)
    if seen.holder != "objects":
        return seen, OBJECT in seen.dtypes and seen.holder == "frame"
    plain = seen.but(holder="series" if goal.source.tabular else form.holder)
    if not read:
        return plain, True
    inner = form_of_rows(goal.source.contents(value, seen), seen.size() or 0)
    if seen.ndim > 1:  # the elements were read flat
        if inner.ndim != 1 or inner.holder != "list" or inner.has("arrays", "ragged"):
            return plain, False
        inner = inner.but(shape=seen.shape)
    useful = inner.numeric or not goal.target.holds(OBJECT)
    return seen.but(inner=inner) if useful else plain, False


def _offer(case: Case, options: list[Route], writer: Writer) -> Conversions:
    items = [wording.conversion(case, *judged, writer) for judged in case.chosen(options)]
    pitfall, target = wording.pitfall(case, writer), case.goal.target.title
    if pitfall and pitfall.code in (item.code for item in items):
        pitfall = None
    if pitfall and items:
        items[0] = replace(items[0], notes=(*items[0].notes, pitfall.message))
    reason = split = None
    if all(item.exact is False for item in items):
        reason = " ".join(wording.obstacles(case))
        reason = reason or (None if items else f"No route leads from here to {target}.")
        split = _by_row(case, writer)
    return Conversions(writer.variable.code, target, tuple(items), reason, pitfall, split)


def _by_row(case: Case, writer: Writer) -> Conversion | None:
    """Ragged rows of one form, each converted on its own."""
    row = case.of_row()
    best = row.chosen(row.routes()) if row else []
    if not row or not best or not best[0][0].moves:
        return None
    part = wording.conversion(row, *best[0], writer, Line("row"))
    form, goal = case.form, case.goal
    unpack = goal.source.steps[form.library, "objects"][0] if form.inner else None
    listed = writer.write(move.code for move in (unpack(form, goal) if unpack else ()))
    code = f"[{part.code} for row in {listed.code}]"
    return members.gathered(code, "list", [part], "Converts each row on its own.")


def _split(whole: Whole, case: Case, offer: Conversions) -> Job[Conversion | None]:
    """A frame's columns, or a list's arrays, apart: for when together they lose something."""
    form, found = case.form, whole.found
    if form.holder == "frame" and offer.reason and case.goal.wants_array:
        return None if form.has("deferred") else (yield from members.by_column(whole))
    promoted = len(found.totals) > 1 and form.ndim > 1
    if found.kind == "sequence" and found.totals and (offer.reason or promoted):
        with contextlib.suppress(InputError):
            apart = yield from members.by_member(whole, Request())
            return next((item for item in apart if item.code != offer.name), None)
    return None
