"""SciPy's sparse arrays."""
