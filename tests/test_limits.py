"""Each limit in docs/limits.md, tried far past it in a process with capped memory and CPU time."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

CAPPED = """
import os, resource
os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
import numpy as np, pytest
from arraylens import *

def listed(value):
    return Watcher({"x": value}).refresh().added["x"]

def nest(value, wrap, depth):
    for _ in range(depth):
        value = wrap(value)
    return value

def refused(message, call, *arguments):
    with pytest.raises(ValueError, match=message):
        call(*arguments)

terabyte = np.broadcast_to(np.float32(1), (2**19, 2**19))
"""

TRIALS = {
    "size": """
assert listed(terabyte).nbytes == scan(terabyte).size * 4 == 2**40
assert explain("x @ x + 1", {"x": terabyte}).result.nbytes == 2**40
assert conversions(terabyte, "numpy", order="C")[0].copies
assert memory({"x": terabyte}).buffers[0].nbytes == 4
""",
    "members": """
arrays = [np.zeros(1) for _ in range(50_000)]
assert (listed(arrays).sampled, describe(arrays).nbytes) == (True, 400_000)
assert memory({"x": [[array] * 30 for array in arrays]}).left_out
assert explain("np.array(x)", {"np": np, "x": [0.5] * 2_000_000}).unknown
""",
    "depth": """
for wrap in (lambda v: [v], lambda v: {"k": v}, lambda v: (v, v), lambda v: [v, np.zeros(1)]):
    deep = nest(np.zeros(2), wrap, 5000)
    assert listed(deep).error is describe(deep).error is None
    assert memory({"x": deep}).buffers
    assert report({"x": deep}).variables["x"].error is None
""",
    "expressions": """
names = {"x": np.zeros(2), "np": np}
refused("2,000 characters", explain, "x + " * 10**6 + "x", names)
refused("100", explain, "-" * 1000 + "x", names)
refused("2,000 characters", dtype, "f" * 10**6)
for source in ("9 ** 9 ** 9", "[0] * 10 ** 12", "1 << 10 ** 12", "'a' * 10 ** 12"):
    assert explain(source, names).unknown
assert explain("np.zeros((10 ** 6, 10 ** 6))", names).result.nbytes == 8 * 10**12
""",
    "reports": """
with open("huge.json", "wb") as file:
    file.truncate(2**33)
refused("256 MiB", load_report, "huge.json")
with open("deep.json", "w") as file:
    file.write("[" * 10**6)
refused("deep.json", load_report, "deep.json")
""",
}


@pytest.mark.parametrize("trial", TRIALS)
def test_input_past_a_limit_is_cheap(trial, tmp_path):
    command = [sys.executable, "-c", CAPPED + TRIALS[trial]]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
