"""The text, HTML and file forms of the results."""

import importlib
import importlib.util

from arraylens.model.document import Document
from arraylens.model.record import Form, Record


def document_for(record: Record) -> Document | None:
    """A record laid out. One defined in `model/<name>.py` is laid out by `layouts/<name>.py`."""
    if isinstance(record, Document):
        return record
    path = f"{__name__}.layouts.{type(record).__module__.rpartition('.')[2]}"
    layouts = importlib.import_module(path).LAYOUTS if importlib.util.find_spec(path) else {}
    layout = layouts.get(type(record))
    return Document(tuple(layout(record))) if layout else None


def _print(record: Record, form: Form) -> str | None:
    document = document_for(record)
    return importlib.import_module(f"{__name__}.{form}").render(document) if document else None


Record.printer = _print
