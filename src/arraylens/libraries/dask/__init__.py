"""Dask's lazy arrays and frames."""
