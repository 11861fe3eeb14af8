"""Values that are lazy, symbolic or spread over machines. Nothing is computed or gathered."""

import json
import subprocess
import sys

import dace
import dask
import dask.array as da
import dask.dataframe as dd
import jax
import jax.export
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import sympy
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv

from arraylens import Watcher, describe
from tests.libraries.support import facts, held_together, listed


@pytest.fixture
def computed():
    """The graphs that Dask was asked to run."""
    graphs = []
    with dask.config.set(scheduler=lambda graph, *_, **__: graphs.append(graph)):
        yield graphs


def test_a_dask_array_has_chunks_and_may_have_unknown_lengths(computed):
    array = da.zeros((10**6, 10**6), chunks=(500_000, 300_000), dtype="f4")
    found = describe(array)
    assert (found.shape, found.nbytes, found.held_bytes) == (array.shape, array.nbytes, None)
    assert facts(found) == {"chunks": "8 chunks of up to (500000, 300000)"}
    found = describe(array[array[:, 0] > 0])
    assert (found.shape, found.nbytes, found.flags) == ((None, 10**6), None, ("lazy",))
    assert computed == []


def test_lengths_that_dask_finds_later_are_noticed():
    array = da.arange(6, chunks=3)
    watcher = Watcher({"x": (chosen := array[array > 1])})
    watcher.refresh()
    chosen.compute_chunk_sizes()
    assert watcher.refresh().changed["x"].shape == (4,)


def test_a_dask_frame_is_not_computed(computed):
    frame = dd.from_pandas(pd.DataFrame({"a": [3, 1, 2], "b": [0.5] * 3}), npartitions=2)
    found = describe(frame.assign(c=1))
    assert (found.shape, found.nbytes, facts(found)) == ((None, 3), None, {"partitions": "2"})
    assert [str(column.dtype) for column in found.columns] == ["int64", "float64", "int64"]
    others = (frame.set_index("a"), frame.repartition(partition_size="1kB"), frame.a, frame.a.sum())
    assert [describe(other).shape for other in others] == [(None, 1), (None, 2), (None,), ()]
    assert computed == []


@pytest.mark.parametrize(
    ("axes", "flag", "local", "held"),
    [(("x",), "sharded", "(4, 3)", 96), ((), "replicated", "(8, 3)", 192)],
)
def test_a_jax_array_over_two_devices(axes, flag, local, held):
    sharding = jax.NamedSharding(jax.make_mesh((2,), ("x",)), jax.sharding.PartitionSpec(*axes))
    array = (jax.device_put(np.ones((8, 3), "f4"), sharding) + 1).block_until_ready()
    with jax.transfer_guard("disallow_explicit"):
        found = describe(array)
    assert (found.shape, found.nbytes, found.held_bytes) == ((8, 3), 96, held)
    assert (found.flags, facts(found)["local shape"]) == ((flag,), local)
    assert facts(found)["placement"].endswith("over a mesh of x=2")
    assert array._npy_value is None


def test_a_watched_jax_array_can_be_donated():
    namespace = {"x": jnp.ones(4).block_until_ready()}
    watcher = Watcher(namespace)
    watcher.refresh()
    jax.jit(lambda x: x + 1, donate_argnums=0)(namespace["x"])
    found = watcher.refresh().changed["x"]
    assert (found.flags, found.shape, found.held_bytes) == (("deleted",), (4,), 0)


def test_numpys_view_of_a_jax_array_counts_once():
    array = jnp.ones(1000).block_until_ready()
    assert held_together(array, np.asarray(array)) == 4000


def test_jax_keys_tracers_and_symbolic_shapes():
    keys = describe(jax.random.split(jax.random.key(0), 3))
    assert (str(keys.dtype), keys.shape, keys.nbytes) == ("key<fry>", (3,), 24)
    assert describe(jax.random.key(0).dtype).dtype == keys.dtype
    struct = describe(jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 2*n, 3"), "float32"))
    assert (struct.shape, struct.nbytes, struct.held_bytes) == (("b", "2*n", 3), None, 0)
    traced = []
    jax.eval_shape(lambda x: traced.append(describe(x)), jnp.ones((2, 3)))
    assert (traced[0].shape, traced[0].flags) == ((2, 3), ("traced",))


def test_a_tensor_with_symbolic_lengths_gains_no_guard():
    environment = ShapeEnv()
    tensor = FakeTensorMode(shape_env=environment).from_tensor(
        torch.ones(5, 7), static_shapes=False
    )
    rows = tensor.shape[0]
    assert listed(tensor).shape == describe(tensor).shape == tuple(map(str, tensor.shape))
    assert (listed(rows).kind, listed(rows).preview) == ("symbol", str(rows))
    assert [str(describe(s).dtype) for s in (rows, rows / 2, rows > 3)] == [
        *("int64", "float64", "bool")
    ]
    assert environment.guards == []


N, X = sympy.Symbol("n", integer=True), sympy.Symbol("x", real=True)
SMALL = dace.symbol("S", dace.int16)


@pytest.mark.parametrize(
    ("expression", "dtype"),
    [
        *((2 * N + 1, "int64"), (N / 2, "float64"), (X + sympy.I, "complex128"), (N < 3, "bool")),
        *((sympy.Symbol("anything"), "None"), (sympy.Integral(X, (X, 0, 1)), "None")),
        *(
            (SMALL + 1, "int16"),
            (SMALL / 2, "float64"),
            (dace.symbol("F", dace.float32), "float32"),
        ),
    ],
    ids=str,
)
def test_a_symbol_has_the_dtype_of_its_assumptions(expression, dtype):
    found = listed(expression)
    assert (found.kind, str(found.dtype), found.shape) == ("symbol", dtype, ())


def test_only_a_small_expression_is_shown():
    assert listed(2 * N).preview == "2*n"
    assert listed(sympy.Add(*sympy.symbols("a:500"))).preview is None
    assert listed(sympy.Integer(10) ** 10000).preview is None


def test_symbolic_arrays():
    assert describe(sympy.MatrixSymbol("A", N, 3)).shape == ("n", 3)
    assert describe(sympy.eye(2)).shape == (2, 2)
    found = describe(dace.float64[SMALL, 4])
    assert (found.shape, found.strides, found.nbytes) == (("S", 4), (32, 8), None)
    on_device = dace.data.Array(dace.int8, (2, SMALL), storage=dace.StorageType.GPU_Global)
    assert (describe(on_device).device, describe(on_device).strides) == ("cuda", None)
    record = dace.struct("pair", a=dace.int32, b=dace.float32)
    assert [field.name for field in describe(record).dtype.fields] == ["a", "b"]


RANK = """
import json, sys, datetime, torch, torch.distributed as dist
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, init_device_mesh
from arraylens import Watcher, describe
rank, store = int(sys.argv[1]), dist.FileStore(sys.argv[2], 2)
dist.init_process_group("gloo", store=store, rank=rank, world_size=2,
                        timeout=datetime.timedelta(seconds=120))
mesh = init_device_mesh("cpu", (2,), mesh_dim_names=("dp",))
local = torch.ones(3 - rank, 4)
sharded = DTensor.from_local(local, mesh, [Shard(0)], shape=(5, 4), stride=(4, 1))
partial = DTensor.from_local(torch.ones(2), mesh, [Partial()])
pending = partial.redistribute(mesh, [Replicate()], async_op=True)
weight = torch.nn.Parameter(sharded)
weight.grad = torch.zeros_like(weight)
if rank == 0:  # alone, so that any collective would hang
    watcher = Watcher({"sharded": sharded, "local": local, "weight": weight})
    watcher.refresh()
    found = [describe(x).to_dict() for x in (sharded, partial, pending)]
    steady, waited = not watcher.refresh(), pending._local_tensor.completed
    print(json.dumps([found, watcher.held.nbytes, steady, waited]))
pending._local_tensor.wait()
dist.barrier()
dist.destroy_process_group()
"""


def test_a_dtensor_on_two_ranks(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    command = [sys.executable, "-c", RANK]
    with subprocess.Popen([*command, "1", tmp_path / "store"]):
        output = subprocess.check_output([*command, "0", tmp_path / "store"], timeout=240)
    (sharded, partial, pending), held, steady, waited = json.loads(output.splitlines()[-1])
    assert (sharded["shape"], sharded["nbytes"], sharded["held_bytes"]) == ([5, 4], 80, 48)
    assert [fact["text"] for fact in sharded["facts"]] == [
        *("Shard(dim=0) over a mesh of dp=2", "(3, 4)", "48 B")
    ]
    assert [found["flags"] for found in (sharded, partial, pending)] == [
        *(["sharded"], ["partial"], ["replicated"])
    ]
    assert (held, steady, waited) == ({"cpu": 48 + 48}, True, False)
