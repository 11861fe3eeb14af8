"""One package for each supported library: the only code that touches that library's objects.

A package is named after the library's import name. Its `describe` module holds `ADAPTERS`, and
each further module is a capability that `registry.capability` finds by name. The modules here find
and describe values, and `common` has what the capabilities of several libraries share.
"""
