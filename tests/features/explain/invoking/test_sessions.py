"""ONNX models and sessions, against what onnxruntime does with the same feeds."""

import numpy as np
import pandas as pd
import pytest
import torch
from onnx import parser

from arraylens import Watcher, describe, explain
from tests.features.explain.invoking.exports import session_for

MODEL = parser.parse_model("""
<ir_version: 8, opset_import: ["" : 18]>
scores (float[batch, 3] x, int64[batch, ?] ids, float[3] bias)
    => (float[batch, 3] y, int64[batch, found] same) <float[3] bias = {1, 2, 3}> {
    y = Add(x, bias)
    same = Identity(ids)
}
""")
SIGNATURE = {
    "tensor x": "float32[batch, 3]",
    "tensor ids": "int64[batch, ?]",
    "optional tensor bias": "float32[3]",
    "output y": "float32[batch, 3]",
    "output same": "int64[batch, found]",
}


@pytest.fixture(scope="module")
def namespace():
    x, ids = np.ones((4, 3), "float32"), np.ones((4, 7), "int64")
    return {
        "session": session_for(MODEL),
        "np": np,
        "x": x,
        "ids": ids,
        "t": torch.ones(4, 3),
        "frame": pd.DataFrame(x),
        "feed": {"x": x.astype("float64"), "ids": ids},
    }


def test_a_model_and_a_session_show_their_inputs_and_outputs(namespace):
    for value in (MODEL, MODEL.graph, namespace["session"]):
        found = describe(value)
        assert found.kind == "model"
        assert {f.label: f.text for f in found.facts if " " in f.label} == SIGNATURE
    assert Watcher({"s": namespace["session"]}).refresh().added["s"].facts == ()


def test_sequences_optionals_and_unknown_ranks_are_shown():
    graph = parser.parse_graph("g (seq(float[n]) a, optional(string[]) b) => (bool c) {}")
    assert [fact.text for fact in describe(graph).facts[1:]] == [
        "list[float32[n]]",
        "string | None",
        "bool[]",
    ]


@pytest.mark.parametrize(
    "source",
    [
        "session.run(None, {'x': x, 'ids': ids})[0]",
        "session.run(['y'], {'x': x[:2] * 2, 'ids': ids[:2], 'bias': x[0]})[0].argmax(1)",
        "session.run(None, dict(feed, x=x))[0]",
        "session.run(input_feed={**feed, 'x': [[1, 2, 3]] * 4}, output_names=[])[0]",
    ],
)
def test_the_outputs_have_the_lengths_of_the_feeds(namespace, source):
    found, real = explain(source, namespace).result, eval(source, dict(namespace))
    assert (found.dtype.name, found.shape) == (real.dtype.name, real.shape)


def test_a_length_that_no_feed_gives_is_not_known(namespace):
    found = explain("session.run(None, {'x': x, 'ids': ids})[1]", namespace)
    assert found.result.shape == (4, None)


@pytest.mark.parametrize(
    ("feed", "named", "mended"),
    [
        ("None, feed", "x takes float32[batch, 3], but feed['x'] is float64[4, 3]", True),
        ("None, {'x': x, 'ids': ids.astype('int32')}", "ids takes int64", True),
        ("None, {'x': t, 'ids': ids}", "x takes float32[batch, 3] from NumPy", True),
        ("None, {'x': frame, 'ids': ids}", "frame is DataFrame", True),
        ("None, {'x': x[0], 'ids': ids[:1]}", "it has 1 axis, not 2", True),
        ("None, {'x': x[:, :2], 'ids': ids}", "axis 1 is 2, not 3", False),
        ("None, {'X': x, 'ids': ids}", "It has no input 'X'", False),
        ("None, {'x': x, 'ids': ids, 'bais': x}", "Did you mean 'bias'?", False),
        ("['z'], {'x': x, 'ids': ids}", "session gives 'y' and 'same'", False),
        ("'y', {'x': x, 'ids': ids}", "a list of names", False),
        ("feed", "output_names and input_feed", False),
    ],
)
def test_a_bad_feed_raises_what_onnxruntime_does(namespace, feed, named, mended):
    found = explain(f"session.run({feed})", namespace)
    with pytest.raises(Exception) as real:  # noqa: PT011
        eval(found.source, dict(namespace))
    assert found.error.type == real.typename
    assert named in f"{found.error.message} {found.error.cause}"
    assert len(found.fixes) == mended
    for fix in found.fixes:
        exec(fix.fix, dict(namespace))


def test_a_named_length_must_agree_across_feeds(namespace):
    found = explain("session.run(None, {'x': x, 'ids': ids[:2]})", namespace)
    assert "batch is 4 in x, and 2 here" in found.error.message


def test_the_other_byte_order_which_onnxruntime_misreads_is_a_hazard(namespace):
    source = "session.run(None, {'x': x.astype('>f4'), 'ids': ids})"
    assert eval(source, dict(namespace))[0][0, 0] != 2
    assert [hazard.code for hazard in explain(source, namespace).hazards] == ["byte-order"]
