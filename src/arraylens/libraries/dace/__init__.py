"""DaCe's data descriptors and types. Its symbols are SymPy's."""
