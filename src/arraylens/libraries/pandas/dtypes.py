"""pandas's dtypes, translated at the edge."""

from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from arraylens.libraries.introspect import package_of, type_name
from arraylens.libraries.numpy.dtypes import from_native as from_numpy
from arraylens.model.dtype import DType, DTypeKind
from arraylens.model.text import clip

_KINDS: dict[str, DTypeKind] = {"M": "datetime", "m": "timedelta", "U": "string", "S": "bytes"}


def from_native(native: Any) -> DType:
    """The library-neutral form of a column's dtype. `Int64` is a nullable `int64`."""
    if isinstance(native, np.dtype):
        return from_numpy(native)
    if package_of(type(native)) != "pandas":  # its properties are code that is not pandas's
        return DType(type_name(native), "other", None, nullable=True)
    spelling = clip(str(native), 200)
    if isinstance(native, pd.SparseDtype):
        return replace(from_numpy(native.subtype), spelling=spelling)
    if isinstance(native, pd.StringDtype):
        return DType(spelling, "string", None, nullable=True)
    if isinstance(native, pd.CategoricalDtype):
        return DType(spelling, "categorical", None, nullable=True)
    if native.kind in "biufc":
        return replace(from_numpy(native.numpy_dtype), nullable=True, spelling=spelling)
    kind = _KINDS.get(native.kind, "other")
    if isinstance(native, pd.ArrowDtype) and kind == "other":
        prefixes: tuple[DTypeKind, ...] = ("list", "struct", "decimal")
        kind = next((prefix for prefix in prefixes if prefix in spelling.partition("<")[0]), kind)
    itemsize = 8 if isinstance(native, pd.DatetimeTZDtype | pd.PeriodDtype) else None
    return DType(spelling, kind, itemsize, nullable=True)
