"""What a row says on request about its dtype, and the code that declares it."""

from arraylens.analysis.declarations import declarations
from arraylens.analysis.describe import describe
from arraylens.kernel.handlers import Context
from arraylens.model.declaration import Declaration
from arraylens.model.document import Document, Text
from arraylens.model.errors import InputError
from arraylens.model.record import Record
from arraylens.reports.layouts.dtype import sections


class Declarations(Record, frozen=True):
    """The forms that suit a value."""

    forms: tuple[Declaration, ...]


def card(context: Context, path: str) -> Document:
    """The card of the dtype of the value at a path."""
    dtype = describe(context.value(path)).dtype
    if dtype is None:
        raise InputError(f"{path} has no dtype.")
    return Document((Text(dtype.description), *sections(dtype)))


def declare(context: Context, path: str) -> Declarations:
    """The value at a path as annotations, declarations and an assert."""
    return Declarations(declarations(describe(context.value(path)), path))


HANDLERS = (card, declare)
