"""pandas's dtypes, translated at the edge."""

from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from arraylens.core.dtype import DType, nullable
from arraylens.core.dtype.spellings import MASKED
from arraylens.core.text import clip
from arraylens.libraries.common.introspect import class_name, package_of, type_name
from arraylens.libraries.numpy.dtypes import from_native as from_numpy
from arraylens.libraries.numpy.dtypes import to_native as to_numpy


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
    if isinstance(native, pd.ArrowDtype):
        from arraylens.libraries.pyarrow import dtypes as arrow  # pandas does not need Arrow

        return nullable(arrow.from_native(native.pyarrow_dtype), spelling)
    if native.kind in "biufc":
        return nullable(from_numpy(native.numpy_dtype), spelling)
    if isinstance(native, pd.DatetimeTZDtype):
        return DType(spelling, "datetime", 8, nullable=True)
    itemsize = 8 if isinstance(native, pd.PeriodDtype) else None
    return DType(spelling, "other", itemsize, nullable=True)


def to_native(dtype: DType) -> Any:
    """The dtype of a column with the same values, nullable if `dtype` is. Raises TypeError."""
    name = dtype.name
    match dtype.kind:
        case "bool" | "int" | "uint" | "float" if dtype.nullable and name in MASKED:
            return pd.api.types.pandas_dtype(MASKED[name])
        case "string":
            return pd.api.types.pandas_dtype(name) if name == "str" else pd.StringDtype()
        case "categorical":
            return pd.CategoricalDtype()
        case "datetime" | "timedelta" if dtype.unit in ("s", "ms", "us", "ns"):
            return pd.api.types.pandas_dtype(name)
        case "bool" | "int" | "uint" | "float" | "complex" | "object":
            native = to_numpy(dtype)
            if native.isbuiltin == 1:  # 2 is for a type that ml_dtypes adds
                return native
    raise TypeError(f"pandas has no {dtype}")


def from_spelling(text: str) -> DType | None:
    """pandas's reading of a string, or of the name of a class such as `Int64Dtype`."""
    cls = vars(pd).get(text) if text.endswith("Dtype") else None
    try:
        return from_native(cls() if cls else pd.api.types.pandas_dtype(text))
    except (TypeError, ValueError, SyntaxError, ImportError, NotImplementedError):
        return None


def dtype_of_class(cls: type) -> DType | None:
    """The dtype that a class of pandas stands for. One that needs parameters stands for none."""
    return from_spelling(name) if (name := class_name(cls)).endswith("Dtype") else None
