"""The panel's banner for the last error."""

from arraylens.core.document import Block
from arraylens.core.job import Job
from arraylens.core.record import Record
from arraylens.features.errors import layout
from arraylens.features.errors.last_error import diagnosis_of, last_error
from arraylens.shell.panel import Context


class FailedCell(Record, frozen=True):
    """The last cell's error. It has no `blocks` unless that was over an array."""

    type: str = ""
    message: str = ""
    place: str = ""
    code: str = ""
    blocks: tuple[Block, ...] = ()
    traceable: bool = False


def failure(context: Context, trace: bool = False) -> Job[FailedCell]:
    """Why the last cell failed. `trace`, which can take seconds, is a button's."""
    error = last_error(just_now=True)
    diagnosis = (yield from diagnosis_of(error, context.namespace, trace)) if error else None
    if not diagnosis:
        return FailedCell()
    blocks, raised = tuple(layout.particulars(diagnosis)), diagnosis.error
    return FailedCell(
        raised.type, raised.message, diagnosis.place, diagnosis.code, blocks, diagnosis.traceable
    )


HANDLERS = (failure,)
