"""Ignores the warnings of one thread. `catch_warnings` would swap the filters of them all."""

import contextlib
import contextvars
import warnings
from collections.abc import Iterator

_is_quiet = contextvars.ContextVar("is_quiet", default=False)
is_quiet = _is_quiet.get


class _WhileQuiet(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return is_quiet()


class _QuietWarning(Warning, metaclass=_WhileQuiet):
    """A filter for this matches every warning inside `ignoring_warnings`, and none elsewhere."""


@contextlib.contextmanager
def ignoring_warnings() -> Iterator[None]:
    """A context in which this thread's warnings are dropped, and are not noted as shown."""
    filters: list[object] = warnings.filters  # type: ignore[assignment]
    entry = ("ignore", None, _QuietWarning, None, 0)
    token = _is_quiet.set(True)
    filters.insert(0, entry)
    try:
        yield
    finally:
        with contextlib.suppress(ValueError):  # another thread has reset the filters
            filters.remove(entry)
        _is_quiet.reset(token)
