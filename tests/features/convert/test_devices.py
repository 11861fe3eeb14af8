"""Routes across devices: planned from descriptors everywhere, and run where there is a GPU."""

import numpy as np
import pytest
import torch
from msgspec.structs import replace
from torch._subclasses.fake_tensor import FakeTensorMode

from arraylens import conversions, describe
from arraylens.features.convert.goals import Request
from arraylens.features.convert.suggest import planned

PLAIN = describe(np.ones((2, 3), "float32"))


def run(suggestion, x):
    scope = {"x": x}
    exec("\n".join(suggestion.imports), scope)
    return eval(suggestion.code, scope)


def on_gpu(library, **changes):
    return replace(PLAIN, library=library, device="cuda:0", **changes)


@pytest.mark.parametrize(
    ("found", "request_", "code", "copies"),
    [
        (PLAIN, ("torch", "half", "cuda"), "torch.from_numpy(x).to('cuda', torch.float16)", True),
        (
            replace(PLAIN, writeable=False),
            ("torch", None, "cuda:1"),
            "torch.tensor(x, device='cuda:1')",
            True,
        ),
        (PLAIN, ("cupy",), "cp.asarray(x)", True),
        (PLAIN, ("jax", None, "gpu"), "jax.device_put(jnp.array(x), jax.devices('cuda')[0])", True),
        (on_gpu("torch", requires_grad=True), ("numpy",), "x.detach().cpu().numpy()", True),
        (on_gpu("torch"), ("torch", None, "cuda"), "x", False),
        (on_gpu("torch", requires_grad=True), ("cupy",), "cp.from_dlpack(x.detach())", False),
        (on_gpu("torch"), ("jax",), "jnp.from_dlpack(x)", None),
        (on_gpu("cupy"), ("torch",), "torch.from_dlpack(x)", False),
        (
            on_gpu("cupy", strides=(-12, 4), order="reversed"),
            ("torch",),
            "torch.from_dlpack(x.copy())",
            True,
        ),
        (on_gpu("cupy"), ("polars",), "pl.DataFrame(x.get(), orient='row')", True),
        (on_gpu("cupy"), ("torch", None, "cpu"), "torch.from_dlpack(x).cpu()", True),
        (on_gpu("jax"), ("cupy",), "cp.from_dlpack(x)", False),
    ],
)
def test_the_route_between_devices(found, request_, code, copies):
    first = planned(found, Request(*request_), "x", {})[0]
    assert (first.code, first.copies) == (code, copies)


def test_a_fake_cuda_tensor_ends_where_it_is_said_to_and_its_values_stay_unknown():
    with FakeTensorMode():
        x = torch.ones(2, 3, device="cuda", dtype=torch.float64)
    first = conversions(x, dtype="bfloat16", device="cpu")[0]
    result = run(first, x)
    assert (str(result.device), result.dtype) == (first.device, torch.bfloat16)
    assert first.exact is None


@pytest.mark.gpu
@pytest.mark.parametrize("writeable", [True, False])
def test_an_array_goes_to_cuda_and_comes_back(writeable):
    x = np.array([0.5, 0.1])
    x.flags.writeable = writeable
    there = conversions(x, "torch", dtype="float32", device="cuda")[0]
    tensor = run(there, x).requires_grad_()
    assert (tensor.is_cuda, there.exact) == (True, False)
    for back in conversions(tensor, "numpy"):
        assert (run(back, tensor).tolist(), back.exact) == (x.astype("float32").tolist(), True)
    assert "changes 1 of 2" in conversions(tensor, dtype="float16")[0].losses[0]


@pytest.mark.gpu
def test_torch_and_cupy_share_a_buffer_through_dlpack():
    cupy = pytest.importorskip("cupy")
    tensor = torch.arange(4.0, device="cuda")
    array = run(conversions(tensor, "cupy")[0], tensor)
    assert isinstance(array, cupy.ndarray)
    assert array.data.ptr == tensor.data_ptr()
    assert run(conversions(array, "torch")[0], array).data_ptr() == tensor.data_ptr()
    for to in ("torch", "numpy", "list"):
        result = run(conversions(array[::-1], to)[0], array[::-1])
        assert list(map(float, result)) == [3, 2, 1, 0]
