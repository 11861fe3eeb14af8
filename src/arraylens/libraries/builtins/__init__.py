"""Python's own types, and the safe default for every other."""
