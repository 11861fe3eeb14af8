"""Runs a notebook's cells in a kernel of their own. The file is only read, and outputs dropped."""

import functools
from pathlib import Path
from typing import Any

import msgspec
from tqdm import tqdm

from arraylens.cli.kernel import Kernel, KernelLostError, started
from arraylens.cli.run_state import LAST_STEP, Pace, RunState, Stop
from arraylens.core.errors import InputError
from arraylens.core.text import clip
from arraylens.features.report.files import disk

# Expressions, so that the namespace gains no name.
_RUN_STATE = f"__import__('importlib').import_module({RunState.__module__!r}).{RunState.__name__}"


class _Metadata(msgspec.Struct):
    tags: list[str] = []
    kernelspec: dict[str, Any] = {}


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str]
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


class _Notebook(msgspec.Struct):
    cells: list[_Cell]
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


def run(
    path: str, run_state: RunState, kernel_name: str | None, timeout: float | None, quiet: bool
) -> None:
    """Run the cells up to the first that fails, then have the kernel write its report."""
    notebook = _read(path)
    name = kernel_name or str(notebook.metadata.kernelspec.get("name") or "python3")
    cells = {
        number: cell
        for number, cell in enumerate(notebook.cells, 1)
        if cell.cell_type == "code" and "skip-execution" not in cell.metadata.tags
    }
    # With `disable=None` the bar shows on a terminal only.
    bar = tqdm(
        desc=clip(Path(path).name, 30),
        total=len(cells),
        unit="cell",
        leave=False,
        mininterval=0,
        disable=quiet or None,
    )
    with bar, started(name, Path(path).absolute().parent) as kernel:
        place, source, pace = "its start", "", Pace()
        remote = f"{_RUN_STATE}({run_state.folder!r})"
        try:
            if kernel.execute(_RUN_STATE).error:
                raise InputError(f"arraylens is not installed in the kernel {name!r}")
            for number, cell in cells.items():
                place, source = f"cell {number}", "".join(cell.source)
                pace.offer(functools.partial(kernel.execute, f"{remote}.checkpoint({place!r})"))
                if stop := _run_cell(kernel, place, source, cell.metadata.tags, timeout):
                    run_state.stopped(stop)
                    break
                bar.update()
            place, source = LAST_STEP, ""
            kernel.execute(f"{remote}.fulfil()")
        except KernelLostError as error:
            run_state.stopped(Stop(place, str(error), source))


def _read(path: str) -> _Notebook:
    try:
        return msgspec.convert(disk.parse_json(disk.read(path)), _Notebook)
    except msgspec.ValidationError as error:
        raise InputError(f"it is not a notebook of format 4: {error}") from None


def _run_cell(
    kernel: Kernel, place: str, source: str, tags: list[str], timeout: float | None
) -> Stop | None:
    outcome = kernel.execute(source, timeout, cell=True)
    if outcome.late:
        return Stop(place, f"ran for more than {timeout:g} s", source)
    if outcome.error and "raises-exception" not in tags:
        return Stop(place, f"raised {clip(outcome.error)}", source, outcome.message)
    return None
