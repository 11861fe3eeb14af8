"""JAX predicts its own operations: tracing gives the dtype and the shape, and computes nothing."""

import math
import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from arraylens.core.descriptor import Descriptor
from arraylens.libraries.common.standin import (
    Call,
    Predict,
    StandIns,
    Term,
    UnpredictableError,
    WouldRaiseError,
    by_name,
    foreign,
)
from arraylens.libraries.jax.dtypes import from_native
from arraylens.libraries.jax.internals import ARRAY_CLASS, has_started

_ARRAY = pkgutil.resolve_name(ARRAY_CLASS)
_NEEDS_VALUES = ("Tracer", "Concretization", "NonConcrete")


class _State(NamedTuple):
    dtype: Any
    weak: bool


def _state(array: Any) -> _State:
    if type(array) is not _ARRAY:
        raise foreign(array)
    if array.is_deleted():
        raise UnpredictableError("One of its arrays has been deleted.")
    return _State(array.dtype, array.weak_type)


def _make(term: Term, shape: tuple[int, ...], strides: object) -> Any:
    """A real array, for a mask or another library's function, which tracing cannot follow."""
    if (term.state.weak and term.kind != "bool") or term.device != "cpu":
        raise UnpredictableError(f"Outside JAX's own operations, {term.source} has no stand-in.")
    return jax.device_put(np.full(shape, term.fill, term.state.dtype), jax.devices("cpu")[0])


def _trace(function: Callable[..., Any], arrays: list[Term]) -> list[Term]:
    devices = {term.device for term in arrays if term.library == "jax"} - {None}
    if len(devices) > 1:
        raise UnpredictableError("Whether JAX moves its arrays depends on how they were placed.")
    abstract = [
        jax.ShapeDtypeStruct(t.shape, t.state.dtype, weak_type="weak" in t.descriptor.flags)
        for t in arrays
    ]
    try:
        traced = jax.eval_shape(function, *abstract)
    except WouldRaiseError as refusal:
        if refusal.type.startswith(_NEEDS_VALUES):
            raise UnpredictableError("JAX needs the values for this.") from None
        raise
    except TypeError:
        raise UnpredictableError("JAX cannot trace such operands.") from None
    return [_term(part, next(iter(devices), None)) for part in jax.tree.leaves(traced)]


def _term(traced: Any, device: str | None) -> Term:
    dtype, flags = from_native(traced.dtype), ("weak",) * traced.weak_type
    nbytes = math.prod(traced.shape) * (dtype.itemsize or 0)
    descriptor = Descriptor(
        "array", "Array", "jax", dtype, traced.shape, device, nbytes, flags=flags
    )
    state = _State(traced.dtype, traced.weak_type)
    return Term("", _ARRAY, descriptor=descriptor, library="jax", state=state)


def _around(call: Call, predict: Predict) -> Term:
    if call.name in ("argmax", "argmin") and any(t.kind == "complex" for t in call.operands):
        raise UnpredictableError("JAX finds out only when compiling whether it can order these.")
    is_traced = all(term.library in ("jax", "numpy", "builtins") for term in call.operands)
    if not is_traced and not has_started():
        raise UnpredictableError("Making a first JAX array would start JAX's devices.")
    return predict(call)


STANDINS: StandIns = StandIns(
    _state,
    _make,
    modules=(jnp, jnp.linalg, jax.nn, jax.lax),
    refused=("split", "array_split"),
    methods=by_name({"compute": "at.add at.get at.max at.min at.multiply at.set"}),
    positions=lambda state: _State(np.dtype("int32"), False),
    is_constant=lambda value: type(value) is type(jnp.float32),
    around=_around,
    trace=_trace,
    imported=("jax.numpy", "jnp"),
    spelling={
        "cast": "{0}.astype({dtype!r})",
    },
)
