"""`%describe` with no option: a table of the namespace, or a card for each target."""

from collections.abc import Iterator

from arraylens.analysis import paths
from arraylens.analysis.changes import Watcher
from arraylens.analysis.describe import row_for
from arraylens.analysis.layout import flattening
from arraylens.analysis.privacy import redact
from arraylens.analysis.privacy.names import Names
from arraylens.kernel.modes import Invocation, Mode, Option
from arraylens.kernel.shell import Namespace, variables_in
from arraylens.model.casting import NUMBER_KINDS
from arraylens.model.descriptor import Descriptor
from arraylens.model.document import Block, Code, Document, Text
from arraylens.model.report import holds_arrays
from arraylens.model.text import count_text
from arraylens.reports.layouts import explanation
from arraylens.reports.layouts.descriptor import card, table
from arraylens.reports.layouts.dtype import card as dtype_card
from arraylens.reports.summary import devices

MAX_MEMBERS_SHOWN = 20
MAX_MEMBERS_SEARCHED = 200

ALL = Option(("-a", "--all"), "List modules, functions and classes too.")


def run(invocation: Invocation) -> Document:
    """The table, or the cards."""
    if not invocation.targets:
        return Document(tuple(_listing(invocation.namespace, ALL in invocation.options)))
    cards = (_card(target, invocation.namespace) for target in invocation.targets)
    return Document(tuple(block for blocks in cards for block in blocks))


def _listing(namespace: Namespace, everything: bool) -> Iterator[Block]:
    watcher = Watcher(lambda: variables_in(namespace))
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


def _card(target: str, namespace: Namespace) -> Iterator[Block]:
    try:
        value = paths.resolve(target, namespace)
    except paths.NotAPathError:
        yield from _explained(target, namespace)
        return
    names = Names(target)
    found = redact.descriptor(row_for(value, target, thorough=True), names)
    if found.kind == "dtype" and found.dtype:
        yield from dtype_card(found.dtype)
        return
    yield from card(found, target)
    if note := flattening(value, found, target):
        yield from (Text(note.message), Code(note.fix or ""))
    if found.kind != "frame" and (found.totals or found.kind in ("object", "mapping", "record")):
        yield from _members(value, target, names, everything=bool(found.totals))


def _members(value: object, path: str, names: Names, everything: bool) -> Iterator[Block]:
    """The first members or, unless `everything`, the first arrays and lists of numbers."""
    page = paths.children(value, 0, MAX_MEMBERS_SHOWN if everything else MAX_MEMBERS_SEARCHED)
    shown = ((step.code(path), child) for step, child in names.children(value, page))
    rows = [(inner, redact.descriptor(row_for(child, inner), names)) for inner, child in shown]
    rows = rows if everything else [(name, found) for name, found in rows if _has_numbers(found)]
    if rows:
        yield table(dict(rows[:MAX_MEMBERS_SHOWN]))
        count = paths.count_children(value) if everything else len(rows)
        if unlisted := count - len(rows[:MAX_MEMBERS_SHOWN]):
            yield Text(f"And {unlisted:,} more.", "muted")


def _has_numbers(found: Descriptor) -> bool:
    numeric = found.dtype is not None and found.dtype.kind in NUMBER_KINDS
    return holds_arrays(found) or (numeric and bool(found.length))


def _explained(source: str, namespace: Namespace) -> Iterator[Block]:
    """The card for an expression. A mistyped key or attribute still raises its one line."""
    from arraylens.analysis.explain import (
        explain_privately,  # loading the extension must stay quick
    )

    return explanation.card(explain_privately(source, namespace, trace=True))


MODES = (Mode((), run, (ALL,)),)
