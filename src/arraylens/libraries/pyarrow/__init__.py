"""Apache Arrow."""

from typing import TYPE_CHECKING

from arraylens.libraries.library import Lazy, Library

if TYPE_CHECKING:
    from arraylens.libraries.pyarrow import convert, describe, dtypes, memory, values

LIBRARY = Library(
    adapters=Lazy(lambda: describe.ADAPTERS),
    dtype_of_spelling=Lazy(lambda: dtypes.from_spelling),
    source=Lazy(lambda: values.source),
    converter=Lazy(lambda: convert.CONVERTER),
    buffer_views=Lazy(lambda: memory.buffer_views),
)
