"""Elementwise operations, reductions and products in a graph. Every promotion is a Cast."""

import ast
import functools
import math
import operator
import re
import string
from collections.abc import Callable
from typing import Any

from arraylens.libraries.onnx import formulas
from arraylens.libraries.onnx.graph import NoCounterpartError, working
from arraylens.libraries.onnx.translation import Translation, dtype_of, literal_of, shape_of
from arraylens.libraries.registry import capability
from arraylens.model.dtype import DType, number
from arraylens.model.explanation import Argument
from arraylens.model.promotion import Example

_COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
_ALONG_ONE_AXIS = ("cumsum", "softmax", "log_softmax", "argmax", "argmin")
_REDUCTIONS = (*_ALONG_ONE_AXIS, "sum", "prod", "mean", "var", "std", "logsumexp", "max", "min")
_ONES: dict[type, complex] = {bool: True, int: 1, float: 1.0}
_BY_TRUTH = {"any": "sum", "count_nonzero": "sum", "all": "prod"}


def _widened(step: Translation, argument: Argument | None, dtype: str, name: str) -> str:
    """An operand promoted to a dtype, and then in the one in which that is computed."""
    if dtype == "uint64" and name not in formulas.MODULAR:
        raise NoCounterpartError(f"{step.name} on uint64, which onnxruntime lacks")
    # torch does not round a Python number to half precision before it adds or multiplies.
    unrounded = step.library == "torch" and name in ("add", "subtract", "multiply", "divide")
    if unrounded and argument and argument.literal and number(dtype).is_float:
        dtype = working(dtype)
    return step.graph.cast(step.operand(argument, dtype), working(dtype))


def _formula(step: Translation, name: str, operands: list[str], **settings: Any) -> str:
    whole = step.graph.dtypes[operands[0]].startswith("int")
    table = formulas.INTEGERS if whole else formulas.FLOATS
    return step.graph.formula(table, name, operands, **settings)


def _holds(dtype: DType, value: int) -> bool:
    return (dtype.min or 0) <= value <= (dtype.max or 0)


def _common(step: Translation, given: list[Argument]) -> str:
    """The dtype in which operands meet, where that is not the result's."""
    examples = []
    for each in given:
        value = literal_of(each) if each.literal is not None else None
        # Any number of its type promotes alike, and a comparison takes one of any size.
        one = _ONES.get(type(value))
        examples.append(Example(number(dtype_of(each)), bool(shape_of(each)), one))
        working(dtype_of(each))
    promotion = capability(step.library, "promotion")
    assert promotion
    common = promotion.outcome(examples, functools.partial(functools.reduce, operator.add), "add")
    if step.library == "numpy" and step.name in _COMPARISONS:  # which compares integers exactly
        if common.is_float and not any(example.dtype.is_float for example in examples):
            raise NoCounterpartError("a comparison of uint64 with signed integers")
        values = [literal_of(each) for each, e in zip(given, examples, strict=True) if e.number]
        if common.is_int and not all(_holds(common, value) for value in values):
            if common.itemsize == 8 or max(map(abs, values)) >= 2**63:
                raise NoCounterpartError(f"a comparison with a number that {common} does not hold")
            return "int64"
    return str(common.name)


def _elementwise(step: Translation) -> str:
    name = formulas.ALIASES.get(step.name, step.name)
    known = formulas.FLOATS.get(name) or formulas.INTEGERS.get(name) or formulas.BOOLEANS[name]
    count = 2 if re.search(r"\bb\b", known) else 1
    given = [a for _ in range(count) if (a := step.take("other", "exponent", "min", "max"))]
    if name in formulas.BOOLEANS and step.dtype == "bool":
        return step.graph.formula(formulas.BOOLEANS, name, [step.operand(a, "bool") for a in given])
    dtype = step.dtype
    if name in ("isnan", "isinf", "isfinite"):
        dtype = dtype_of(given[0])
    elif name in _COMPARISONS or (step.step.memory == "in place" and count > 1):
        dtype = _common(step, given)
    if (name, step.library) == ("sign", "torch"):  # which gives 0 for NaN
        name = "_sign_or_zero"
    if name == "power" and not number(dtype).is_float:
        return _whole_power(step, _widened(step, given[0], dtype, name), given[1])
    return _formula(step, name, [_widened(step, each, dtype, name) for each in given])


def _whole_power(step: Translation, base: str, exponent: Argument) -> str:
    """By squaring, since Pow goes through a float, which rounds and does not wrap."""
    graph = step.graph
    if exponent.literal is None or not isinstance(power := literal_of(exponent), int) or power < 0:
        raise NoCounterpartError("an integer power whose exponent is not one known number")
    result = graph.node("Expand", graph.constant(1, graph.dtypes[base]), graph.constant(step.shape))
    for digit in f"{power:b}":
        result = graph.node("Mul", result, result)
        result = graph.node("Mul", result, base) if digit == "1" else result
    return result


def _where(step: Translation) -> str:
    first, second, third = step.take(), step.take("mask"), step.take("other", "value")
    given = [first, second, third]
    if step.name == "masked_fill":
        given = [second, third, first]
    elif _is_method(step):
        given = [second, first, third]
    chosen = (_widened(step, each, step.dtype, "where") for each in given[1:])
    return step.graph.node("Where", step.operand(given[0], "bool"), *chosen)


def _is_method(step: Translation) -> bool:
    """Whether it is written as `x.where(mask, y)`, whose first argument comes before the name."""
    call = ast.parse(f"({step.step.source})", mode="eval").body
    return isinstance(call, ast.Call) and len(step.step.arguments) > len(call.args) + len(
        call.keywords
    )


def _clip(step: Translation) -> str:
    value, dtype = _widened(step, step.take(), step.dtype, "clip"), number(step.dtype)
    for name, keywords in (("Max", ("min", "a_min")), ("Min", ("max", "a_max"))):
        bound = step.take(*keywords)
        if bound is None or bound.literal == "None":
            continue
        # NumPy reads an integer that the dtype does not hold as no bound.
        limit = literal_of(bound) if bound.literal and step.library == "numpy" else None
        if not (dtype.is_int and isinstance(limit, int) and not _holds(dtype, limit)):
            value = step.graph.node(name, value, _widened(step, bound, step.dtype, "clip"))
    return value


def _reduction(step: Translation) -> str:
    graph, array, axis = step.graph, step.take(), step.setting("axis", "dim")
    name = _BY_TRUTH.get(step.name) or formulas.ALIASES.get(step.name, step.name)
    if step.name in _BY_TRUTH:
        value = graph.cast(step.operand(array, "bool"), "int64")
    else:
        value = _widened(step, array, dtype_of(array) if name[:3] == "arg" else step.dtype, name)
    shape = shape_of(array)
    if type(axis) is bool or (axis is None and name.endswith("softmax")):
        raise NoCounterpartError(f"{step.name} without a dim")
    if not shape or (axis is None and name in _ALONG_ONE_AXIS):
        shape = (math.prod(shape),)
        value = graph.reshape(value, shape)
    if axis is None or (axis == [] and step.library == "torch"):
        axis = list(range(len(shape)))
    axes = [each % len(shape) for each in (axis if isinstance(axis, list) else [axis])]
    count = divisor = math.prod(shape[each] for each in axes)
    if name in ("var", "std"):
        usual = int(step.library == "torch")
        ddof = step.setting("ddof", "correction", "unbiased", by_position=False)
        divisor = max(count - (usual if ddof is None else ddof), 0)
    elif step.library == "torch":
        step.skip()  # keepdim, or a dtype
    if name in ("sum", "prod") and graph.dtypes[value].startswith("int"):
        value = _exactly(step, name, value, shape, axes)
    else:
        value = _formula(step, name, [value], axes=axes, count=count, n=divisor)
    value = graph.cast(value, "bool") if step.name in ("any", "all") else value
    return graph.reshape(value, step.shape)


def _exactly(step: Translation, name: str, value: str, shape: Any, axes: list[int]) -> str:
    """A sum or a product of integers, which onnxruntime's reductions round and do not wrap."""
    graph = step.graph
    others = [axis for axis in range(len(shape)) if axis not in axes]
    rows, length = (math.prod(shape[axis] for axis in part) for part in (others, axes))
    value = graph.reshape(graph.node("Transpose", value, perm=others + axes), (rows, length))
    neutral = graph.constant(int(name == "prod"), graph.dtypes[value])
    while length != 1:  # fold each row in half, after padding it to an even length
        half = max(-(-length // 2), 1)
        value = graph.node("Pad", value, graph.constant([0, 0, 0, 2 * half - length]), neutral)
        ends = ([graph.constant([n]) for n in (start, start + half, 1)] for start in (0, half))
        halves = [graph.node("Slice", value, *each) for each in ends]
        value, length = graph.node("Add" if name == "sum" else "Mul", *halves), half
    return value


def _product(step: Translation) -> str:
    given = [step.take(), step.take("other")]
    a, b = (_widened(step, each, step.dtype, "matmul") for each in given)
    left, right = map(shape_of, given)
    graph = step.graph
    if step.name == "outer":
        flat = graph.reshape(a, (math.prod(left), 1)), graph.reshape(b, (math.prod(right),))
        return graph.node("Mul", *flat)
    if not left or not right:
        return graph.node("Mul", a, b)
    if step.name == "dot" and len(right) > 2:
        raise NoCounterpartError("dot with more than two axes on the right")
    if step.name != "linear":
        return _contracted(step, "MatMul", [a, b], [left, right])
    b = graph.node("Transpose", b) if len(right) > 1 else b
    value = _contracted(step, "MatMul", [a, b], [left, right])
    if (bias := step.take("bias")) and bias.literal != "None":
        return graph.node("Add", value, _widened(step, bias, step.dtype, "add"))
    return value


def _contracted(
    step: Translation, name: str, values: list[str], shapes: list[Any], **attributes: Any
) -> str:
    graph = step.graph
    if any(0 in shape for shape in shapes):  # onnxruntime leaves an empty sum's memory as it was
        zero = graph.constant(0, graph.dtypes[values[0]])
        return graph.node("Expand", zero, graph.constant(step.shape))
    return graph.node(name, *values, **attributes)


def _einsum(step: Translation) -> str:
    equation, given = step.setting(), step.rest()
    if not isinstance(equation, str):
        raise NoCounterpartError("einsum without an equation")
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    if not arrow:
        once = sorted(letter for letter in inputs if letter.isalpha() and inputs.count(letter) == 1)
        output = "..." * ("..." in inputs) + "".join(once)
    # ONNX has only lower-case letters.
    letters = dict(
        zip(sorted(set(filter(str.isalpha, inputs))), string.ascii_lowercase, strict=False)
    )
    equation = f"{inputs}->{output}".translate(str.maketrans(letters))
    values = [_widened(step, each, step.dtype, "matmul") for each in given]
    return _contracted(step, "Einsum", values, list(map(shape_of, given)), equation=equation)


def _is_reduction(name: str) -> bool:
    return formulas.ALIASES.get(name, name) in _REDUCTIONS or name in _BY_TRUTH


TRANSLATORS: dict[str, Callable[[Translation], str]] = {
    **{
        name: _reduction if _is_reduction(name) else _elementwise
        for name in (
            *formulas.FLOATS,
            *formulas.INTEGERS,
            *formulas.BOOLEANS,
            *formulas.ALIASES,
            *_BY_TRUTH,
        )
    },
    **dict.fromkeys(("matmul", "mm", "bmm", "mv", "dot", "outer", "linear"), _product),
    **dict.fromkeys(("where", "masked_fill"), _where),
    "clip": _clip,
    "einsum": _einsum,
}
