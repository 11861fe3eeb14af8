"""The dtype that `np.array` gives a sequence of mixed items."""

from collections.abc import Iterable

import numpy as np

from arraylens.libraries.numpy.dtypes import from_native, to_native
from arraylens.model.descriptor import Inferred
from arraylens.model.dtype import OBJECT, DType


def stacked(dtypes: Iterable[DType]) -> Inferred:
    """NumPy's own answer for items of these dtypes."""
    natives = []
    for dtype in sorted(dtypes, key=str):
        try:
            natives.append(to_native(dtype))
        except TypeError:
            return Inferred("numpy", reason=f"NumPy has no {dtype}")
    try:
        return Inferred("numpy", from_native(np.result_type(*natives)))
    except TypeError:  # with no common dtype, np.array keeps the items as objects
        return Inferred("numpy", OBJECT)
