"""jaxtyping."""
