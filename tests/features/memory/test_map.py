import json
import mmap
import os
import subprocess
import sys
import weakref

import dask.array as da
import jax.numpy as jnp
import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import torch
import xarray as xr

from arraylens import Watcher, memory
from arraylens.core import pages
from arraylens.features.describe import walk
from arraylens.features.memory.overview import overview_of
from arraylens.features.memory.records import MemoryMap
from tests.support.versions import needs, since

LIBRARIES = {"np": np, "torch": torch, "pd": pd, "pa": pa, "pl": pl, "xr": xr, "jnp": jnp}


def namespace(source):
    names = LIBRARIES | {"da": da, "scipy": scipy}
    exec(source, names)
    return names


def buffers(source):
    return [(b.nbytes, set(b.holders)) for b in memory(namespace(source)).buffers]


def test_a_slice_holds_its_base_and_a_broadcast_only_what_it_repeats():
    assert buffers(
        "tiny = np.zeros(10**7)[:10]; huge = np.broadcast_to(np.zeros(1), (10**6, 10**6))"
    ) == [(80_000_000, {"tiny"}), (8, {"huge"})]


def test_a_small_slice_of_a_tensor_pins_its_storage():
    (buffer,) = memory(namespace("x = torch.zeros(1_000_000)[:5]")).buffers
    assert (buffer.nbytes, buffer.device, buffer.holders) == (4_000_000, "cpu", ("x",))
    assert (buffer.views[0].start, buffer.views[0].stop) == (0, 20)


def test_a_state_dict_aliases_its_model():
    assert buffers("y = torch.nn.Linear(2, 1); x = y.state_dict()") == [
        (8, {"x['weight']", "y.weight"}),
        (4, {"x['bias']", "y.bias"}),
    ]


def test_every_kind_of_path_holds():
    ((_, holders),) = buffers(
        "import types\n"
        "a = np.zeros(100); alias = a; _private = a; items = {'k': [a, a[1:]]}\n"
        "plain = type('Plain', (), {})(); plain.data = types.SimpleNamespace(x=a)\n"
        "df = pd.DataFrame({'c': a}, copy=False); table = pa.table({'c': a})\n"
        "model = torch.nn.Module(); model.register_buffer('b', torch.from_numpy(a))"
    )
    assert holders == {
        *("a", "alias", "_private", "items['k'][0]", "items['k'][1]", "plain.data.x"),
        *("df['c']", "table['c']", "model.b"),
    }


def test_gradients_and_optimiser_state_have_paths():
    found = buffers(
        "model = torch.nn.Linear(8, 8, bias=False); opt = torch.optim.Adam(model.parameters())\n"
        "model(torch.ones(8)).sum().backward(); opt.step()"
    )
    assert [holders for nbytes, holders in found if nbytes == 256] == [
        {"model.weight", "opt.param_groups[0]['params'][0]"},
        {"model.weight.grad", "opt.param_groups[0]['params'][0].grad"},
        {"opt.state[model.weight]['exp_avg']"},
        {"opt.state[model.weight]['exp_avg_sq']"},
    ]


@pytest.mark.parametrize(
    ("home", "name"),
    [
        ("w = p", "w"),
        ("params = {'weight': p}", "params['weight']"),
        (f"{'long' * 9} = torch.nn.ParameterDict(dict(w=p))", f"{'long' * 9}['w']"),
        ("run = type('Run', (), {})(); run.net = torch.nn.Module(); run.net.w = p", "run.net.w"),
        ("globals()['not a name'] = p", "opt.param_groups[0]['params'][0]"),
    ],
)
def test_optimiser_state_is_named_by_its_parameter_in_a_path_that_runs(home, name):
    names = namespace(
        "p = torch.nn.Parameter(torch.ones(9)); opt = torch.optim.SGD([p], momentum=0.9)\n"
        f"p.sum().backward(); opt.step(); {home}; del p"
    )
    path = f"opt.state[{name}]['momentum_buffer']"
    assert (path,) in [buffer.holders for buffer in memory(names).buffers]
    assert eval(path, names).shape == (9,)


A, T, S = "a = np.arange(64.0)", "a = torch.arange(64.0)", "a = pd.Series(np.arange(64.0))"
GRID = "g = np.arange(64.0).reshape(8, 8)"
PANDAS_VIEW = "copy-on-write" if since("pandas", "3") else "elements"
ARROW_TEXT = needs("pandas", "3", "before that, a copy of text shares no buffer")


@pytest.mark.parametrize(
    ("source", "sharing"),
    [
        (f"{A}; b = a", "elements"),
        (f"{A}; b = a[::-3]", "elements"),
        (f"{A}; b = torch.from_numpy(a[10:20])", "elements"),
        (f"{A}; b = torch.from_dlpack(a)", "elements"),
        (f"{T}; b = np.from_dlpack(a[5:])", "elements"),
        (f"{T}; b = a.numpy()", "elements"),
        (f"{A}; b = pa.array(a)[3:]", "elements"),
        (f"{A}; b = pd.Series(a, copy=False)", "elements"),
        (f"{A}; b = xr.DataArray(a, coords={{'x': range(64)}})", "elements"),
        (f"{A}; b = np.ma.array(a, mask=a > 3)", "elements"),
        (f"{A}; b = memoryview(a)[8:]", "elements"),
        (f"{S}; b = a.to_numpy()", "elements"),
        (f"{S}; b = a", "elements"),
        (f"{GRID}; a = pd.Series(g[0], copy=False); b = pd.Series(g[0], copy=False)", "elements"),
        ("a = torch.zeros(3); b = a.expand(4, 3)", "elements"),
        (f"{A}; a, b = a[::2], a[1::2]", "buffer"),
        (f"{T}; a, b = a[:32], a[32:].numpy()", "buffer"),
        (f"{GRID}; a, b = g[:, :4], torch.from_numpy(g)[:, 4:]", "buffer"),
        ("a = pa.array(range(64)); a, b = a[:9], a[9:]", "buffer"),
        (f"{S}; a, b = a[:9], a[9:]", "buffer"),
        (f"{S}; b = a[:9]", PANDAS_VIEW),
        (f"{S}; b = a.to_frame()", PANDAS_VIEW),
        pytest.param(
            "a = pd.Series(['text'] * 64); b = a.copy()", "copy-on-write", marks=ARROW_TEXT
        ),
        (f"{T}; b = torch._lazy_clone(a)", "copy-on-write"),
        ("a = pl.DataFrame({'c': range(64)}); b = a['c']", "copy-on-write"),
        ("a = jnp.arange(64.0).block_until_ready(); b = np.from_dlpack(a)", "unknown"),
        ("a = scipy.sparse.csr_array(np.ones((8, 8))); b = a.data", "unknown"),
    ],
)
def test_sharing_is_found_across_libraries_and_told_apart(source, sharing):
    names = namespace(source)
    found = memory({"a": names["a"], "b": names["b"]})
    shared = next(buffer for buffer in found.buffers if len(buffer.views) > 1)
    assert {view.holder for view in shared.views} == {"a", "b"}
    assert [view.sharing for view in shared.views] == [None, sharing]


def test_looking_leaves_a_lazy_clone_shared_and_a_storage_resizable():
    names = namespace(f"{T}; b = torch._lazy_clone(a); c = torch.zeros(3)")
    assert memory(names) == memory(names)
    assert torch._C._is_cow_tensor(names["b"])
    assert names["c"].untyped_storage().resizable()


def test_a_tensor_subclass_does_not_notice_the_map():
    calls = []

    class Watched(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            calls.append(function)
            return super().__torch_function__(function, types, args, kwargs)

    names = {"x": (torch.ones(9, requires_grad=True) + 1).sin().as_subclass(Watched)}
    calls.clear()
    assert ([h.kind for h in memory(names).holders], calls) == (["variable", "graph"], [])


def test_each_column_has_its_own_range():
    source = "df = pd.DataFrame(np.zeros((2, 10)).T, columns=['x', ('y', object())], copy=False)"
    (buffer,) = memory(namespace(source)).buffers
    assert [(view.path, view.start, view.stop, view.gaps) for view in buffer.views] == [
        ("df['x']", 0, 80, False),
        ("df.iloc[:, 1]", 80, 160, False),
    ]


@pytest.mark.parametrize(
    "source",
    [
        "x = pd.DataFrame({'n': [1, None], 's': 'a', 't': pd.date_range('2020', periods=2)})",
        "x = pd.DataFrame({'c': pd.Categorical(['a', 'b']), 'i': pd.array([1, None])}, [3, 1])",
        "x = pd.Series([1, 2], pd.MultiIndex.from_tuples([(1, 'a'), (2, 'b')]))",
        "x = [pd.Index([1.5]), pd.array([True]), pd.DataFrame(), pd.RangeIndex(9)]",
        "x = pd.DataFrame({'t': pd.date_range('2020', periods=3, tz='UTC'), 'e': 0})[:0]",
        "x = pa.table({'l': [[1], None], 'n': [None, 2], 'b': [True, None], 'z': [None] * 2})",
        "x = pl.DataFrame({'s': ['a' * 20] * 9, 'n': range(9)}).with_columns(k=1)",
        "x = xr.Dataset({'v': ('i', np.ones(5))}, {'i': np.arange(5)})",
        "x = [torch.eye(3).to_sparse(), torch.nn.LazyLinear(2), torch.zeros(0), bytearray(9)]",
        "x = np.zeros(4, 'i1,f8')[['f1']]",
    ],
)
def test_the_map_and_the_footer_agree(source):
    names = namespace(source)
    watcher = Watcher(names)
    watcher.refresh()
    found = memory(names)
    assert {device.device: device.held for device in found.devices} == watcher.held.nbytes
    assert found.left_out == ()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists a process's mappings")
def test_mapped_files_are_no_ram_whichever_library_reads_them(tmp_path):
    np.save(tmp_path / "a.npy", np.ones(5000))
    torch.save(torch.ones(5000), tmp_path / "t.pt")
    with pa.ipc.new_file(tmp_path / "p.arrow", pa.schema({"c": pa.int64()})) as writer:
        writer.write(pa.table({"c": range(5000)}))
    found = memory(
        {
            "array": np.load(tmp_path / "a.npy", mmap_mode="r"),
            "lent": torch.from_numpy(np.load(tmp_path / "a.npy", mmap_mode="r+")),
            "tensor": torch.load(tmp_path / "t.pt", mmap=True),
            "table": pa.ipc.open_file(pa.memory_map(str(tmp_path / "p.arrow"))).read_all(),
            "anonymous": mmap.mmap(-1, 4096),
            "shared": torch.ones(8).share_memory_(),
        }
    )
    assert [buffer.holders for buffer in found.buffers] == [("anonymous",), ("shared",)]
    assert {b.holders[0] for b in found.files} == {"array", "lent", "tensor", "table['c']"}
    assert "KiB in array, lent, table and tensor." in repr(found)


@pytest.mark.skipif(not os.path.exists(pages._PAGES), reason="the system does not list pages")
def test_mapped_weights_become_ram_once_they_are_trained(tmp_path):
    torch.save({"tuned": torch.ones(2**22), "frozen": torch.ones(2**22)}, tmp_path / "t.pt")
    names = torch.load(tmp_path / "t.pt", mmap=True)
    names["frozen"].sum()
    names["tuned"].mul_(2)
    found = memory(names)
    assert [b.holders for b in (*found.buffers, *found.files)] == [("tuned",), ("frozen",)]
    assert len(found.files) == 1


def test_without_a_list_of_mappings_a_memmap_is_still_no_ram(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "_MAPS", tmp_path / "absent")
    mapped = np.memmap(tmp_path / "data", "f8", "w+", shape=100)
    found = memory({"mapped": mapped, "lent": torch.from_numpy(mapped)})
    assert (found.buffers, [b.holders for b in found.files]) == ((), [("lent", "mapped")])


def test_lazy_values_count_only_what_their_graphs_hold():
    found = memory(
        namespace(
            "huge = da.ones(10**10); kept = da.arange(1000.0, chunks=1000).persist()\n"
            "meta = torch.empty(10**9, device='meta'); plan = pl.LazyFrame({'c': [1]})"
        )
    )
    assert [(b.nbytes, b.holders) for b in found.buffers if b.nbytes > 8] == [(8000, ("kept",))]
    assert {lazy.path: lazy.nbytes for lazy in found.lazy} == {
        "huge": 8 * 10**10,
        "kept": 8000,
        "meta": 4 * 10**9,
        "plan": None,
    }


def test_one_bad_value_costs_one_note():
    broken = pd.DataFrame({"c": [1]})
    object.__delattr__(broken, "_mgr")
    found = memory({"broken": broken, "fine": np.zeros(2)})
    assert [buffer.holders for buffer in found.buffers] == [("fine",)]
    assert found.left_out[0].message.startswith("broken was left out: reading it gave Attribute")


def test_a_walk_that_meets_its_limit_says_so_and_promises_nothing(monkeypatch):
    monkeypatch.setattr(walk, "MAX_MEMBERS", 1000)
    found = memory(namespace("many = [np.zeros(1) for _ in range(3000)]; a = np.zeros(9)"))
    assert "Part of many was left out: the walk ends after 1,000 members." in repr(found)
    assert [(h.name, h.certain) for h in found.holders] == [("many", False), ("a", False)]


def test_a_graph_deeper_than_pythons_stack_is_walked():
    source = "x = torch.ones(1, requires_grad=True)\nfor _ in range(1500): x = x.sin()"
    assert len(buffers(source)) == 1501


SCRIPT = """
import numpy as np, msgspec, arraylens
class Box:
    def __init__(self, n): self.data = np.zeros(n)
a = np.full(10, 1234.5); b = a[2:]; boxes = {Box(n % 3 + 1) for n in range(20)}
print(msgspec.json.encode(arraylens.memory(globals())).decode())
"""


def test_two_runs_give_one_map_with_no_contents_that_survives_json():
    first, second = (subprocess.check_output([sys.executable, "-c", SCRIPT]) for _ in range(2))
    assert first == second
    assert b"1234" not in first
    found = msgspec.json.decode(first, type=MemoryMap)
    assert json.loads(json.dumps(found.to_dict()))["buffers"][0]["holders"] == ["a", "b"]
    assert msgspec.json.encode(found) == first.strip()


def test_the_map_keeps_no_reference():
    names = namespace("a = np.zeros(3); t = [torch.zeros(3)]")
    alive = [weakref.ref(names["a"]), weakref.ref(names["t"][0])]
    found = memory(names)
    names.clear()
    assert (len(found.buffers), [ref() for ref in alive]) == (2, [None, None])


def test_the_overview_is_bounded_and_says_what_it_does_not_list():
    rows = torch.zeros(100, 4)
    names = {f"a{i}": np.zeros(1) for i in range(200)} | {"rows": list(rows)}
    overview = overview_of(memory(names))
    (bar,) = overview.devices
    assert sum(part.nbytes for part in bar.parts) == 3200
    assert (len(bar.parts), len(overview.holders), overview.buffers[0].unlisted) == (7, 30, 88)
    assert [note.text for note in overview.notes] == [
        "Not listed: 171 smaller holders and 181 smaller buffers."
    ]


def test_the_overview_stops_at_what_is_slight():
    overview = overview_of(memory({f"a{i}": np.zeros(1 if i else 10**4) for i in range(15)}))
    assert (len(overview.holders), len(overview.buffers)) == (8, 8)


def test_keys_stay_text_in_html():
    html = memory({"d": {"<script>": np.zeros(1)}})._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
