"""ONNX does not promote: an operator's inputs have one type, from those that its schema lists."""

import onnx.defs

from arraylens.core.dtype import BOOL, DType
from arraylens.core.dtype.spellings import ONNX_TYPES
from arraylens.libraries.common.promotion import Example, Fold, PromotionRules

_OPERATORS = {
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "power": "Pow",
    "floor_divide": "Div",
    "remainder": "Mod",
    "matmul": "MatMul",
    "bitwise_and": "BitwiseAnd",
    "bitwise_or": "BitwiseOr",
    "bitwise_xor": "BitwiseXor",
    "left_shift": "BitShift",
    "right_shift": "BitShift",
    "equal": "Equal",
    "not_equal": "Equal",
    "less": "Less",
    "less_equal": "LessOrEqual",
    "greater": "Greater",
    "greater_equal": "GreaterOrEqual",
}
_HOLDERS = {bool: ("bool",), int: ("int", "uint", "float"), float: ("float",), complex: ()}


def to_native(dtype: DType) -> str:
    """The type as a schema writes it. Raises TypeError if ONNX has none."""
    name = "string" if dtype.kind == "string" else dtype.name
    if name not in ONNX_TYPES:
        raise TypeError(f"ONNX has no {dtype}")
    return ONNX_TYPES[name]


def promoted(examples: list[Example], fold: Fold, name: str) -> DType:
    """The type of the operator's output. Raises TypeError for a graph that the checker refuses."""
    typed = next((e.dtype for e in examples if e.number is None), examples[0].dtype)
    result, *others = (_as_constant(example, typed) for example in examples)
    for other in others:
        operator = _OPERATORS[name]
        operator = operator.removeprefix("Bitwise") if result == BOOL else operator
        result = _output(onnx.defs.get_schema(operator), result, other)
    return result


def _as_constant(example: Example, typed: DType) -> DType:
    """A Python number becomes a constant of its neighbour's type, if that is of its kind."""
    fits = example.number is not None and typed.kind in _HOLDERS[type(example.number)]
    return typed if fits else example.dtype


def _output(schema: onnx.defs.OpSchema, left: DType, right: DType) -> DType:
    allowed = {c.type_param_str: c.allowed_type_strs for c in schema.type_constraints}
    first, second = (parameter.type_str for parameter in schema.inputs)
    if first == second and left.name != right.name:
        raise TypeError(f"{schema.name} takes one type, so {left} or {right} needs a Cast")
    for parameter, dtype in ((first, left), (second, right)):
        if to_native(dtype) not in allowed[parameter]:
            raise TypeError(f"{schema.name} does not take {dtype}")
    return left if schema.outputs[0].type_str == first else BOOL


PROMOTION: PromotionRules = PromotionRules(to_native, promoted)
