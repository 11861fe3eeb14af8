"""Python's own types, and the safe default for every other."""

from typing import TYPE_CHECKING

from arraylens.libraries.library import Lazy, Library

if TYPE_CHECKING:
    from arraylens.libraries.builtins import convert, describe, effects, standins, values

LIBRARY = Library(
    adapters=Lazy(lambda: describe.ADAPTERS),
    source=Lazy(lambda: values.source),
    converter=Lazy(lambda: convert.CONVERTER),
    standins=Lazy(lambda: standins.STANDINS),
    allow_list=Lazy(lambda: effects.ALLOWED),
)
