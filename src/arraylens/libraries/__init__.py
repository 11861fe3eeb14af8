"""A file or a folder for each supported library: the only code that touches its objects.

Each is named after the library's import name, and has a `LIBRARY`, the record in `library.py`.
`registry.py` finds them, and `common` has what several share.
"""
