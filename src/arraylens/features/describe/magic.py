"""What `%describe` shows of variables: their table, their cards and `--declare`."""

from collections.abc import Iterator

from arraylens.core.descriptor import Descriptor, holds_arrays
from arraylens.core.document import Block, Code, Document, Heading, Text
from arraylens.core.errors import InputError
from arraylens.core.text import count_text
from arraylens.features.describe import redact
from arraylens.features.describe.api import describe, row_for
from arraylens.features.describe.declarations import declarations, listing
from arraylens.features.describe.dtype_layout import card as dtype_card
from arraylens.features.describe.findings import flattening
from arraylens.features.describe.layout import card, table
from arraylens.features.describe.summary import devices
from arraylens.features.describe.watcher import Watcher
from arraylens.shell import paths
from arraylens.shell.namespace import Namespace
from arraylens.shell.options import MagicCall, Mode, Option
from arraylens.shell.privacy.names import Names

MAX_MEMBERS_SHOWN = 20
MAX_MEMBERS_SEARCHED = 200

ALL = Option(("-a", "--all"), "List modules, functions and classes too.")


def listing_of(namespace: Namespace, everything: bool) -> Iterator[Block]:
    """The table of a namespace's variables, and their memory."""
    watcher = Watcher(namespace)
    found = watcher.refresh().added
    names = Names()
    listed = {
        name: redact.descriptor(found[name], names)
        for name in sorted(found)
        if everything or found[name].is_data
    }
    if listed:
        yield table(listed)
    yield Text(", ".join((count_text(len(listed), "variable"), *devices(watcher.held))), "muted")


def card_of(value: object, target: str) -> Iterator[Block]:
    """The card of the value at the path `target`, with its first members."""
    names = Names(target)
    descriptor = redact.descriptor(row_for(value, target, thorough=True), names)
    if descriptor.kind == "dtype" and descriptor.dtype:
        yield from dtype_card(descriptor.dtype)
        return
    yield from card(descriptor, target)
    if note := flattening(value, descriptor, target):
        yield from (Text(note.message), Code(note.fix or ""))
    if descriptor.kind != "frame" and (
        descriptor.totals or descriptor.kind in ("object", "mapping", "record")
    ):
        yield from _members(value, target, names, everything=bool(descriptor.totals))


def _members(value: object, path: str, names: Names, everything: bool) -> Iterator[Block]:
    """A table of a value's first members or, unless `everything`, of those that hold numbers."""
    page = paths.children(value, 0, MAX_MEMBERS_SHOWN if everything else MAX_MEMBERS_SEARCHED)
    shown = ((step.code(path), child) for step, child in names.children(value, page))
    rows = [(inner, redact.descriptor(row_for(child, inner), names)) for inner, child in shown]
    rows = (
        rows
        if everything
        else [(name, descriptor) for name, descriptor in rows if _has_numbers(descriptor)]
    )
    if rows:
        yield table(dict(rows[:MAX_MEMBERS_SHOWN]))
        count = paths.count_children(value) if everything else len(rows)
        if unlisted := count - len(rows[:MAX_MEMBERS_SHOWN]):
            yield Text(f"And {unlisted:,} more.", "muted")


def _has_numbers(descriptor: Descriptor) -> bool:
    numeric = descriptor.dtype is not None and descriptor.dtype.is_number
    return holds_arrays(descriptor) or (numeric and bool(descriptor.length))


DECLARE = Option(("--declare",), "Write it as an assert, an annotation, or for DaCe or ONNX.")


def declare(call: MagicCall) -> Document:
    """The forms that suit each target."""
    if not call.targets:
        raise InputError("--declare needs the name of an array.")
    blocks: list[Block] = []
    for target in call.targets:
        descriptor = describe(paths.resolve(target, call.namespace))
        if redact.fields(descriptor) != descriptor:
            raise InputError(f"The dtype of {target} spells out values. Declare it in the panel.")
        if not (forms := declarations(descriptor, target)):
            raise InputError(
                f"{target} ({descriptor.type_name}) is no array with a shape to declare."
            )
        blocks += Heading(target), *listing(forms)
    return Document(tuple(blocks))


MODES = (Mode((DECLARE,), declare),)
