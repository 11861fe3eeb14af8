"""Each feature through the magic and the panel, against its own Python call."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import arraylens
from benchmarks.doors import magic_call, panel_call
from benchmarks.timing import Ratio, seconds

# The Python call, the magic's line, and the panel's request.
FEATURES = {
    "describe": ("describe(df)", "df", "describe.details", {"path": "df"}),
    "dtype": ("dtype(kind).to_dict()", "kind", "describe.dtype", {"path": "kind"}),
    "explain": ("explain('x.T @ x', ns)", "x.T @ x", "explain.expression", {"source": "x.T @ x"}),
    "trace": (
        "explain('net(t)', ns)",
        "net(t)",
        "explain.expression",
        {"source": "net(t)", "trace": True},
    ),
    "scan": ("scan(df)", "-v df", "values.statistics", {"path": "df"}),
    "convert": (
        "conversions(x, 'torch', dtype='float32')",
        "x --to torch --dtype float32",
        "convert.suggest",
        {"path": "x", "to": "torch", "dtype": "float32", "read": True},
    ),
    "memory": ("memory(ns)", "--memory", "memory.overview", {}),
    "report": (
        "report(ns).save(path)",
        "-o {path}",
        "report.render",
        {"suffix": ".json", "scope": {}},
    ),
}


def namespace(rows: int, width: int) -> dict[str, object]:
    """A frame, an array, a tensor and a model, all of one scale."""
    x = np.random.default_rng(1).gamma(2, size=(rows, width))
    net = torch.nn.Sequential(*(torch.nn.Linear(width, width) for _ in range(width)))
    return {
        "x": x,
        "df": pd.DataFrame(x),
        "t": torch.tensor(x).float(),
        "net": net,
        "kind": np.float16,
    }


def measure() -> Iterator[Ratio]:
    """Both doors, on a small namespace and a large one."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        for size, ns in (("small", namespace(50, 6)), ("large", namespace(300_000, 60))):
            scope = (
                {name: getattr(arraylens, name) for name in arraylens.__all__}
                | ns
                | {"ns": ns, "path": path}
            )
            for feature, (call, line, method, params) in FEATURES.items():
                own = seconds(partial(eval, compile(call, feature, "eval"), scope), 0.2)
                doors = {
                    "magic": magic_call(ns, line.format(path=path)),
                    "panel": panel_call(ns, method, **params),
                }
                for door, timed in doors.items():
                    yield Ratio(f"{feature}, {size}, {door}", "the call", seconds(timed, 0.2), own)
