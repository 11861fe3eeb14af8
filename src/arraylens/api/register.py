"""The public `register`."""

from arraylens.libraries.hooks import register

__all__ = ["register"]
