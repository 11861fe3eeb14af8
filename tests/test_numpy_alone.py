"""Everything that needs no optional library works where only the dependencies are installed."""

import subprocess

from tests.support.environments import with_only_the_dependencies

SCRIPT = """
import importlib.util, numpy as np
assert not any(map(importlib.util.find_spec, ("torch", "pandas", "jupyterlab", "ml_dtypes")))
from arraylens import *
x = np.arange(6.0).reshape(2, 3).T
assert describe([x, x]).shape == (2, 3, 2)
assert dtype("bf16").equivalents["torch"] == "torch.bfloat16"
assert explain("x @ x", globals()).error.type == "ValueError"
assert "float64" in repr(promote(x, "float32"))
assert conversions(x, "numpy", dtype="float32")[0].exact
assert (scan(x).max, memory(globals()).buffers[0].nbytes) == (5, 48)
report(globals()).save("report.json")
assert not diff(load_report("report.json"), report(globals()))
try:
    conversions(x, "torch")
except ValueError as error:
    print(error)
"""


def test_the_library_with_numpy_alone(tmp_path):
    python = with_only_the_dependencies(tmp_path / "environment")
    said = subprocess.check_output([python, "-c", SCRIPT], cwd=tmp_path, text=True)
    assert "pip install torch" in said
