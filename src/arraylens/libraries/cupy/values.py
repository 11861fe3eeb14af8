"""Reads CuPy's arrays. The statistics of a dense one are worked out on its device."""

from typing import Any

import cupy

from arraylens.core.descriptor import Descriptor
from arraylens.libraries.common.introspect import is_a
from arraylens.libraries.common.reading import Calculator, Reader, Values, Window
from arraylens.libraries.numpy.values import computable
from arraylens.libraries.scipy.values import source as sparse_source

_WIDER = {"bool": "uint8", "float16": "float32", "bfloat16": "float32"}


def source(value: Any, descriptor: Descriptor) -> Reader:
    """The reader of a dense or sparse array."""
    if not is_a(value, cupy.ndarray):
        return sparse_source(value, descriptor, cupy.asnumpy)
    assert descriptor.dtype
    array = cupy.ndarray.view(value, type=cupy.ndarray)
    device, wide = array.device.id, _WIDER.get(descriptor.dtype.name, array.dtype)

    def skim(window: Window) -> Values:
        return Values(array[(*window, ...)].astype(wide, copy=False))

    def read(window: Window) -> Values:
        with cupy.cuda.Device(device):
            return computable(cupy.asnumpy(array[(*window, ...)]))

    calculator = Calculator(cupy, cupy.asarray, lambda: cupy.cuda.Device(device))
    return Reader(
        array.shape, descriptor.dtype, read, array.strides, skim=skim, calculator=calculator
    )
