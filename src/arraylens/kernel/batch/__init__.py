"""Runs a notebook or a script in a process of its own, and brings back its report."""
