"""The adapters for Python's own types."""

from arraylens.libraries.builtins import buffers, containers, objects, scalars
from arraylens.libraries.common.adapter import Adapter

ADAPTERS: dict[type | str, Adapter] = {
    **scalars.ADAPTERS,
    **containers.ADAPTERS,
    **buffers.ADAPTERS,
    **objects.ADAPTERS,
}
