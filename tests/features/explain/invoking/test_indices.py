"""An index that is out of range is the real error if it is known, and an assumption otherwise."""

import contextlib

import pytest
import torch
from torch import nn
from torch.nn import functional as f

from arraylens import explain
from tests.features.explain.invoking.traces import Apply, check_trace, really

X = torch.ones(3, 4)
CHECKED = [
    "x[i]",
    "x[:, i]",
    "x[:, i.tolist()]",
    "x[[0, 1], i]",
    "x.__setitem__(i, 1)",
    "x[None].__setitem__((torch.ones(1, 3).bool(), i[1:]), 1)",
    "x.gather(-1, i[None])",
    "x.take(i * 3)",
    "x.put(i * 3, x[0, :2])",
    "x.index_select(0, i)",
    "x.index_select(1, i.int())",
    "x.scatter(0, i[None], 1)",
    "x.scatter_add_(1, i[None], x * 2)",
    "x.scatter_reduce(0, i[None], x, 'amax')",
    "x.index_add(0, i, x[:2])",
    "x.index_copy(0, i, x[:2])",
    "x.index_fill(1, i, 0)",
    "x.index_reduce(0, i, x[:2], 'prod')",
    "f.one_hot(i, 3)",
    "f.embedding(i, x)",
    "f.embedding_bag(i[None], x)",
    "f.embedding_bag(i[None], x.requires_grad_(), mode='max')",
    "f.cross_entropy(x[:2], i, x[0], ignore_index=-1)",
    "f.multi_margin_loss(x[:2], i)",
]


def net_for(code):
    function = eval(f"lambda x, i: ({code}, x)[1]", {"torch": torch, "f": f})
    return Apply(lambda x, i: function(x.clone(), i))


def check_message(source, namespace):
    found, real = check_trace(source, namespace), really(source, namespace)[1]
    if found.error:
        assert found.error.message == str(real).splitlines()[0]
    assert found.assumes == found.fixes == ()
    return found


@pytest.mark.parametrize("context", [contextlib.nullcontext, torch.inference_mode])
@pytest.mark.parametrize("code", CHECKED)
def test_known_indices_are_checked(code, context):
    for index in (-5, -4, -1, 2, 3, 4):
        with context():
            namespace = {"net": net_for(code), "x": X, "i": torch.tensor([0, index])}
            found = check_message("net(x, i)", namespace)
        assert found.result or " must be " in found.error.cause
    assert found.error


@pytest.mark.parametrize("code", [code for code in CHECKED if "tolist" not in code])
def test_indices_that_are_not_known_are_assumed(code):
    namespace = {"net": net_for(code), "x": X, "i": torch.tensor([0, 1])}
    assert "in range" in check_trace("net(x, i + 0)", namespace).assumes[0]


@pytest.mark.parametrize(
    "code", ["f.max_unpool1d(x[:1, :2], i[None], 2)", "f.multilabel_margin_loss(x[0, :2], i)"]
)
def test_an_operator_that_is_not_checked_states_the_assumption(code):
    namespace = {"net": net_for(code), "x": X, "i": torch.tensor([0, 1])}
    assert "in range" in check_trace("net(x, i)", namespace).assumes[0]


@pytest.mark.parametrize("code", ["x.__setitem__(x > 0, 1)", "x[:0, i[:0]]", "x[:0][:, i]"])
def test_a_mask_or_an_empty_selection_is_as_it_really_is(code):
    check_trace("net(x, i)", {"net": net_for(code), "x": X, "i": torch.tensor([0, 9])})


@pytest.mark.parametrize("offsets", [[0, 2], [0, 3], [1, 3], [0, 4]])
def test_the_offsets_of_bags(offsets):
    namespace = {"bag": nn.EmbeddingBag(10, 4), "ids": torch.tensor([1, 2, 9])}
    found = check_message("bag(ids, offsets)", namespace | {"offsets": torch.tensor(offsets)})
    assert found.result or "offsets must start at 0, and be at most 3." in found.error.cause


def test_offsets_that_decrease_reach_no_kernel():
    namespace = {"bag": nn.EmbeddingBag(10, 4), "ids": torch.tensor([1, 2, 9])}
    namespace["offsets"] = torch.tensor([0, 99, 1])
    assert "decrease" in explain("bag(ids, offsets)", namespace).unknown


def test_an_index_into_more_than_memory_would_hold_is_checked():
    namespace = {"net": net_for("x.gather(1, i[None])"), "i": torch.tensor([0, -100])}
    found = explain("net(x, i)", namespace | {"x": X[0, 0].expand(2**30, 50_000)})
    assert "its indices must be 0 to 49,999, but one is -100." in found.error.cause
