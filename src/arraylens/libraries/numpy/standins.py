"""Stand-ins for NumPy's arrays and scalars."""

import sys
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from arraylens.core.strides import span
from arraylens.libraries.common.introspect import MISSING, is_a, package_of
from arraylens.libraries.common.standin import (
    COMBINING,
    MAX_ITEMSIZE,
    Call,
    Predict,
    StandIns,
    Substitute,
    Term,
    UnpredictableError,
    foreign,
)
from arraylens.libraries.numpy.describe import allocation_of

_ELIDED_BYTES = 256 * 1024
_BY_VALUE = np.lib.NumpyVersion(np.__version__) < "2.0.0"
_DRAWS = (
    "choice",
    "integers",
    "normal",
    "permutation",
    "rand",
    "randint",
    "randn",
    "random",
    "standard_normal",
    "uniform",
)
_OWNERS = ("numpy", "ml_dtypes")

SPELLING = {
    "cast": "{0}.astype({dtype!r})",
    "contiguous": "{0}.copy()",
    "copy": "{0}.copy()",
}


class _State(NamedTuple):
    dtype: np.dtype[Any]
    writeable: bool


def _state(value: Any) -> _State:
    scalar = is_a(value, np.generic) and package_of(type(value)) in _OWNERS
    if not scalar and type(value) is not np.ndarray and type(value) is not np.memmap:
        raise foreign(value)
    dtype = value.dtype
    if not _is_plain(dtype):
        raise UnpredictableError(f"The dtype {dtype.name} has no small stand-in.")
    return _State(dtype, scalar or bool(value.flags.num & 0x400))


def _is_plain(dtype: np.dtype[Any]) -> bool:
    return dtype.itemsize <= MAX_ITEMSIZE and dtype.kind != "T" and dtype.subdtype is None


def _make(term: Term, shape: tuple[int, ...], strides: tuple[int, ...] | None) -> Any:
    dtype, writeable = term.state
    stored = term.value is not MISSING
    if term.descriptor.kind == "scalar":
        # A record is a view into the user's array.
        return term.value if stored and dtype.kind != "V" else np.ones((), dtype)[()]
    if not shape and _BY_VALUE and stored:
        return term.value.copy()
    if strides is None:
        array = np.empty(shape, dtype)
        buffer = array
    else:
        low, high = span(shape, strides, 1)
        buffer, size = np.empty(high - low or 1, dtype), dtype.itemsize
        array = np.ndarray(shape, dtype, buffer, -low * size, [s * size for s in strides])
    buffer[...] = term.fill
    if not writeable:
        array.flags.writeable = False
    return array


def _buffers(value: Any) -> tuple[int]:
    return (allocation_of(value)[0].address if is_a(value, np.ndarray) else id(value),)


def _is_constant(value: Any) -> bool:
    if is_a(value, np.dtype):
        return _is_plain(value)
    if is_a(value, type):
        return package_of(value) in _OWNERS and issubclass(value, np.generic)
    return is_a(value, (np.number, np.bool_)) and package_of(type(value)) in _OWNERS


def _substitute(value: Any, method: str | None) -> Substitute | None:
    """Random numbers are drawn from a generator of our own."""
    random = sys.modules.get("numpy.random")
    if random is None or value is None:
        return None
    name = method or next((name for name in _DRAWS if vars(random).get(name) is value), None)
    if name not in _DRAWS:
        return None
    if method and type(value) is random.Generator:
        return Substitute(name, "create", getattr(random.default_rng(0), name))
    if not method or type(value) is random.RandomState:
        return Substitute(name, "create", getattr(random.RandomState(0), name))
    return None


def _check_scalars(call: Call) -> None:
    """NumPy 1 widens integers and float16 for a scalar whose value they do not hold."""
    narrow = [t for t in call.arrays if t.shape and (t.rank == 1 or (t.rank, t.width) == (2, 2))]
    for scalar in (t for t in call.operands if t.value is MISSING and not t.shape and t.dtype):
        for array in narrow:
            fits = array.kind == scalar.kind and array.width >= scalar.width
            if scalar.rank == array.rank and not fits:
                raise UnpredictableError(f"NumPy 1 promotes by the value of {scalar.source}.")


def _around(call: Call, predict: Predict) -> Term:
    if _BY_VALUE and call.family in COMBINING:
        _check_scalars(call)
    result = predict(call)
    descriptor = result.descriptor
    if call.is_operator and result.memory == "new" and (descriptor.nbytes or 0) >= _ELIDED_BYTES:
        # NumPy may write into a large temporary, and the result then has that one's layout.
        for term in call.operands:
            alike = (term.shape, term.dtype) == (descriptor.shape, descriptor.dtype)
            if (
                term.memory in ("new", "copy")
                and alike
                and term.descriptor.strides != descriptor.strides
            ):
                result.descriptor = replace(descriptor, strides=None, order=None)
    return result


STANDINS: StandIns = StandIns(
    _state,
    _make,
    _buffers,
    (np, np.linalg, np.lib.stride_tricks),
    substitute=_substitute,
    positions=lambda state: state._replace(dtype=np.dtype(np.intp)),
    copied=lambda state: state._replace(writeable=True),
    is_constant=_is_constant,
    constructors=(np.datetime64, np.timedelta64, np.finfo, np.iinfo),
    builders=("eps", "max", "min", "tiny"),
    around=_around,
    quiet=lambda: np.errstate(all="ignore"),
    imported=("numpy", "np"),
    spelling=SPELLING,
)
