"""NumPy, and the dtypes that ml_dtypes adds to it."""

from typing import TYPE_CHECKING

from arraylens.libraries.library import Lazy, Library

if TYPE_CHECKING:
    from arraylens.libraries.numpy import (
        annotations,
        convert,
        describe,
        dtypes,
        effects,
        memory,
        standins,
        values,
    )

LIBRARY = Library(
    adapters=Lazy(lambda: describe.ADAPTERS),
    dtype_of_spelling=Lazy(lambda: dtypes.from_spelling),
    dtype_of_class=Lazy(lambda: dtypes.dtype_of_class),
    infer_dtype=Lazy(lambda: dtypes.infer_dtype),
    source=Lazy(lambda: values.source),
    converter=Lazy(lambda: convert.CONVERTER),
    referents=Lazy(lambda: memory.REFERENTS),
    buffer_views=Lazy(lambda: memory.buffer_views),
    standins=Lazy(lambda: standins.STANDINS),
    promotion=Lazy(lambda: dtypes.PROMOTION),
    read_annotation=Lazy(lambda: annotations.read_annotation),
    allow_list=Lazy(lambda: effects.ALLOWED),
)
