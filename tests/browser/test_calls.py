from playwright.sync_api import expect

SETUP = """
import torch
from unittest import mock
from torch import nn, Tensor
from jaxtyping import Float32
from arraylens.libraries.torch import tracing
traces = tracing.trace = mock.Mock(wraps=tracing.trace)
net = nn.Sequential(nn.Conv2d(3, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 30 * 30, 10))
batch = torch.ones(64, 3, 32, 32).double()
def pool(x: Float32[Tensor, "n c h w"], scale: int = 2) -> Float32[Tensor, "n c"]: ...
"""


def test_a_function_is_checked_as_you_type_and_a_model_is_traced_on_a_press(lab):
    lab.open()
    lab.run(SETUP)
    expect(lab.row("batch")).to_be_visible()
    lab.tab("Explain")
    source = lab.sidebar.get_by_role("combobox", name="Expression to explain")
    source.fill("pool(batch)")
    expect(lab.sidebar.get_by_text("pool(batch.float())")).to_be_visible()

    source.fill("net(batch)")
    button = lab.sidebar.get_by_role("button", name="Trace the model")
    expect(button).to_be_visible()
    lab.run("assert not traces.called")
    button.press("Enter")
    expect(lab.sidebar.get_by_text("net(batch.float())")).to_be_visible()
    expect(lab.sidebar.get_by_role("list", name="Layers")).to_contain_text("Conv2d")

    lab.run("traces.reset_mock(); batch = batch.float()")
    expect(lab.sidebar.get_by_text("A cell has run since.")).to_be_visible()
    lab.run("assert not traces.called")
    lab.sidebar.get_by_role("button", name="Trace again").click()
    expect(lab.sidebar.locator(".explained-result")).to_contain_text("float32[64, 10]")
    expect(lab.sidebar.get_by_role("list", name="Layers").get_by_role("listitem")).to_have_count(5)

    source.press("End")
    source.press_sequentially(".sum()")
    expect(button).to_be_visible()
    lab.run("assert traces.call_count == 1")


def test_the_banner_traces_for_a_fix_on_a_press(lab):
    lab.open()
    lab.run(SETUP)
    lab.run("pixels = batch.float().permute(0, 2, 3, 1); net(pixels)", fails=True)
    banner = lab.sidebar.get_by_role("region", name="The last error")
    banner.get_by_role("button", name="Trace the model for a fix").click()
    expect(banner).to_contain_text("net(pixels.permute(0, 3, 1, 2))")
    expect(banner.get_by_role("button", name="Trace the model for a fix")).to_have_count(0)
