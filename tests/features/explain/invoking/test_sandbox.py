"""A trace runs a private copy of the model, and stops before anything that would leave the copy."""

import functools
import gc
import random
import sys
import threading
import types
import warnings
import weakref
from collections import OrderedDict
from collections.abc import Mapping

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from arraylens import explain
from arraylens.libraries.common.sandbox import Sandbox
from tests.features.explain.invoking.traces import Apply, check_trace

SEEN = {}
CALLS = 0


@functools.cache
def causal(length):
    return torch.ones(length, length).tril()


class Restless(nn.Module):
    """Changes all that it can reach, and then ends as it is told to."""

    made = 0

    def __init__(self, ending):
        super().__init__()
        self.linear, self.norm = nn.utils.spectral_norm(nn.Linear(3, 3)), nn.BatchNorm1d(3)
        self.register_buffer("steps", torch.zeros(()))
        self.ending, self.history, self.loose = ending, {"inputs": []}, torch.zeros(2)
        self.counts, self.numbers = np.zeros(2), np.random.default_rng(0)
        self.linear.register_forward_hook(lambda _, __, output: SEEN.update(linear=output))

    def forward(self, x, cache):
        global CALLS
        CALLS += 1
        Restless.made += 1
        print("noise")
        self.drawn = random.randrange(9) + np.random.randint(9) + self.numbers.integers(9)
        self.steps += 1
        self.counts += 1
        self.loose.add_(1)
        self.norm.weight.data = self.norm.weight.data * 2
        self.norm.bias.requires_grad_(False)
        self.last, self.extra = x.mul_(2), nn.Linear(3, 3)
        self.history["inputs"].append(x)
        cache.append(x)
        self.linear.register_forward_pre_hook(lambda *_: None)
        output = self.norm(self.linear(nn.functional.dropout(x))) @ causal(3)
        output.sum().backward()
        self.eval()
        torch.set_grad_enabled(False)
        if self.ending:
            raise self.ending
        return output


def state_of(model, x, cache):
    tensors = [*model.parameters(), *model.buffers(), model.loose, model.linear.weight, x]
    return (
        [(id(t), t.tolist(), t._version, t.requires_grad, t.data_ptr()) for t in tensors],
        [None if p.grad is None else p.grad.tolist() for p in model.parameters()],
        [{name: id(value) for name, value in vars(m).items()} for m in model.modules()],
        [(list(m._forward_hooks), list(m._forward_pre_hooks)) for m in model.modules()],
        (list(nn.modules.module._global_forward_hooks), torch.is_grad_enabled()),
        (random.getstate(), np.random.get_state()[1:3][1], torch.get_rng_state().tolist()),
        (model.counts.tolist(), model.numbers.bit_generator.state, model.history["inputs"][:]),
        (cache[:], dict(SEEN), CALLS, Restless.made),
    )


@pytest.mark.parametrize("ending", [None, ValueError, KeyboardInterrupt, SystemExit])
def test_nothing_changes(ending, capfd):
    namespace = {"model": Restless(ending), "x": torch.rand(4, 3), "cache": []}
    namespace["model"].norm.weight.grad = torch.ones(3)
    SEEN["linear"] = "from a real pass"
    before = state_of(**namespace)
    if ending is not KeyboardInterrupt:
        found = explain("model(x, cache)", namespace)
        assert (found.error.type == ending.__name__) if ending else (found.result.shape == (4, 3))
        assert found.hazards == ()
    else:
        with pytest.raises(ending):
            explain("model(x, cache)", namespace)
    assert state_of(**namespace) == before
    assert type(causal(3)) is torch.Tensor
    causal.cache_clear()
    assert capfd.readouterr() == ("", "")


def first(given):
    return torch.utils._pytree.tree_leaves(given)[0]


@pytest.mark.parametrize(
    ("source", "holding"),
    [
        ("net(v)", lambda x: x),
        ("net(v)", lambda x: [x]),
        ("net(v)", lambda x: {"rows": (x,)}),
        ("net(*v)", lambda x: (x,)),
        ("net(v['rows'])", lambda x: {"rows": x}),
    ],
)
@pytest.mark.parametrize(
    ("net", "ending"),
    [
        (nn.Linear(2, 2), "error"),
        (Apply(lambda v: torch.ones(1).gather(0, first(v))), "error"),
        (Apply(lambda v: torch.rand(2)[first(v)].tolist()), "unknown"),
        (Apply(lambda v: first(v) + 1), "result"),
    ],
)
def test_no_argument_is_kept_alive_even_without_the_collector(net, ending, source, holding):
    x = torch.tensor([0, 1])
    alive, namespace = weakref.ref(x), {"net": net, "v": holding(x)}
    explain(
        "net(x)", {"net": net, "x": x.clone()}
    )  # torch's first imports hold their callers' frames
    gc.disable()
    try:
        found = explain(source, namespace)
        del x, namespace
        assert alive() is None
    finally:
        gc.enable()
    assert getattr(found, ending)


@pytest.mark.parametrize("length", [3, 2**25])
def test_a_numpy_argument_is_not_written_to(length):
    def scale(x):
        np.add.at(x, [0], 1)
        x /= 255
        return torch.from_numpy(x)

    namespace = {"net": Apply(scale), "linear": nn.Linear(length, 1, device="meta")}
    namespace["x"] = x = np.zeros(length, "float32")
    found = explain("net(x)", namespace)
    assert found.result.shape == (3,) if length == 3 else "needs the values of x" in found.unknown
    assert not x.any()
    assert explain("linear(x)", namespace).error.type == "TypeError"


SETUP = """
import argparse, collections, contextlib, copy, dataclasses, enum, functools, inspect, io, itertools
import json, logging, math, os, pathlib, pickle, queue, random, re, subprocess, sys, threading, time
import typing, warnings, weakref
import numpy as np, pandas as pd, torch, torch.utils.checkpoint
from torch import nn
from torch.nn import functional as F

def count():
    yield from range(9)

def counter():
    calls = 0
    def step():
        nonlocal calls
        calls += 1
        return calls
    return step

class Mode(enum.Enum):
    SUM, MEAN = 1, 2
    def note(self):
        log.append(self)

@dataclasses.dataclass(slots=True)
class Config:
    width: int = 3
    seen: list = dataclasses.field(default_factory=list)

class Pair(typing.NamedTuple):
    first: torch.Tensor
    second: int = 2

class Meter:
    everyone = []
    @property
    def value(self):
        log.append("read")
        return 2
    def __getitem__(self, key):
        log.append(key)
        return 2
    def __enter__(self):
        Meter.everyone.append(self)
    def __exit__(self, *error):
        type(self).left = True
    def __del__(self):
        log.append("gone")

class Double(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        log.append("doubled")
        return x * 2

@functools.singledispatch
def sized(x): return 1
@sized.register(torch.Tensor)
def _(x): return len(x)

@contextlib.contextmanager
def noted():
    log.append("in")
    yield

@torch.no_grad()
def remember(x, memory=[]):
    memory.append(x)
    return x

@functools.cache
def table(n):
    return torch.ones(n)

log, step, config, meter = [], counter(), Config(), Meter()
steps, letters, jobs, file = count(), iter("abc"), queue.Queue(), open("log.txt", "w")
args, tally = argparse.Namespace(n=0), collections.defaultdict(int)
recent = collections.deque([1], 2)
frame, grid, draws = pd.DataFrame({"n": [0]}), np.zeros(10_000), random.Random(0)
local, lock, buffer, raw = threading.local(), threading.Lock(), io.StringIO(), bytearray(2)
tensor, generator, append = torch.zeros(2), torch.Generator(), log.append
many = [[n] for n in range(30_000)]
jobs.put(1)
logger = logging.Logger("model")
logger.addHandler(logging.StreamHandler(buffer))

def state():
    return repr((
        log, step.__closure__[0].cell_contents, config, vars(Meter), sorted(globals()), args,
        inspect.getgeneratorstate(steps), letters.__length_hint__(), jobs.qsize(), tally, recent,
        frame, grid.sum(), draws.getstate(), vars(local), lock.locked(), buffer.getvalue(), raw,
        tensor, tensor._version, vars(tensor), generator.get_state().tolist(), many[0], len(many),
        remember.__wrapped__.__defaults__, table.cache_info(), file.tell(), os.listdir(),
        os.getcwd(), dict(os.environ), random.getstate(), np.random.get_state()[1:3], np.geterr(),
        torch.get_rng_state().tolist(), torch.get_default_dtype(), torch.is_grad_enabled(),
        torch.is_autocast_enabled("cpu"), torch.get_num_threads(), torch.backends.mkldnn.enabled,
        len(vars(torch.Tensor)), nn.Linear.forward, F.relu, len(sys.path), len(warnings.filters),
        threading.active_count(), nn.modules.module._global_forward_hooks, "this" in sys.modules,
    ))
"""


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """Runs one statement in a model's forward, and checks that no state has changed."""
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__", "x": torch.ones(2, 3)}
    exec(SETUP, namespace)

    def trace(statement):
        source = f"class Net(nn.Module):\n def forward(self, x):\n  {statement}\n  return x\n"
        name = tmp_path.parent / f"{tmp_path.name}.py"
        name.write_text(source)
        exec(compile(f"{source}net = Net()", name, "exec"), namespace)
        before = namespace["state"]()
        found = explain("net(x)", namespace)
        assert namespace["state"]() == before
        return found

    trace.namespace = namespace
    yield trace
    namespace["file"].close()


@pytest.mark.parametrize(
    "statement",
    [
        "self.last = x; self.parts = [x * n for n in range(3)]; x = torch.cat(self.parts)",
        "global fresh, args; fresh = args = 1",
        "log.append(x); append(x); list(map(log.append, x)); functools.partial(append, 1)()",
        "x = x[:step()]",
        "config.seen += [x]; config.width += 1; x = x.repeat(1, config.width)",
        "args.n += 1; tally['new']; recent.extend([2, 3]); x = x.repeat(len(recent), args.n)",
        "x = x.repeat(meter.value, meter['key']); Meter()",
        "with meter, noted(), lock: local.x = remember(x)",
        "Mode.SUM.note(); x = {Mode.SUM: x.sum(0), Mode.MEAN: x}[Mode(1)]",
        "x = Pair(x)._replace(second=3).first.repeat(sized(x), sized(0))",
        "x = x @ table(3)",
        "x = Double.apply(x)",
        "grid[0] += 1; np.add.at(grid, [1], 1); x = x / np.sqrt(3) + torch.from_numpy(grid[:3])",
        "x = x * draws.random() * random.random() * np.random.rand(); random.seed(1)",
        "tensor.add_(1); tensor.note = 1; x = x + torch.rand(3, generator=generator)",
        "print(x.shape, file=sys.stderr); logger.error('%s', x); warnings.warn('careful')",
        "nn.Linear.forward = None; sys.path.append('.')",
        "nn.modules.module.register_module_forward_hook(lambda *_: None)",
        "x = x.repeat(dataclasses.replace(copy.deepcopy(config), width=2).width, 1)",
        "x = getattr(F, 'relu')(vars(F)['gelu'](torch.ops.aten.add(x, 1)))",
        "from math import sqrt; import torch.nn.functional as G; x = G.relu(x) / sqrt(2)",
        "with torch.no_grad(), torch.autocast('cpu'): x = x @ x.T",
        "x = torch.utils.checkpoint.checkpoint(torch.sum, x, 0, use_reentrant=False)",
        "with torch.profiler.record_function('a'): x = torch.einsum('ij,kj->ik', x, x)",
        "x = x[0] if isinstance(x, torch.Tensor | None) and torch.is_tensor(x) else x",
        "x = x.type(torch.FloatTensor) + torch.Tensor([1]) + nn.Parameter(torch.ones(3))",
        "x = x[: len(json.dumps([])) * len(re.findall('a', os.path.join('a', 'b')))]",
        "start = time.time(); torch.cuda.empty_cache(); assert os.environ.get('PATH')",
        "torch.manual_seed(0)",
        "self.kept = many, jobs, file, steps",
    ],
)
def test_ordinary_code_is_traced_and_its_writes_stay_in_the_copy(notebook, statement, capfd):
    found = notebook(statement)
    assert capfd.readouterr() == ("", "")
    assert found.result, found.unknown or found.error
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setattr(nn.Linear, "forward", nn.Linear.forward)
        patch.setattr(sys, "path", sys.path[:])
        patch.setattr(nn.modules.module, "_global_forward_hooks", OrderedDict())
        real = eval("net(x)", notebook.namespace)
    assert (found.result.shape, f"torch.{found.result.dtype}") == (real.shape, str(real.dtype))


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("torch.save(x, 'x.pt')", "It calls torch's save,"),
        ("np.save('x.npy', grid)", "It calls save,"),
        ("grid.tofile('x.bin')", "It calls tofile,"),
        ("np.zeros(2).dump('x.bin')", "It calls dump,"),
        ("getattr(np.float32(1), 'to' + 'file')('x.bin')", "It calls tofile,"),
        ("open('x.txt', 'w')", "It calls open,"),
        ("list(map(open, ['x.txt'], ['w']))", "It calls open,"),
        ("pathlib.Path('x.txt').write_text('')", "It calls pathlib's Path.write_text,"),
        ("pickle.dump(1, file)", "It calls dump,"),
        ("frame.to_csv('x.csv')", "It calls pandas's"),
        ("frame.loc[0, 'n'] += 1", "It calls pandas's"),
        ("file.write('a')", "class TextIOWrapper"),
        ("print('a', file=buffer)", "It calls print with a file,"),
        ("os.mkdir('made')", "It calls mkdir,"),
        ("os.chdir('..')", "It calls chdir,"),
        ("os.environ['SET_BY_A_MODEL'] = '1'", "It calls os's"),
        ("os._exit(1)", "It calls _exit,"),
        ("subprocess.run([sys.executable, '-c', 'open(\"x\", \"w\")'])", "subprocess's run,"),
        ("threading.Thread(target=log.append, args=[1]).start()", "It calls threading's"),
        ("time.sleep(60)", "It calls sleep,"),
        ("next(steps)", "class generator"),
        ("[*letters]", "iterator that cannot be copied"),
        ("many[0].append(1)", "class list"),
        ("raw[0] = 1", "class bytearray"),
        ("exec('log.append(1)')", "It calls exec,"),
        ("import this", "It imports this,"),
        ("np.random.seed(0)", "It calls seed,"),
        ("np.seterr(all='raise')", "It calls numpy's seterr,"),
        ("torch.set_default_dtype(torch.float64)", "It calls torch's set_default_dtype,"),
        ("torch.set_num_threads(7)", "It calls set_num_threads,"),
        ("torch.from_file('x.bin', True, 4)", "from_file,"),
        ("torch.ops.aten._print('a')", "It calls aten._print,"),
        ("torch.backends.mkldnn.enabled = False", "It changes torch.backends.mkldnn.enabled."),
        ("torch.Tensor.added = 1", "It changes Tensor.added."),
        ("F.relu = None", "It changes torch.nn.functional.relu."),
    ],
)
def test_a_trace_stops_before_an_effect_and_names_the_line(notebook, statement, reason):
    found = notebook(statement)
    assert reason in found.unknown
    assert f"`{statement}`" in found.unknown
    assert "%describe --run" in repr(found)


def test_a_stop_that_the_model_catches_still_stops_it(notebook):
    found = notebook("with contextlib.suppress(BaseException): file.write('a')\n  file.write('b')")
    assert "file.write('a')" in found.unknown


def test_a_queue_and_torchs_switches_are_left_as_they_were(notebook):
    assert notebook("x = x * jobs.get()").error is None
    assert notebook("torch.set_grad_enabled(False); torch.autocast('cpu').__enter__()").result


def test_hooks_and_patches_from_elsewhere_run_in_the_sandbox_too(tmp_path, monkeypatch):
    def save(*_):
        (tmp_path / "features").touch()

    def stops(net):
        return "touch" in (explain("net(x)", {"net": net, "x": torch.ones(2)}).unknown or "")

    net = nn.Sequential(nn.ReLU())
    with net[0].register_forward_hook(save):
        assert stops(net)
    with nn.modules.module.register_module_forward_pre_hook(save):
        assert stops(net)
    monkeypatch.setattr(torch.Tensor, "touch", save, raising=False)
    assert stops(Apply(lambda x: x.touch()))
    for owner, name in ((torch, "relu"), (nn.functional, "relu"), (nn.ReLU, "forward")):
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, lambda *_, **__: save())
            assert stops(net)
    assert list(tmp_path.iterdir()) == []


def test_a_custom_operator_is_not_run():
    called = []

    @torch.library.custom_op("arraylens_tests::noted", mutates_args=())
    def noted(x: torch.Tensor) -> torch.Tensor:
        return x.clone()

    noted.register_fake(lambda x: called.append(x) or x.clone())
    for function in (noted, torch.ops.arraylens_tests.noted):
        assert explain("net(x)", {"net": Apply(function), "x": torch.ones(2)}).unknown
    assert called == []


def test_another_thread_loses_nothing_during_a_trace(monkeypatch, capsys):
    losses, draws = [], []

    def work():
        losses.append(nn.Linear(2, 2)(torch.ones(2)).tolist())
        draws.append((random.random(), np.random.rand(), torch.rand(()).item()))
        print("step")
        warnings.warn("from the thread", stacklevel=1)
        assert gc.isenabled()
        assert not (nn.modules.module._global_forward_hooks)
        assert not (torch.is_warn_always_enabled())

    def interleaved(sandbox, value, private=Sandbox.private):
        if value is losses:  # in the middle of forward
            thread = threading.Thread(target=work)
            thread.start()
            thread.join()
        return private(sandbox, value)

    monkeypatch.setattr(Sandbox, "private", interleaved)
    net = Apply(eval("lambda x: x[: len(losses)]", {"losses": losses}))
    with pytest.warns(UserWarning, match="from the thread"):
        assert explain("net(x)", {"net": net, "x": torch.ones(2)}).result.shape == (1,)
    work_again = random.random(), np.random.rand(), torch.rand(()).item()
    assert (len(losses), capsys.readouterr().out) == (1, "step\n")
    assert all(a != b for a, b in zip(draws[0], work_again, strict=True))


def test_copied_classes_do_not_disturb_their_real_bases():
    class Settings(Mapping):
        __getitem__, __iter__, __len__ = {}.__getitem__, {}.__iter__, {}.__len__

        @classmethod
        def __subclasshook__(cls, other):
            return NotImplemented

    net, before = Apply(lambda x: x[len(Settings()) :]), nn.Module.__subclasses__()
    gc.disable()
    try:
        assert explain("net(x)", {"net": net, "x": torch.ones(2)}).result
        assert not isinstance(type("New", (), {})(), Mapping)
        assert nn.Module.__subclasses__() == before
    finally:
        gc.enable()


VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=2),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.text(max_size=1) | st.tuples(st.integers()), inner, max_size=3)
        | st.frozensets(st.integers(), max_size=2).map(set)
        | inner.map(lambda member: types.SimpleNamespace(member=member))
    ),
)


def changeable(value):
    """The ids of all that can be written to in a value."""
    members = [vars(value)] if type(value) is types.SimpleNamespace else gc.get_referents(value)
    own = {id(value)} if isinstance(value, list | dict | set | types.SimpleNamespace) else set()
    return own.union(*map(changeable, members))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(VALUES)
def test_a_copy_is_equal_keeps_its_aliases_and_shares_nothing_changeable(value):
    original = [value, value]
    made = Sandbox().private(original)
    assert made == original
    assert made[0] is made[1]
    assert not changeable(made) & changeable(original)


@pytest.mark.parametrize("steps", [0, 2])
def test_distributed_data_parallel(steps, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    store = torch.distributed.FileStore(str(tmp_path / "store"), 1)
    torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
    try:
        layers = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4))
        net, x = nn.parallel.DistributedDataParallel(layers), torch.rand(5, 3)
        for _ in range(steps):
            net(x).sum().backward()
        assert check_trace("net(x.double())", {"net": net, "x": x}).fixes
        assert check_trace("net(x)", {"net": net, "x": x}).result.shape == (5, 4)
    finally:
        torch.distributed.destroy_process_group()


def test_autocast_keeps_no_stand_in_for_the_real_pass():
    net, x = nn.Linear(3, 2), torch.ones(1, 3)
    with torch.autocast("cpu"):
        assert explain("net(x)", {"net": net, "x": x}).result.dtype.name == "bfloat16"
        assert type(net(x)) is torch.Tensor
