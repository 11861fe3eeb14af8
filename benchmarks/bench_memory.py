"""The whole memory map: against a peer that also sizes every variable, and against its own size."""

from collections.abc import Callable, Iterator

import numpy as np
import torch

import arraylens
from arraylens.core.job import finish
from arraylens.features.memory.panel import note
from arraylens.shell.history import History
from arraylens.shell.panel import Context
from benchmarks import workloads
from benchmarks.peers import shell_with, variable_explorer
from benchmarks.timing import Ratio, seconds

TARGETS = {"heavy": 10, "typical": 2, "many": 2, "wide": 2}
SMALL, LARGE = 1000, 100_000

LINEAR = 0.5
"""Growth counts as linear while a tensor costs at most twice as much among 100 times as many."""

ARRANGEMENTS: dict[str, Callable[[int], workloads.Namespace]] = {
    "in a list": lambda n: {"batches": [torch.zeros(4) for _ in range(n)]},
    "as variables": lambda n: {f"t{i}": torch.zeros(4) for i in range(n)},
    "as views of one buffer": lambda n: {"rows": list(torch.zeros(n, 4))},
}


def mapping(namespace: workloads.Namespace) -> float:
    """The time for the map of a shell that holds these variables, and for its text."""
    shell_with(namespace)
    return seconds(lambda: repr(arraylens.memory()))


def row_note(records: int) -> float:
    """The time for an open row's note, with this many Python records in another variable."""
    namespace = workloads.typical() | {"x": np.zeros(9)}
    namespace["records"] = [{"id": i, "name": "a", "tags": [i]} for i in range(records)]
    return seconds(lambda: finish(note(Context(namespace, History()), "x")))


def measure() -> Iterator[Ratio]:
    """The ratio on each workload, then the growth for each arrangement of tensors."""
    for name, target in TARGETS.items():
        namespace = getattr(workloads, name)()
        theirs = seconds(variable_explorer(shell_with(namespace)))
        yield Ratio(f"map of `{name}`", "variable-explorer", mapping(namespace), theirs, target)
    task = "an open row's note beside 1,000,000 records"
    yield Ratio(task, "our time with none", row_note(1_000_000), row_note(0), LINEAR)
    for name, make in ARRANGEMENTS.items():
        scaled = mapping(make(SMALL)) * LARGE / SMALL
        peer = f"{LARGE // SMALL} × our time for {SMALL:,}"
        yield Ratio(f"{LARGE:,} tensors {name}", peer, mapping(make(LARGE)), scaled, LINEAR)
