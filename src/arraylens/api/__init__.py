"""The public calls, a module each. They hand the running shell's namespace to the analyses."""
