import collections
import dataclasses
import types

import numpy as np
import pandas as pd
import pytest
import torch

from arraylens.features.describe import walk
from arraylens.features.describe.walk import Walk
from arraylens.shell import paths


class Plain:
    def __init__(self, **attributes):
        vars(self).update(attributes)


@dataclasses.dataclass(slots=True)
class Slotted:
    data: object


def family(n):
    members = []
    members += (Plain(siblings=members) for _ in range(n))
    return members


def paths_in(value, indirect=False):
    return [found.path for found in Walk(indirect).arrays("x", value)]


def trained():
    model = torch.nn.Sequential(torch.nn.Linear(2, 2, bias=False))
    model.register_buffer("mean", torch.zeros(2))
    model.cache = {"last": torch.zeros(2)}
    optimizer = torch.optim.SGD(model.parameters(), momentum=0.9)
    model(torch.ones(2)).sum().backward()
    optimizer.step()
    return {"model": model, "opt": optimizer}


def test_every_path_leads_to_the_value_found():
    a = np.zeros(3)
    pair = collections.namedtuple("Pair", "left right")(a, 1)
    value = {"k": [a, pair], Plain(): Slotted(a), 3: Plain(df=pd.DataFrame({"c": [1]}))}
    value |= trained()
    found = list(Walk().arrays("x", value))
    assert {one.path for one in found} == {
        "x['k'][0]",
        "x['k'][1].left",
        "[*x.values()][1].data",
        "x[3].df",
        "x['model'].mean",
        "x['model'].cache['last']",
        "getattr(x['model'], '0').weight",
        "getattr(x['model'], '0').weight.grad",
        "x['opt'].param_groups[0]['params'][0]",
        "[*x['opt'].state.values()][0]['momentum_buffer']",
    }
    assert all(paths.resolve(one.path, {"x": value}) is one.value for one in found)


def test_no_code_of_the_users_runs():
    calls = []

    def note(*args):
        calls.append(args)

    hooks = ("__getattribute__", "__len__", "__iter__", "__repr__", "__bool__", "items", "values")
    for base in (object, list, dict, torch.nn.Module):
        value = base.__new__(type("Watched", (base,), dict.fromkeys(hooks, note)))
        object.__setattr__(value, "data", np.zeros(2))
        assert len(paths_in([value], indirect=True)) == 1
    items = (item for item in [np.zeros(2)])
    assert paths_in(items, indirect=True) == ["x"]
    assert (calls, len(list(items))) == ([], 1)


def test_a_cycle_ends_and_a_graph_of_shared_lists_is_read_once():
    value = [np.zeros(1)]
    for _ in range(40):
        value = [value, value]
    value.append(value)
    assert paths_in(value) == ["x" + "[0]" * 41]


@pytest.mark.parametrize("wrap", [lambda a: a, lambda a: {"k": (1, [a])}, Slotted])
def test_one_array_among_many_scalars_is_found(wrap):
    value = [{"id": i, "tags": ["a"]} for i in range(2000)]
    value.insert(1234, wrap(np.zeros(1)))
    (path,) = paths_in(value)
    assert path.startswith("x[1234]")


@pytest.mark.parametrize(
    "make",
    [
        lambda n: collections.Counter(range(n)),
        lambda n: collections.defaultdict(list, {i: [0.5] for i in range(n)}),
        lambda n: collections.deque(map(Slotted, range(n))),
        lambda n: [Plain(text="a", pair=(i, None)) for i in range(n)],
        lambda n: [[0] * n] * n,
        family,
    ],
)
def test_long_plain_data_is_skimmed_within_the_limit(monkeypatch, make):
    monkeypatch.setattr(walk, "MAX_MEMBERS", 1000)
    walked = Walk(indirect=True)
    assert (list(walked.arrays("x", make(3000))), walked.left_out) == ([], [])


@pytest.mark.parametrize("item", [lambda i: {"id": i}, lambda i: np.zeros(1)])
def test_a_long_container_is_read_with_pauses_and_at_a_glance_not_at_all(item):
    value = [item(i) for i in range(60_000)]
    assert list(Walk().search("x", [("x", value)])).count(None) > 25
    glance = Walk(glance=True)
    assert len(list(glance.search("x", [("x", value)]))) < 25
    assert glance.partial == {"x"}


def test_modules_and_their_globals_are_not_entered():
    module = types.ModuleType("library")
    module.table = np.zeros(3)
    exec("def f(): pass", vars(module))
    assert paths_in([module, vars(module), module.f], indirect=True) == []


def test_a_walk_says_what_it_left_out_and_still_reads_later_variables(monkeypatch):
    monkeypatch.setattr(walk, "MAX_MEMBERS", 1500)
    deep = np.zeros(1)
    for _ in range(walk.MAX_DEPTH + 1):
        deep = [deep]
    broken = collections.UserDict()
    broken.data = None
    variables = {"long": [np.zeros(1)] * 2000, "deep": deep, "bad": broken, "ok": [np.zeros(1)]}
    walked = Walk()
    counts = {name: len(list(walked.arrays(name, value))) for name, value in variables.items()}
    assert 1000 < counts.pop("long") <= 1500
    assert counts == {"deep": 0, "bad": 0, "ok": 1}
    assert [gap.code for gap in walked.left_out] == ["too-many", "too-deep", "unreadable"]
    assert walked.left_out[0].message == (
        "Part of long was left out: the walk ends after 1,500 members."
    )


def test_other_values_are_found_on_request():
    def wanted(value):
        return value != value if type(value) is float else value == [0.5] * 20

    value = {"best": float("nan"), "loss": [0.5] * 20, "rows": [[1.5]] * 20 + [[float("nan")]]}
    found = [one.path for one in Walk(also=wanted).arrays("x", value)]
    assert found == ["x['best']", "x['loss']", "x['rows'][20][0]"]
