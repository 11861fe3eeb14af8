"""The public `dtype`."""

from arraylens.libraries.common.specs import dtype

__all__ = ["dtype"]
