"""polars."""

from typing import TYPE_CHECKING

from arraylens.libraries.library import Lazy, Library

if TYPE_CHECKING:
    from arraylens.libraries.polars import convert, describe, dtypes, memory, standins, values

LIBRARY = Library(
    adapters=Lazy(lambda: describe.ADAPTERS),
    dtype_of_spelling=Lazy(lambda: dtypes.from_spelling),
    dtype_of_class=Lazy(lambda: dtypes.dtype_of_class),
    source=Lazy(lambda: values.source),
    is_lazy=Lazy(lambda: values.is_lazy),
    converter=Lazy(lambda: convert.CONVERTER),
    buffer_views=Lazy(lambda: memory.buffer_views),
    standins=Lazy(lambda: standins.STANDINS),
)
