import collections
import dataclasses
import types

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from arraylens import describe
from arraylens.core.errors import InputError
from arraylens.shell.paths import children, count_children, resolve


@dataclasses.dataclass(slots=True)
class Batch:
    inputs: object
    labels: object


def trained():
    model = nn.Linear(2, 2)
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.zeros(2)).sum().backward()
    optimizer.step()
    return [model, optimizer]


def odd_model():
    model = nn.Module()
    model.add_module("0", nn.Sequential(nn.ReLU(), nn.BatchNorm1d(1)))
    model.add_module("named", nn.Sequential(collections.OrderedDict(fc=nn.Linear(1, 1))))
    model.add_module("class", nn.ModuleDict({"a b": nn.ParameterList([torch.zeros(1)])}))
    return model


TREES = [
    {"a": [1, (2, 3)], "it's": 1, ("t", 1): 2, object(): 3, float("nan"): 4, "k" * 500: 5},
    collections.UserDict(a=collections.deque([1]), b=types.MappingProxyType({"c": 1})),
    Batch(np.zeros(2, [("x", "f4")]), collections.namedtuple("Pair", "a b")(1, 2)),
    pd.DataFrame([[1, 2.0, 3]], columns=["a", "a", "b"]),
    pd.DataFrame([[1, 2.0]], columns=pd.MultiIndex.from_tuples([("a", 1), ("a", 2)])),
    pd.DataFrame([[1, 2.0]], columns=[True, False]),
    trained(),
    odd_model(),
]


def descendants(value, path, depth=6):
    members = children(value, 0, 1000)
    assert len(members) == count_children(value)
    for step, child in members if depth else ():
        yield step.code(path), child
        yield from descendants(child, step.code(path), depth - 1)


@pytest.mark.parametrize("tree", TREES, ids=lambda tree: type(tree).__name__)
def test_every_path_is_python_that_names_its_member(tree):
    found = list(descendants(tree, "x"))
    assert found
    for path, child in found:
        assert describe(resolve(path, {"x": tree})) == describe(child), path
        assert describe(eval(path, {"x": tree})) == describe(child), path


@given(st.text() | st.binary() | st.integers() | st.floats() | st.tuples(st.text(), st.integers()))
def test_any_key_stays_data(key):
    tree = {key: object()}
    ((path, child),) = descendants(tree, "x")
    assert eval(path, {"x": tree}) is resolve(path, {"x": tree}) is child


def test_a_container_has_the_totals_of_its_arrays():
    base = np.zeros(100)
    found = describe({"batch": Batch(base[:10], [torch.zeros(3)]), "again": base, "note": "text"})
    assert (found.length, found.nbytes, found.held_bytes) == (3, 892, 812)


def test_following_a_path_runs_no_code_and_adds_no_key():
    class Lazy:
        size = property(lambda self: 1 / 0)

    namespace = {"lazy": Lazy(), "counts": collections.defaultdict(list)}
    for path in ("lazy.size", "counts['new']"):
        with pytest.raises(InputError, match="stores no"):
            resolve(path, namespace)
    assert not namespace["counts"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("wieghts", "No variable is named 'wieghts'. Did you mean 'weights'?"),
        ("weights['fc.wieght']", "weights (dict) stores no 'fc.wieght'. Did you mean 'fc.weight'?"),
        ("weights[", "is not valid Python"),
        ("w" * 3000, "longer than 2,000 characters"),
        ("(" * 500 + ")" * 500, "is not valid Python"),
    ],
)
def test_a_bad_path_gets_one_line(source, message):
    with pytest.raises(InputError) as raised:
        resolve(source, {"weights": {"fc.weight": 1}})
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)
