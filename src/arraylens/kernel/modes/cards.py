"""`%describe` with no option: a table of the namespace, or a card for each target."""

from collections.abc import Iterator

from arraylens.analysis import paths
from arraylens.analysis.changes import Watcher
from arraylens.analysis.describe import row_for
from arraylens.analysis.layout import flattening
from arraylens.kernel.modes import Invocation, Mode, Option
from arraylens.kernel.shell import Namespace, variables_in
from arraylens.model.document import Block, Code, Document, Text
from arraylens.model.text import bytes_text, count_text
from arraylens.reports.layouts import explanation
from arraylens.reports.layouts.descriptor import card, table
from arraylens.reports.layouts.dtype import card as dtype_card

MAX_MEMBERS_SHOWN = 20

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
    listed = {name: found[name] for name in sorted(found) if everything or found[name].is_data}
    if listed:
        yield table(listed)
    held = (f"{device} {bytes_text(n)}" for device, n in watcher.bytes_by_device().items())
    yield Text(", ".join((count_text(len(listed), "variable"), *held)), "muted")


def _card(target: str, namespace: Namespace) -> Iterator[Block]:
    try:
        value = paths.resolve(target, namespace)
    except paths.NotAPathError:
        yield from _explained(target, namespace)
        return
    found = row_for(value, target, thorough=True)
    if found.kind == "dtype" and found.dtype:
        yield from dtype_card(found.dtype)
        return
    yield from card(found, target)
    if note := flattening(value, found, target):
        yield from (Text(note.message), Code(note.fix or ""))
    if found.totals and found.kind != "frame":
        page = paths.children(value, 0, MAX_MEMBERS_SHOWN)
        yield table({step.code(target): row_for(child, step.code(target)) for step, child in page})
        if unlisted := paths.count_children(value) - len(page):
            yield Text(f"And {unlisted:,} more.", "muted")


def _explained(source: str, namespace: Namespace) -> Iterator[Block]:
    """The card for an expression. A mistyped key or attribute still raises its one line."""
    from arraylens.analysis.explain import explain  # loading the extension must stay quick

    return explanation.card(explain(source, namespace, trace=True))


MODES = (Mode((), run, (ALL,)),)
