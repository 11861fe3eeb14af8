"""An exported model passes the full check, and gives the original's dtype and values."""

import contextlib
import itertools
import random
import subprocess
import sys

import numpy as np
import onnx
import pandas as pd
import pytest
import torch

from arraylens import explain
from arraylens.core.errors import InputError
from arraylens.libraries.onnx.export import elementwise, formulas, reductions
from tests.features.explain import generate
from tests.features.explain.invoking.exports import check_export

DTYPES = ("bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64")
LIBRARIES = pytest.mark.parametrize("module", [np, torch], ids=["np", "torch"])


def awkward(module, dtype, turn=0):
    """Both signs, zero, the ends of the range, and for floats those that are not numbers."""
    if dtype.startswith("float"):
        values = [-7.5, -2, -0.5, 0, 0.1, 1e-4, 1, 2.5, 3, np.inf, -np.inf, np.nan]
    else:
        info = np.iinfo(dtype.replace("bool", "uint8"))
        values = [-7, -2, -1, 0, 1, 2, 3, 5, 100, info.max, info.min, info.max // 3]
    return module.asarray(np.roll(np.array(values).astype(dtype), turn).reshape(3, 4))


def operators_in(model):
    return [
        node.op_type for node in model.graph.node if node.op_type not in ("Constant", "Identity")
    ]


def test_variables_are_inputs_numbers_are_constants_and_promotions_are_casts():
    x, stats = np.arange(6, dtype="int32").reshape(2, 3), {"mean": np.ones(3, "float32")}
    model = check_export("(x - stats['mean']) * scale", {"x": x, "stats": stats, "scale": 0.5})
    assert [given.name for given in model.graph.input] == ["x", "stats['mean']"]
    assert operators_in(model) == ["Cast", "Cast", "Sub", "Mul"]
    (constant,) = (node for node in model.graph.node if node.op_type == "Constant")
    assert onnx.numpy_helper.to_array(constant.attribute[0].t) == 0.5


def test_a_float_is_not_cut_to_its_neighbours_integer_type():
    model = check_export("x + 0.5", {"x": np.arange(3, dtype="int32")})
    assert model.graph.output[0].type.tensor_type.elem_type == onnx.TensorProto.DOUBLE


def test_like_operands_need_no_cast():
    x = torch.rand(3, 3)
    assert operators_in(check_export("x @ x + 1", {"x": x})) == ["MatMul", "Add"]


@LIBRARIES
def test_operators_over_pairs_of_dtypes(module):
    checked, pairs = 0, list(itertools.product(DTYPES, repeat=2))
    for at, (a, b) in enumerate(pairs):
        for op in ("+", "//", "<", "-", "%", "==", "*", "/", "&")[at % 2 :: 2]:
            x, y = awkward(module, a), awkward(module, b, 5)
            if module is torch and op in ("//", "%"):
                y = torch.where((y == 0) | (y == -1), torch.ones_like(y), y)  # it raises, or traps
            if explain(f"x {op} y", {"x": x, "y": y}).result:
                check_export(f"x {op} y", {"x": x, "y": y})
                checked += 1
    assert checked > 280


@LIBRARIES
def test_every_function_on_awkward_values(module):
    names = {*elementwise.TRANSLATORS, *reductions.TRANSLATORS, *formulas.ALIASES}
    checked, names = set(), sorted(names - {"gelu"})  # torch's own gives NaN for inf
    for name, dtype in itertools.product(names, ("int64", "uint8", "float32", "float64")):
        namespace = {"m": module, "x": awkward(module, dtype), "y": awkward(module, dtype, 3) + 0}
        if module is torch:
            namespace["y"][(namespace["y"] == 0) | (namespace["y"] == -1)] = 1
        home = "m" if name in vars(module) else "m.nn.functional"
        for arguments in ("x", "x, y", "x, 1"):
            with contextlib.suppress(InputError):
                check_export(f"{home}.{name}({arguments})", namespace)
                checked.add(name)
    assert len(checked) > 80


@pytest.mark.parametrize(("alias", "module"), [("np", np), ("torch", torch)])
def test_random_expressions(alias, module):
    seeded, exported = random.Random(0), 0
    numbers = np.random.default_rng(0)
    for _ in range(500):
        source, namespace = generate.case(seeded, alias, module)
        for name in "xyz":
            old = namespace[name]
            values = np.asarray(numbers.integers(1, 5, tuple(old.shape)))
            namespace[name] = module.asarray(values, dtype=old.dtype)
        with contextlib.suppress(InputError, ZeroDivisionError):
            check_export(source, namespace)
            exported += 1
    assert exported > 125


@pytest.mark.parametrize(
    "source",
    [
        "x",
        "a = x * 2",
        "x += n",
        "x + 1, n.sum(0)",
        "(x - x.mean(0)) / x.std(0, ddof=1)",
        "n ** 41",
        "u < 300",
        "u.clip(-1, 3)",
        "x[n[0] % 3]",
        "x[..., ::-2, None]",
        "np.einsum('Ij,kj', x, n)",
        "np.where(x > 1, np.inf, [1, 2, 3, 4])",
        "np.einsum('...i,...i', x, n[0]) + np.einsum('...,...->...', x[:1], n).sum()",
        "x * s",
        "t[:, :0][[0, 5]]",
        "t.where(t > 1, 0.5)",
        "t.max(1).values + t.min(dim=1)[1]",
        "torch.nn.functional.linear(t, layer.weight, layer.bias).log_softmax(-1)",
        "torch.nn.functional.gelu(t - 5)",
        "t.bfloat16().mul(3).float()",
        "torch.from_numpy(x) * t.var(1, keepdim=True, unbiased=False)",
        "result + 1",
        "[x + 1, x - 1]",
        "x / np.linalg.norm(x, axis=1, keepdims=True) + np.linalg.norm(n)",
        "np.linalg.norm(x - 5, np.inf, 0) + np.linalg.norm(x - 5, 1, 0)",
        "torch.nn.functional.normalize(t, dim=-1) * t.norm(dim=0)",
        "torch.nn.functional.leaky_relu(t - 5, 0.2) + torch.nn.functional.softplus(t, 2)",
        "np.nan_to_num(x / (x % 2), nan=-1, posinf=9)",
        "np.concatenate([x, n], axis=None)",
    ],
)
def test_forms(source):
    x = np.arange(12, dtype="float32").reshape(3, 4)
    namespace = {"x": x, "n": x.astype("int64"), "u": x.astype("uint8"), "s": np.float64(2)}
    namespace |= {"t": torch.tensor(x), "layer": torch.nn.Linear(4, 2), "result": x}
    if source.startswith("a = "):
        assert operators_in(explain(source, namespace).to_onnx()) == ["Mul"]
    else:
        check_export(source, namespace)


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("np.median(x) + 1", "median, in np.median(x)"),
        ("x[x > 0]", "index with a length that depends on the values"),
        ("x.sum(where=x > 0)", "sum with where="),
        ("x.reshape(-1, order='F')", "reshape in the order 'F'"),
        ("x * 1j", "complex"),
        ("np.arctan(x)", "Atan on float64"),
        ("x[0] = 1", "assign"),
        ("t.add_(1) + t", "add in place"),
        ("t.div(2, rounding_mode='floor')", "divide with rounding_mode="),
        ("frame + 1", "frame + 1"),
        ("layer(t)", "torch.onnx.export"),
        ("np.linalg.norm(x, 2)", "norm of the order 2"),
        ("(x + 1, x * 2)[0]", "no one operation gives it"),
        ("(x + 1).dtype", "(x + 1).dtype"),
        ("(x + 1).shape", "(x + 1).shape"),
        ("x @ x", "it raises ValueError"),
        ("np.histogram(x)", "np.histogram is not an operation"),
    ],
)
def test_what_has_no_counterpart_is_refused_by_name(source, named):
    namespace = {"np": np, "x": np.ones((2, 3)), "t": torch.ones(3), "layer": torch.nn.Linear(3, 1)}
    found = explain(source, namespace | {"frame": pd.DataFrame({"a": [1]})})
    with pytest.raises(InputError) as refusal:
        found.to_onnx()
    assert named in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_onnx_is_needed_only_for_the_export():
    code = """
import sys; sys.modules["onnx"] = None
import arraylens, numpy
found = arraylens.explain("x + 1", {"x": numpy.ones(2)})
try: found.to_onnx()
except ValueError as error: print(found.result.dtype, error)
"""
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert said == "float64 to_onnx() needs onnx. Get it with: pip install onnx\n"
