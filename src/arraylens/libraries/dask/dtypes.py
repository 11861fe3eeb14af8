"""The dtypes of Dask's arrays are NumPy's. Those of its frames are pandas's."""

from arraylens.libraries.numpy.dtypes import from_native, to_native

__all__ = ["from_native", "to_native"]
