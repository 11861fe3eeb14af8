"""PyTorch."""

from typing import TYPE_CHECKING

from arraylens.libraries.library import Lazy, Library

if TYPE_CHECKING:
    from arraylens.libraries.torch import (
        convert,
        describe,
        dtypes,
        effects,
        memory,
        standins,
        tracing,
        values,
    )

LIBRARY = Library(
    adapters=Lazy(lambda: describe.ADAPTERS),
    dtype_of_class=Lazy(lambda: dtypes.dtype_of_class),
    infer_dtype=Lazy(lambda: dtypes.infer_dtype),
    source=Lazy(lambda: values.source),
    converter=Lazy(lambda: convert.CONVERTER),
    referents=Lazy(lambda: memory.REFERENTS),
    buffer_views=Lazy(lambda: memory.buffer_views),
    pools=Lazy(lambda: memory.pools),
    detach=Lazy(lambda: memory.detach),
    standins=Lazy(lambda: standins.STANDINS),
    promotion=Lazy(lambda: dtypes.PROMOTION),
    read_annotation=Lazy(lambda: dtypes.read_annotation),
    tracer=Lazy(lambda: tracing),
    allow_list=Lazy(lambda: effects.ALLOWED),
)
