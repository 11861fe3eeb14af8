import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from torch import nn
from torch._subclasses import FakeTensorMode
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from arraylens import Watcher, describe
from arraylens.features.describe.findings import flattening
from arraylens.features.describe.summary import devices
from tests.support.layouts import views

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(beta|prototype|experimental|deprecated|invariant)"
)

DTYPES = sorted({v for v in vars(torch).values() if isinstance(v, torch.dtype)}, key=str)


def facts(found):
    return {fact.label: fact.text for fact in found.facts}


@given(views(reversals=False))
def test_a_view_agrees_with_torch(pair):
    base, view = pair
    size = view.itemsize
    offset = (view.ctypes.data - base.ctypes.data) // size if view.size else 0
    tensor = torch.tensor(base).as_strided(view.shape, [s // size for s in view.strides], offset)
    found = describe(tensor)
    assert (found.shape, found.element_strides) == (tensor.shape, tensor.stride())
    assert (found.nbytes, found.held_bytes) == (tensor.nbytes, tensor.untyped_storage().nbytes())
    assert (found.offset, found.order == "C") == (offset * size, tensor.is_contiguous())
    if note := flattening(tensor, found, "t"):
        with pytest.raises(RuntimeError):
            tensor.view(-1)
        assert eval(note.fix, {"t": tensor}).view(-1).shape == (tensor.numel(),)
    else:
        assert tensor.view(-1).shape == (tensor.numel(),)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(dtype):
    found = describe(torch.empty(2, 3, dtype=dtype))
    assert (f"torch.{found.dtype.name}", found.nbytes) == (str(dtype), 6 * dtype.itemsize)


@pytest.mark.parametrize("form", [torch.channels_last, torch.channels_last_3d])
def test_channels_last(form):
    shape = (2, 3, 4, 5) if form == torch.channels_last else (2, 3, 4, 5, 6)
    assert describe(torch.zeros(shape).to(memory_format=form)).order == "channels_last"


@pytest.mark.parametrize(
    ("layout", "parts"),
    [
        (torch.sparse_coo, ("indices", "values")),
        (torch.sparse_csr, ("crow_indices", "col_indices", "values")),
        (torch.sparse_csc, ("ccol_indices", "row_indices", "values")),
        (torch.sparse_bsr, ("crow_indices", "col_indices", "values")),
    ],
)
def test_a_sparse_tensor_holds_all_its_parts(layout, parts):
    blocks = {"blocksize": (2, 2)} if layout == torch.sparse_bsr else {}
    sparse = torch.eye(8).to_sparse(layout=layout, **blocks)
    storages = {(s := getattr(sparse, p)().untyped_storage()).data_ptr(): s.nbytes() for p in parts}
    found = describe(sparse)
    assert (found.shape, found.strides, found.nbytes) == ((8, 8), None, 256)
    assert found.held_bytes == sum(storages.values())


@pytest.mark.parametrize(("layout", "held"), [(torch.strided, 20), (torch.jagged, 20 + 24)])
def test_a_nested_tensor_has_no_shape(layout, held):
    found = describe(torch.nested.nested_tensor([torch.zeros(2), torch.zeros(3)], layout=layout))
    assert (found.shape, found.nbytes, found.held_bytes) == (None, 20, held)
    assert facts(found)["components"] == "2"


def inference():
    with torch.inference_mode():
        return torch.zeros(2)


@pytest.mark.parametrize(
    ("make", "flags"),
    [
        (lambda: torch.zeros(2), ()),
        (lambda: torch.zeros(2, dtype=torch.cfloat).conj(), ("conj",)),
        (lambda: torch.zeros(2, dtype=torch.cfloat).conj().imag, ("neg",)),
        (inference, ("inference",)),
        (nn.UninitializedParameter, ("uninitialized",)),
        (lambda: torch.zeros(2).to_mkldnn(), ("mkldnn",)),
        (lambda: torch.quantize_per_tensor(torch.zeros(2), 0.1, 0, torch.qint8), ()),
    ],
)
def test_unusual_tensors_are_flagged_and_watched(make, flags):
    watcher = Watcher({"t": make()})
    assert watcher.refresh().added["t"].flags == flags
    assert not watcher.refresh()


def test_a_meta_tensor_holds_nothing():
    found = describe(torch.empty(2**20, 2**20, device="meta"))
    assert (found.device, found.nbytes, found.held_bytes) == ("meta", 2**42, 0)


def test_fake_cuda_tensors_have_their_device_and_share_bytes():
    with FakeTensorMode():
        batch = torch.zeros(4, 8, device="cuda")
        watcher = Watcher({"batch": batch, "flipped": batch.t(), "other": torch.ones_like(batch)})
    found = watcher.refresh().added["flipped"]
    assert (found.device, found.strides, found.flags) == ("cuda:0", (4, 32), ("fake",))
    assert watcher.held.nbytes == {"cuda:0": 256}


def test_gradients_are_shown_and_counted_apart():
    weight = torch.ones(4, requires_grad=True)
    loss = (weight * 2).sum()
    loss.backward()
    assert facts(describe(loss)) == {"grad_fn": "SumBackward0"}
    assert (describe(weight).held_bytes, facts(describe(weight))) == (
        16,
        {"gradient": "float32, 16 B"},
    )


def test_a_chunk_of_a_weight_that_was_since_updated():
    weight = torch.ones(4, requires_grad=True)
    chunk, _ = weight.chunk(2)
    with torch.no_grad():
        weight += 1
    found = Watcher({"chunk": chunk, "inside": [chunk]}).refresh().added
    assert [value.held_bytes for value in found.values()] == [16, 16]


def test_no_subclass_or_mode_sees_the_inspection():
    seen = []

    class Watched(torch.Tensor):
        shape = dtype = device = grad = property(lambda self: seen.append("property"))

        @classmethod
        def __torch_function__(cls, function, *args, **kwargs):
            seen.append(function)

    class Functions(TorchFunctionMode):
        def __torch_function__(self, function, *args, **kwargs):
            seen.append(function)

    class Dispatches(TorchDispatchMode):
        def __torch_dispatch__(self, function, *args, **kwargs):
            seen.append(function)

    values = {"sub": torch.zeros(2, 3).as_subclass(Watched), "sparse": torch.eye(2).to_sparse()}
    values |= {"plain": torch.zeros(2), "model": nn.Linear(2, 2)}
    with Functions(), Dispatches():
        found = Watcher(values).refresh().added
    assert (found["sub"].shape, [d.error for d in found.values()], seen) == ((2, 3), [None] * 4, [])


def test_inspection_leaves_a_tensor_resizable_swappable_and_lazy():
    tensor, other = torch.zeros(2), torch.zeros(3)
    lazy = torch.zeros(4)._lazy_clone()
    watcher = Watcher({"tensor": tensor, "lazy": lazy})
    watcher.refresh()
    torch.utils.swap_tensors(tensor, other)
    assert tensor.resize_(100).shape == (100,)
    assert torch._C._is_cow_tensor(lazy)


def test_tied_weights_count_once():
    model = nn.Sequential(nn.Embedding(10, 4), nn.Linear(4, 10, bias=False))
    model[1].weight = model[0].weight
    for found in (describe(model), describe(model.state_dict())):
        assert (found.nbytes, found.held_bytes, found.totals[0].count) == (160, 160, 1)
    assert facts(describe(model))["parameters"] == "40"


def test_a_model_has_totals_by_dtype_and_device():
    model = nn.Sequential(nn.Linear(2, 2).half(), nn.BatchNorm1d(2), nn.Linear(2, 1, device="meta"))
    assert {(t.dtype.name, t.device, t.count, t.nbytes) for t in describe(model).totals} == {
        ("float16", "cpu", 2, 12),
        ("float32", "cpu", 4, 32),
        ("int64", "cpu", 1, 8),
        ("float32", "meta", 2, 12),
    }


@pytest.mark.parametrize(
    "wrap", [torch.jit.script, lambda model: torch.fx.symbolic_trace(model), nn.DataParallel]
)
@pytest.mark.filterwarnings("ignore:.*torch.jit.script:DeprecationWarning")
def test_wrapped_models_are_read(wrap):
    found = describe(wrap(nn.Sequential(nn.Linear(2, 3), nn.ReLU())))
    assert (found.kind, found.nbytes) == ("model", 36)


def test_a_lazy_model_has_no_size_until_it_runs():
    model = nn.LazyLinear(3)
    assert describe(model).nbytes is None
    model(torch.zeros(2))
    assert describe(model).nbytes == 36


def test_an_optimiser_holds_its_state():
    model = nn.Linear(4, 4)
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.zeros(4)).sum().backward()
    optimizer.step()
    state = [t for part in optimizer.state.values() for t in part.values()]
    assert describe(optimizer).held_bytes == sum(t.nbytes for t in state) == 168


def test_an_array_and_its_tensor_share_their_bytes():
    array = np.zeros(100)
    watcher = Watcher({"array": array, "tensor": torch.from_numpy(array[10:20])})
    watcher.refresh()
    assert watcher.held.nbytes == {"cpu": 800}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists its mapped files")
def test_a_large_checkpoint_that_is_mapped_is_no_ram(tmp_path):
    torch.save({"weight": torch.zeros(2**22)}, tmp_path / "model.pt")
    watcher = Watcher({"state": torch.load(tmp_path / "model.pt", mmap=True), "x": torch.ones(2)})
    watcher.refresh()
    assert devices(watcher.held) == ("cpu 8 B", "mapped 16 MiB")


@pytest.mark.gpu
def test_a_cuda_tensor_and_a_pinned_one():
    found = describe(torch.zeros(4, 8, device="cuda").t()[1:])
    assert (found.device, found.strides, found.held_bytes) == ("cuda:0", (4, 32), 128)
    assert describe(torch.zeros(2).pin_memory()).flags == ("pinned",)


@pytest.mark.gpu
def test_a_refresh_does_not_initialise_cuda():
    code = """
import torch, arraylens
arraylens.Watcher({"t": torch.zeros(2), "m": torch.nn.Linear(2, 2)}).refresh()
print(torch.cuda.is_initialized())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
