import itertools
import operator

import array_api_strict as xp
import jax.numpy as jnp
import numpy as np
import onnx
import pandas as pd
import pytest
import torch

from arraylens import dtype, promote
from arraylens.core.errors import InputError
from arraylens.features.explain.promotion.compare import table
from tests.support.versions import needs

NAMES = ("bool", "uint8", "int8", "int64", "uint64", "float16", "float32", "float64", "complex64")


def gives(promotion):
    return {
        o.library: str(o.dtype) if o.dtype else o.error.type if o.error else None
        for o in promotion.outcomes
    }


def test_the_libraries_stand_side_by_side_with_disagreements_marked():
    found = promote("int64", np.float32)
    assert gives(found) == {
        "numpy": "float64",
        "torch": "float32",
        "pandas": "float64",
        "jax": "float32",
        "array_api": "TypeError",
        "onnx": "TypeError",
    }
    assert [o.library for o in found.outcomes if not o.disagrees] == ["numpy", "pandas"]
    assert "torch      ≠  float32" in repr(found)
    assert promote("float32", torch.float32, 2.0).agree


def test_operands_may_be_values_dtypes_and_numbers_in_any_number():
    found = promote(np.ones(2, "int8"), torch.uint8, pd.Series([1], dtype="int32"), 1, op="*")
    assert found.operands == ("int8", "uint8", "int32", "Python int")
    assert found["numpy"].dtype.name == found["array_api"].dtype.name == "int32"
    assert gives(promote(1, 2.5))["torch"] == "float32"
    assert gives(promote("int8"))["onnx"] == "int8"


@needs("numpy", "2", "NumPy 1 promotes a scalar by its value")
def test_an_operand_without_axes_is_told_from_an_array():
    found = promote("float16", np.float64(1))
    assert (found["numpy"].dtype.name, found["torch"].dtype.name) == ("float64", "float16")


def test_a_library_that_lacks_a_dtype_says_so_and_has_no_vote():
    found = promote(torch.bfloat16, torch.bfloat16)
    assert found["pandas"].unavailable == "pandas has no bfloat16"
    assert found.agree


@pytest.mark.parametrize(("op", "function"), [("+", operator.add), ("/", operator.truediv)])
def test_each_outcome_is_what_the_library_really_gives(op, function):
    makers = {
        "numpy": lambda name: np.ones(5, name),
        "torch": lambda name: torch.ones(5, dtype=getattr(torch, name)),
        "pandas": lambda name: pd.Series(np.ones(5, name)),
        "array_api": lambda name: xp.asarray(np.ones(5, name)),
    }
    for a, b in itertools.combinations_with_replacement(NAMES, 2):
        for outcome in promote(a, b, op=op, libraries=makers).outcomes:
            if outcome.unavailable:
                continue
            try:
                real = str(function(*map(makers[outcome.library], (a, b))).dtype).split(".")[-1]
            except (TypeError, RuntimeError):
                real = None
            assert (outcome.dtype and outcome.dtype.name) == real, (outcome, a, b)


def test_jax_keeps_python_numbers_weak():
    real = (jnp.ones(2, "float16") * 2.0).dtype.name
    assert promote("float16", 2.0, op="*")["jax"].dtype.name == real == "float16"


@pytest.mark.parametrize(("op", "node"), [("+", "Add"), ("**", "Pow"), ("<", "Less")])
def test_onnx_agrees_with_its_checker(op, node):
    for a, b in itertools.product(("bool", "uint8", "int64", "float32", "complex64"), repeat=2):
        kinds = [onnx.helper.np_dtype_to_tensor_dtype(np.dtype(name)) for name in (a, b)]
        inputs = [
            onnx.helper.make_tensor_value_info(*pair, [2]) for pair in zip("ab", kinds, strict=True)
        ]
        graph = onnx.helper.make_graph(
            [onnx.helper.make_node(node, ["a", "b"], ["c"])], "g", inputs, []
        )
        try:
            model = onnx.shape_inference.infer_shapes(onnx.helper.make_model(graph), True, True)
            kind = model.graph.value_info[0].type.tensor_type.elem_type
            real = onnx.helper.tensor_dtype_to_np_dtype(kind).name
        except onnx.shape_inference.InferenceError:
            real = None
        found = promote(a, b, op=op, libraries=["onnx"])["onnx"].dtype
        assert (found and found.name) == real, (a, b)


@pytest.mark.parametrize(
    ("operands", "keywords", "message"),
    [
        ((), {}, "There are no operands"),
        (("int8",), {"op": "plus"}, "op must be one of"),
        (("flaot32",), {}, "Did you mean 'float32'"),
        (({"a": None},), {}, "A dict has no dtype"),
        ((10**30, 10**9), {"op": "**"}, "only on numbers of up to 64 bits"),
        (("int8",), {"libraries": ["tensorflow"]}, "libraries must be among"),
    ],
)
def test_bad_input_gets_one_line(operands, keywords, message):
    with pytest.raises(InputError, match=message):
        promote(*operands, **keywords)


def test_the_table_says_what_each_sum_does_to_its_operands():
    found = table("torch", map(dtype, ("float32", "int64", "uint8", "int8", "uint16", "<U5")))
    assert found.labels == ("i8", "i64", "u8", "u16", "f32")
    assert [(cell.text, cell.tone) for cell in found.cells[0]] == [
        *(("i8", "same"), ("i64", "promoted"), ("i16", "wider")),
        *(("✗", "error"), ("f32", "promoted")),
    ]
    assert (
        found.cells[1][4].title == "int64 + float32 gives float32, which does not hold every int64"
    )
