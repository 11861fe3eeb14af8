"""Conversions that take a frame's columns, or a mapping's values, one by one."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from arraylens.analysis import paths
from arraylens.analysis.conversions import goals, wording
from arraylens.analysis.conversions.goals import Request
from arraylens.analysis.conversions.writing import Line, Writer
from arraylens.analysis.describe import row_for
from arraylens.libraries.introspect import type_name
from arraylens.model.conversion import Conversion, Conversions
from arraylens.model.descriptor import MAX_COLUMNS
from arraylens.model.errors import InputError
from arraylens.model.job import Job, portion
from arraylens.model.path import Step

MAX_KEYS = 5000

RANKS = {True: 0, None: 1, False: 2}

Convert = Callable[..., Job[Conversions]]
"""Takes a member, and the code that names it as `name`."""

_LOSSES_NAMED = 5
_CONVERTED = ("array", "series", "index", "frame", "sequence")
# A column that its library's constructor takes as it is, as that of a frame will too.
_BARE = re.compile(r"value|[\w.]+\(value(, copy=False)?\)")


def by_key(mapping: object, request: Request, writer: Writer, convert: Convert) -> Job[Conversions]:
    """A dict with each array or list converted; or of equal columns, the target's frame."""
    name, count = writer.variable.code, paths.count_children(mapping)
    if count > MAX_KEYS:
        raise InputError(f"This {type_name(mapping)} has more than {MAX_KEYS:,} items to convert.")
    members = paths.children(mapping, 0, count)
    offers: dict[Step, Conversions] = {}
    for number, (step, member) in enumerate(members):
        if row_for(member, "").kind in _CONVERTED:
            offers[step] = yield from portion(convert(member, name=step.code(name)), number, count)
    if not offers:
        raise InputError(f"This {type_name(mapping)} has no array, frame or list to convert.")
    target, unread = next(iter(offers.values())).target, any(o.unread for o in offers.values())
    parts = {step: _labelled(offer[0], step) for step, offer in offers.items() if offer}
    if not parts:
        return Conversions(name, target, (), next(iter(offers.values())).reason, unread=unread)

    steps = [step for step, _ in members]
    codes = [parts[step].code if step in parts else step.code(name) for step in steps]
    alike = {
        code.replace(step.code(name), "value") for step, code in zip(steps, codes, strict=True)
    }
    if alike == {"value"}:
        code = name
    elif len(alike) == 1:
        code = f"{{key: {min(alike)} for key, value in {name}.items()}}"
    elif count <= MAX_COLUMNS and all(step.kind == "item" for step in steps):
        pairs = (f"{step.key!r}: {code}" for step, code in zip(steps, codes, strict=True))
        code = f"{{{', '.join(pairs)}}}"
    else:
        reason = "Its values need different code. Convert them one at a time."
        return Conversions(name, target, (), reason)

    why = "It needs no conversion." if code == name else "Converts each value on its own."
    if kept := [f"`{step.label}`" for step in steps if step not in parts]:
        why += f" It leaves {wording.some(kept)} unconverted."
    whole = gathered(code, "dict", [*parts.values()], why)
    if request.to and not kept and (rows := _rows(members, parts)):
        bare = type(mapping) is dict and all(map(_BARE.fullmatch, alike))
        table = goals.library_named(request.to).table
        whole = _as_frame(whole, writer.write([table], Line(name if bare else code)), writer)
        whole = replace(whole, shape=(rows, count))
    return Conversions(name, target, (whole,), unread=unread)


def _labelled(part: Conversion, step: Step) -> Conversion:
    return replace(part, losses=tuple(f"`{step.label}`: {loss}" for loss in part.losses))


def _rows(members: list[tuple[Step, object]], parts: dict[Step, Conversion]) -> int | None:
    """The length of the parts, if they are columns that line up without regard to an index."""
    shapes = {part.shape if part.container == "series" else None for part in parts.values()}
    named = all(step.kind == "item" and type(step.key) is str for step in parts)
    indexed = any(row_for(member, "").library == "pandas" for _, member in members)
    shape = shapes.pop() if len(shapes) == 1 and named and not indexed else None
    return shape[0] if shape and isinstance(shape[0], int) else None


def _as_frame(columns: Conversion, line: Line, writer: Writer) -> Conversion:
    return replace(
        columns,
        code=line.code,
        imports=tuple(sorted({*columns.imports, *writer.imports(line)})),
        missing_imports=tuple(
            sorted({*columns.missing_imports, *writer.imports(line, missing=True)})
        ),
        copies=columns.copies or None,
        notes=(*columns.losses, "Makes a column of each value."),
        container="frame",
    )


def by_column(frame: object, writer: Writer, convert: Convert) -> Job[Conversion | None]:
    """A dict of the columns that convert with no loss."""
    count = paths.count_children(frame)
    if not 1 < count <= MAX_COLUMNS:
        return None
    parts: dict[str, Conversion] = {}
    left_out = []
    for number, (step, column) in enumerate(paths.children(frame, 0, count)):
        job = convert(column, name=step.code(writer.variable.code))
        found = yield from portion(job, number, count)
        key = repr(step.key if step.title is None else step.title)
        if found and found[0].exact is not False:
            parts[repr(f"{step.label}_{number}") if key in parts else key] = found[0]
        else:
            left_out.append(f"`{step.label}`")
    if not parts:
        return None
    code = ", ".join(f"{key}: {part.code}" for key, part in parts.items())
    whole = gathered(f"{{{code}}}", "dict", [*parts.values()], "Converts each column on its own.")
    if not left_out:
        return whole
    loss = f"It leaves out {wording.some(left_out)}, for want of an exact conversion."
    return replace(whole, exact=False, losses=(loss, *whole.losses), notes=(loss, *whole.notes))


def gathered(code: str, container: str, parts: list[Conversion], why: str) -> Conversion:
    """One suggestion for a container of converted parts."""
    losses = tuple(dict.fromkeys(loss for part in parts for loss in part.losses))
    if more := len(losses[_LOSSES_NAMED:]):
        losses = (*losses[:_LOSSES_NAMED], f"And {more:,} more.")
    return Conversion(
        code,
        tuple(sorted({statement for part in parts for statement in part.imports})),
        min((part.copies for part in parts), key=RANKS.__getitem__),
        max((part.exact for part in parts), key=RANKS.__getitem__),
        (*losses, why),
        losses,
        container=container,
        missing_imports=tuple(sorted({s for part in parts for s in part.missing_imports})),
    )
