"""SciPy and xarray, which are made of other libraries' arrays, and CuPy."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xarray as xr

from arraylens import Watcher, describe
from arraylens.shell import paths
from tests.libraries.support import facts, held_together, listed, output_of

PARTS = {
    **dict.fromkeys(("csr", "csc", "bsr"), ("data", "indices", "indptr")),
    "coo": ("data", "row", "col"),
    "dia": ("data", "offsets"),
    "lil": (),
    "dok": (),
}


@pytest.mark.parametrize("form", ["array", "matrix"])
@pytest.mark.parametrize("layout", PARTS)
def test_a_sparse_array_holds_its_parts(layout, form):
    value = getattr(scipy.sparse, f"{layout}_{form}")(np.eye(4, 5, dtype="f4")).copy()
    found = describe(value)
    assert (found.shape, found.nbytes, found.strides) == ((4, 5), 80, None)
    assert (found.dtype.name, found.flags) == ("float32", (f"sparse {layout}",))
    assert found.held_bytes == (sum(getattr(value, p).nbytes for p in PARTS[layout]) or None)
    assert facts(found) == ({} if layout == "dia" else {"stored entries": str(value.nnz)})


def test_a_sparse_array_that_drops_entries_is_noticed():
    value = scipy.sparse.eye_array(4, format="csr")
    watcher = Watcher({"x": value})
    watcher.refresh()
    value.data[0] = 0
    value.eliminate_zeros()
    assert facts(watcher.refresh().changed["x"]) == {"stored entries": "3"}


@pytest.fixture
def labelled():
    times = pd.date_range("2020", periods=3)
    return xr.DataArray(np.zeros((2, 3), "f4"), {"y": ["a", "b"], "t": times}, ("y", "t"), "v")


def test_a_labelled_array_has_the_layout_of_its_data(labelled):
    found = describe(labelled.T)
    assert (found.shape, found.strides, found.order) == ((3, 2), (4, 12), "Fortran")
    assert facts(found) == {"dims": "t, y", "coords": "y, t"}
    for coordinate in labelled.coords.values():
        found = describe(coordinate)
        assert (str(found.dtype), found.nbytes) == (str(coordinate.dtype), coordinate.nbytes)


def test_a_labelled_array_may_wrap_one_of_pandas():
    found = describe(xr.Dataset({"c": ("x", pd.Categorical(["a", "b"]))}).c)
    assert (str(found.dtype), found.shape) == ("category", (2,))


def test_large_coordinates_are_no_finding():
    value = xr.DataArray(np.zeros(10**6, "i1"), {c: ("x", np.zeros(10**6)) for c in "ab"}, "x")
    assert (describe(value).held_bytes, describe(value).findings) == (17 * 10**6, ())


def test_a_dataset_opens_to_its_variables(labelled):
    dataset = labelled.to_dataset()
    assert describe(dataset).nbytes == dataset.nbytes
    assert held_together(dataset, labelled) == held_together(labelled)
    for step, variable in paths.children(dataset, 0, 3):
        assert eval(step.code("dataset")).identical(variable)
    assert paths.resolve("d.v", {"d": dataset}).identical(labelled)


def test_a_tree_of_datasets_has_totals_and_opens():
    tree = xr.DataTree.from_dict({"a/b": xr.Dataset({"v": ("x", np.zeros(3))})})
    assert (describe(tree).kind, describe(tree).nbytes) == ("mapping", tree.nbytes)
    assert paths.resolve("t['a']['b']['v']", {"t": tree}).identical(tree["a/b/v"])


def test_a_variable_on_disk_stays_there_until_it_is_loaded(tmp_path):
    xr.Dataset({"v": ("x", np.arange(5.0))}).to_netcdf(tmp_path / "d.nc", engine="scipy")
    with xr.open_dataset(tmp_path / "d.nc", engine="scipy") as dataset:
        watcher = Watcher({"dataset": dataset, "v": dataset.v})
        found = watcher.refresh().added["v"]
        assert (found.flags, found.nbytes, found.held_bytes) == (("lazy",), 40, 0)
        assert not dataset.v.variable._in_memory
        dataset.load()
        assert watcher.refresh().changed["dataset"].held_bytes == 40


def test_a_labelled_dask_array_keeps_its_chunks(labelled):
    found = listed(labelled.chunk(t=2))
    assert (found.flags, facts(found)["chunks"]) == (("lazy",), "2 chunks of up to (2, 2)")


# The attributes that CuPy documents, on a stand-in. This shows nothing about a real device.
STAND_IN = """
import sys, types, numpy as np, arraylens
class Pooled:
    ptr, size = 4096, 512
class Lent:
    ptr, size = 4096, 0
def array(memory):
    pointer = types.SimpleNamespace(ptr=4112, device_id=1, mem=memory)
    return ndarray(dict(shape=(3,), strides=(8,), dtype=np.dtype("f4"), nbytes=12, data=pointer))
names = "shape strides dtype nbytes data".split()
body = {name: property(lambda self, name=name: self.parts[name]) for name in names}
ndarray = type("ndarray", (), {**body, "__module__": "cupy"})
ndarray.__init__ = lambda self, parts: setattr(self, "parts", parts)
memory = types.SimpleNamespace(Memory=Pooled, PooledMemory=Pooled)
cuda = types.SimpleNamespace(memory=memory)
sys.modules["cupy"] = types.SimpleNamespace(ndarray=ndarray, cuda=cuda)
for value in (array(Pooled()), array(Lent())):
    watcher = arraylens.Watcher({"x": value})
    found = watcher.refresh().added["x"]
    print(found.order, found.offset, found.held_bytes, watcher.held.nbytes)
"""


def test_cupys_own_memory_is_known_and_lent_memory_is_not():
    assert output_of(STAND_IN).splitlines() == [
        "sliced 16 512 {'cuda:1': 512}",
        "sliced None None {'cuda:1': 20}",
    ]


@pytest.mark.gpu
def test_a_cupy_view_holds_its_whole_allocation():
    cupy = pytest.importorskip("cupy")
    base = cupy.zeros((512, 4), "f4")
    found = describe(base[1:, ::2])
    assert (found.shape, found.strides, found.offset) == ((511, 2), (16, 8), 16)
    assert (found.device, found.held_bytes) == ("cuda:0", base.data.mem.size)


@pytest.mark.gpu
def test_a_cupy_sparse_matrix_holds_its_parts():
    sparse = pytest.importorskip("cupyx.scipy.sparse")
    value = sparse.identity(4, "f4", "csr")
    found = describe(value)
    assert (found.shape, found.device, found.flags) == ((4, 4), "cuda:0", ("sparse csr",))
    assert found.held_bytes >= value.data.nbytes + value.indices.nbytes + value.indptr.nbytes
