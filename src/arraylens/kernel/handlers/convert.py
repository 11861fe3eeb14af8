"""What the Convert tab shows."""

import sys

from arraylens.analysis import paths
from arraylens.analysis.conversions import goals
from arraylens.analysis.conversions.savings import can_shrink, layout_advice, shrinking
from arraylens.analysis.conversions.suggest import suggesting
from arraylens.analysis.describe import row_for
from arraylens.kernel.handlers import Context
from arraylens.libraries.common.moves import Library
from arraylens.model.conversion import Conversion, Pitfall
from arraylens.model.descriptor import MAX_COLUMNS, Descriptor, Fact, Finding
from arraylens.model.errors import InputError
from arraylens.model.job import Job
from arraylens.model.record import Record
from arraylens.reports.layouts.conversion import remarks, summary

READ_UNASKED = 2**18
"""The elements of a value on the host that the panel reads without being told to."""

_FIRST = ("numpy", "torch", "pandas", "polars")
_DEVICES = ("cpu", "cuda", *["mps"] * (sys.platform == "darwin"))


class Destination(Record, frozen=True):
    """A library to convert to, and what can be asked of it."""

    name: str
    title: str
    dtypes: tuple[str, ...]
    devices: tuple[str, ...]
    orders: tuple[str, ...]


class Destinations(Record, frozen=True):
    """The installed libraries, and the one to show first; or why the value can go nowhere."""

    targets: tuple[Destination, ...]
    first: str | None = None
    reason: str | None = None


class Suggestion(Record, frozen=True):
    """A conversion in the words that the panel shows."""

    code: str
    summary: tuple[str, ...]
    losses: tuple[str, ...]
    steps: tuple[Fact, ...]
    remarks: str


class Suggestions(Record, frozen=True):
    """`unread` is whether reading the values would say more."""

    items: tuple[Suggestion, ...]
    reason: str | None
    pitfall: Pitfall | None
    unread: bool


class Savings(Record, frozen=True):
    """`unread` is whether reading the values might show more."""

    findings: tuple[Finding, ...]
    unread: bool


def destinations(context: Context, path: str) -> Destinations:
    """Where the value at a path can go. NumPy comes first, or torch for its arrays and frames."""
    value = context.value(path)
    found = row_for(value, path)
    if found.kind == "mapping":  # its first member with an axis stands for them all
        members = (row_for(member, path) for _, member in paths.children(value, 0, MAX_COLUMNS))
        found = next((member for member in members if member.shape), found)
    try:
        source = goals.library_of(found)
    except InputError as error:
        return Destinations((), reason=str(error))
    installed = [library for name, library in goals.libraries().items() if goals.is_installed(name)]
    installed.sort(key=lambda library: (*_FIRST, library.name).index(library.name))
    others = [library for library in installed if library is not source]
    if found.kind == "frame":
        others.sort(key=lambda library: library.name != "torch")
    first = next((library for library in others if library.name in sys.modules), installed[0])
    return Destinations(tuple(_destination(library, found) for library in installed), first.word)


def _destination(library: Library, found: Descriptor) -> Destination:
    axes = found.ndim or 0
    orders = (o for o in library.orders if (axes in (4, 5) if o == "channels_last" else axes > 1))
    return Destination(
        library.word,
        library.title,
        tuple(dtype.name for dtype in goals.dtypes_of(library)),
        tuple(device for device in _DEVICES if device in library.devices),
        tuple(orders),
    )


def suggest(
    context: Context,
    path: str,
    to: str | None = None,
    dtype: str | None = None,
    device: str | None = None,
    order: str | None = None,
    like: str | None = None,
    read: bool = False,
) -> Job[Suggestions]:
    """The conversions of the value at a path. A large one is read only if `read` is set."""
    value = context.value(path)
    model = None if like is None else row_for(context.value(like), like)
    request = goals.Request(to, dtype, device, order, model)
    read = read or _is_small(row_for(value, path))
    offer = yield from suggesting(value, request, path, context.namespace, read)
    shown = (_suggestion(item, offer.pitfall) for item in (*offer, offer.split) if item)
    return Suggestions(tuple(shown), offer.reason, offer.pitfall, offer.unread)


def _suggestion(found: Conversion, pitfall: Pitfall | None) -> Suggestion:
    return Suggestion(
        found.cell, summary(found), found.losses, found.steps, remarks(found, pitfall)
    )


def savings(context: Context, path: str, read: bool = False) -> Job[Savings]:
    """What would make the value at a path smaller or quicker."""
    value = context.value(path)
    found = row_for(value, path)
    findings = layout_advice(value, found, path)
    if can_shrink(found) and (read or _is_small(found)):
        smaller = yield from shrinking(value, found, path, context.namespace)
        return Savings((*filter(None, [smaller]), *findings), False)
    return Savings(tuple(findings), can_shrink(found))


def _is_small(found: Descriptor) -> bool:
    on_host = found.device in ("cpu", None) and "memory-mapped" not in found.flags
    # A mapping has no shape, and an element takes at least a byte.
    size = found.size or found.nbytes or found.length or 0
    return on_host and size <= READ_UNASKED


HANDLERS = (destinations, suggest, savings)
