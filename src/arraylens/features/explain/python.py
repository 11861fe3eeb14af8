"""Plain Python on known constants, such as `n * 2` or `math.sqrt(d)`, where that is quick."""

import math
from collections.abc import Callable
from typing import Any

from arraylens.libraries.common.standin import UnpredictableError, WouldRaiseError

MAX_BITS = 4096
MAX_LENGTH = 4096

_MATH = "ceil cos exp floor log log10 log2 pow prod sin sqrt tan tanh"
FUNCTIONS: dict[int, str] = {
    id(function): str(getattr(function, "__name__", ""))
    for function in (
        *(abs, bool, complex, float, int, len, list, max, min, round, slice, tuple),
        *(getattr(math, name) for name in _MATH.split()),
    )
}


def compute(name: str, function: Callable[..., Any], values: list[Any]) -> Any:
    """The value of an operator or of an allowed function, on constants that are vetted."""
    if _is_costly(name, values):
        raise UnpredictableError("Python would take too long, or too much memory, to compute it.")
    try:
        return function(*values)
    except Exception as error:
        raise WouldRaiseError(type(error).__name__, str(error)) from None


def _is_costly(name: str, values: list[Any]) -> bool:
    sizes = [abs(int(value)) for value in values if hasattr(type(value), "__index__")]
    if any(size.bit_length() > MAX_BITS for size in sizes):
        return True
    match name, values:
        case "power", [int(base), int(exponent)]:
            return abs(base) > 1 and base.bit_length() * exponent > MAX_BITS
        case "left_shift", [int(), int(count)]:
            return count > MAX_BITS
        case "round", [_, _]:
            return any(size > MAX_BITS for size in sizes[-1:])
        case "multiply", _:
            lengths = [len(v) for v in values if isinstance(v, str | bytes | list | tuple)]
            return bool(lengths) and math.prod(lengths + sizes) > MAX_LENGTH
        case "remainder", [str() | bytes(), _]:
            return True  # a format can ask for any width
        case "prod", [list() | tuple() as factors]:
            return len(factors) > 64 or not all(
                isinstance(factor, int | float) and abs(factor) < 2**64 for factor in factors
            )
    return False
