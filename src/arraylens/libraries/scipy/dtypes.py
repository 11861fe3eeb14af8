"""SciPy's dtypes are NumPy's."""

from arraylens.libraries.numpy.dtypes import from_native, to_native

__all__ = ["from_native", "to_native"]
