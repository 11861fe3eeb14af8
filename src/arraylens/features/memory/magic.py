"""`%describe --memory`: the memory map, or the account of each target."""

from arraylens.core.collector import collector_paused
from arraylens.core.document import Block, Document
from arraylens.core.record import Record
from arraylens.features.memory.layout import account
from arraylens.features.memory.maps import memory_map, variable_memory
from arraylens.features.memory.roots import roots_of
from arraylens.shell import paths
from arraylens.shell.options import MagicCall, Mode, Option
from arraylens.shell.privacy.names import Names
from arraylens.shell.progress import run_showing_progress

_LABEL = "Mapping memory"

MEMORY = Option(("--memory",), "Show what holds memory, and what deleting would free.")


def run(call: MagicCall) -> Record:
    """The map, or a card for each target."""
    roots = roots_of(call.namespace)
    if not call.targets:
        with collector_paused():
            return run_showing_progress(memory_map(roots, Names()), _LABEL)
    blocks: list[Block] = []
    for target in call.targets:
        value = paths.resolve(target, call.namespace)
        job = variable_memory(roots, target, value, Names(target))
        blocks += account(run_showing_progress(job, _LABEL))
    return Document(tuple(blocks))


MODES = (Mode((MEMORY,), run),)
