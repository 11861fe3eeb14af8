"""SciPy's sparse arrays."""

from typing import TYPE_CHECKING

from arraylens.libraries.library import Lazy, Library

if TYPE_CHECKING:
    from arraylens.libraries.scipy import convert, describe, values

LIBRARY = Library(
    adapters=Lazy(lambda: describe.ADAPTERS),
    source=Lazy(lambda: values.source),
    converter=Lazy(lambda: convert.CONVERTER),
)
