"""Stand-ins for CuPy's arrays, on the device that the real ones are on."""

from typing import Any

import cupy
import numpy as np

from arraylens.core.strides import c_strides, span
from arraylens.libraries.common.standin import (
    Call,
    Predict,
    StandIns,
    Term,
    UnpredictableError,
    foreign,
)
from arraylens.libraries.numpy.standins import SPELLING


def _state(array: Any) -> Any:
    if type(array) is not cupy.ndarray:
        raise foreign(array)
    return array.dtype


def _make(term: Term, shape: tuple[int, ...], strides: tuple[int, ...] | None) -> Any:
    dtype = term.state
    strides = c_strides(shape, 1) if strides is None else strides
    low, high = span(shape, strides, 1)
    with cupy.cuda.Device(int(str(term.device).partition(":")[2])):
        # A copy from the host needs no kernel, which CuPy would have to compile.
        buffer = cupy.asarray(np.full(high - low or 1, term.fill, dtype))
        in_bytes = tuple(stride * dtype.itemsize for stride in strides)
        return cupy.ndarray(shape, dtype, buffer.data + -low * dtype.itemsize, in_bytes)


def _around(call: Call, predict: Predict) -> Term:
    devices = {term.device for term in call.operands if term.library == "cupy"}
    if not devices:
        raise UnpredictableError("Making a first CuPy array may start CUDA.")
    if len(devices) > 1:
        raise UnpredictableError("CuPy would turn on peer access between the devices.")
    # CuPy never asserts. It wraps each index into range, which an empty axis does not have.
    is_sliced = call.family == "index" and len(call.operands) == 1
    if not (call.is_device_safe or is_sliced) and any(0 in t.shape for t in call.operands):
        raise UnpredictableError("On an empty array, CuPy's kernel could read outside its memory.")
    return predict(call)


STANDINS: StandIns = StandIns(
    _state,
    _make,
    lambda array: (array.data.mem.ptr,),
    (cupy, cupy.linalg),
    positions=lambda state: np.dtype("int64"),
    around=_around,
    imported=("cupy", "cp"),
    spelling=SPELLING,
)
