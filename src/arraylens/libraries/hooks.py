"""The ways in which a class that no library package knows can opt in to being described."""

from arraylens.libraries.adapter import Adapter


def adapter_for(cls: type, known_base: type, known: Adapter) -> Adapter:
    """The adapter for `cls`, given its nearest base that a library package knows."""
    from arraylens.libraries.builtins import objects

    return objects.adapter_for(cls) if known_base is object else known
