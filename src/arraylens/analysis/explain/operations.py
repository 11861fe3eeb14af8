"""The allow-list: every operation that is ever applied to a stand-in, by family.

A family is a way to work out the real shape. An operation joins one by its name alone, provided
that it is free of side effects, and that neither its dtype nor its shape depends on the values.
"""

import ast
import functools
import operator
from collections.abc import Callable
from typing import Any

from arraylens.libraries.common.standin import Family, StandIns
from arraylens.libraries.introspect import package_of
from arraylens.libraries.registry import capability

_NAMES: dict[Family, str] = {
    "elementwise": """
        abs absolute acos acosh add addcdiv addcmul angle arccos arccosh arcsin arcsinh arctan
        arctan2 arctanh around asin asinh atan atan2 atanh bitwise_and bitwise_count
        bitwise_invert bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor
        cbrt ceil celu clamp clamp_max clamp_min clip conj conj_physical conjugate copysign cos
        cosh deg2rad degrees digamma div divide divmod elu entr eq equal erf erfc erfcx erfinv
        exp exp2 expit expm1 fabs fix float_power floor floor_divide floordiv fmax fmin fmod
        frac frexp gcd ge gelu greater greater_equal gt hardshrink hardsigmoid hardswish
        hardtanh heaviside hypot i0 i0e i1 invert isclose isfinite isinf isna isnan isnat
        isneginf isposinf isreal lcm ldexp le leaky_relu left_shift lerp less less_equal lgamma
        log log10 log1p log2 log_ndtr logaddexp logaddexp2 logical_and logical_not logical_or
        logical_xor logit logsigmoid lt masked_fill maximum minimum mish mod modf mul multiply
        nan_to_num ndtr ndtri ne neg negative nextafter not_equal notna positive pow power
        rad2deg radians reciprocal relu relu6 remainder right_shift rint round rsqrt selu sgn
        sigmoid sign signbit silu sin sinc sinh softplus softshrink softsign spacing sqrt square
        sub subtract tan tanh tanhshrink threshold true_divide truediv trunc where xlog1py xlogy""",
    "reduce": """
        all amax amin any argmax argmin argsort count_nonzero cummax cummin cumprod cumsum
        log_softmax logsumexp max mean median min nanmax nanmean nanmin nanprod nanstd nansum
        nanvar norm normalize prod ptp softmax sort std sum var vector_norm""",
    "matmul": "bmm linear matmul matvec mm mv vecdot vecmat",
    "contract": "addmm baddbmm dot einsum inner kron outer tensordot",
    "join": "cat column_stack concat concatenate dstack hstack stack vstack",
    "arrange": """
        H T adjoint ascontiguousarray asfortranarray atleast_1d atleast_2d atleast_3d clone
        contiguous copy data detach expand_dims flatten flip fliplr flipud imag mH mT
        matrix_transpose moveaxis movedim permute permute_dims ravel real roll squeeze swapaxes
        swapdims t transpose tril triu unsqueeze""",
    "cast": """
        array as_tensor asanyarray asarray asnumpy astype bfloat16 bool byte cast cdouble cfloat
        char cpu cuda double empty_like float from_numpy full_like get half int item long numpy
        ones_like short tensor to to_frame to_numpy type type_as values zeros_like""",
    "tile": "repeat tile",
    "reshape": "reshape reshape_as unflatten view view_as",
    "broadcast": "broadcast_to expand expand_as",
    "window": "array_split chunk diagonal narrow select sliding_window_view split unfold",
    "create": "empty full ones zeros",
}

FAMILIES: dict[str, Family] = {
    name: family for family, names in _NAMES.items() for name in names.split()
}

_METHODS_ONLY = {"select", "unfold"}
"""The functions with these names compute, where the methods only give views."""

ATTRIBUTES = frozenset({"T", "mT", "H", "mH", "real", "imag", "values", "data"})

SYNONYMS = {
    "sub": "subtract",
    "mul": "multiply",
    "neg": "negative",
    "pow": "power",
    **dict.fromkeys(("div", "truediv", "true_divide"), "divide"),
    "floordiv": "floor_divide",
    "mod": "remainder",
    "clamp": "clip",
    "absolute": "abs",
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "gt": "greater",
    "le": "less_equal",
    "ge": "greater_equal",
    "cat": "concatenate",
    "concat": "concatenate",
}

COMPARISONS = frozenset(SYNONYMS[name] for name in ("eq", "ne", "lt", "le", "gt", "ge"))

OPERAND_KEYWORDS = frozenset(
    {"out", "where", "other", "min", "max", "a_min", "a_max", "exponent", "mask", "bias"}
)

KEYWORDS = OPERAND_KEYWORDS | frozenset(
    """alpha approximate atol axes axis axis1 axis2 beta casting copy correction ddof decimals
    descending destination device diagonal dim dim0 dim1 dim2 dims dtype end_dim equal_nan
    fill_value force initial k keepdim keepdims memory_format nan negative_slope neginf newshape
    non_blocking numeric_only offset optimize ord order p posinf requires_grad rounding_mode rtol
    shift shifts skipna source stable start_dim strict unbiased value window_shape""".split()  # noqa: SIM905
)
"""Any other keyword, such as `pin_memory`, might have an effect or change what a length means."""

# Each with its neutral name, its function and that of its in-place form.
OPERATORS: dict[type[ast.AST], tuple[str, Callable[..., Any], Any]] = {
    ast.Add: ("add", operator.add, operator.iadd),
    ast.Sub: ("subtract", operator.sub, operator.isub),
    ast.Mult: ("multiply", operator.mul, operator.imul),
    ast.Div: ("divide", operator.truediv, operator.itruediv),
    ast.FloorDiv: ("floor_divide", operator.floordiv, operator.ifloordiv),
    ast.Mod: ("remainder", operator.mod, operator.imod),
    ast.Pow: ("power", operator.pow, operator.ipow),
    ast.MatMult: ("matmul", operator.matmul, operator.imatmul),
    ast.BitAnd: ("bitwise_and", operator.and_, operator.iand),
    ast.BitOr: ("bitwise_or", operator.or_, operator.ior),
    ast.BitXor: ("bitwise_xor", operator.xor, operator.ixor),
    ast.LShift: ("left_shift", operator.lshift, operator.ilshift),
    ast.RShift: ("right_shift", operator.rshift, operator.irshift),
    ast.Eq: ("equal", operator.eq, None),
    ast.NotEq: ("not_equal", operator.ne, None),
    ast.Lt: ("less", operator.lt, None),
    ast.LtE: ("less_equal", operator.le, None),
    ast.Gt: ("greater", operator.gt, None),
    ast.GtE: ("greater_equal", operator.ge, None),
    ast.USub: ("negative", operator.neg, None),
    ast.UAdd: ("positive", operator.pos, None),
    ast.Invert: ("invert", operator.invert, None),
}


def operand_count(name: str, family: Family) -> int | None:
    """How many leading arguments hold data, and not an axis, a length or a dtype. None is all."""
    if name in ("round", "around"):
        return 1
    if family in ("elementwise", "matmul") or name in ("einsum", "addmm", "baddbmm"):
        return None
    if family == "contract" or name.endswith("_as") or name == "to":
        return 2
    return 0 if family == "create" else 1


@functools.cache
def stand_ins(library: str | None) -> StandIns | None:
    """A library's part in predictions, if it has one."""
    module = capability(library, "standins")
    return module.STANDINS if module else None


@functools.cache
def functions_of(library: str) -> dict[int, tuple[str, object]]:
    """A library's allowed functions by identity. Keeping each one keeps its identity its own."""
    support = stand_ins(library)
    found: dict[int, tuple[str, object]] = {}
    if support is None:
        return found
    for name in sorted(FAMILIES.keys() - support.refused - _METHODS_ONLY):
        for module in support.modules:
            function = vars(module).get(name)
            if callable(function) and _is_own(function, library):
                found.setdefault(id(function), (name, function))
    return found


def _is_own(function: object, library: str) -> bool:
    """Whether nobody has put a function of their own in the library's place."""
    if package_of(type(function)) not in ("builtins", "functools"):
        return package_of(type(function)).startswith(library)
    code = getattr(function, "__globals__", None)
    return code is None or str(code.get("__name__")).startswith(library)
