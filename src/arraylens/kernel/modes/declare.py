"""`%describe --declare`: a value as annotations, declarations and an assert."""

from arraylens.analysis import paths
from arraylens.analysis.declarations import declarations
from arraylens.analysis.describe import describe
from arraylens.analysis.privacy import redact
from arraylens.kernel.modes import Invocation, Mode, Option
from arraylens.model.document import Block, Document, Heading
from arraylens.model.errors import InputError
from arraylens.reports.layouts.declaration import listing

DECLARE = Option(("--declare",), "Write it as an assert, an annotation, or for DaCe or ONNX.")


def run(invocation: Invocation) -> Document:
    """The forms that suit each target."""
    if not invocation.targets:
        raise InputError("--declare needs the name of an array.")
    blocks: list[Block] = []
    for target in invocation.targets:
        found = describe(paths.resolve(target, invocation.namespace))
        if redact.fields(found) != found:
            raise InputError(f"The dtype of {target} spells out values. Declare it in the panel.")
        if not (forms := declarations(found, target)):
            raise InputError(f"{target} ({found.type_name}) is no array with a shape to declare.")
        blocks += Heading(target), *listing(forms)
    return Document(tuple(blocks))


MODES = (Mode((DECLARE,), run),)
