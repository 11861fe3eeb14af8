"""pandas."""

from typing import TYPE_CHECKING

from arraylens.libraries.library import Lazy, Library

if TYPE_CHECKING:
    from arraylens.libraries.pandas import (
        columns,
        convert,
        describe,
        dtypes,
        memory,
        standins,
        values,
        version,
    )

LIBRARY = Library(
    adapters=Lazy(lambda: describe.ADAPTERS),
    describe_columns=Lazy(lambda: columns.describe_columns),
    has_text_dtype=Lazy(lambda: version.is_3),
    dtype_of_spelling=Lazy(lambda: dtypes.from_spelling),
    dtype_of_class=Lazy(lambda: dtypes.dtype_of_class),
    source=Lazy(lambda: values.source),
    converter=Lazy(lambda: convert.CONVERTER),
    referents=Lazy(lambda: memory.REFERENTS),
    buffer_views=Lazy(lambda: memory.buffer_views),
    standins=Lazy(lambda: standins.STANDINS),
    promotion=Lazy(lambda: standins.PROMOTION),
)
