"""What is sent to a GPU, and what is answered without it. Fake CUDA tensors stand for its own."""

import itertools
import subprocess
import sys

import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.utils._pytree import tree_leaves

from arraylens import explain
from arraylens.features.explain.operations import functions_of
from arraylens.libraries.torch import devices
from arraylens.libraries.torch.tracing import kernels
from tests.features.explain import lookups
from tests.features.explain.oracle import error_of

aten = torch.ops.aten


def on_gpu(*shape, dtype=torch.float32):
    with FakeTensorMode():
        return torch.empty(shape, dtype=dtype, device="cuda:0")


def variables():
    return lookups.variables(lambda tensor: on_gpu(*tensor.shape, dtype=tensor.dtype))


@pytest.fixture
def sent(monkeypatch):
    """Makes cuda:0 count as in use, and lists the shapes of the stand-ins that are sent there."""
    shapes, full = [], torch.full

    def made(shape, *args, device, **keywords):
        if device == "cuda:0":
            shapes.append(shape)
        return full(shape, *args, **keywords)

    for module in (devices, kernels):
        monkeypatch.setattr(module, "for_stand_in", lambda device: device)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "full", made)
    return shapes


def test_a_device_that_is_out_of_reach_is_predicted_without_starting_it():
    with FakeTensorMode():
        on_gpu = torch.ones(2, 3, device="cuda:0")
    namespace = {"g": on_gpu, "c": torch.ones(3)}
    mixed = explain("g + c", namespace)
    assert mixed.error.type == "RuntimeError"
    assert mixed.error.cause == "g is on cuda:0, but c is on cpu."
    assert [hazard.code for hazard in mixed.hazards] == ["mixed-devices"]
    assert "g.cpu() + c" in [fix.fix for fix in mixed.fixes]
    beside_scalar = explain("g * c[0]", namespace)
    assert (beside_scalar.result.device, beside_scalar.hazards) == ("cuda:0", ())
    assert "kernels" in beside_scalar.assumes[0]
    for source, device, dtype, memory in (
        ("g.cpu()", "cpu", "float32", "copy"),
        ("g.to('cuda:0')", "cuda:0", "float32", "same"),
        ("c.double().to(g)", "cuda:0", "float32", "copy"),
    ):
        step = explain(source, namespace).steps[-1]
        assert (step.result.device, step.result.dtype.name, step.memory) == (device, dtype, memory)
    assert explain("g.numpy()", namespace).error.type == "TypeError"
    assert not torch.cuda.is_initialized()


@pytest.mark.parametrize(
    ("dtype", "source", "asks_gpu"),
    [
        (torch.float32, "((g - g.mean(0)) @ g.T).relu().view(-1)[::2]", False),
        (torch.bfloat16, "g.T.reshape(-1)[1:]", False),
        (torch.bfloat16, "g * g", True),
        (torch.int64, "g @ g.T", True),
        (torch.float32, "g & g", True),
    ],
)
def test_a_gpu_in_use_is_asked_only_what_it_may_answer_otherwise(sent, dtype, source, asks_gpu):
    found = explain(source, {"g": on_gpu(2, 3, dtype=dtype)})
    assert bool(sent) == asks_gpu
    assert asks_gpu or (found.result.device, found.assumes) == ("cuda:0", ())


@pytest.mark.parametrize("source", lookups.ASSERTING + lookups.HARMLESS)
def test_a_lookup_is_answered_as_on_the_cpu_and_nothing_is_sent(sent, source):
    found, expected = explain(source, variables()), explain(source, lookups.variables(torch.clone))
    assert sent == []
    assert (found.unknown, found.error and found.error.type) == (
        expected.unknown,
        expected.error and expected.error.type,
    )
    if expected.result:
        assert (found.result.dtype, found.result.shape, found.result.device) == (
            expected.result.dtype,
            expected.result.shape,
            "cuda:0",
        )


def test_a_listed_index_out_of_range_is_said_to_assert(sent):
    outside = "Axis 0 of x has length 4, so it has no index 9."
    assert explain("x[9]", variables()).error.cause == outside
    assert explain("x[[0, 9]]", variables()).error.cause == (
        f"{outside} On cuda:0 this can be a device-side assert, "
        "after which the kernel must be restarted."
    )


@pytest.mark.parametrize(("source", "fix"), lookups.MIXED.items())
def test_a_lookup_across_devices_is_refused_and_fixed(sent, source, fix):
    found = explain(source, variables())
    assert found.error.type == "RuntimeError"
    assert "is on cpu" in found.error.cause
    assert fix in [offered.fix for offered in found.fixes]
    assert sent == []


def test_a_loss_under_autocast_is_not_guessed(sent):
    with torch.autocast("cpu"):
        assert "autocast" in explain("F.cross_entropy(x, ids)", variables()).unknown


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_no_function_that_checks_values_is_sent(sent, dtype):
    """One that takes ones on the CPU, but raises for other values, would assert on a GPU."""

    def filled(value):
        tensors = {"x": torch.ones(3, 3, dtype=dtype), "i": torch.ones(3, 3).long()}
        return {"v": tensors["i"][0] * value} | {k: t * value for k, t in tensors.items()}

    forms = ("v", "x, x", "x, i", "x, v", "v, x", "v, 3", "x, 0, i", "x, 0, v", "x, 0, i, x")
    fakes = {name: on_gpu(*t.shape, dtype=t.dtype) for name, t in filled(1).items()}
    checking = set()
    for (name, function), form in itertools.product(functions_of("torch").values(), forms):
        source, scope = f"f({form})", {"f": function}
        if not error_of(source, scope | filled(1)) and error_of(source, scope | filled(-99)):
            checking.add(name)
            explain(source, scope | fakes)
            assert sent == [], f"{name}({form})"
    assert checking >= {"binary_cross_entropy", "bincount", "embedding", "gather", "nll_loss"}


@pytest.mark.parametrize(
    ("operator", "arguments", "asks_gpu"),
    [
        (aten.mm.default, "x, x", True),
        (aten.add.Tensor, "x, x", True),
        (aten.mm.default, "x, none", False),
        (aten.embedding.default, "x, ids", False),
        (aten.embedding.default, "none, ids", False),
        (aten.index.Tensor, "x, [ids]", False),
        (aten.index_select.default, "x, 0, ids", False),
        (aten.nll_loss_forward.default, "x, ids, None, 1, -100", False),
        (aten.binary_cross_entropy.default, "x, x", False),
    ],
    ids=str,
)
def test_a_trace_sends_only_kernels_that_cannot_assert(sent, operator, arguments, asks_gpu):
    given = eval(arguments, variables())
    kernels.check(operator, given, {}, [t for t in tree_leaves(given) if torch.is_tensor(t)])
    assert bool(sent) == asks_gpu


def test_a_trace_still_refuses_a_lookup_over_its_dtypes_and_devices(sent):
    x, ids, host_ids = map(variables().get, ("x", "ids", "host_ids"))
    assert kernels.check(aten.embedding.default, (x, ids), {}, [x, ids]) == torch.float32
    with pytest.raises(RuntimeError, match="scalar types"):
        kernels.check(aten.embedding.default, (x, x), {}, [x])
    with pytest.raises(RuntimeError, match="two devices"):
        kernels.check(aten.embedding.default, (x, host_ids), {}, [x, host_ids])


def test_explaining_starts_none_of_jaxs_devices():
    code = """if True:
        import jax, jax.numpy as jnp, numpy as np, pandas as pd
        from arraylens import explain
        a, s = np.ones(2), pd.Series([1.0])
        print(explain("jnp.sum(a)", globals()).result.dtype)
        print(explain("jnp.asarray(s)", globals()).unknown)
        print(jax._src.xla_bridge.backends_are_initialized())"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).splitlines() == [
        "float32",
        "Making a first JAX array would start JAX's devices.",
        "False",
    ]
