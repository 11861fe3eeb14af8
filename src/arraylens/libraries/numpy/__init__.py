"""NumPy, and the dtypes that ml_dtypes adds to it."""
