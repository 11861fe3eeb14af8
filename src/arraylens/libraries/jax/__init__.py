"""JAX."""

from typing import TYPE_CHECKING

from arraylens.libraries.library import Lazy, Library

if TYPE_CHECKING:
    from arraylens.libraries.jax import convert, describe, dtypes, standins, values

LIBRARY = Library(
    adapters=Lazy(lambda: describe.ADAPTERS),
    source=Lazy(lambda: values.source),
    converter=Lazy(lambda: convert.CONVERTER),
    standins=Lazy(lambda: standins.STANDINS),
    promotion=Lazy(lambda: dtypes.PROMOTION),
    read_annotation=Lazy(lambda: dtypes.read_annotation),
)
