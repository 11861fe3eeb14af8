"""The magic traces a model. The panel does so only when its button asks."""

import json
from unittest import mock

import pytest

from arraylens import explain
from arraylens.libraries.torch import tracing

SETUP = """
import torch
from jaxtyping import Float
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.ModuleDict({"<b>": torch.nn.Linear(3, 2)})
    def forward(self, x):
        return self.layers["<b>"](x)
def double(x: Float[torch.Tensor, "n 3"]) -> Float[torch.Tensor, "n 6"]: ...
net, x = Net(), torch.ones(4, 3)
"""


@pytest.fixture
def runs(shell, monkeypatch):
    """The number of traces so far."""
    shell.run(SETUP)
    spy = mock.Mock(wraps=tracing.trace)
    monkeypatch.setattr(tracing, "trace", spy)
    return lambda: spy.call_count


def test_the_magic_lists_the_layers_as_text(shell, runs):
    assert "net.layers['<b>']  Linear  float32[4, 2]  32 B" in shell.describe("net(x)")
    assert runs() == 1
    assert "<b>" not in shell.describe("net(x)", "text/html")
    assert "Tensor Float[n, 3]" in shell.describe("double")
    assert "Float[4, 6]" in shell.describe("double(x)")
    assert json.dumps(explain("net(x)").to_dict(), allow_nan=False)


def test_nothing_but_the_button_runs_a_model_from_the_panel(shell, panel, runs):
    assert panel.call("explain.expression", source="net(x * 2).sum()")["traceable"]
    panel.call("explain.completions", base="net(x)")
    panel.call("explain.operators", path="x", other="net(x)")
    panel.call("explain.libraries", path="x", other="net(x)", op="+", everything=False)
    assert explain("net(x)", trace=False).unknown
    assert runs() == 0
    shell.run("net(x.double())", fails=True)
    assert panel.call("errors.failure")["blocks"]
    assert runs() == 0
    traced = panel.call("explain.expression", source="net(x)", trace=True)
    assert [layer["path"] for layer in traced["steps"][0]["layers"]] == ["net.layers['<b>']", "net"]


def test_the_banner_traces_for_a_fix_only_when_its_button_asks(shell, panel, runs):
    shell.run("embed, ids = torch.nn.Embedding(9, 2), torch.ones(2, 5)")
    shell.run("embed(ids)", fails=True)
    assert panel.call("errors.failure")["traceable"]
    assert runs() == 0
    traced = panel.call("errors.failure", trace=True)
    assert "embed(ids.long())" in json.dumps(traced["blocks"])
    assert "traceable" not in traced


def test_the_panel_checks_a_function_as_you_type_and_shows_its_signature(panel, runs):
    assert panel.call("explain.expression", source="double(x)")["result"] == "Float[4, 6]"
    assert "tensor x" in json.dumps(panel.call("describe.details", path="double"))


@pytest.mark.parametrize(
    ("cell", "fix"),
    [
        ("F.cross_entropy(scores, ids)", "F.cross_entropy(scores.movedim(-1, 1), ids)"),
        ("embed(ids.float())", "embed(ids.long())"),
        ("linear(x.double())", "linear(x.float())"),
    ],
)
def test_a_failed_call_gets_a_fix_that_runs(shell, runs, cell, fix):
    shell.run("F = torch.nn.functional")
    shell.run("embed, linear = torch.nn.Embedding(9, 2), torch.nn.Linear(3, 2)")
    shell.run("scores, ids = torch.ones(2, 5, 9), torch.ones(2, 5).long()")
    shell.run(cell, fails=True)
    assert fix in shell.describe("--error")
    shell.run(fix)
