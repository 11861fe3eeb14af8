"""Explaining computes nothing, changes nothing and runs no user code."""

import gc
import json
import subprocess
import sys
import tracemalloc
import types
import warnings
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch

from arraylens import explain
from arraylens.core.errors import InputError


@pytest.mark.parametrize(
    "x",
    [np.broadcast_to(np.float32(1), (2**20, 2**18)), torch.ones(1).expand(2**20, 2**18)],
    ids=["numpy", "torch"],
)
def test_a_terabyte_takes_no_memory(x):
    source = "((x - x.mean(0)) @ x.T).reshape(-1)[::2]"
    explain(source, {"x": x})
    tracemalloc.start()
    found = explain(source, {"x": x})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.result.shape, found.result.nbytes) == ((2**39,), 2**41)
    assert peak < 200_000


def test_a_long_frame_is_not_read():
    frame = pd.DataFrame(np.broadcast_to(1.0, (10**10, 2)), columns=["a", "b"], copy=False)
    found = explain("((df - df.mean()) / 2)['a'].iloc[10:] * df.b[10:]", {"df": frame})
    assert (found.result.shape, found.hazards) == ((10**10 - 10,), ())
    counts = pd.Series(np.broadcast_to(1, 10**10), copy=False)
    assert "whether s has a zero" in explain("s // s", {"s": counts}).unknown


@pytest.mark.parametrize(
    "source",
    [
        *("9**9**9", "[0] * 10**12", "1 << 10**12", "'a' * 10**12", "'%1000000000000d' % 1"),
        *("[0] * np.int64(10**12)", "np.int64(10**12) * 'a'", "round(1, -10**9)", "s * 10**12"),
        *("np.power(10**30, 10**9)", "np.left_shift(x, 10**12, dtype=object)"),
        "[[[0] * 999] * 999] * 999 + x",
        *("x.astype('U1000000000')", "np.asarray(x, ('f8', 10**9))", "np.tile(x, 10**12)"),
        *("np.zeros_like(x, shape=10**12)", "np.outer(wide, wide)", "math.prod([[0], 10**12])"),
        *("np.pad(x, 10**9)", "np.eye(10**30)", "np.save('file', x)", "x.tofile('file')"),
        *("np.array_split(x, 10**9)", "t[:1].expand(10**9).split(1)", "t.type('torch.cuda.Half')"),
        *("torch.nn.functional.unfold(t.expand(9, 9, 2), 1)", "np.select(x, 1)", "x.item(1)"),
        *("x.resize(9)", "t.normal_()", "t.share_memory_()", "torch.ones(2, pin_memory=True)"),
        *("np.random.seed(0)", "np.random.shuffle(x)", "s.to_csv('file')"),
        *("print(x)", "[n for n in x]", "(y := x)", "x if x else x", "np.histogram(x)"),
    ],
)  # fmt: skip
def test_what_is_costly_or_has_effects_is_unknown(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"np": np, "torch": torch, "math": __import__("math"), "t": torch.ones(2)}
    namespace |= {"x": np.ones(2, int), "wide": np.ones((2,) * 20), "s": pd.Series(["a"])}
    found = explain(source, namespace)
    assert found.unknown
    assert not list(tmp_path.iterdir())


def test_a_write_to_a_view_that_autograd_guards_is_unknown():
    halves = (torch.ones(4, requires_grad=True) * 2).chunk(2)
    for source in ("halves[0] += 1", "halves[0][:1].add_(1)"):
        assert "Autograd" in explain(source, {"halves": halves}).unknown
    assert explain("halves[0] + 1", {"halves": halves}).result


def test_a_jax_array_is_never_made_at_full_size():
    namespace = {"np": np, "jnp": pytest.importorskip("jax.numpy")}
    assert explain("jnp.ones((10**6, 10**6)).reshape(-1)", namespace).result.shape == (10**12,)
    assert "no strides" in explain("np.reshape(jnp.ones((10**6, 10**6)), -1)", namespace).unknown


def test_no_user_code_runs():
    calls = []

    def spy(*args, **keywords):
        calls.append(args)
        return 1

    hooks = "add radd mul getitem getattr call index len iter array array_ufunc bool repr lt"
    members = {f"__{name}__": spy for name in hooks.split()} | {"shape": property(spy)}
    thing = type("Thing", (), members | {"method": spy})()
    shadowed = torch.ones(2)
    shadowed.sum = spy
    namespace = {
        "np": np,
        "x": np.ones(2),
        "thing": thing,
        "spy": spy,
        "objects": np.empty(1, object),
        "sub": np.ones(2).view(type("Sub", (np.ndarray,), {"__add__": spy, "sum": spy})),
        "tensor": torch.ones(2).as_subclass(type("Mine", (torch.Tensor,), {"__add__": spy})),
        "table": type("Table", (dict,), {"__getitem__": spy})(a=np.ones(2)),
        "shadowed": shadowed,
        "ufunc": np.frompyfunc(spy, 1, 1),
        "pl": pl,
        "polars": pl.DataFrame({"a": [1]}),
        "mapped": pl.col("a").map_elements(spy, pl.Int64),
        "s": pd.Series([1.0]),
        "labelled": pd.Series([1], index=[frozenset()]),
    }
    namespace["objects"][0] = thing
    calls.clear()
    sources = """
        x + thing; thing + 1; thing[0]; thing.shape; thing.other; thing.method(); thing(x); spy(x)
        x[thing]; x[:thing]; x.sum(thing); x.astype(thing); np.add(x, [thing]); len(thing)
        np.stack(thing); np.add(*thing); objects + 1; objects[0]; sub + 1; sub.sum(); tensor + 1
        table['a'] + 1; shadowed.sum(); ufunc(x); max(thing, 1); labelled + 1
        polars.select(mapped); polars.select([mapped * 2]); polars.select(pl.col('a') + mapped)
        polars.select(pl.col('a').map_elements(spy)); s.rolling(1).apply(spy); s.rename(spy)
        s.groupby(spy).mean(); s.fillna(thing); s.isin([thing]); np.pad(x, 1, spy)"""
    for source in sources.strip().replace("\n", ";").split(";"):
        assert explain(source, namespace).unknown, source
    assert calls == []


def test_no_random_number_is_drawn():
    rng = np.random.default_rng(0)
    namespace = {"np": np, "torch": torch, "rng": rng, "t": torch.ones(4)}

    def states():
        return torch.get_rng_state().tolist(), repr(np.random.get_state()), rng.bit_generator.state

    before = states()
    for source in (
        *("np.random.randn(4)", "rng.integers(0, 9, size=4)", "torch.randperm(4)"),
        *("torch.randint(9, (4,))", "torch.rand_like(t)", "torch.nn.functional.dropout(t)"),
    ):
        assert explain(source, namespace).result.shape == (4,)
    assert states() == before


def test_a_submodule_that_is_not_loaded_yet_is_not_a_mistake():
    lazy = types.ModuleType("lazy")
    vars(lazy).update(__all__=["random"], __getattr__=pytest.fail, randoms=None)
    assert explain("lazy.random", {"lazy": lazy}).unknown == "lazy would have to load random."


def test_modes_and_error_callbacks_do_not_run():
    calls = []

    class Mode(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            calls.append(function)
            return function(*args, **(kwargs or {}))

    namespace = {"t": torch.ones(2), "x": np.ones(2), "torch": torch}
    with Mode(), np.errstate(all="call", call=lambda *args: calls.append(args)):
        assert explain("(t + 1).view(-1)[:1].dtype", namespace).result
        assert explain("x / 0", namespace).result
        assert explain("torch.ones(2)", namespace).unknown
    assert calls == []


def test_operands_and_global_state_stay_as_they_were():
    x, t, frame = np.arange(4.0), torch.arange(4.0), pd.DataFrame({"a": [1, 2]})
    namespace = {"np": np, "torch": torch, "x": x, "t": t, "df": frame}
    state = torch.get_rng_state(), dict(namespace), list(warnings.filters), np.geterr()
    for source in (
        "x += 1",
        "x[0] = 9",
        "np.add(x, x, out=x)",
        "t.mul_(2)",
        "t.numpy()",
        "df *= 2",
    ):
        assert explain(source, namespace).result
    assert x.tolist() == t.tolist() == [0, 1, 2, 3]
    assert frame["a"].tolist() == [1, 2]
    assert t._version == 0
    assert t.untyped_storage().resizable()
    assert torch.equal(state[0], torch.get_rng_state())
    assert state[1:] == (namespace, warnings.filters, np.geterr())
    assert not torch.is_warn_always_enabled()


@pytest.mark.parametrize(
    "source",
    ["x + 1", "x @ x.T[0]", "x[::2].view('u1')", "x.nothing()", "np.stack(v)", "dict(**d)['a']"],
)
def test_no_operand_is_kept_alive_even_without_the_collector(source):
    namespace = {"np": np, "x": np.ones((4, 3))}
    namespace |= {"v": [namespace["x"]], "d": {"a": namespace["x"]}}
    alive = weakref.ref(namespace["x"])
    gc.disable()
    try:
        found = explain(source, namespace)
        namespace.clear()
        assert alive() is None
    finally:
        gc.enable()
    json.dumps(found.to_dict(), allow_nan=False)


def test_explaining_imports_no_other_library():
    code = """if True:
        import sys, numpy as np, arraylens
        assert arraylens.explain("np.sum(x + 1)", {"np": np, "x": np.ones(2)}).result
        print(sorted({"torch", "pandas", "jax", "polars", "onnx", "IPython"} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x +", "'x +' is not valid Python: invalid syntax."),
        ("weigths * 2", "No variable is named 'weigths'. Did you mean 'weights'?"),
        ("state['bais'] + 1", "state (dict) stores no 'bais'. Did you mean 'bias'?"),
        ("np.sqroot(x)", "np has no attribute 'sqroot'. Did you mean 'sqrt'?"),
        ("x + " * 600 + "x", "The expression is longer than 2,000 characters."),
        ("-" * 150 + "x", "The expression nests more than 100 deep."),
        ("", "There is no expression to explain."),
        ("x; x", "Only one expression or statement can be explained at a time."),
        ("import os", "Only an expression or a simple assignment can be explained."),
    ],
    ids=lambda text: text[:20],
)
def test_bad_input_gets_one_line(source, message):
    x = np.ones(2)
    with pytest.raises(InputError) as raised:
        explain(source, {"np": np, "x": x, "weights": x, "state": {"bias": x}})
    assert str(raised.value) == message


@pytest.mark.parametrize(
    "source",
    [
        *("F.one_hot(t, [x, x])", "F.avg_pool2d(weight=())", "F.max_pool1d(t, [x, x])", "np.cov()"),
        *("s.mean(axis=pl.col('a'))", "s.interpolate(x)", "s.dt", "s.rolling(2)[0]"),
    ],
)
def test_arguments_that_make_no_sense_are_not_a_crash(source):
    namespace = {"np": np, "F": torch.nn.functional, "pl": pl, "x": np.ones(2)}
    found = explain(source, namespace | {"t": torch.ones(2), "s": pd.Series([1.0])})
    assert found.result is None


@pytest.mark.parametrize("option", [torch.ones(2), pl.col("a")], ids=type)
def test_an_option_that_is_no_constant_is_not_compared(option):
    found = explain("df.assign(2, axis=option)", {"df": pd.DataFrame({"a": [1]}), "option": option})
    assert found.result is None
