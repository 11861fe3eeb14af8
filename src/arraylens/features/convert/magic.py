"""`%describe x --to torch`: code that converts a value."""

from arraylens.core.document import Block, Document
from arraylens.core.dtype.spellings import STANDARD
from arraylens.core.errors import InputError
from arraylens.features.convert.layout import suggestions
from arraylens.features.describe import secrets
from arraylens.features.describe.api import describe
from arraylens.shell import paths
from arraylens.shell.options import MagicCall, Mode, Option
from arraylens.shell.progress import run_showing_progress

_TARGETS = ("cupy", "jax", "list", "numpy", "onnx", "pandas", "polars", "pyarrow", "scipy", "torch")

TO = Option(("--to",), "Give the code that converts to a library.", "CONVERTER", _TARGETS)
DTYPE = Option(("--dtype",), "Convert to a dtype.", "DTYPE", (*STANDARD, "bfloat16"))
DEVICE = Option(("--device",), "Move to a device.", "DEVICE", ("cpu", "cuda", "mps"))
ORDER = Option(("--order",), "Lay out in a memory order.", "ORDER", ("C", "F", "channels_last"))
LIKE = Option(("--like",), "Take the library, dtype and device from a variable.", "NAME")


def run(call: MagicCall) -> Document:
    """The conversions of each target."""
    # These import NumPy, which loading the extension must not.
    from arraylens.features.convert.goals import Request
    from arraylens.features.convert.suggest import suggesting

    options, namespace = call.options, call.namespace
    if not call.targets:
        raise InputError("Name the value to convert, as in: %describe x --to torch")
    like = describe(paths.resolve(options[LIKE], namespace)) if LIKE in options else None
    request = Request(
        options.get(TO), options.get(DTYPE), options.get(DEVICE), options.get(ORDER), like
    )
    blocks: list[Block] = []
    for target in call.targets:
        value = paths.resolve(target, namespace)
        job = suggesting(value, request, target, namespace)
        offer = run_showing_progress(job, "Checking the values")
        blocks += suggestions(secrets.redact_keys(offer, value, target))
    return Document(tuple(blocks))


MODES = (Mode((TO, DTYPE, DEVICE, ORDER, LIKE), run),)
