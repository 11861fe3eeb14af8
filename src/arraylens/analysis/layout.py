"""What a strided value's layout means for the code that uses it."""

from arraylens.libraries.adapter import advised
from arraylens.libraries.registry import adapter_for
from arraylens.model.descriptor import Descriptor, Finding
from arraylens.model.strides import flattens_in_place
from arraylens.model.text import bytes_text


def flattening(value: object, found: Descriptor, name: str) -> Finding | None:
    """What flattening costs, when it cannot give a view."""
    fix = advised(adapter_for(type(value)).advice, "contiguous", found, name)
    if not fix or found.strides is None or found.lengths is None or not found.nbytes:
        return None
    if flattens_in_place(found.lengths, found.strides):
        return None
    message = f".reshape(-1) copies {bytes_text(found.nbytes)}."
    refusal = ".view(-1) fails; " if found.library == "torch" else ""
    return Finding("flatten-copies", refusal + message, fix)
