"""ONNX."""

from typing import TYPE_CHECKING

from arraylens.libraries.library import Lazy, Library

if TYPE_CHECKING:
    from arraylens.libraries.onnx import convert, describe, promotion

LIBRARY = Library(
    adapters=Lazy(lambda: describe.ADAPTERS),
    converter=Lazy(lambda: convert.CONVERTER),
    promotion=Lazy(lambda: promotion.PROMOTION),
)
