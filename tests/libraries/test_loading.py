"""Each part of a library loads lazily, and one that fails costs only that library's values."""

import dataclasses
import subprocess
import sys

import pytest

from arraylens.libraries.library import Library
from arraylens.libraries.registry import LIBRARIES, library

PARTS = [field.name for field in dataclasses.fields(Library)]

QUESTIONS = """
import numpy as np, pandas as pd, torch
from numpy.typing import NDArray
import arraylens
from arraylens.features.values.find_nans import finding_nans
from arraylens.core.job import finish
from arraylens.shell.privacy.names import Names

def double(x: NDArray[np.float64]) -> NDArray[np.float64]: ...

x = np.array([1.0, np.nan])
own = {"x": x, "view": x[1:], "items": [1, 2], "np": np, "double": double}
theirs = {"t": torch.ones(3), "net": torch.nn.Linear(3, 2), "df": pd.DataFrame({"a": [1.0]})}
"""
CHECKS = """
for namespace in (own, own | theirs):
    memory = arraylens.memory(namespace)
    assert ("view", "x") in {tuple(sorted(buffer.holders)) for buffer in memory.buffers}
    assert namespace is not own or all("allocator of" in gap.message for gap in memory.left_out)
    report = arraylens.report(namespace)
    assert report.variables["x"].shape == report.variables["items"].shape == (2,)
    assert "x" in [one.path for one in finish(finding_nans(namespace, Names())).locations]
    for source in ("np.exp(x)", "double(x)"):
        assert arraylens.explain(source, namespace).result.dtype.name == "float64"
    assert arraylens.conversions(x, "list", namespace=namespace)[0].code == "x.tolist()"
for source in ("t + 1", "net(t)", "df + 1"):
    assert not arraylens.explain(source, theirs).error
print([gap.message for gap in memory.left_out], [d.error for d in report.variables.values()])
"""


def ask(breakage):
    code = f"{QUESTIONS}\n{breakage}\n{CHECKS}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", [name for name in LIBRARIES if name != "cupy"])
def test_every_declared_part_loads(name):
    assert any([getattr(library(name), part) is not None for part in PARTS])  # noqa: C419


def test_declaring_a_library_imports_none_of_its_parts():
    code = """
import sys
from arraylens.libraries.registry import library
for name in ("numpy", "torch", "pandas", "jax", "cupy"):
    library(name)
    assert not [m for m in sys.modules if m == name or m.startswith(f"arraylens.libraries.{name}.")]
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("breakage", "said"),
    [
        ("del torch._C._data_address", "_data_address"),
        ("del torch._C._is_cow_tensor", "t was left out"),
        ("del pd.core.dtypes.cast.find_common_type", "find_common_type"),
    ],
)
def test_a_private_name_that_is_gone_costs_only_its_librarys_values(breakage, said):
    assert said in ask(breakage)


def test_a_broken_tracer_costs_only_traces():
    assert ask("del torch._C._PreserveDispatchKeyGuard") == ask("")
