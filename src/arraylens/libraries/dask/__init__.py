"""Dask's lazy arrays and frames."""

from typing import TYPE_CHECKING

from arraylens.libraries.library import Lazy, Library

if TYPE_CHECKING:
    from arraylens.libraries.dask import convert, describe, values

LIBRARY = Library(
    adapters=Lazy(lambda: describe.ADAPTERS),
    source=Lazy(lambda: values.source),
    is_lazy=Lazy(lambda: values.is_lazy),
    converter=Lazy(lambda: convert.CONVERTER),
    referents=Lazy(lambda: describe.REFERENTS),
)
