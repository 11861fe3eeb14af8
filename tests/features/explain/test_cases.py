"""Problems that people have reported, and what is said of each."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch

from arraylens import conversions, explain
from tests.features.explain.oracle import disagreement, really
from tests.support.versions import needs

NEP_50 = needs("numpy", "2", "NumPy 1 promotes a scalar by its value")


def bound(x, y="None"):
    names = {"np": np, "torch": torch, "pd": pd, "pl": pl, "F": torch.nn.functional}
    return names | {"x": eval(x, names), "y": eval(y, names)}


HAZARDS = [
    ("np.array([2**53], 'uint64')", "np.array([1])", "x + y", "float64", "integer-rounding"),
    pytest.param("np.full(2, 6, 'float32')", "np.sqrt(9.0)", "x / y", "float64", "widening",
                 marks=NEP_50),
    ("np.ones(2, 'uint8')", "255", "x / y", "float64", "widening"),
    ("torch.ones(2).half()", "torch.tensor(1e5).double()", "x + y", "float16", "weak-scalar"),
    ("torch.ones(2).half()", "1e-8", "x + y", "float16", "weak-scalar"),
    ("torch.ones(2).char()", "300", "x * y", "int8", "weak-scalar"),
    ("torch.ones(2)", "np.array([2, 3])", "x * y", "float64", "mixed-libraries"),
    ("torch.ones(2).half()", "torch.ones(2).bfloat16()", "x + y", "float32", "widening"),
    ("torch.arange(2)", "torch.ones(2)", "x + y", "float32", "integer-rounding"),
    ("torch.ones(3, 1)", "torch.ones(3)", "x - y", "float32", "column-against-vector"),
    ("torch.ones(3, 1)", "torch.ones(3)", "F.mse_loss(x, y)", "float32", "column-against-vector"),
    ("np.array([5, 200], 'uint8')", "np.full(2, 9, 'uint8')", "x - y", "uint8", "unsigned-wrap"),
    ("np.array([5, 200], 'uint8')", "np.ones(2, 'uint8')", "x + y", "uint8", "unsigned-wrap"),
    ("torch.zeros(2, 3).t()", "None", "x.reshape(-1)", "float32", "hidden-copy"),
    ("np.zeros((4, 6))[:, :3]", "None", "x.ravel()", "float64", "hidden-copy"),
    ("pd.Series([1, 2], [*'ab'])", "pd.Series([0, 7], [*'ac'])", "x + y", "float64",
     "label-alignment"),
    ("pd.DataFrame({'a': [1.0]})", "pd.Series([2.0])", "x - y", "float64", "label-alignment"),
]  # fmt: skip


@pytest.mark.parametrize(("x", "y", "source", "dtype", "code"), HAZARDS)
def test_a_hazard_is_named_and_its_fix_removes_it(x, y, source, dtype, code):
    namespace = bound(x, y)
    found = explain(source, namespace)
    assert found.result.dtype.name == dtype
    assert disagreement(found, namespace) is None
    (hazard,) = (hazard for hazard in found.hazards if hazard.code == code)
    if code not in ("hidden-copy", "label-alignment"):
        really(hazard.fix, namespace)
        assert code not in [after.code for after in explain(hazard.fix, namespace).hazards]


@pytest.mark.parametrize(
    ("x", "y", "source"),
    [
        ("np.ones((4, 3), 'float32')", "np.ones(3, 'float32')", "(x - y) / 2.0 @ y"),
        ("np.arange(3)", "np.ones(3)", "x * y + x / 2 + x * 0.5"),
        ("np.ones(3)", "None", "x[:, None] - x"),
        ("np.ones((4, 3))", "None", "x - x.mean(axis=1, keepdims=True)"),
        ("np.ones(3, 'float32')", "None", "x.astype('float64').reshape(-1, 1).flatten()"),
        ("np.ones(3, 'uint8')", "np.ones(3, bool)", "x * y + 1"),
        ("torch.ones(3)", "torch.tensor(2.0)", "(x * y).sum() + x * (x > 0)"),
        ("torch.arange(3)", "None", "x * 0.5"),
        ("torch.ones(2, 3)", "None", "x.t().contiguous().view(-1)"),
        ("pd.DataFrame({'a': [1.0], 'b': [2.0]})", "np.ones(2)", "(x - x.mean()) / y"),
        ("pl.Series([1.0])", "np.ones(1)", "x + y"),
    ],
)
def test_a_harmless_expression_has_no_hazard(x, y, source):
    found = explain(source, bound(x, y))
    assert found.result
    assert found.hazards == ()


ERRORS = [
    pytest.param("np.array([2, 7], 'uint8')[0]", "256", "x * y",
                 "x.astype('int64') * y", marks=NEP_50),
    ("np.ones(2)", "torch.ones(2)", "x + y", "torch.from_numpy(x) + y"),
    ("torch.ones(2).bfloat16()", "torch.ones(2).to(torch.float8_e4m3fn)", "x * y",
     "x * y.bfloat16()"),
    ("torch.ones(2).to(torch.uint16)", "None", "x + x",
     "x.long() + x.long()"),
    ("torch.ones(2, 3).double()", "torch.ones(3, 4)", "x @ y", "x.float() @ y"),
    ("np.ones(2, 'uint8')", "np.ones(2)", "x += y", "x = x + y"),
    ("1", "torch.tensor([True, False])", "x - y", "~y"),
    ("torch.ones(2, device='meta')", "torch.ones(2)", "x + y", "x + y.to('meta')"),
    ("torch.zeros(2, 3).t()", "None", "x.view(-1)", "x.reshape(-1)"),
    ("torch.zeros(2, 3, 4, 5).to(memory_format=torch.channels_last)", "None", "x.view(2, -1)",
     "x.reshape(2, -1)"),
    ("torch.zeros(3).expand(4, 3)", "None", "x.add_(1)", "x.add(1)"),
    ("torch.ones(3, requires_grad=True)", "None", "x -= 1", "x = x - 1"),
    ("torch.ones(3, requires_grad=True)", "None", "x.numpy()",
     "x.detach().numpy()"),
    ("torch.ones(4)", "None", "x[1:].add_(x[:-1])", "x[1:].add(x[:-1])"),
    ("np.ones(3)[::-1]", "None", "torch.from_numpy(x)", "torch.from_numpy(x.copy())"),
    ("np.ones((40, 30))", "np.ones(40)", "x - y", "x - y[:, None]"),
    ("np.ones((40, 30))", "np.ones((50, 30))", "x @ (y + 1)", "x @ (y + 1).T"),
    ("torch.ones(2, 5, 9)", "torch.ones(2, 5).long()", "F.cross_entropy(x, y)",
     "F.cross_entropy(x.movedim(-1, 1), y)"),
    ("torch.ones(4, 1)", "torch.ones(4)", "F.binary_cross_entropy(x, y)",
     "F.binary_cross_entropy(x[:, 0], y)"),
    ("torch.ones(4)", "torch.ones(4)", "x.masked_fill(y, 0)",
     "x.masked_fill(y.bool(), 0)"),
    ("np.ones(3)", "np.zeros(2)", "x[y]", "x[y.astype('int64')]"),
]  # fmt: skip


@pytest.mark.parametrize(("x", "y", "source", "best"), ERRORS)
def test_an_error_is_predicted_and_every_fix_runs(x, y, source, best):
    found = explain(source, bound(x, y))
    assert found.fixes[0].fix == best
    assert found.steps[-1].result is None
    assert disagreement(found, bound(x, y)) is None
    for fix in found.fixes:
        really(fix.fix, bound(x, y))


@pytest.mark.parametrize(
    ("x", "y", "source"),
    [
        ("np.ones((40, 30))", "np.ones(2)", "x + y"),
        ("np.ones((40, 30))", "np.ones((20, 2))", "np.concatenate([x, y])"),
        ("np.ones((40, 30))", "None", "x[3, -31]"),
        ("torch.ones(7, 40, 30)", "torch.ones(2, 3)", "x @ y"),
        ("torch.ones(2, 40, 30)", "torch.ones(3)", "x * y"),
        ("torch.ones(40, 30)", "None", "x.view(7, -1)"),
        ("torch.ones(9, 40, 30, 3)", "torch.ones(8, 3, 5, 5)", "F.conv2d(x, y)"),
    ],
)
def test_a_message_quotes_the_real_lengths(x, y, source):
    with pytest.raises((ValueError, IndexError, RuntimeError)) as raised:
        really(source, bound(x, y))
    assert explain(source, bound(x, y)).error.message == str(raised.value).strip()


@pytest.mark.parametrize(
    ("x", "source", "memory", "held"),
    [
        ("torch.zeros(1_000_000)", "x[:5]", "view", 4_000_000),
        ("torch.zeros(1_000_000)[:5]", "x.contiguous()", "same", 4_000_000),
        ("torch.zeros(1_000_000)[:5]", "x.clone()", "copy", 20),
        ("torch.zeros(3)", "x.expand(4, 3)", "view", 12),
        ("torch.zeros(2, 3).t()", "x.reshape(-1)", "copy", 24),
        ("np.zeros(3)", "torch.from_numpy(x)", "view", 24),
        ("np.zeros(3)", "x[[0, 1]]", "copy", 16),
        ("np.zeros(3)", "x *= 2", "in place", 24),
        ("np.zeros(3)", "np.add(x, 1, x)", "in place", 24),
        ("np.zeros((3, 3))", "np.einsum('ij', x)", "view", 72),
    ],
)
def test_views_and_copies_and_what_they_hold(x, source, memory, held):
    found = explain(source, bound(x))
    assert (found.steps[-1].memory, found.result.held_bytes) == (memory, held)


@pytest.mark.parametrize(
    ("x", "y", "source", "rule"),
    [
        ("np.ones(2, 'f4')", "np.ones(2)", "x - y", "y is float64, so x is promoted from float32."),
        ("np.ones(2, 'f4')", "2.0", "x * y", "y is a Python number, so it takes the float32 of x."),
        ("torch.arange(2)", "0.5", "x * y",
         "y is a Python float, so x goes from int64 to float32."),
        ("np.arange(2)", "2", "x / y", "divide gives floats, so x goes from int64 to float64."),
        ("np.ones(2, 'u1')", "np.ones(2, 'i1')", "x + y",
         "Neither x (uint8) nor y (int8) holds the other, so both become int16."),
        ("torch.ones(2).half()", "torch.tensor(1.0)", "x + y",
         "y has no axes, so its float32 does not widen the float16 of x."),
    ],
)  # fmt: skip
def test_the_rule_names_the_operand_responsible(x, y, source, rule):
    assert explain(source, bound(x, y)).steps[-1].rule == rule


def test_broadcasting_is_drawn_aligned_with_a_mark_under_a_clash():
    namespace = bound("np.ones((64, 1, 30))", "np.ones((5, 30))")
    assert explain("x + y", namespace).steps[0].drawing.splitlines() == [
        "x  64  1  30",
        "y      5  30",
        "=  64  5  30",
    ]
    assert explain("x + y.T", namespace).steps[-1].drawing.splitlines()[-1] == "              ^"


def test_each_step_keeps_what_it_was_applied_to():
    found = explain("np.stack([x + 1, y], axis=-1)", bound("np.ones(2)", "np.ones(2)"))
    add, stack = found.steps
    assert [(a.source, a.literal) for a in add.arguments] == [("x", None), ("1", "1")]
    arrays, axis = stack.arguments
    assert (add.operation, stack.operation) == ("add", "stack")
    assert [(item.source, item.step) for item in arrays.items] == [("x + 1", 0), ("y", None)]
    assert (axis.keyword, axis.literal) == ("axis", "-1")


@pytest.mark.parametrize(
    ("x", "y", "source", "cause"),
    [
        pytest.param("np.uint8(2)", "256", "x * y", "it takes the uint8 of x", marks=NEP_50),
        ("pd.Series([1, None])", "None", "x.astype(int)", "x has a missing value."),
        ("np.ones((4, 3))", "np.ones(4)", "np.hstack([x, y])", "the same number of axes"),
        ("torch.ones(2).double()", "torch.ones(2)", "x @ y", "x is float64, but y is float32."),
        ("np.ones((4, 3))", "np.ones(4)", "x + y", "x (4, 3) and y (4,) do not broadcast"),
        ("torch.ones(2, 3).t()", "None", "x.view(-1)", "its axes 0 and 1 cannot be merged"),
        ("np.broadcast_to(1, 3)", "None", "x += 1", "x is read-only."),
    ],
)
def test_the_cause_names_the_operands(x, y, source, cause):
    assert cause in explain(source, bound(x, y)).error.cause


def test_a_fix_is_offered_when_only_a_later_step_is_unknown():
    found = explain("print(x @ y)", bound("np.ones((4, 3))", "np.ones((5, 3))"))
    assert [fix.fix for fix in found.fixes] == ["print(x @ y.T)"]


def test_a_fix_converts_as_conversions_does():
    namespace = {"torch": torch, "np": np, "w": torch.ones(3), "r": np.ones(3)[::-1]}
    (fix, *_) = explain("torch.cat([w, r])", namespace).fixes
    assert conversions(namespace["r"], "torch", name="r", namespace=namespace)[0].code in fix.fix
    assert eval(fix.fix, namespace).shape == (6,)


def test_a_fix_imports_what_the_namespace_lacks():
    namespace = {"x": np.ones(2), "y": torch.ones(2)}
    fix = explain("x + y", namespace).fixes[0].fix
    assert fix == "import torch\ntorch.from_numpy(x) + y"
    exec(fix, namespace)


@pytest.mark.parametrize(
    ("x", "y", "source", "assumption"),
    [
        ("torch.arange(3)", "torch.arange(3)", "x // y", "y has no zero"),
        ("np.arange(3)", "np.arange(3)", "x ** y", "y has no negative value"),
        ("np.ones(3)", "np.arange(3)", "x[y]", "Every index in y is in range"),
        ("np.ones(3)", "None", "x[x > 0].max()", "x[x > 0] is not empty"),
        ("pd.Series([1.5])", "None", "x.astype('int64')", "Every value of x converts"),
        ("np.eye(3)", "None", "np.linalg.inv(x)", "x is not singular"),
    ],
)
def test_what_only_some_values_would_raise_is_stated(x, y, source, assumption):
    (assumed,) = explain(source, bound(x, y)).assumes
    assert assumed.startswith(assumption)


@pytest.mark.parametrize(
    ("x", "source", "dtype"),
    [
        ("pd.Series([4, 2])", "8 // x", "int64"),
        ("pd.Series([4, 0])", "8 // x", "float64"),
        ("pd.Series(pd.to_datetime(['2020', '2021']))", "x.dt.year", "int32"),
        ("pd.Series(pd.to_datetime(['2020', None]))", "x.dt.year", "float64"),
        ("pd.Series([1, None], dtype='Int64')", "x.to_numpy()", "float64"),
        ("pd.Series([1, 2], dtype='Int64')", "x[1:].to_numpy()", "int64"),
        ("pd.DataFrame({'a': [1, 2], 'b': [True, False]})", "x.a.where(x.b)", "float64"),
    ],
)
def test_in_pandas_a_zero_or_a_missing_value_decides_the_dtype(x, source, dtype):
    assert (
        explain(source, bound(x)).result.dtype.name == really(source, bound(x)).dtype.name == dtype
    )


@pytest.mark.parametrize(
    ("x", "y", "source"),
    [
        ("pd.Series(['2020-01-02'])", "None", "x.astype('datetime64[ns]')"),
        ("pd.Series([1, 2])", "pd.Series([1, 2], [5, 6])", "x[x.values > 0] + y[x.values > 0]"),
        ("pd.Series([1, 2])", "None", "x.clip(0, 1.5)"),
        ("torch.ones(1)", "pd.Series([True] * 400)", "x[y]"),
        ("pd.DataFrame({'a': [1], 'b': ['text']})", "None", "x.iloc[0]['a']"),
        ("pd.DataFrame({'a': [1, 2], 'b': np.ones(2, 'f4')})", "None", "x.groupby('a').mean()"),
        ("pd.Series([1, 0])", "None", "x // (x * 1)"),
    ],
)
def test_what_the_values_decide_is_never_guessed(x, y, source):
    found = explain(source, bound(x, y))
    assert found.unknown or disagreement(found, bound(x, y)) is None
