"""The CUDA account, with fake tensors and stand-ins for the allocators. No device is involved."""

import runpy
import sys
import types

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from arraylens import memory
from arraylens.features.memory.overview import overview_of

MIB = 2**20


def fake(mebibytes, device="cuda:0"):
    with FakeTensorMode():
        return torch.empty(mebibytes * MIB, dtype=torch.uint8, device=device)


def start_cuda(monkeypatch, *figures):
    """Makes torch report a device of 64 MiB for each pair of allocated and reserved MiB."""

    def stats(index):
        names = ("allocated_bytes", "reserved_bytes")
        return {
            k: {"all": {"current": n * MIB}} for k, n in zip(names, figures[index], strict=True)
        }

    card = types.SimpleNamespace(total_memory=64 * MIB)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(figures))
    monkeypatch.setattr(torch.cuda, "memory_stats_as_nested_dict", stats)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda index: card)


def test_each_device_has_its_own_account():
    a = fake(4)
    with a.fake_mode:
        view = a.view(2, -1)
    found = memory({"a": a, "view": view, "b": [fake(2, "cuda:1"), torch.zeros(4)]})
    assert [(d.device, d.held, d.allocated) for d in found.devices] == [
        ("cpu", 16, None),
        ("cuda:0", 4 * MIB, None),
        ("cuda:1", 2 * MIB, None),
    ]
    assert found.holders[-1].freed == {"cpu": 16, "cuda:1": 2 * MIB}
    assert found.buffers[0].views[1].sharing == "elements"


def test_what_the_map_does_not_find_is_unattributed(monkeypatch):
    names = {"a": fake(4), "b": fake(2)}
    start_cuda(monkeypatch, (10, 40), (0, 0), (0, 8))
    found = memory(names)
    assert [(d.device, d.unattributed) for d in found.devices] == [
        ("cuda:0", 4 * MIB),
        ("cuda:2", 0),
    ]
    overview = overview_of(found)
    assert overview.devices[0].caption == "10 MiB allocated, 40 MiB reserved, of 64 MiB"
    assert [(part.label, part.size) for part in overview.devices[0].parts] == [
        ("a", "4 MiB"),
        ("b", "2 MiB"),
        ("unattributed", "4 MiB"),
        ("reserved, not in use", "30 MiB"),
        ("free, or used elsewhere", "24 MiB"),
    ]
    assert [f.fix for f in overview.findings] == ["import torch\ntorch.cuda.empty_cache()"] * 2


def test_parameters_gradients_and_optimiser_state_are_attributed(monkeypatch):
    model = torch.nn.Module()
    model.weight = torch.nn.Parameter(fake(2), requires_grad=False)
    optimizer = types.SimpleNamespace(state={model.weight: {"m": fake(2), "v": fake(2)}})
    model.weight.grad = fake(2)
    start_cuda(monkeypatch, (8, 8))
    (device,) = memory({"model": model, "optimizer": optimizer}).devices
    assert (device.held, device.unattributed) == (8 * MIB, 0)


def test_before_cuda_starts_nothing_is_asked_of_it(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
    for name in ("device_count", "memory_stats_as_nested_dict", "get_device_properties"):
        monkeypatch.setattr(torch.cuda, name, lambda *_: pytest.fail("CUDA was called"))
    assert [device.device for device in memory({"a": torch.zeros(1)}).devices] == ["cpu"]


def test_a_failing_allocator_costs_one_note(monkeypatch):
    names = {"a": fake(4)}
    start_cuda(monkeypatch, None)
    found = memory(names)
    assert found.devices[0].held == 4 * MIB
    assert found.left_out[0].message.startswith("The allocator of torch was left out")


@pytest.mark.parametrize("context", [0, 1, "not started"])
def test_cupys_pool_is_read_only_in_a_context_that_exists(monkeypatch, context):
    def current():
        if context == "not started":
            raise OSError
        return context

    stub = types.SimpleNamespace
    cuda = stub(
        driver=stub(ctxGetCurrent=current, CUDADriverError=OSError),
        runtime=stub(getDevice=lambda: 1, getDeviceProperties=lambda _: {"totalGlobalMem": 9}),
    )
    pool = stub(used_bytes=lambda: 2, total_bytes=lambda: 5)
    monkeypatch.setitem(sys.modules, "cupy", stub(cuda=cuda, get_default_memory_pool=lambda: pool))
    monkeypatch.delitem(sys.modules, "arraylens.libraries.cupy.memory", raising=False)
    pools = runpy.run_module("arraylens.libraries.cupy.memory")["pools"]
    assert [found[:4] for found in pools()] == ([("cuda:1", 2, 5, 9)] if context == 1 else [])
