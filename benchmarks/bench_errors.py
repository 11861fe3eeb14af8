"""The longest that the error banner holds a new kernel, against the 0.2 s that it may take."""

import contextlib
import io
import json
import subprocess
import sys
import time
from collections.abc import Iterator

from IPython.core.interactiveshell import InteractiveShell

from arraylens.jupyter.session import Session
from benchmarks.timing import Ratio

BUDGET = 0.2

CASES = {
    "NumPy": ("import numpy as np; a = np.ones((3, 4))", "a @ a"),
    "pandas": (
        "import pandas as pd; df = pd.DataFrame(0.0, range(400_000), range(30))",
        "df + [1]",
    ),
    "JAX": ("import jax.numpy as jnp; a = jnp.ones((3, 4))", "a + a.T"),
    "a torch layer": (
        "import torch; m, x = torch.nn.TransformerEncoderLayer(8, 2), torch.ones(4, 8).double()",
        "m(x)",
    ),
    "BERT": (
        "import torch, transformers as t; m = t.BertModel(t.BertConfig(num_hidden_layers=2))",
        "m(torch.ones(1, 600).long())",
    ),
}


def longest_slice(setup: str, cell: str) -> float:
    """The seconds for the slowest of the messages that fetch the banner."""
    shell, sent = InteractiveShell.instance(), []
    shell.run_cell(setup)
    session = Session(shell.user_ns, sent.append)
    with contextlib.redirect_stdout(io.StringIO()):
        shell.run_cell(cell)
    message, times = {"type": "call", "id": "1", "method": "errors.failure", "params": {}}, []
    while not sent or json.loads(sent[-1])["type"] == "progress":
        start = time.perf_counter()
        session.receive(message)
        times.append(time.perf_counter() - start)
        message = {"type": "resume", "id": "1"}
    assert json.loads(sent[-1])["result"]["blocks"]
    return max(times)


def measure() -> Iterator[Ratio]:
    """Each case in a process of its own, since the first answer is the slowest."""
    for name in CASES:
        done = subprocess.run(
            [sys.executable, "-m", __name__, name], capture_output=True, check=True
        )
        yield Ratio(f"the banner for {name}", "its budget", float(done.stdout), BUDGET, 1)


if __name__ == "__main__":
    print(longest_slice(*CASES[sys.argv[1]]))
