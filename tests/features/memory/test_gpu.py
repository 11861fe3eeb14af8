"""On a real CUDA device. These need only pytest, the core library, and torch or CuPy."""

import gc
import subprocess
import sys

import pytest

from arraylens import Watcher, describe, memory

pytestmark = pytest.mark.gpu
torch = pytest.importorskip("torch")

GIB = 2**30


def cuda(found):
    return next(device for device in found.devices if device.device == "cuda:0")


def trained(width=64, layers=2):
    model = torch.nn.Sequential(
        *(torch.nn.Linear(width, width, device="cuda") for _ in range(layers))
    )
    optimizer = torch.optim.Adam(model.parameters())
    batch = torch.randn(32, width, device="cuda")
    loss = model(batch).square().mean()
    loss.backward()
    optimizer.step()
    return {"model": model, "optimizer": optimizer, "batch": batch, "loss": loss}


def look(names):
    Watcher(names).refresh()
    return memory(names)


@pytest.fixture(params=["torch", "cupy"])
def names(request):
    found = trained()
    found |= {"pending": found["model"](found["batch"]), "pinned": torch.ones(4).pin_memory()}
    if request.param == "cupy":
        found["array"] = pytest.importorskip("cupy").ones((8, 8))[::2]
    look(found)  # imports are not what is measured
    torch.cuda.synchronize()
    return found


def test_a_tensors_descriptor_is_right():
    found = describe(torch.zeros(100, 50, device="cuda")[10:20].t())
    assert (found.device, found.dtype.name, found.shape) == ("cuda:0", "float32", (50, 10))
    assert (found.strides, found.nbytes, found.held_bytes) == ((4, 200), 2000, 20_000)


def test_a_cupy_arrays_descriptor_is_right_and_it_shares_with_torch():
    cupy = pytest.importorskip("cupy")
    array = cupy.zeros((128, 64), "float32")
    found = describe(array[10:20].T)
    assert (found.device, found.dtype.name, found.shape) == ("cuda:0", "float32", (64, 10))
    assert (found.strides, found.nbytes, found.held_bytes) == ((4, 256), 2560, 32_768)
    mapped = memory({"array": array, "tensor": torch.from_dlpack(array[5:])})
    assert [view.sharing for view in mapped.buffers[0].views] == [None, "elements"]
    pool = cupy.get_default_memory_pool()
    assert cuda(mapped).allocated == pool.used_bytes() + torch.cuda.memory_allocated()


@pytest.mark.filterwarnings("ignore::UserWarning:torch.profiler")
def test_looking_launches_no_kernel(names):
    def device_events(work):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            work()
            torch.cuda.synchronize()
        return [e.name for e in profile.events() if e.device_type == torch.autograd.DeviceType.CUDA]

    assert device_events(lambda: names["batch"] + 1)
    assert device_events(lambda: look(names)) == []


def test_looking_allocates_nothing(names):
    def allocations():
        cupy = sys.modules.get("cupy")
        pooled = cupy and cupy.get_default_memory_pool().total_bytes()
        return torch.cuda.memory_stats()["allocation.all.allocated"], pooled

    before = allocations()
    look(names)
    assert allocations() == before


def test_looking_does_not_wait_for_a_busy_stream(names):
    torch.cuda._sleep(4_000_000_000)  # cycles: about two seconds
    look(names)
    still_busy = not torch.cuda.current_stream().query()
    torch.cuda.synchronize()
    assert still_busy


def test_looking_creates_no_context():
    script = (
        "import torch, arraylens\n"
        "names = {'x': torch.ones(3)}\n"
        "arraylens.Watcher(names).refresh(); arraylens.memory(names)\n"
        "print(torch.cuda.is_initialized(), torch._C._cuda_hasPrimaryContext(0))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False"] * 2
    )


def test_99_percent_is_attributed_after_a_training_step_with_adam():
    # cuBLAS keeps workspaces of up to 64 MiB in the allocator, so the model must dwarf them.
    gc.collect()
    torch.cuda.empty_cache()
    layers = min(torch.cuda.mem_get_info()[0] // (GIB // 2), 40)
    device = cuda(memory(trained(4096, layers)))
    assert device.total >= device.reserved >= device.allocated > layers * GIB // 4
    assert device.unattributed <= device.allocated / 100


def test_the_offered_code_gives_the_memory_back():
    names = {"x": [torch.empty(2**24, device="cuda")]}
    gc.collect()
    before = memory(names)
    exec(before.holders[0].code, names)
    assert cuda(before).allocated - cuda(memory(names)).allocated == 2**26
    assert before.holders[0].freed == {"cuda:0": 2**26}
    reserved = torch.cuda.memory_reserved()
    exec(cuda(before).trim, names)
    assert torch.cuda.memory_reserved() < reserved
