"""Reads the array inside an xarray value. One that is still in its file is read without caching."""

from typing import Any

import numpy as np
import xarray as xr

from arraylens.core.descriptor import Descriptor
from arraylens.libraries.common import reading
from arraylens.libraries.common.introspect import is_a
from arraylens.libraries.common.labels import label_text
from arraylens.libraries.common.presence import missing_bytes
from arraylens.libraries.common.reading import Reader, Source, Values, Window
from arraylens.libraries.numpy.values import computable
from arraylens.libraries.xarray.describe import data_of
from arraylens.libraries.xarray.internals import coord_names_of, indexing, variables_of


def source(value: Any, descriptor: Descriptor) -> Source:
    """The source of the wrapped array, or a dataset's variables as columns."""
    if is_a(value, xr.Dataset):
        names = [name for name in variables_of(value) if name not in coord_names_of(value)]
        labels = list(map(label_text, names))
        return reading.named_table(
            labels, None, lambda i: reading.source_of(variables_of(value)[names[i]])
        )
    data = data_of(value)
    if not is_a(data, indexing.ExplicitlyIndexed):
        return reading.source_of(data)
    assert descriptor.dtype
    if reason := missing_bytes(data):
        raise reading.unreadable(descriptor, reason)

    def read(window: Window) -> Values:
        return computable(np.asarray(data[indexing.BasicIndexer(window)]))

    return Reader(tuple(data.shape), descriptor.dtype, read)


def is_lazy(value: object) -> bool:
    """Whether the array inside is still in a file, or is lazy itself."""
    if is_a(value, xr.Dataset):
        return False
    data = data_of(value)
    return is_a(data, indexing.ExplicitlyIndexed) or reading.is_lazy(data)
