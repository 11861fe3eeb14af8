"""Classes, such as `pl.Int64`, that stand for a dtype."""

from arraylens.libraries.polars.dtypes import dtype_of_class

__all__ = ["dtype_of_class"]
