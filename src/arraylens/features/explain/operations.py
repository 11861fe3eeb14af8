"""The allow-list: every operation that is ever applied to a stand-in, by family.

A family is a way to work out the real shape. An operation joins one by its name alone, provided
that it is free of side effects, and that neither its dtype nor its shape depends on the values.
"""

import ast
import functools
import operator
from collections.abc import Callable
from typing import Any

from arraylens.libraries.common.introspect import package_of
from arraylens.libraries.common.standin import Family, StandIns, UnpredictableError, by_name
from arraylens.libraries.registry import library

FAMILIES = by_name({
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
        sub subtract tan tanh tanhshrink threshold true_divide truediv trunc where xlog1py xlogy

        binary_cross_entropy binary_cross_entropy_with_logits huber_loss kl_div l1_loss mse_loss
        smooth_l1_loss""",
    "reduce": """
        all amax amin any argmax argmin argsort corrcoef count_nonzero cov cummax cummin cumprod
        cumsum log_softmax logsumexp max mean median min nanargmax nanargmin nanmax nanmean
        nanmedian nanmin nanprod nanstd nansum nanvar norm normalize prod ptp softmax sort std sum
        trace var vector_norm""",
    "matmul": "bmm linear matmul matvec mm mv vecdot vecmat",
    "contract": "addmm baddbmm dot einsum inner kron outer tensordot",
    "join": "append cat column_stack concat concatenate dstack hstack stack vstack",
    "arrange": """
        H T adjoint ascontiguousarray asfortranarray atleast_1d atleast_2d atleast_3d clone
        contiguous copy data detach expand_dims flatten flip fliplr flipud imag mH mT
        matrix_transpose moveaxis movedim permute permute_dims ravel real roll rot90 squeeze
        stop_gradient swapaxes swapdims t transpose tril triu unsqueeze""",
    "cast": """
        array as_tensor asanyarray asarray asnumpy astype bfloat16 bool byte cast cdouble cfloat
        char cpu cuda double empty_like float from_numpy full_like get half int item long numpy
        ones_like short tensor to to_frame to_numpy type type_as values zeros_like""",
    "tile": "repeat repeat_interleave tile",
    "reshape": "reshape reshape_as unflatten view view_as",
    "broadcast": "broadcast_to expand expand_as",
    "window": "array_split chunk diagonal narrow select sliding_window_view split unbind unfold",
    "create": """
        empty eye full geomspace identity linspace logspace new_empty new_full new_ones new_zeros
        ones zeros""",
    "range": "arange",
    "compute": """
        adaptive_avg_pool1d adaptive_avg_pool2d allclose array_equal average cdist
        cosine_similarity interp isin layer_norm nanpercentile nanquantile percentile quantile
        scaled_dot_product_attention searchsorted topk""",
    "lookup": """
        cross_entropy embedding gather index_select nll_loss one_hot scatter scatter_add
        take take_along_axis take_along_dim""",
    "linalg": "cholesky det diag eigh eigvalsh inv inverse pinv qr slogdet solve svd svdvals",
    "resize": "delete diff pad",
    "filter": "argwhere bincount flatnonzero masked_select nonzero unique",
    "layer": """
        avg_pool1d avg_pool2d conv1d conv2d conv3d conv_transpose1d conv_transpose2d interpolate
        max_pool1d max_pool2d""",
})  # fmt: skip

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
    """a_max a_min attn_mask bias exponent index lower mask max min other out pos_weight q src upper
    weight weights where""".split()  # noqa: SIM905
)

KEYWORDS = OPERAND_KEYWORDS | frozenset(
    """align_corners alpha approximate as_index as_tuple ascending atol axes axis axis1 axis2 beta
    by case casting ceil_mode center columns constant_values copy correction ddof decimals
    descending destination device diagonal dilation dim dim0 dim1 dim2 dims drop dropna dtype
    end_dim endpoint eps equal_nan exclude fill_value force full_matrices groups high ignore_index
    include inclusive initial is_causal k keep keepdim keepdims kernel_size label_smoothing largest
    loc low memory_format method min_periods minlength mode n name nan negative_slope neginf
    newshape non_blocking normalize numeric_only offset optimize ord order output_padding p
    pad_width padding periods posinf reduction regex replace
    requires_grad return_counts rounding_mode
    rowvar rtol scale scale_factor shift shifts side skipna sorted source stable start_dim strategy
    strict stride subset training unbiased value window window_shape""".split()  # noqa: SIM905
)
"""Any other keyword, such as `pin_memory`, might have an effect or change what a length means."""

_FAMILY_KEYWORDS = {"reshape": {"shape"}, "broadcast": {"shape", "size"}}

_LENGTH_POSITIONS = {
    "empty eye ones permutation rand randn random randperm standard_normal zeros": slice(0, None),
    "choice": slice(0, 2),
    "full identity": slice(0, 1),
    "new_empty new_ones new_zeros": slice(1, None),
    "adaptive_avg_pool1d adaptive_avg_pool2d layer_norm new_full one_hot topk": slice(1, 2),
    "interpolate": slice(1, 2),
    "geomspace integers linspace logspace normal randint uniform": slice(2, 3),
}
LENGTHS = {name: at for names, at in _LENGTH_POSITIONS.items() for name in names.split()}
"""The arguments that are lengths, as those of `LENGTH_KEYWORDS` are in the same operations."""

LENGTH_KEYWORDS = frozenset(
    {"k", "normalized_shape", "num", "num_classes", "output_size", "shape", "size", "steps"}
)

MOST_ARGUMENTS = {
    **dict.fromkeys(("bincount", "cov", "describe", "diag", "dropna", "item", "unique"), 1),
    **dict.fromkeys(("embedding", "eye"), 2),
    "diff": 3,
    "scaled_dot_product_attention": 4,
}
"""Further positional arguments to these would draw random numbers, or change the lengths."""

_OPERAND_COUNTS = {
    **dict.fromkeys(("around", "round"), 1),
    **dict.fromkeys(("append", "isin", "searchsorted", "solve"), 2),
    "interp": 3,
    **dict.fromkeys(("addmm", "baddbmm", "einsum"), None),
}

NAMING = frozenset({"assign", "select", "with_columns"})
"""The methods of frames whose keywords are the names of new columns."""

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


def takes_keyword(name: str, family: Family, keyword: str) -> bool:
    """Whether an operation can be predicted with a keyword."""
    if keyword in KEYWORDS or keyword in _FAMILY_KEYWORDS.get(family, ()):
        return True
    return keyword in LENGTH_KEYWORDS and name in LENGTHS


def operand_count(name: str, family: Family) -> int | None:
    """How many leading arguments hold data, and not an axis, a length or a dtype. None is all."""
    if name in _OPERAND_COUNTS:
        return _OPERAND_COUNTS[name]
    if family in ("elementwise", "matmul"):
        return None
    if family == "contract" or name.endswith(("_as", "percentile", "quantile")):
        return 2
    return 0 if family in ("create", "range") and not name.startswith("new_") else 1


def has_later_arrays(name: str, family: Family) -> bool:
    """Whether an array after those arguments is data too, and not an axis or a length."""
    return family in ("compute", "lookup", "layer") or name in ("to", "masked_select", "filter")


@functools.cache
def stand_ins(name: str | None) -> StandIns | None:
    """A library's part in predictions, if it has one."""
    try:
        return library(name).standins
    except ImportError as error:
        raise UnpredictableError(f"{error}.") from None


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
    if isinstance(function, type):  # CuPy offers NumPy's scalar types under its own name
        return any(package_of(cls).startswith(library) for cls in (function, type(function)))
    if package_of(type(function)) not in ("builtins", "functools"):
        return package_of(type(function)).startswith(library)
    code = getattr(function, "__globals__", None)
    return code is None or str(code.get("__name__")).startswith(library)
