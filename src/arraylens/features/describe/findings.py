"""The few things about a value that deserve the user's attention unasked."""

from collections.abc import Iterator

from arraylens.core.descriptor import PLOTS, Descriptor, Finding
from arraylens.core.path import is_name
from arraylens.core.strides import flattens_in_place
from arraylens.core.text import bytes_text, count_text
from arraylens.libraries.common.adapter import Advice, advised
from arraylens.libraries.registry import adapter_for, imported

WASTE_BYTES = 2**20
WASTE_RATIO = 10
"""A view is worth a finding when it holds this many times its size, and WASTE_BYTES more."""

LOGGED_LOSSES = 10


def findings_for(value: Descriptor, name: str, advice: Advice) -> tuple[Finding, ...]:
    """The findings for a descriptor, with fixes from its library's templates."""
    findings: tuple[Finding, ...] = ()
    for code, message, remedy in _problems(value):
        fixed = advised(advice, remedy, value, name)
        # Only a variable is sure to take an assignment; a member may be in a tuple.
        fix = f"{name} = {fixed}" if fixed and is_name(name) else fixed
        findings += (Finding(code, message, fix),)
    return findings


def _problems(value: Descriptor) -> Iterator[tuple[str, str, str]]:
    nbytes, held, dtype = value.nbytes, value.held_bytes, value.dtype
    if held and held > WASTE_BYTES and nbytes is not None and "memory-mapped" not in value.flags:
        needed = nbytes + value.index_bytes
        if held > max(needed * WASTE_RATIO, needed + WASTE_BYTES):
            message = f"{bytes_text(nbytes)} of elements keep {bytes_text(held)} alive."
            yield "holds-large-buffer", message, "compact"
    if value.order in ("broadcast", "overlapping") and value.writeable:
        message = "Its elements overlap in memory, so a write to one changes others."
        yield "overlapping-elements", message, "compact"
    if value.kind in ("array", "series") and dtype:
        if dtype.kind == "object" and PLOTS not in value.facts:
            message = "Its elements are Python objects: slow, and larger than the size shown."
            yield "object-dtype", message, ""
        elif dtype.byteorder:
            message = f"It is {dtype.byteorder}-endian, which torch and Arrow refuse."
            yield "foreign-byte-order", message, "native"
    elif value.kind == "frame":
        boxed = sum(total.count for total in value.totals if total.dtype.kind == "object")
        if boxed and not _text_is_objects(value):
            first = next((f" ({c.name!r})" for c in value.columns if c.dtype.kind == "object"), "")
            where = count_text(boxed, "column") + (first if boxed == 1 else "")
            message = f"It has Python objects in {where}: slow, and larger than the size shown."
            yield "object-dtype", message, ""
    elif value.kind == "model":
        yield from _splits(value)
    elif value.kind == "sequence" and _logs_losses(value):
        message = "Each of its numbers keeps the autograd graph that made it alive."
        yield "keeps-graphs", message, "detach"


def _logs_losses(sequence: Descriptor) -> bool:
    """Whether it looks like the work of `losses.append(loss)`, and not like terms to be summed."""
    long = sequence.ndim == 1 and (sequence.length or 0) >= LOGGED_LOSSES
    return long and sequence.fact("grad_fn") is not None


def _text_is_objects(frame: Descriptor) -> bool:
    """Whether every frame with text has object columns, as in pandas 2."""
    has_text_dtype = imported(frame.library).has_text_dtype
    return has_text_dtype is not None and not has_text_dtype()


def _splits(model: Descriptor) -> Iterator[tuple[str, str, str]]:
    devices = sorted({total.device for total in model.totals if total.device})
    if len(devices) > 1:
        yield "mixed-devices", f"Its tensors are split over {' and '.join(devices)}.", ""
    # Integer buffers, such as a batch norm's counter, are ordinary beside any float type.
    floats = sorted({total.dtype.name for total in model.totals if total.dtype.kind == "float"})
    if len(floats) > 1:
        yield "mixed-dtypes", f"Its tensors mix {' and '.join(floats)}.", ""


def flattening(value: object, descriptor: Descriptor, name: str) -> Finding | None:
    """The finding that flattening a value copies it, if it cannot give a view."""
    fix = advised(adapter_for(type(value)).advice, "contiguous", descriptor, name)
    if not fix or descriptor.strides is None or descriptor.lengths is None or not descriptor.nbytes:
        return None
    if flattens_in_place(descriptor.lengths, descriptor.strides):
        return None
    message = f".reshape(-1) copies {bytes_text(descriptor.nbytes)}."
    refusal = ".view(-1) fails; " if descriptor.library == "torch" else ""
    return Finding("flatten-copies", refusal + message, fix)
