"""`python -m benchmarks [name ...]` prints each benchmark's ratios as a Markdown table."""

import importlib
import pkgutil
import subprocess
import sys

import benchmarks
from benchmarks.timing import Ratio


def duration(seconds: float) -> str:
    """A time to three figures, in a unit that suits it."""
    unit, scale = next(
        (u, s) for u, s in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if seconds >= s or u == "µs"
    )
    return f"{seconds / scale:.3g} {unit}"


def line(found: Ratio) -> str:
    """One row of the table."""
    ratio = found.theirs / found.ours
    target = "" if found.target is None else f"{found.target:.3g}x"
    if found.target is not None and ratio < found.target:
        target += ", **missed**"
    times = f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x"
    cells = (found.task, duration(found.ours), found.peer, duration(found.theirs), times, target)
    return f"| {' | '.join(cells)} |"


def main(names: list[str]) -> None:
    """Run one benchmark here, or several in a process each."""
    if len(names) == 1:
        print(f"\n{names[0]}\n\n| Task | arraylens | Against | Its time | Ratio | Target |")
        print("|---|--:|---|--:|--:|--:|")
        for found in importlib.import_module(f"benchmarks.bench_{names[0]}").measure():
            print(line(found), flush=True)
        return
    modules = (module.name for module in pkgutil.iter_modules(benchmarks.__path__))
    for name in names or [m.removeprefix("bench_") for m in modules if m.startswith("bench_")]:
        subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
