"""A trace follows the values of small integer tensors, so it knows what they decide."""

import contextlib

import pytest
import torch
from torch import nn
from torch.nn.utils import rnn

from arraylens import explain
from tests.features.explain.invoking.traces import Apply, check_trace


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("embed(ids)", "embed (Embedding): its indices must be 0 to 4, but one is 7."),
        ("embed(negative)", "but one is -100."),
        ("placed(x)", "placed.embed (Embedding): its indices must be 0 to 4, but one is 5."),
        ("loss(x, ids)", "the labels must be 0 to 5, but one is 7."),
        ("loss(x[..., None, None], pixels)", "the labels must be 0 to 5, but one is 7."),
    ],
)
def test_an_index_out_of_range_is_the_real_error(source, cause):
    embed, ids = nn.Embedding(5, 2), torch.tensor([1, 7])
    placed = Apply(lambda x: embed(torch.arange(x.shape[1])[None] + 0))
    placed.embed = embed
    namespace = {"embed": embed, "placed": placed, "loss": nn.CrossEntropyLoss(), "ids": ids}
    namespace |= {"x": torch.ones(2, 6), "negative": ids * -100, "pixels": ids.view(2, 1, 1)}
    found = explain(source, namespace)
    with pytest.raises(IndexError) as real:
        eval(source, namespace)
    assert (found.error.type, found.error.message) == ("IndexError", str(real.value))
    assert found.error.cause.endswith(cause)
    assert found.fixes == ()


def test_indices_are_assumed_to_be_in_range_only_where_they_are_not_known():
    namespace = {"loss": nn.CrossEntropyLoss(), "x": torch.ones(2, 6), "y": torch.tensor([5, -100])}
    assert check_trace("loss(x, y)", namespace).assumes == ()
    assert "in range" in check_trace("loss(x, x.argmax(1))", namespace).assumes[0]
    namespace |= {"embed": nn.Embedding(5, 2), "many": namespace["y"][:1].expand(2**40)}
    assert "in range" in explain("embed(many)", namespace).assumes[0]


@pytest.mark.parametrize(
    "function",
    [
        lambda x, n: x[: n.max()],
        lambda x, n: x[: (torch.ones(3).cumsum(0) / n).long().max()],
        lambda x, n: x[: int((n > 1).sum())] if n[0] == 3 else x,
        lambda x, n: x.split(n.tolist())[1],
        lambda x, n: x[: torch.tensor([2, 4]).sum().item()],
        lambda x, n: x[n + 9].sum() if n.equal(n + 1) else x[: len(x) // (n - 3)[0].item()],
    ],
)
def test_lengths_and_branches_follow_known_integers(function):
    check_trace(
        "net(x, n)", {"net": Apply(function), "x": torch.ones(6), "n": torch.tensor([3, 1, 2])}
    )


def with_other_data(n, _):
    n.data = torch.zeros(3).long()
    return n


@pytest.mark.parametrize(
    "changed",
    [
        lambda n, tail: n.add_(1),
        lambda n, tail: (n[1:].zero_(), n)[1],
        lambda n, tail: (n.zero_(), tail)[1],
        lambda n, tail: (torch.add(tail, 1, out=tail), n)[1],
        with_other_data,
        lambda n, tail: torch.randperm(3),
        lambda n, tail: torch.empty_like(n),
        lambda n, tail: n * torch.rand(3),
        lambda n, tail: torch.ones(3).mul_(n),
    ],
)
def test_integers_that_were_written_to_or_are_not_determined_are_not_known(changed):
    n = torch.tensor([3, 1, 2])
    net = Apply(lambda n, tail: torch.ones(int(changed(n, tail).sum())))
    assert "values" in explain("net(n, tail)", {"net": net, "n": n, "tail": n[1:]}).unknown
    assert (n.tolist(), n._version) == ([3, 1, 2], 0)


class Tagger(nn.Module):
    def __init__(self, cls, batch_first):
        super().__init__()
        self.recurrent, self.batch_first = cls(3, 4, 2, bidirectional=True), batch_first

    def forward(self, x, lengths, in_order=False):
        packed = rnn.pack_padded_sequence(x, lengths, self.batch_first, in_order)
        return rnn.pad_packed_sequence(self.recurrent(packed)[0], self.batch_first)[0]


@pytest.mark.parametrize(
    "context", [contextlib.nullcontext, torch.inference_mode, lambda: torch.autocast("cpu")]
)
@pytest.mark.parametrize(("cls", "batch_first"), [(nn.LSTM, True), (nn.GRU, False)])
def test_packed_sequences(cls, batch_first, context):
    net, x, lengths = Tagger(cls, batch_first), torch.ones(5, 5, 3), torch.tensor([2, 4, 3, 1, 1])
    namespace = {"net": net, "x": x, "lengths": lengths, "packed": rnn.pack_sequence([*x[:2]])}
    with context():
        found = check_trace("net(x, lengths)", namespace)
        assert found.result.element_strides == net(x, lengths).stride()
        assert check_trace("net(x, [5, 4, 3, 2, 1], True)", namespace).result
        # Under autocast the real LSTM raises on a CPU without bfloat16, and then the trace must.
        assert not check_trace("net.recurrent(packed)", namespace).unknown
        assert "sorted" in check_trace("net(x, lengths, True)", namespace).error.message
        assert check_trace("net(x, [1, 1, 1, 1, 0])", namespace).error
        assert check_trace("net(x[..., :2], lengths)", namespace).error
        assert (
            "more than the steps" in check_trace("net(x, [7, 2, 1, 1, 1])", namespace).error.cause
        )
        assert "lengths" in explain("net(x, lengths + 1)", namespace).unknown
