"""The adapters for Python's own types."""

from arraylens.libraries.adapter import Adapter
from arraylens.libraries.builtins import buffers, containers, objects, scalars

ADAPTERS: dict[type | str, Adapter] = {
    **scalars.ADAPTERS,
    **containers.ADAPTERS,
    **buffers.ADAPTERS,
    **objects.ADAPTERS,
}
