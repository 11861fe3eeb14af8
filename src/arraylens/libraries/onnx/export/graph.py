"""A graph under construction, which knows the dtype of each value in it."""

import ast
import functools
import math
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype.spellings import ONNX_NUMBERS
from arraylens.libraries.onnx.export import formulas

OPSET, IR_VERSION = 18, 8
"""onnxruntime refuses the newest of each."""

_WORKING = {
    **dict.fromkeys(("bool", "int8", "uint8", "int16", "uint16", "int32"), "int32"),
    **dict.fromkeys(("uint32", "int64", "uint64"), "int64"),
    **dict.fromkeys(("float16", "bfloat16", "float32"), "float32"),
    "float64": "float64",
}
"""onnxruntime has most kernels for four dtypes only. NumPy and torch widen float16 in this way."""

_PREDICATES = """Equal Less LessOrEqual Greater GreaterOrEqual IsNaN IsInf"""
_GIVES = dict.fromkeys(_PREDICATES.split(), "bool") | {"ArgMax": "int64", "ArgMin": "int64"}
_FORMULAS = {"bool": formulas.BOOLEANS, "int": formulas.INTEGERS, "float": formulas.FLOATS}
_ON_ONE_AXIS = ("ArgMax", "ArgMin", "Softmax", "LogSoftmax")


class UnsupportedError(Exception):
    """An operation or an argument cannot be exported. The message names it."""


def working(dtype: str) -> str:
    """The dtype in which values of this one are computed."""
    if dtype not in _WORKING:
        raise UnsupportedError(f"arithmetic on {dtype}")
    return _WORKING[dtype]


class Graph:
    """An ONNX graph whose values go by name. A node that is asked for twice is made once."""

    def __init__(self) -> None:
        self.dtypes: dict[str, str] = {}
        self._inputs: dict[str, onnx.ValueInfoProto] = {}
        self._nodes: list[onnx.NodeProto] = []
        self._made: dict[object, str] = {}

    def input(self, name: str, descriptor: Descriptor) -> str:
        """A variable."""
        self._inputs[name] = self._declared(name, descriptor)
        return name

    def node(self, operator: str, *inputs: str, gives: str | None = None, **attributes: Any) -> str:
        """An operator's output, which has the dtype of its data unless it `gives` another."""
        key = operator, inputs, repr(attributes)
        if key not in self._made:
            name = self._made[key] = f"{operator}:{len(self._nodes)}"  # no variable has a colon
            self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
            data = inputs[1:] if operator == "Where" else inputs
            self.dtypes[name] = gives or _GIVES.get(operator) or self.dtypes[data[0]]
            if operator in formulas.ONLY_FLOAT32 and self.dtypes[name] == "float64":
                raise UnsupportedError(f"{operator} on float64, which onnxruntime lacks")
        return self._made[key]

    def constant(self, value: Any, dtype: str = "int64") -> str:
        """Numbers as a constant of a dtype, into which they wrap or round."""
        stored = dtype if dtype != "bfloat16" else "float32"
        with np.errstate(all="ignore"):
            array = np.array(value)
            array = (array.astype(float) if array.dtype == object else array).astype(stored)
        made = self.node("Constant", gives=stored, value=numpy_helper.from_array(array))
        return self.cast(made, dtype)

    def cast(self, value: str, dtype: str) -> str:
        """A value in a dtype, by a Cast if it has another."""
        if self.dtypes[value] == dtype:
            return value
        working(dtype)
        return self.node("Cast", value, gives=dtype, to=ONNX_NUMBERS.index(dtype))

    def reshape(self, value: str, shape: Any) -> str:
        """A value in a shape."""
        return self.node("Reshape", value, self.constant(shape), allowzero=1)

    def formula(self, name: str, operands: list[str], **settings: Any) -> str:
        """Apply one of `formulas`, whose numbers take the first operand's dtype."""
        dtype = self.dtypes[operands[0]]
        if name not in (table := _FORMULAS[dtype.rstrip("0123456789")]):
            raise UnsupportedError(f"{name} on {dtype}")
        names = {"nan": math.nan, **settings, **dict(zip("ab", operands, strict=False))}

        def built(node: ast.expr) -> str:
            if not isinstance(node, ast.Call):
                value = names[node.id] if isinstance(node, ast.Name) else ast.literal_eval(node)
                return value if isinstance(value, str) else self.constant(value, dtype)
            called, inputs = ast.unparse(node.func), list(map(built, node.args))
            if not called[0].isupper():
                return self.formula(called, inputs, **settings)
            attributes: Any = {k.arg: ast.literal_eval(k.value) for k in node.keywords}
            if called.startswith("Reduce"):
                inputs.append(self.constant(settings["axes"]))
                attributes["noop_with_empty_axes"] = 1
            elif called == "CumSum":
                inputs.append(self.constant(settings["axes"][0]))
            elif called in _ON_ONE_AXIS:
                attributes["axis"] = settings["axes"][0]
            return self.node(called, *inputs, **attributes)

        return built(_parsed(table[name]))

    def model(self, outputs: list[tuple[str, Descriptor]], source: str) -> onnx.ModelProto:
        """The finished model. Its output is `result`, or they are `result0`, `result1`, …."""
        declared = []
        for at, (value, descriptor) in enumerate(outputs):
            name = f"result{at if len(outputs) > 1 else ''}"
            while name in self._inputs:
                name += "_"
            self._nodes.append(helper.make_node("Identity", [value], [name]))
            declared.append(self._declared(name, descriptor))
        return helper.make_model(
            helper.make_graph(self._nodes, "expression", list(self._inputs.values()), declared),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
            producer_name="arraylens",
            doc_string=source,
        )

    def _declared(self, name: str, descriptor: Descriptor) -> onnx.ValueInfoProto:
        dtype = self.dtypes[name] = (
            descriptor.dtype.name if descriptor.dtype else descriptor.type_name
        )
        working(dtype)
        return helper.make_tensor_value_info(name, ONNX_NUMBERS.index(dtype), descriptor.shape)


@functools.cache
def _parsed(formula: str) -> ast.expr:
    return ast.parse(formula, mode="eval").body
