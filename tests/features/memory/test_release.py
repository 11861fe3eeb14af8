"""The code that the map offers is run, and the memory that comes back is measured."""

import gc
import weakref

import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from arraylens import memory

LIBRARIES = {"np": np, "pd": pd, "torch": torch, "xr": xr}
PRELUDE = """
import collections, dataclasses, functools, types
class Box:
    def __init__(self, value): self.value = value
    def get(self): return self.value
def cyclic(value):
    box = Box(value); box.me = box
    return box
def closure(value): return lambda: value
def with_attribute(owner, value):
    owner.extra = value
    return owner
def with_attrs(owner, value):
    owner.attrs['extra'] = value
    return owner
def hooked(value):
    tensor = torch.zeros(0, requires_grad=True); tensor.register_hook(closure(value))
    return tensor
class Sub(np.ndarray): pass
def ragged(value):
    array = np.empty(1, object); array[0] = value
    return new(array)
"""
VIEWS = ["{}", "{}[1:]", "{}[::2]", "torch.as_tensor({})", "pd.Series(np.asarray({}), copy=False)"]
WRAPPERS = [
    *("[{}]", "({}, 1)", "dict(k={})", "collections.deque([{}])", "Box({})", "Box({}).get"),
    *("cyclic({})", "closure({})", "functools.partial(print, {})", "{{Box({})}}", "ragged({})"),
    *("{{Box({}): 1}}", "(v for v in [{}])", "iter([{}])", "lambda v={}: v", "ValueError({})"),
    *(
        "[*range(20), closure({})]",
        "[*map(Box, range(20)), Box({})]",
        "pd.Series(ragged([{}]), copy=False)",
    ),
    *("with_attribute(Sub(0), {})", "with_attribute(torch.zeros(0), {})", "hooked({})"),
    *("with_attrs(pd.DataFrame(), {})", "with_attrs(xr.DataArray(np.zeros(0)), {})"),
    "type('Config', (), dict(value={}, __module__='__main__'))",
]


class Notebook:
    """A namespace whose allocations are watched."""

    def __init__(self, source):
        self.watched = []
        self.names = LIBRARIES | {"new": self.watch, "__name__": "__main__"}
        exec(PRELUDE + source, self.names)

    def watch(self, value):
        owner = value.untyped_storage() if torch.is_tensor(value) else value
        self.watched.append((weakref.ref(owner), value.nbytes))
        return value

    def freed_by(self, code):
        before = self._alive()
        exec(code, self.names)
        return before - self._alive()

    def _alive(self):
        return sum(nbytes for alive, nbytes in self.watched if alive() is not None)

    def holder(self, name):
        return next(holder for holder in memory(self.names).holders if holder.name == name)


@pytest.fixture(autouse=True, scope="module")
def _only_the_offered_code_collects():
    gc.freeze()  # which also keeps each collection short
    gc.disable()
    yield
    gc.enable()
    gc.unfreeze()


@st.composite
def notebooks(draw):
    lines = [f"base{i} = new(np.zeros({2**i * 8}))" for i in range(3)]
    for number in range(draw(st.integers(1, 4))):
        bases = draw(st.lists(st.integers(0, 2), min_size=1, max_size=2))
        parts = [draw(st.sampled_from(VIEWS)).format(f"base{i}") for i in bases]
        code = parts[0] if len(parts) == 1 else f"[{', '.join(parts)}]"
        for wrapper in draw(st.lists(st.sampled_from(WRAPPERS), max_size=2)):
            code = wrapper.format(code)
        lines.append(f"v{number} = {code}")
    return "\n".join(lines + [f"del base{i}" for i in draw(st.sets(st.integers(0, 2)))])


@settings(max_examples=80)
@given(notebooks())
def test_each_promise_is_what_comes_back(source):
    found = memory(Notebook(source).names)
    for promise in (*found.holders, *found.groups):
        freed = Notebook(source).freed_by(promise.code)
        assert freed == promise.freed.get("cpu", 0) or not promise.certain, promise


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_whatever_refers_to_an_array_holds_it(wrapper):
    notebook = Notebook(f"a = new(np.zeros(10)); other = {wrapper.format('a')}")
    assert notebook.holder("a").freed == {}
    assert notebook.freed_by("del a") == 0
    holder = notebook.holder("other")
    assert holder.certain
    assert notebook.freed_by(holder.code) == holder.freed["cpu"] >= 80


@pytest.mark.parametrize(
    ("source", "collects"),
    [
        ("x = [a, {'again': a}, Box(a)]", False),
        ("x = torch.nn.Sequential(torch.nn.ReLU()); x[0].table = a", False),
        ("x = [a, cyclic(1)]", False),
        ("x = [cyclic([a])]", True),
        ("x = Box(a); x.callback = x.get", True),
    ],
)
def test_the_code_collects_only_where_a_cycle_holds_an_array(source, collects):
    notebook = Notebook(f"a = new(np.zeros(10)); {source}; del a")
    code = notebook.holder("x").code
    assert code == ("del x\nimport gc; gc.collect();" if collects else "del x")
    assert notebook.freed_by(code) == 80


def test_a_model_comes_back_only_with_its_optimiser_and_its_loss():
    notebook = Notebook(
        "model = torch.nn.Linear(10, 10, bias=False); opt = torch.optim.SGD(model.parameters())\n"
        "loss = new(model(torch.ones(10)).sum()); loss.backward()\n"
        "new(model.weight); new(model.weight.grad)"
    )
    assert notebook.holder("model").freed == {}
    (group,) = memory(notebook.names).groups
    assert group.names == ("loss", "model", "opt")
    assert notebook.freed_by(group.code) == group.freed["cpu"] == 804


def test_a_reference_from_outside_the_namespace_makes_the_promise_uncertain():
    notebook = Notebook("a = np.zeros(9); b = np.zeros(9)")
    elsewhere = notebook.names["a"]
    assert [notebook.holder(name).certain for name in "ab"] == [False, True]
    assert "≤ 72 B" in repr(memory(notebook.names))
    del elsewhere
    assert notebook.holder("a").certain


def test_a_group_that_something_outside_refers_to_is_uncertain():
    notebook = Notebook("inner = cyclic(np.zeros(9)); outer = alias = Box(inner)")
    elsewhere = notebook.names["inner"]
    assert not memory(notebook.names).groups[0].certain
    del elsewhere
    assert memory(notebook.names).groups[0].certain


def test_borrowed_memory_makes_the_promise_uncertain():
    notebook = Notebook("a, b = map(torch.from_numpy, np.zeros((2, 9)))")
    assert not notebook.holder("a").certain


def test_bytes_count_only_where_an_array_borrows_them():
    found = memory(Notebook("raw = bytes(80); a = np.frombuffer(raw); text = bytes(99)").names)
    assert [set(buffer.holders) for buffer in found.buffers] == [{"a", "raw"}]


def test_the_code_copes_with_odd_names():
    notebook = Notebook("gc = 0.4; globals()['a b'] = cyclic(new(np.zeros(1)))")
    assert notebook.freed_by(notebook.holder("a b").code) == 8
    assert notebook.names["gc"] == 0.4


GRAPH = "w = torch.ones(100_000, requires_grad=True)\ndef loss(): return new(w + 1).sin().sum()\n"


@pytest.mark.parametrize(
    ("source", "count"),
    [
        ("x = [loss() for _ in range(30)]", 30),
        ("x = loss()", 1),
        ("x = loss() + loss()", 2),
        ("x = loss()[None]", 1),
        ("x = {'train': [loss(), loss()], 'last': loss(), 'epoch': 3}", 3),
        ("x = [0.5, loss()]", 1),
        ("x = collections.deque([loss(), loss()], 2)", 2),
        ("x = Box(loss())", 1),
        ("x = torch.nn.ReLU(); x.last = loss()", 1),
        ("x = [loss(), loss()]; x[0].backward()", 1),
    ],
)
def test_detaching_frees_what_graphs_saved_and_keeps_the_variable(source, count):
    notebook = Notebook(GRAPH + source)
    graph = notebook.holder("graph of x")
    assert notebook.freed_by(graph.code) == graph.freed["cpu"] == count * 400_000
    assert notebook.holder("x").held["cpu"] < 1000


@pytest.mark.parametrize(
    "source",
    [
        "x = (loss(), 1)",
        "x = {Box(1): loss()}",
        "x = dataclasses.make_dataclass('F', ['v'], frozen=True)(loss())",
    ],
)
def test_a_graph_that_cannot_be_rebound_goes_with_its_variable(source):
    notebook = Notebook(GRAPH + source)
    assert "graph" not in {holder.kind for holder in memory(notebook.names).holders}
    assert notebook.freed_by(notebook.holder("x").code) == 400_000


def test_a_graph_whose_backward_has_run_is_no_leak():
    notebook = Notebook(GRAPH + "x = loss(); x.backward()")
    assert [(h.name, h.freed) for h in memory(notebook.names).holders] == [
        ("x", {"cpu": 4}),
        ("w", {}),
    ]


def test_custom_functions_and_hooks_are_read_without_unpacking():
    notebook = Notebook(
        GRAPH + "unpacked = []\n"
        "class Custom(torch.autograd.Function):\n"
        "    @staticmethod\n"
        "    def forward(ctx, x):\n"
        "        ctx.save_for_backward(new(x + 1)); ctx.extra = new(x + 2)\n"
        "        return x.sum()\n"
        "hooks = torch.autograd.graph.saved_tensors_hooks\n"
        "with hooks(lambda t: Box(t.detach()), unpacked.append):\n"
        "    x = [Custom.apply(w), loss()]"
    )
    graph = notebook.holder("graph of x")
    assert notebook.freed_by(graph.code) == graph.freed["cpu"] == 1_200_000
    assert notebook.names["unpacked"] == []


def test_a_view_whose_base_was_stepped_is_still_read():
    notebook = Notebook(
        GRAPH + "a, b = w.chunk(2); x = (a * new(b + 1)).sum()\nwith torch.no_grad(): w += 1"
    )
    found = memory(notebook.names)
    assert (found.left_out, set(found.buffers[0].holders)) == ((), {"w", "a", "b", "x.grad_fn"})
    graph = notebook.holder("graph of x")
    assert notebook.freed_by(graph.code) == graph.freed["cpu"] == 200_000
