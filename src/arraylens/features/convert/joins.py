"""Makes one value of a list of like frames, or of like records that hold arrays."""

from typing import Any

from msgspec.structs import replace

from arraylens.core.descriptor import MAX_COLUMNS, Shape
from arraylens.core.dtype import OBJECT
from arraylens.core.job import Job
from arraylens.core.path import Step, is_literal
from arraylens.features.convert import members
from arraylens.features.convert.members import Container
from arraylens.features.convert.records import Conversion
from arraylens.features.convert.writing import Line
from arraylens.features.describe.api import row_for
from arraylens.libraries.common.convert.steps import Goal


def joining(whole: Container, goal: Goal) -> Job[list[Conversion]]:
    """The ways to join a list's items, if they are of one sort."""
    items: Any = whole.value
    if all(type(item) is dict for item in items):
        return (yield from _collating(whole, items)) if goal.wants_array else []
    if goal.target.joins and not goal.order and _are_like_frames(items, goal):
        return (yield from _concatenating(whole, goal))
    return []


def _collating(whole: Container, rows: Any) -> Job[list[Conversion]]:
    """A dict with an array for each key, as a data loader makes of its samples."""
    keys = rows[0].keys()
    if len(keys) > MAX_COLUMNS or not all(map(is_literal, keys)):
        return []
    if any(row.keys() != keys for row in rows):
        return []
    parts = []
    for number, key in enumerate(keys):
        step = Step("item", key)
        column, code = [row[key] for row in rows], f"[{step.code('row')} for row in {whole.name}]"
        parts.append((yield from members.converting(whole, step, column, code, number, len(keys))))
    if not any(part.best and part.best.container != "list" for part in parts):
        return []
    code = members.display("{}", (f"{part.step.key!r}: {part.code}" for part in parts))
    return [members.of_parts(code, "dict", parts, "Gathers the values of each key.")]


def _are_like_frames(items: Any, goal: Goal) -> bool:
    first = row_for(items[0], "x")
    if first.kind != "frame" or len(items) > members.MAX_MEMBERS or not first.totals:
        return False
    kinds, target = {total.dtype.kind for total in first.totals}, goal.target
    inferred = "categorical" in kinds or ("object" in kinds and target.name != first.library)
    if inferred and target.tabular and not target.holds(OBJECT):
        return False  # each frame might get a dtype of its own
    return all(
        (descriptor.type_name, descriptor.library, descriptor.length, descriptor.columns)
        == (first.type_name, first.library, len(first.columns), first.columns)
        for descriptor in (row_for(item, "x") for item in items)
    )


def _concatenating(whole: Container, goal: Goal) -> Job[list[Conversion]]:
    """The frames' rows in one value, after a stack of them if they have one shape."""
    parts = yield from members.parts_of(whole)
    results, target = [part.best for part in parts if part.best], goal.target
    sorts = {(result.container, result.dtype, (result.shape or ())[1:]) for result in results}
    code = members.rebuilding(whole, parts)
    if not code or len(results) < len(parts) or len(sorts) > 1:
        return []
    container, dtype, rest = sorts.pop()
    if container not in ("array", "frame") or len(rest) != 1:
        return []
    lengths: list[Any] = [result.shape and result.shape[0] for result in results]
    rows = None if None in lengths else sum(lengths)
    sort = parts[0].descriptor.type_name if code == whole.name else "concat"
    concat = target.joins.get(sort, target.joins["concat"])
    ways: list[tuple[str, Shape, str]] = []
    if "stack" in target.joins and rows and len(set(lengths)) == 1:
        stacked = (len(parts), lengths[0], *rest)
        ways.append((target.joins["stack"], stacked, "Joins the frames on a new axis."))
    ways.append((concat, (rows, *rest), "Joins the frames row after row."))
    joined = []
    for template, shape, why in ways:
        listed = members.of_parts(code, container, parts, why)
        conversion = members.finished(
            listed, whole.writer.write([template], Line(code)), whole.writer
        )
        copies = goal.wants_array or conversion.copies or None
        joined.append(
            replace(conversion, dtype=dtype, shape=shape, copies=copies, copied_bytes=None)
        )
    return joined
