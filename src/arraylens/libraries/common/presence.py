"""Checks that a value's bytes are still there, before anything reads them."""

from collections.abc import Iterable

from arraylens.core.errors import UnreadableError
from arraylens.core.pages import unreadable_reason
from arraylens.libraries.common.introspect import type_name
from arraylens.libraries.registry import adapter_for


def missing_bytes(value: object) -> str | None:
    """Why a value's elements cannot be read, as the rest of a sentence about it; None if they can.

    A container's members are not checked, since each is checked when it is read.
    """
    adapter = adapter_for(type(value)).asked()
    if adapter.missing_bytes:
        return adapter.missing_bytes(value)
    return unreadable_reason(adapter.allocations(value)) if adapter.allocations else None


def require_bytes(value: object) -> None:
    """Raise UnreadableError, which names the cause, if the memory under a value is gone."""
    if reason := missing_bytes(value):
        raise UnreadableError(f"This {type_name(value)} {reason}.")


def missing_bytes_in(parts: Iterable[object]) -> str | None:
    """Why the first unreadable one of some arrays cannot be read; None if they all can."""
    return next(filter(None, map(missing_bytes, parts)), None)
