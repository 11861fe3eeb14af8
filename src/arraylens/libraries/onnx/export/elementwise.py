"""Elementwise operations in a graph. Every promotion is a Cast."""

import ast
import functools
import operator
import re
from collections.abc import Callable
from typing import Any

from arraylens.core.dtype import DType, number
from arraylens.core.operation import Argument
from arraylens.libraries.common.promotion import Example
from arraylens.libraries.onnx.export import formulas
from arraylens.libraries.onnx.export.graph import UnsupportedError, working
from arraylens.libraries.onnx.export.translation import Translation, dtype_of, literal_of, shape_of
from arraylens.libraries.registry import library

_COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
_ONES: dict[type, complex] = {bool: True, int: 1, float: 1.0}


def _elementwise(step: Translation) -> str:
    name, graph = step.name, step.graph
    formula = formulas.ELEMENTWISE.get(name) or formulas.BOOLEANS[name]
    count = 2 if re.search(r"\bb\b", formula) else 1
    given = [a for _ in range(count) if (a := step.take("other", "exponent", "min", "max"))]
    if name in formulas.BOOLEANS and step.dtype == "bool":
        return graph.formula(name, [step.operand(each, "bool") for each in given])
    dtype = step.dtype
    if name in ("isnan", "isinf", "isfinite"):
        dtype = dtype_of(given[0])
    elif name in _COMPARISONS or (step.step.memory == "in place" and count > 1):
        dtype = _common(step, given)
    if (name, step.library) == ("sign", "torch"):  # which gives 0 for NaN
        name = "_sign_or_zero"
    if name == "power" and not number(dtype).is_float:
        return _whole_power(step, step.widened(given[0], dtype), given[1])
    return graph.formula(name, [step.widened(each, dtype) for each in given], **_options(step))


def _options(step: Translation) -> dict[str, Any]:
    """The constants that an operation takes after its operands, or else their defaults."""
    dtype = number(step.dtype)
    defaults: dict[str, dict[str, Any]] = {
        "leaky_relu": {"negative_slope": 0.01},
        "softplus": {"beta": 1, "threshold": 20},
        "nan_to_num": {"nan": 0, "posinf": dtype.max, "neginf": dtype.min},
    }
    return {
        name: step.setting(name, default=default, by_position=step.library == "torch")
        for name, default in defaults.get(step.name, {}).items()
    }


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
    promotion = library(step.library).promotion
    assert promotion
    common = promotion.promoted(examples, functools.partial(functools.reduce, operator.add), "add")
    if step.library == "numpy" and step.name in _COMPARISONS:  # which compares integers exactly
        if common.is_float and not any(example.dtype.is_float for example in examples):
            raise UnsupportedError("a comparison of uint64 with signed integers")
        values = [literal_of(each) for each, e in zip(given, examples, strict=True) if e.number]
        if common.is_int and not all(_holds(common, value) for value in values):
            if common.itemsize == 8 or max(map(abs, values)) >= 2**63:
                raise UnsupportedError(f"a comparison with a number that {common} does not hold")
            return "int64"
    return str(common.name)


def _whole_power(step: Translation, base: str, exponent: Argument) -> str:
    """By squaring, since Pow goes through a float, which rounds and does not wrap."""
    graph = step.graph
    if exponent.literal is None or not isinstance(power := literal_of(exponent), int) or power < 0:
        raise UnsupportedError("an integer power whose exponent is not one known number")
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
    chosen = (step.widened(each, step.dtype) for each in given[1:])
    return step.graph.node("Where", step.operand(given[0], "bool"), *chosen)


def _is_method(step: Translation) -> bool:
    """Whether it is written as `x.where(mask, y)`, whose first argument comes before the name."""
    call = ast.parse(f"({step.step.source})", mode="eval").body
    written = [*call.args, *call.keywords] if isinstance(call, ast.Call) else []
    return len(step.step.arguments) > len(written)


def _clip(step: Translation) -> str:
    value, dtype = step.widened(step.take(), step.dtype), number(step.dtype)
    for name, keywords in (("Max", ("min", "a_min")), ("Min", ("max", "a_max"))):
        bound = step.take(*keywords)
        if bound is None or bound.literal == "None":
            continue
        # NumPy reads an integer that the dtype does not hold as no bound.
        limit = literal_of(bound) if bound.literal and step.library == "numpy" else None
        if not (dtype.is_int and isinstance(limit, int) and not _holds(dtype, limit)):
            value = step.graph.node(name, value, step.widened(bound, step.dtype))
    return value


TRANSLATORS: dict[str, Callable[[Translation], str]] = {
    **dict.fromkeys((*formulas.ELEMENTWISE, *formulas.BOOLEANS), _elementwise),
    **dict.fromkeys(("where", "masked_fill"), _where),
    "clip": _clip,
}
