"""The public memory map."""

from arraylens.core.collector import collector_paused
from arraylens.core.job import finish
from arraylens.features.memory.maps import memory_map
from arraylens.features.memory.records import MemoryMap
from arraylens.features.memory.roots import roots_of
from arraylens.shell.namespace import Namespace, namespace_or_default
from arraylens.shell.privacy.names import Names


def memory(namespace: Namespace | None = None, *, values: bool = False) -> MemoryMap:
    """Map the memory: each allocation once, its holders, and what deleting each would free.

    It reads metadata alone. For the running shell's namespace, which is the default, the map also
    has the output cache and the saved traceback. A key that is data goes by its position, unless
    `values`.
    """
    with collector_paused():
        return finish(memory_map(roots_of(namespace_or_default(namespace)), Names(values=values)))
