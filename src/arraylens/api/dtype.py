"""The public `dtype`."""

from arraylens.libraries.specs import dtype

__all__ = ["dtype"]
