"""SymPy's symbols and expressions."""
