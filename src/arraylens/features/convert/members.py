"""Conversions that take a mapping's values, a list's items or a frame's columns one by one."""

import re
import textwrap
from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from arraylens.core.descriptor import MAX_COLUMNS, Descriptor
from arraylens.core.dtype import OBJECT
from arraylens.core.errors import InputError
from arraylens.core.job import Job, portion
from arraylens.core.path import Step
from arraylens.core.text import phrase
from arraylens.features.convert import goals
from arraylens.features.convert.goals import Request
from arraylens.features.convert.plans import RANKS
from arraylens.features.convert.records import Conversion, Conversions
from arraylens.features.convert.writing import Line, Writer
from arraylens.features.describe.api import row_for
from arraylens.libraries.common.convert.shared_steps import COMPUTES, LOADS
from arraylens.libraries.common.convert.steps import Converter
from arraylens.shell import paths

MAX_MEMBERS = 5000

ROOM = 2**17
"""The members in all. Each container shares its room out among its own, which also ends a cycle."""

_CONVERTED = ("array", "series", "index", "frame", "sequence", "mapping")
_LOSSES_NAMED = 5
_LINE = 60
# A column that its library's constructor takes as it is, as that of a frame will too.
_BARE = re.compile(r"value|[\w.]+\(value(, copy=False)?\)")


class Container(NamedTuple):
    """A container. `convert` takes a member, the code for it as `name`, and its `room`."""

    value: object
    descriptor: Descriptor
    writer: Writer
    convert: Callable[..., Job[Conversions]]
    room: int

    @property
    def name(self) -> str:
        """The code for it."""
        return self.writer.variable.code


class ConvertedMember(NamedTuple):
    """A member, the code for it, and its conversions or else why it was refused.

    The refusal is text, since an error's traceback would hold the user's value in a cycle.
    """

    step: Step
    value: object
    name: str
    descriptor: Descriptor
    offer: Conversions | None = None
    refusal: str = ""

    @property
    def best(self) -> Conversion | None:
        """The member's most exact conversion, short of splitting a frame or boxing a list."""
        if self.offer is None:
            return None
        split = [self.offer.split] if self.offer.split and self.descriptor.kind != "frame" else []
        items = [c for c in self.offer if c.dtype != OBJECT or self.descriptor.kind != "sequence"]
        return min((*items, *split), key=lambda item: RANKS[item.exact], default=None)

    @property
    def code(self) -> str:
        """The code for it, converted if it can be."""
        return self.best.code if self.best else self.name

    @property
    def label(self) -> str:
        """The member's name in a sentence."""
        return self.step.label if type(self.step.key) is int else repr(self.step.label)


def parts_of(whole: Container) -> Job[list[ConvertedMember]]:
    """Every member of a container, with its conversions."""
    count, most = paths.count_children(whole.value), min(whole.room, MAX_MEMBERS)
    if count > most:
        raise InputError(
            f"This {whole.descriptor.type_name} has more than {most:,} items to convert."
        )
    parts = []
    for number, (step, member) in enumerate(paths.children(whole.value, 0, count)):
        name = step.code(whole.name)
        parts.append((yield from converting(whole, step, member, name, number, count)))
        yield (number + 1) / count
    return parts


def converting(
    whole: Container, step: Step, member: object, name: str, number: int, count: int
) -> Job[ConvertedMember]:
    """Convert one member of a container that has `count` of them."""
    part = ConvertedMember(step, member, name, row_for(member, "x"))
    if part.descriptor.kind not in _CONVERTED:
        return part
    job = whole.convert(member, name=name, room=whole.room // max(count, 2))
    try:
        return part._replace(offer=(yield from portion(job, number, count)))
    except InputError as error:
        return part._replace(refusal=str(error))


def by_member(whole: Container, request: Request) -> Job[Conversions]:
    """A dict or a list with each array converted; or of equal columns, the target's frame."""
    parts = yield from parts_of(whole)
    offers = [part.offer for part in parts if part.offer is not None]
    nothing = f"This {whole.descriptor.type_name} has no array, frame or list to convert."
    if not offers:
        raise InputError(next((part.refusal for part in parts if part.refusal), nothing))
    offer = Conversions(whole.name, offers[0].target, (), unread=any(o.unread for o in offers))
    if not any(part.best for part in parts):
        return replace(offer, reason=offers[0].reason or nothing)
    code = rebuilding(whole, parts)
    if code is None:
        return replace(offer, reason="Its items need different code. Convert them one at a time.")
    why = "It needs no conversion." if code == whole.name else "Converts each item on its own."
    result = of_parts(code, "dict" if whole.descriptor.kind == "mapping" else "list", parts, why)
    if request.to and whole.descriptor.kind == "mapping" and all(part.best for part in parts):
        result = _as_frame(whole, parts, result, request)
    return replace(offer, items=(result,))


def of_parts(code: str, container: str, parts: list[ConvertedMember], why: str) -> Conversion:
    """One suggestion for some parts, which names those that lose something or stay as they are."""
    if kept := [part.label for part in parts if not part.best]:
        why += f" It leaves {phrase(kept)} unconverted."
    converted = [_labelled(best, part) for part in parts if (best := part.best)]
    return gathered(code, container, converted, why)


def _labelled(conversion: Conversion, part: ConvertedMember) -> Conversion:
    return replace(conversion, losses=tuple(f"{part.label}: {loss}" for loss in conversion.losses))


def _patterns(parts: list[ConvertedMember]) -> set[str]:
    return {part.code.replace(part.name, "value") for part in parts}


def rebuilding(whole: Container, parts: list[ConvertedMember]) -> str | None:
    """The container of the parts: a comprehension if their code is alike, or else spelled out."""
    keyed, alike = whole.descriptor.kind == "mapping", _patterns(parts)
    if alike == {"value"}:
        return whole.name
    if len(alike) == 1:
        if keyed:
            return f"{{key: {min(alike)} for key, value in {whole.name}.items()}}"
        return f"[{min(alike)} for value in {whole.name}]"
    if len(parts) > MAX_COLUMNS or (keyed and any(part.step.kind != "item" for part in parts)):
        return None
    if keyed:
        return display("{}", (f"{part.step.key!r}: {part.code}" for part in parts))
    return display("[]", (part.code for part in parts))


def display(brackets: str, items: Iterable[str]) -> str:
    """A dict or list display, with a line for each item if they are long together."""
    listed = list(items)
    inside = ", ".join(listed)
    if len(inside) > _LINE:
        inside = "\n" + textwrap.indent("".join(f"{item},\n" for item in listed), "    ")
    return f"{brackets[0]}{inside}{brackets[1]}"


def _as_frame(
    whole: Container, parts: list[ConvertedMember], columns: Conversion, request: Request
) -> Conversion:
    """The target's frame of a mapping's converted `columns`; if they make none, those."""
    target, writer = goals.library_named(request.to or ""), whole.writer
    source = goals.libraries().get(whole.descriptor.library or "")
    if merged := source and not request.dtype and source.merged(whole.value, target.name):
        merge, size = merged
        frame = replace(columns, imports=(), missing_imports=(), copied_bytes=size)
        frame = finished(frame, writer.write([merge.code]), writer)
        shape, copies, why = merge.state.shape, merge.copies, merge.why
    elif target.table and (rows := _rows(parts)):
        bare = type(whole.value) is dict and all(map(_BARE.fullmatch, _patterns(parts)))
        if not _line_up(parts, target, bare):
            note = "Its columns make no frame, since they differ in their index."
            return replace(columns, notes=(*columns.notes, note))
        steps = [target.table]
        if not target.aligned and any(type(part.step.key) is not str for part in parts):
            steps.insert(0, "{str(key): value for key, value in $x.items()}")
        elif not bare and columns.code == whole.name:
            steps.insert(0, "dict($x)")
        line = writer.write(steps, Line(whole.name if bare else columns.code))
        frame = finished(columns, line, writer)
        shape, copies, why = (rows, len(parts)), None, "Makes a column of each value."
    else:
        return columns
    notes = (*columns.losses, why, *_fetches([columns]))
    copies = copies or columns.copies or None
    return replace(frame, copies=copies, notes=notes, container="frame", shape=shape)


def finished(conversion: Conversion, line: Line, writer: Writer) -> Conversion:
    """A suggestion with a line that goes on from its code."""
    return replace(
        conversion,
        code=line.code,
        imports=_merged((conversion.imports, writer.imports(line))),
        missing_imports=_merged((conversion.missing_imports, writer.imports(line, missing=True))),
    )


def _rows(parts: list[ConvertedMember]) -> int | None:
    """The length of the parts, if they are columns of one length, each with a name of its own."""
    shapes = {p.best.shape if p.best and p.best.container != "frame" else None for p in parts}
    names = {str(part.step.key) for part in parts if part.step.kind == "item"}
    coords = any(part.descriptor.library == "xarray" for part in parts)
    shape = shapes.pop() if len(shapes) == 1 and len(names) == len(parts) and not coords else None
    return shape[0] if shape and len(shape) == 1 and isinstance(shape[0], int) else None


def _line_up(parts: list[ConvertedMember], target: Converter, bare: bool) -> bool:
    """Whether pairing the columns by position agrees with the labels of those that have any."""
    for library in goals.libraries().values():
        own = [
            p
            for p in parts
            if p.descriptor.library == library.name and p.descriptor.kind == "series"
        ]
        if library.aligned and own:
            columns = [part.value for part in own]
            # A column that is built anew counts from 0, and the target would align the rest to it.
            kept = len(own) == len(parts) and all(p.code.startswith(p.name) for p in own)
            if library is target and not bare and not kept:
                columns.append(range(_rows(parts) or 0))
            if not library.aligned(columns):
                return False
    return True


def by_column(whole: Container) -> Job[Conversion | None]:
    """A dict of the columns that convert with no loss."""
    if not 1 < paths.count_children(whole.value) <= min(MAX_COLUMNS, whole.room):
        return None
    columns: dict[str, Conversion] = {}
    left_out = []
    for number, part in enumerate((yield from parts_of(whole))):
        key = repr(part.step.key if part.step.title is None else part.step.title)
        if part.best and part.best.exact is not False:
            columns[repr(f"{part.step.label}_{number}") if key in columns else key] = part.best
        else:
            left_out.append(repr(part.step.label))
    if not columns:
        return None
    code = display("{}", (f"{key}: {column.code}" for key, column in columns.items()))
    result = gathered(code, "dict", [*columns.values()], "Converts each column on its own.")
    if not left_out:
        return result
    have = "has" if len(left_out) == 1 else "have"
    loss = f"It leaves out {phrase(left_out)}, which {have} no exact conversion."
    return replace(result, exact=False, losses=(loss, *result.losses), notes=(loss, *result.notes))


def gathered(code: str, container: str, parts: list[Conversion], why: str) -> Conversion:
    """One suggestion for a container of converted parts."""
    losses = tuple(dict.fromkeys(loss for part in parts for loss in part.losses))
    if more := len(losses[_LOSSES_NAMED:]):
        losses = (*losses[:_LOSSES_NAMED], f"And {more:,} more.")
    sizes = [part.copied_bytes for part in parts]
    return Conversion(
        code,
        _merged(part.imports for part in parts),
        min((part.copies for part in parts), key=RANKS.__getitem__),
        max((part.exact for part in parts), key=RANKS.__getitem__),
        (*losses, why, *_fetches(parts)),
        losses,
        container=container,
        copied_bytes=None if None in sizes else sum(filter(None, sizes)),
        missing_imports=_merged(part.missing_imports for part in parts),
    )


def _merged(imports: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(sorted({statement for statements in imports for statement in statements}))


def _fetches(parts: list[Conversion]) -> list[str]:
    """The parts' notes about computing or loading, which hold for their container too."""
    said = " ".join(note for part in parts for note in part.notes)
    return [sentence for sentence in (COMPUTES, LOADS) if sentence in said]
