"""The steps out of Dask. Only the code that is suggested computes anything."""

from collections.abc import Iterator
from typing import Any

from arraylens.libraries.common.convert.shared_steps import COMPUTES
from arraylens.libraries.common.convert.state import Form, Holder, form_of
from arraylens.libraries.common.convert.steps import Converter, Goal, Move
from arraylens.libraries.dask.internals import meta_of
from arraylens.libraries.numpy import convert as numpy
from arraylens.libraries.registry import adapter_for, library

_HOLDERS: tuple[Holder, ...] = ("array", "scalar", "series", "frame")
_CHUNKS = ("numpy", "pandas", "cupy")


def _cast(form: Form, goal: Goal) -> Iterator[Move]:
    """Casting each chunk spares a whole copy in the old dtype. Gaps are dealt with afterwards."""
    inner = form.inner
    if not (inner and goal.dtype and form.dtypes and form.numeric) or inner.has("missing"):
        return
    if inner.library != "pandas" or not numpy.is_extra(goal.dtype):
        for move in numpy.casting(form, goal):
            cast = move.form.but(inner=inner.typed(goal.dtype).minus("swapped"))
            yield move._replace(form=cast, copies=False)


def _compute(form: Form, goal: Goal) -> Iterator[Move]:
    if form.inner and goal.target is not CONVERTER:
        yield Move("$x.compute()", form.inner, COMPUTES, None if form.inner.has("shared") else True)


def _inspect(value: Any, form: Form, goal: Goal, read: bool) -> Form:
    """What it computes is like the empty example that it carries, but for the layout."""
    example, form = meta_of(value), form.plus("deferred")
    found = adapter_for(type(example)).describe(example, False)
    converter = library(found.library).converter if found.library in _CHUNKS else None
    if not converter or form.shape is None:
        return form
    empty: Form = form_of(found)
    inner: Form = converter.inspect(example, empty, goal, False)
    holder = empty.holder if inner.holder == "objects" else inner.holder
    holder = holder if form.shape else "scalar"  # as NumPy's reductions give
    shape = (*form.shape, *(inner.shape or ())[form.ndim :])
    inner = inner.copied().but(holder=holder, shape=shape, order=None)
    if found.library == "pandas":  # a lone partition is handed over as it is
        inner = inner.plus("shared", "scattered", "strided", "may-view", "labelled")
    return form.but(inner=inner.plus("missing", "unread") if inner.has("masked") else inner)


CONVERTER: Converter = Converter(
    "dask",
    "Dask",
    {},
    numpy.holds,
    {("dask", holder): (_cast, _compute) for holder in _HOLDERS},
    holders=_HOLDERS,
    is_target=False,
    inspect=_inspect,
)
