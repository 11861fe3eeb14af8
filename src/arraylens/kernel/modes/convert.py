"""`%describe x --to torch`: code that converts a value."""

from arraylens.analysis import paths
from arraylens.analysis.describe import describe
from arraylens.analysis.privacy import redact
from arraylens.kernel.modes import Invocation, Mode, Option
from arraylens.kernel.progress import run_showing_progress
from arraylens.model.document import Block, Document
from arraylens.model.errors import InputError
from arraylens.model.spellings import STANDARD
from arraylens.reports.layouts.conversion import suggestions

_TARGETS = ("cupy", "jax", "list", "numpy", "onnx", "pandas", "polars", "pyarrow", "scipy", "torch")

TO = Option(("--to",), "Give the code that converts to a library.", "LIBRARY", _TARGETS)
DTYPE = Option(("--dtype",), "Convert to a dtype.", "DTYPE", (*STANDARD, "bfloat16"))
DEVICE = Option(("--device",), "Move to a device.", "DEVICE", ("cpu", "cuda", "mps"))
ORDER = Option(("--order",), "Lay out in a memory order.", "ORDER", ("C", "F", "channels_last"))
LIKE = Option(("--like",), "Take the library, dtype and device from a variable.", "NAME")


def run(invocation: Invocation) -> Document:
    """The conversions of each target."""
    # These import NumPy, which loading the extension must not.
    from arraylens.analysis.conversions.goals import Request
    from arraylens.analysis.conversions.suggest import suggesting

    options, namespace = invocation.options, invocation.namespace
    if not invocation.targets:
        raise InputError("Name the value to convert, as in: %describe x --to torch")
    like = describe(paths.resolve(options[LIKE], namespace)) if LIKE in options else None
    request = Request(
        options.get(TO), options.get(DTYPE), options.get(DEVICE), options.get(ORDER), like
    )
    blocks: list[Block] = []
    for target in invocation.targets:
        value = paths.resolve(target, namespace)
        job = suggesting(value, request, target, namespace)
        offer = run_showing_progress(job, "Checking the values")
        blocks += suggestions(redact.about(offer, value, target))
    return Document(tuple(blocks))


MODES = (Mode((TO, DTYPE, DEVICE, ORDER, LIKE), run),)
