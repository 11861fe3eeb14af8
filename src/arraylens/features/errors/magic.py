"""`%describe --error`: the diagnosis of the last error."""

from arraylens.core.document import Document, Text
from arraylens.core.errors import InputError
from arraylens.core.job import finish
from arraylens.core.record import Record
from arraylens.features.errors import redact
from arraylens.features.errors.last_error import diagnosis_of, last_error
from arraylens.shell.options import MagicCall, Mode, Option

ERROR = Option(("--error",), "Explain the dtype, shape, stride or device error that came last.")


def explain_error(call: MagicCall) -> Record:
    """The diagnosis of the last error."""
    if call.targets:
        raise InputError("--error takes no expression.")
    error = last_error()
    if error is None:
        raise InputError("No cell has failed.")
    if diagnosis := finish(diagnosis_of(error, call.namespace, trace=True)):
        return redact.diagnosis(diagnosis, call.namespace)
    name = type(error).__name__
    return Document((Text(f"No dtype, shape, stride or device was found behind the {name}."),))


MODES = (Mode((ERROR,), explain_error),)
