"""The magic, the last error, and the panel's calls, in a real shell."""

import numpy as np
import pytest
from IPython.core.error import UsageError

from arraylens import explain

SETUP = """
import numpy as np, torch
from torch import nn
x, mean, w = np.ones((64, 30), 'float32'), np.ones(30), np.ones((30, 10), 'float32')
t = torch.ones(8, 5, dtype=torch.float64)
state = {'weight': w}
"""


@pytest.fixture(autouse=True)
def _variables(shell):
    shell.run(SETUP)


def test_the_magic_explains_each_step_of_an_expression(shell):
    text = shell.describe("(x - mean) @ w")
    assert text == repr(explain("(x - mean) @ w"))
    assert "x - mean  float64[64, 30]  15 KiB new" in text
    assert "⚠ x is widened from float32 to float64" in text
    assert "(x - mean.astype('float32')) @ w" in text


def test_the_magic_takes_statements_and_indexing_and_changes_nothing(shell):
    assert "which stays float32" in shell.describe("x += 1")
    assert shell.ns["x"][0, 0] == 1
    both = shell.describe("x[0] x.T")
    assert "x[0]  float32[30]" in both
    assert "x.T  float32[30, 64]" in both


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("state['wieght']", "Did you mean 'weight'"),
        ("x.shpe", "Did you mean 'shape'"),
        ("x + maen", "Did you mean 'mean'"),
        ("--run", "needs an expression"),
        ("--error", "No cell has failed"),
    ],
)
def test_a_mistake_gets_one_line(shell, line, message):
    with pytest.raises(UsageError, match=message):
        shell.describe(line)


def test_a_dtype_gets_its_own_card(shell):
    assert "65504" in shell.describe("torch.float16").replace(",", "")


def test_run_evaluates_what_is_unknown(shell):
    assert "Unknown. np.ediff1d is not an operation" in shell.describe("np.ediff1d(x)")
    assert shell.describe("--run np.ediff1d(x)").startswith("np.ediff1d(x)  float32[1919]")
    shell.describe("--run x += 1")
    assert shell.ns["x"][0, 0] == 2


def test_source_stays_text_in_html(shell):
    shell.run("state['<b>'] = x")
    assert "<b>" not in shell.describe("state['<b>'] + 1", "text/html")


def test_the_explain_tab_gets_steps_or_the_problem_with_half_typed_source(panel):
    explained = panel.call("explain.expression", source="x.T @ x")
    assert explained["result"] == "float32[30, 30]"
    assert [step["source"] for step in explained["steps"]] == ["x.T", "x.T @ x"]
    assert "not valid Python" in panel.call("explain.expression", source="x @")["problem"]


def test_completions_offer_what_can_be_explained(shell, panel):
    shell.run("net = nn.Linear(5, 2)")

    def names(base):
        return set(panel.call("explain.completions", base=base)["names"])

    assert {"reshape", "T", "shape"} <= names("(x + 1)")
    assert {"einsum", "float32"} <= names("np")
    assert "tofile" not in names("x")
    assert names("net") == {"weight", "bias"}
    assert names("nothing") == set()


def test_the_promote_tab_gets_each_operator_the_libraries_and_the_table(panel):
    rows = {
        row["op"]: row for row in panel.call("explain.operators", path="x", other="mean")["rows"]
    }
    assert (rows["+"]["gives"], rows["@"]["gives"]) == ("float64[64, 30]", "float64[64]")
    assert "widened" in rows["+"]["hazard"]
    assert (rows["&"]["gives"], rows["&"]["raises"]) == ("TypeError", True)
    assert "Did you mean" in panel.call("explain.operators", path="x", other="maen")["problem"]
    beside = panel.call("explain.libraries", path="x", other="mean.sum()", op="+", everything=True)
    assert [(row["library"], row["gives"]) for row in beside["rows"][:2]] == [
        ("NumPy", str((np.ones(2, "float32") + np.float64(1)).dtype)),
        ("torch", "float32"),
    ]
    assert panel.call("explain.table", path="t")["labels"] == ["f32", "f64"]
