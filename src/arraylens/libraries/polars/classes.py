"""Classes, such as `pl.Int64`, that stand for a dtype."""

import polars as pl

from arraylens.libraries.polars.dtypes import from_native
from arraylens.model.dtype import DType


def dtype_of_class(cls: type) -> DType | None:
    """The dtype that a class of polars stands for. One that needs parameters stands for none."""
    if not issubclass(cls, pl.DataType) or cls.__subclasses__():
        return None
    try:
        return from_native(cls())
    except TypeError:
        return None
