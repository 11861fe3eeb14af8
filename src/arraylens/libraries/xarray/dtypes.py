"""xarray's dtypes are those of the arrays that it wraps, which follow NumPy."""

from arraylens.libraries.numpy.dtypes import from_native, to_native

__all__ = ["from_native", "to_native"]
