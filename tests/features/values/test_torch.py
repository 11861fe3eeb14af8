"""`scan` on tensors. The device's arithmetic is run on the CPU here, and on CUDA in test_gpu.py."""

import warnings

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from torch._subclasses import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode

from arraylens import scan
from arraylens.core.errors import InputError
from arraylens.core.job import finish
from arraylens.features.values.stats import scan_source
from arraylens.libraries.common.reading import reader_of
from arraylens.libraries.torch.values import on_device
from tests.features.values.oracle import check

ARRAYS = hnp.arrays(
    st.sampled_from(["?", "i1", "u1", "u2", "i4", "u4", "i8", "f2", "f4", "f8"]),
    hnp.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=5),
)


def scan_with_torch(tensor):
    return finish(scan_source(on_device(reader_of(tensor), tensor)))


def quietly(make):
    with warnings.catch_warnings(action="ignore"):
        return make()


@given(ARRAYS, st.data())
def test_both_calculators_are_right_on_any_layout(tiny_blocks, array, data):
    order = data.draw(st.permutations(range(array.ndim)))
    tensor = torch.tensor(array).permute(order).expand(2, *array.transpose(order).shape)
    dense = np.stack([array.transpose(order)] * 2)
    host, device = scan(tensor), scan_with_torch(tensor)
    check(host, dense)
    check(device, dense)
    assert host.narrowest == device.narrowest


@pytest.mark.parametrize("scanner", [scan, scan_with_torch])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2])
def test_floats_that_numpy_lacks(scanner, dtype):
    values = [[0.5, -2.0], [float("nan"), 0.0]]
    check(scanner(torch.tensor(values).to(dtype)), values)


@pytest.mark.parametrize("scanner", [scan, scan_with_torch])
def test_conjugate_and_negative_bits_are_honoured(scanner):
    conjugate = torch.tensor([1 + 2j, 3 + 4j]).conj()
    assert scanner(conjugate).mean == 2 - 3j
    check(scanner(conjugate.imag), [-2.0, -4.0])


def test_bfloat16_is_offered_for_tensors_only():
    values = np.array([2.0**100, 1.5], "f4")
    assert scan(torch.tensor(values)).narrowest.name == "bfloat16"
    assert scan(values).narrowest.name == "float32"


def test_quantized_tensors_give_the_numbers_they_stand_for(tiny_blocks):
    values = torch.linspace(-3, 3, 24).reshape(3, 8)
    scales, zeros = torch.tensor([0.1, 0.2, 0.3]), torch.tensor([0, 1, 2])
    for tensor in (
        quietly(lambda: torch.quantize_per_tensor(values, 0.1, 10, torch.quint8)).T,
        quietly(lambda: torch.quantize_per_channel(values, scales, zeros, 0, torch.qint8)),
    ):
        check(scan(tensor), tensor.dequantize().tolist())


@pytest.mark.parametrize(
    "sparsify",
    [
        torch.Tensor.to_sparse,
        lambda dense: dense.to_sparse(1),
        torch.Tensor.to_sparse_csr,
        torch.Tensor.to_sparse_csc,
        lambda dense: dense.to_sparse_bsr((2, 3)),
        lambda dense: dense.to_sparse_bsc((2, 3)),
    ],
)
def test_sparse_layouts(tiny_blocks, sparsify):
    dense = torch.arange(48.0).reshape(8, 6) * (torch.arange(48).reshape(8, 6) % 7 == 3)
    dense[6, 1] = dense[2, 5] = torch.nan
    tensor = quietly(lambda: sparsify(dense))
    check(scan(tensor), dense.tolist())
    window = (slice(1, 8, 2), slice(1, 6, 1))
    np.testing.assert_array_equal(reader_of(tensor).read(window).data, dense[window].tolist())


def test_an_embeddings_gradient_has_its_duplicates_summed_and_stays_uncoalesced(tiny_blocks):
    embedding = torch.nn.Embedding(9, 2, sparse=True)
    embedding(torch.tensor([7, 1, 7, 3, 1, 7])).sum().backward()
    check(scan(embedding.weight.grad), embedding.weight.grad.to_dense().tolist())
    assert not embedding.weight.grad.is_coalesced()


def test_a_list_of_tensors_that_require_grad():
    tensors = [torch.ones(2, requires_grad=True) * k for k in (1, 2)]
    check(scan(tensors), [[1.0, 1.0], [2.0, 2.0]])
    check(scan([tensor.sum() for tensor in tensors]), [2.0, 4.0])


def test_a_scanned_tensor_can_still_be_resized_and_no_mode_or_subclass_sees_the_scan():
    seen = []

    class Spy(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            seen.append(function)
            return function(*args, **kwargs or {})

    class Logged(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            seen.append(function)

    tensor = torch.ones(4)
    logged = tensor.as_subclass(Logged)
    with Spy():
        assert scan(tensor).mean == scan(logged).mean == 1
    assert (seen, tensor._version) == ([], 0)
    assert tensor.resize_(1000).shape == (1000,)


def freed():
    tensor = torch.ones(1000)
    tensor.untyped_storage().resize_(0)
    return tensor


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: torch.ones(2, device="meta"), "no values"),
        (lambda: FakeTensorMode().from_tensor(torch.ones(2)), "no values"),
        (lambda: torch.nn.LazyLinear(2).weight, "no values"),
        (lambda: torch.nested.nested_tensor([torch.ones(1), torch.ones(2)]), "ragged"),
        (lambda: torch.empty(2, dtype=torch.float4_e2m1fn_x2), "packed"),
        (lambda: torch.empty(2, dtype=torch.uint4), "packed"),
        (freed, "storage freed"),
    ],
)
def test_tensors_without_readable_values_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        scan(quietly(make))
