"""Descriptors, dtypes, strides, paths, documents and errors. Nothing here imports a library."""
