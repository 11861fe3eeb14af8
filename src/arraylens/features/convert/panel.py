"""What the Convert tab shows."""

import itertools
import math
import sys
from collections.abc import Iterator

from arraylens.core.descriptor import Descriptor, Finding
from arraylens.core.document import Fact
from arraylens.core.errors import InputError
from arraylens.core.job import Job
from arraylens.core.record import Record
from arraylens.features.convert import goals
from arraylens.features.convert.layout import remarks, summary
from arraylens.features.convert.records import Conversion, Pitfall
from arraylens.features.convert.savings import can_shrink, layout_advice, shrinking
from arraylens.features.convert.suggest import suggesting
from arraylens.features.describe.api import row_for
from arraylens.libraries.common.convert.fallbacks import is_number
from arraylens.libraries.common.convert.steps import Converter
from arraylens.shell import paths
from arraylens.shell.panel import Context

READ_UNASKED = 2**18
"""The elements of a value on the host that the panel reads without being told to."""

_MAPPINGS_SEARCHED = 8
_KEYS_SEARCHED = 32
_MEMBERS_WEIGHED = 6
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
    """The Convert tab's conversions. `unread` is whether reading the values would say more."""

    items: tuple[Suggestion, ...]
    reason: str | None
    pitfall: Pitfall | None
    unread: bool


class Savings(Record, frozen=True):
    """Ways to make a value smaller. `unread` is whether reading the values might show more."""

    findings: tuple[Finding, ...]
    unread: bool


def destinations(context: Context, path: str) -> Destinations:
    """The libraries to convert to. NumPy comes first, or torch for arrays and frames."""
    descriptor = row_for(context.value(path), path)
    if descriptor.kind == "mapping":  # its first array stands for them all
        descriptor = next(filter(_has_elements, _members(context.value(path))), descriptor)
    try:
        source = goals.library_of(descriptor)
    except InputError as error:
        return Destinations((), reason=str(error))
    reached = (*goals.targets(), *([] if source.is_target else [source]))
    installed = [library for library in reached if goals.is_installed(library.name)]
    installed.sort(key=lambda library: (*_FIRST, library.name).index(library.name))
    others = [library for library in installed if library is not source]
    if descriptor.kind == "frame":
        others.sort(key=lambda library: library.name != "torch")
    first = next((library for library in others if library.name in sys.modules), installed[0])
    return Destinations(
        tuple(_destination(library, descriptor) for library in installed), first.word
    )


def _members(mapping: object) -> Iterator[Descriptor]:
    """The values of a mapping and of the mappings inside it, the nearest first, within a limit."""
    queue = [mapping]
    for inner in itertools.islice(queue, _MAPPINGS_SEARCHED):
        for _, member in paths.children(inner, 0, _KEYS_SEARCHED):
            descriptor = row_for(member, "x")
            if descriptor.kind == "mapping":
                queue.append(member)
            else:
                yield descriptor


def _has_elements(descriptor: Descriptor) -> bool:
    """Whether it is an array, a frame, or a list that holds more than text and objects."""
    if descriptor.kind != "sequence":
        return descriptor.kind in ("array", "series", "index", "frame")
    return bool(descriptor.totals or (descriptor.dtype and is_number(descriptor.dtype)))


def _destination(library: Converter, descriptor: Descriptor) -> Destination:
    axes = descriptor.ndim or 0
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
    read = read or _is_small(value)
    offer = yield from suggesting(value, request, path, context.namespace, read)
    shown = (_suggestion(item, offer.pitfall) for item in (*offer, offer.split) if item)
    return Suggestions(tuple(shown), offer.reason, offer.pitfall, offer.unread)


def _suggestion(conversion: Conversion, pitfall: Pitfall | None) -> Suggestion:
    return Suggestion(
        conversion.cell,
        summary(conversion),
        conversion.losses,
        conversion.steps,
        remarks(conversion, pitfall),
    )


def savings(context: Context, path: str, read: bool = False) -> Job[Savings]:
    """Advice that would make the value at a path smaller or quicker."""
    value = context.value(path)
    descriptor = row_for(value, path)
    findings = layout_advice(value, descriptor, path)
    if can_shrink(descriptor) and (read or _is_small(value)):
        smaller = yield from shrinking(value, descriptor, path, context.namespace)
        return Savings((*filter(None, [smaller]), *findings), False)
    return Savings(tuple(findings), can_shrink(descriptor))


def _is_small(value: object) -> bool:
    return _elements(value) <= READ_UNASKED


def _elements(value: object, depth: int = 3) -> float:
    """About how many a value has, or infinity if they are not in the host's memory."""
    descriptor = row_for(value, "x")
    if descriptor.device not in ("cpu", None) or {"memory-mapped", "lazy"} & {*descriptor.flags}:
        return math.inf
    size: float = (
        descriptor.size or descriptor.nbytes or descriptor.length or 0
    )  # each takes a byte or more
    if descriptor.kind in ("mapping", "sequence") and not descriptor.size and depth:
        first = [_elements(m, depth - 1) for _, m in paths.children(value, 0, _MEMBERS_WEIGHED)]
        size = max(size, (descriptor.length or 0) * sum(first) / max(len(first), 1))
    return size


HANDLERS = (destinations, suggest, savings)
