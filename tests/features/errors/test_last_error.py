"""The banner and `%describe --error`, in a real shell."""

import gc
import sys

import pytest

from tests.features.explain.test_shell import SETUP


@pytest.fixture(autouse=True)
def _variables(shell):
    shell.run(SETUP)


def fixes(blocks):
    return [block["text"] for block in blocks if block["type"] == "code" and "runs" not in block]


@pytest.mark.parametrize(
    ("setup", "cell", "said", "fix"),
    [
        ("", "y = 2 * (x @ w.T)", "has length 30", None),
        ("", "y = 1 + t.t().view(-1)", "cannot be merged", "y = 1 + t.t().reshape(-1)"),
        ("n = np.arange(3)", "n /= 2", "does not fit the int64 of n", "n = n / 2"),
        ("", "x[0] = w[0]", "w[0] is float32[10]", None),
        (
            "net = nn.Linear(5, 2)",
            "y = net(t)",
            "input is float64, but self.weight is float32.",
            "y = net(t.float())",
        ),
        (
            "net = nn.Sequential(nn.Flatten(), nn.Linear(5, 2))",
            "y = net(t * 2)",
            "Linear.forward",
            "y = net((t * 2).float())",
        ),
        ("net = nn.Conv1d(8, 2, 1)", "net(t)", "weight is float32", "net(t.float())"),
        ("net = nn.LSTM(5, 2)", "y, _ = net(t)", "float64", "y, _ = net(t.float())"),
        (
            "labels = torch.zeros(8, dtype=torch.int32)",
            "nn.functional.cross_entropy(t, labels)",
            "labels is int32, but positions and classes are int64.",
            "nn.functional.cross_entropy(t, labels.long())",
        ),
        ("net = nn.Conv1d(5, 2, 1)", "net(t.float())", "float32[8, 5]", "net(t.float().T)"),
        ("", "t.long().mean()", "int64", "t.long().float().mean()"),
        ("t.requires_grad_()", "t.numpy()", "t requires grad", "t.detach().numpy()"),
        (
            "import pandas as pd; df = pd.DataFrame({'a': [1], 'b': pd.Categorical([1])})",
            "df.mean()",
            "a frame of",
            "df.mean(numeric_only=True)",
        ),
        (
            "from helpers import mix; u = torch.ones(5)",
            "mix(t, u)",
            "inside mix",
            "mix(t.float(), u)",
        ),
    ],
)
def test_the_last_error_is_explained_with_a_fix_that_runs(
    shell, panel, tmp_path, monkeypatch, setup, cell, said, fix
):
    (tmp_path / "helpers.py").write_text("def mix(a, b):\n    return a @ b\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "helpers", raising=False)
    shell.run(setup)
    error = shell.run(cell, fails=True).error_in_exec
    banner = panel.call("errors.failure")
    if banner.get("traceable"):
        banner = panel.call("errors.failure", trace=True)
    assert (banner["type"], banner["place"]) == (type(error).__name__, "line 1")
    assert said in shell.describe("--error")
    assert sys.last_value is error
    offered = fixes(banner["blocks"])
    assert fix is None or offered[0] == fix
    for code in offered:
        shell.run(code)


def test_the_magic_traces_a_users_forward_to_find_a_fix(shell, panel):
    shell.run("class Note(nn.Module):\n    def forward(self, x): return seen.append(x) or x")
    shell.run("net, seen = nn.Sequential(Note(), nn.LSTM(5, 2)), []")
    shell.run("net(t)", fails=True)
    assert fixes(panel.call("errors.failure")["blocks"]) == []
    assert "net(t.float())" in shell.describe("--error")
    assert len(shell.ns["seen"]) == 1


def test_the_statement_that_raised_is_blamed_on_a_line_of_several(shell, panel):
    shell.run("a = t + 1; b = t @ t; c = t - 1", fails=True)
    assert panel.call("errors.failure")["code"] == "b = t @ t"


def test_a_cast_that_would_not_be_enough_is_not_offered(shell, panel):
    shell.run("net = nn.Linear(7, 2)")
    shell.run("net(t)", fails=True)
    assert fixes(panel.call("errors.failure")["blocks"]) == []


def test_an_error_in_a_function_points_at_the_users_own_line(shell):
    shell.run("def step(batch):\n    net = nn.Linear(5, 2)\n    return net(batch).sum()")
    shell.run("step(t)", fails=True)
    text = shell.describe("--error")
    assert text.startswith("return net(batch).sum()  line 3 of step")
    assert "net(batch.float())" in text


@pytest.mark.parametrize("cell", ["1 / 0", "x +", "state['nothing']", "len(x, x)"])
def test_other_errors_get_no_banner(shell, panel, cell):
    shell.run(cell, fails=True)
    assert panel.call("errors.failure") == {}
    assert "No dtype, shape, stride or device was found" in shell.describe("--error")


def test_a_diagnosis_keeps_no_frame_alive(shell, panel):
    shell.run("def step():\n    big = x + 1\n    kept.append(weakref.ref(big))\n    big @ big")
    shell.run("import weakref; kept = []; step()", fails=True)
    assert panel.call("errors.failure")["code"] == "big @ big"
    shell.describe("--error")
    (alive,) = shell.ns["kept"]
    assert alive() is not None
    # A later error takes the place of the traceback that IPython itself keeps.
    shell.run("1 / 0", fails=True)
    gc.collect()
    assert alive() is None
