"""The public memory map."""

from arraylens.analysis.memory.maps import memory_map
from arraylens.analysis.privacy.names import Names
from arraylens.kernel.holders import roots_of
from arraylens.kernel.shell import Namespace, namespace_or_default
from arraylens.model.collector import collector_paused
from arraylens.model.job import finish
from arraylens.model.memory import MemoryMap


def memory(namespace: Namespace | None = None, *, values: bool = False) -> MemoryMap:
    """Each allocation once, what holds it, and what deleting each holder would free.

    It reads metadata alone. For the running shell's namespace, which is the default, the map also
    has the output cache and the saved traceback. A key that is data goes by its position, unless
    `values`.
    """
    with collector_paused():
        return finish(memory_map(roots_of(namespace_or_default(namespace)), Names(values=values)))
