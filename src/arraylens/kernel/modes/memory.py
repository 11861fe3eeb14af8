"""`%describe --memory`: the memory map, or the account of each target."""

from arraylens.analysis import paths
from arraylens.analysis.memory.maps import memory_map, variable_memory
from arraylens.kernel.holders import roots_of
from arraylens.kernel.modes import Invocation, Mode, Option
from arraylens.model.document import Block, Document
from arraylens.model.job import finish
from arraylens.model.record import Record
from arraylens.reports.layouts.memory import account

MEMORY = Option(("--memory",), "Show what holds memory, and what deleting would free.")


def run(invocation: Invocation) -> Record:
    """The map, or a card for each target."""
    roots = roots_of(invocation.namespace)
    if not invocation.targets:
        return finish(memory_map(roots))
    blocks: list[Block] = []
    for target in invocation.targets:
        value = paths.resolve(target, invocation.namespace)
        blocks += account(finish(variable_memory(roots, target, value)))
    return Document(tuple(blocks))


MODES = (Mode((MEMORY,), run),)
