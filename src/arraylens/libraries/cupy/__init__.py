"""CuPy."""

from typing import TYPE_CHECKING

from arraylens.libraries.library import Lazy, Library

if TYPE_CHECKING:
    from arraylens.libraries.cupy import convert, describe, memory, standins, values

LIBRARY = Library(
    adapters=Lazy(lambda: describe.ADAPTERS),
    source=Lazy(lambda: values.source),
    converter=Lazy(lambda: convert.CONVERTER),
    pools=Lazy(lambda: memory.pools),
    standins=Lazy(lambda: standins.STANDINS),
    read_annotation=Lazy(lambda: describe.read_annotation),
)
