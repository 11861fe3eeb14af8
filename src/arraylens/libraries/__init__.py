"""One package for each supported library: the only code that touches that library's objects.

A package is named after the library's import name. Its `describe` module holds `ADAPTERS`, and
each further module is a capability that `registry.capability` finds by name.
"""
