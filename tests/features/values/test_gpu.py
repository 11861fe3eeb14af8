"""Scans on a real CUDA device."""

import numpy as np
import pytest

from arraylens import scan
from tests.features.values.oracle import check

pytestmark = pytest.mark.gpu

DTYPES = ["bool", "uint8", "int64", "uint64", "float16", "float32", "float64"]


def example(dtype):
    values = np.random.default_rng(0).integers(0, 200, (30, 40)).astype(dtype)
    if values.dtype.kind == "f":
        values[7, 3], values[2, 9] = np.nan, np.inf
    return values + 2**62 if values.dtype.itemsize == 8 and values.dtype.kind != "f" else values


@pytest.mark.parametrize("dtype", DTYPES)
def test_cuda_tensors_are_right(tiny_blocks, dtype):
    import torch

    check(scan(torch.tensor(example(dtype), device="cuda").T[::2]), example(dtype).T[::2])


@pytest.mark.parametrize("dtype", DTYPES)
def test_cupy_arrays_are_right(tiny_blocks, dtype):
    cupy = pytest.importorskip("cupy")
    check(scan(cupy.asarray(example(dtype)).T[::-2]), example(dtype).T[::-2])


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64", "complex128"])
def test_a_cuda_scan_needs_little_memory_and_no_copy_to_the_host(dtype, monkeypatch):
    import torch

    tensor = torch.randn(4096, 8192, device="cuda", dtype=getattr(torch, dtype))
    tensor[::5, ::2] = torch.nan
    monkeypatch.delattr("arraylens.libraries.torch.values._host")
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    assert scan(tensor[:, ::2]).nan_count == 820 * 4096
    assert torch.cuda.max_memory_allocated() - before < 64e6
    assert torch.cuda.memory_allocated() == before


def test_a_cupy_scan_needs_little_memory():
    cupy = pytest.importorskip("cupy")
    array, pool = cupy.full((4096, 8192), 0.5), cupy.cuda.MemoryPool()
    array[::5] = cupy.nan
    with cupy.cuda.using_allocator(pool.malloc):
        assert scan(array[:, ::2]).mean == 0.5
    assert pool.total_bytes() < 64e6
