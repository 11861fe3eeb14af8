"""The differential tests again, on CUDA."""

import itertools
import random
import re

import pytest

from arraylens import explain
from arraylens.features.explain.operations import functions_of
from tests.features.explain.oracle import Tally, error_of

torch = pytest.importorskip("torch")
generate = pytest.importorskip("tests.features.explain.generate")
lookups = pytest.importorskip("tests.features.explain.lookups")

pytestmark = pytest.mark.gpu

NAMES = ("bool", "uint8", "int8", "int32", "int64", "float16", "float32", "float64", "complex64")
FORMS = ("x + y", "x / y", "x - y[0]", "x @ y", "x < y", "x & y", "x *= y")


def test_every_pair_of_dtypes_in_torch():
    tally = Tally()
    for a, b, source in itertools.product((*NAMES, "bfloat16"), (*NAMES, "bfloat16"), FORMS):
        x = torch.ones(4, 5, dtype=getattr(torch, a), device="cuda")
        tally.check(source, {"x": x, "y": torch.ones(5, dtype=getattr(torch, b), device="cuda")})
    tally.settle(answered=1)


def check(tally, source, on_gpu, on_cpu):
    """Explain a line on the GPU. If running it there would assert, the CPU gives the real error."""
    asserts = re.search(
        "index.* out of range|out of bounds|Class values|between 0", str(error_of(source, on_cpu))
    )
    tally.check(source, on_gpu, on_cpu if asserts else on_gpu)
    torch.cuda.synchronize()


@pytest.mark.parametrize("part", range(4))
def test_random_expressions_in_torch(part):
    tally = Tally()
    for seed in range(part, 3000, 4):
        (source, on_gpu), (_, on_cpu) = (
            generate.case(random.Random(seed), "torch", torch, device) for device in ("cuda", "cpu")
        )
        check(tally, source, on_gpu, on_cpu)
    tally.settle()


@pytest.mark.parametrize("dtype", ["int64", "float16", "float32"])
def test_every_allowed_function(dtype):
    def variables(device):
        x, i = torch.ones(4, 4, dtype=getattr(torch, dtype)), torch.ones(4, 4).long()
        return {"x": x.to(device), "i": i.to(device), "v": i[0].to(device), "host": x}

    forms = ("x", "x, x", "x, 1", "x, v", "v, x", "x, 0, i", "x, host", "host, x", "host, 0, i")
    tally = Tally()
    for (name, function), form in itertools.product(functions_of("torch").values(), forms):
        scope = {name: function}
        check(tally, f"{name}({form})", scope | variables("cuda"), scope | variables("cpu"))
    tally.settle(answered=0.8)  # for many of them, these arguments make no sense


def test_explaining_a_line_that_would_assert_sends_nothing():
    namespace = lookups.variables(torch.Tensor.cuda)
    before = torch.cuda.memory_stats()["allocation.all.allocated"]
    for source in lookups.ASSERTING:
        explain(source, namespace)
    assert torch.cuda.memory_stats()["allocation.all.allocated"] == before
    assert namespace["x"].sum().item() == 48


def test_tracing_a_model_that_would_assert_leaves_the_context_alive():
    namespace = lookups.variables(torch.Tensor.cuda) | {
        "table": torch.nn.Embedding(3, 2).cuda(),
        "empty_table": torch.nn.Embedding(0, 2).cuda(),
        "nll": torch.nn.NLLLoss(),
        "bce": torch.nn.BCELoss(),
    }
    for source in (
        "table(far)",
        "empty_table(ids)",
        "nll(x, far)",
        "nll(x[:, :0], ids)",
        "bce(x, x)",
    ):
        explain(source, namespace)
        assert namespace["x"].sum().item() == 48


def test_lookups_on_one_device_and_across_two():
    tally = Tally()
    for source in (*lookups.HARMLESS, *lookups.MIXED, *lookups.MIXED.values(), "array[ids]"):
        tally.check(source, lookups.variables(torch.Tensor.cuda))
    tally.settle(answered=1)


def test_moves_and_mixed_devices():
    namespace, tally = {"x": torch.ones(3, device="cuda"), "y": torch.ones(3)}, Tally()
    for source in ("x + y", "x + y[0]", "x.cpu()", "y.cuda() * x", "y.to(x)", "x.numpy()"):
        tally.check(source, namespace)
    tally.settle(answered=1)
    assert explain("x + y", namespace).fixes[0].fix == "x + y.to('cuda:0')"


@pytest.mark.parametrize("part", range(6))
def test_random_expressions_in_cupy(part):
    cupy, seeded, tally = pytest.importorskip("cupy"), random.Random(part), Tally()
    for _ in range(80):
        tally.check(*generate.case(seeded, "cupy", cupy))
        cupy.cuda.Device().synchronize()
    tally.settle(answered=0.8)  # with no CuPy array among its operands, a call is not predicted


def test_cupy_wraps_an_index_but_is_never_given_one_for_an_empty_axis():
    cupy = pytest.importorskip("cupy")
    namespace, tally = {"x": cupy.ones((4, 6)), "none": cupy.ones((0, 6))}, Tally()
    for source in ("x[[0, 9]]", "x[[0, -9], [9, 0]] = 2", "x[9]", "none[:, 1:]"):
        tally.check(source, namespace)
    tally.settle(answered=1)
    assert "empty array" in explain("none[[9]] = 2", namespace).unknown
    cupy.cuda.Device().synchronize()
