"""The steps out of Dask. Only the code that is suggested computes anything."""

from collections.abc import Iterator
from typing import Any

from arraylens.libraries.common.convert.shared_steps import COMPUTES
from arraylens.libraries.common.convert.state import Holder, ValueState, state_of
from arraylens.libraries.common.convert.steps import ConversionStep, Converter, Goal
from arraylens.libraries.dask.internals import meta_of
from arraylens.libraries.numpy import convert as numpy
from arraylens.libraries.registry import adapter_for, library

_HOLDERS: tuple[Holder, ...] = ("array", "scalar", "series", "frame")
_CHUNKS = ("numpy", "pandas", "cupy")


def _cast(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """Casting each chunk spares a whole copy in the old dtype. Gaps are dealt with afterwards."""
    inner = state.inner
    if not (inner and goal.dtype and state.dtypes and state.numeric) or inner.has("missing"):
        return
    if inner.library != "pandas" or not numpy.is_extra(goal.dtype):
        for step in numpy.casting(state, goal):
            cast = step.state.replace(inner=inner.typed(goal.dtype).minus("swapped"))
            yield step._replace(state=cast, copies=False)


def _compute(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if state.inner and goal.target is not CONVERTER:
        yield ConversionStep(
            "$x.compute()", state.inner, COMPUTES, None if state.inner.has("shared") else True
        )


def _inspect(value: Any, state: ValueState, goal: Goal, read: bool) -> ValueState:
    """Add the state of the computed value, which is the empty example's but for the layout."""
    example, state = meta_of(value), state.plus("deferred")
    descriptor = adapter_for(type(example)).describe(example, False)
    converter = library(descriptor.library).converter if descriptor.library in _CHUNKS else None
    if not converter or state.shape is None:
        return state
    empty: ValueState = state_of(descriptor)
    inner: ValueState = converter.inspect(example, empty, goal, False)
    holder = empty.holder if inner.holder == "objects" else inner.holder
    holder = holder if state.shape else "scalar"  # as NumPy's reductions give
    shape = (*state.shape, *(inner.shape or ())[state.ndim :])
    inner = inner.copied().replace(holder=holder, shape=shape, order=None)
    if descriptor.library == "pandas":  # a lone partition is handed over as it is
        inner = inner.plus("shared", "scattered", "strided", "may-view", "labelled")
    return state.replace(inner=inner.plus("missing", "unread") if inner.has("masked") else inner)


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
