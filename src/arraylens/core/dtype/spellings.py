"""How each library writes a dtype, as code. The tests run every spelling in its library."""

import sys
from collections.abc import Callable, Collection

from arraylens.core.dtype.base import BaseDType
from arraylens.core.dtype.formats import FLOAT_NAMES

INTEGERS = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
REALS = ("bool", *INTEGERS, "float16", "float32", "float64")
STANDARD = (*REALS, "complex64", "complex128")

ALIASES: dict[str, tuple[str, ...]] = {
    "bool": ("bool_",),
    "int8": ("byte",),
    "int16": ("short", "i16"),
    "int32": ("intc", "i32", "torch.int"),
    "int64": ("long", "longlong", "int", "i64"),
    "uint1": ("torch.bit",),
    "uint8": ("ubyte",),
    "uint16": ("ushort", "u16"),
    "uint32": ("uintc", "u32"),
    "uint64": ("ulong", "ulonglong", "uint", "u64"),
    "float16": ("half", "fp16"),
    "bfloat16": ("bf16",),
    "float32": ("single", "fp32", "f32", "torch.float"),
    "float64": ("double", "float", "fp64", "f64"),
    "complex32": ("chalf",),
    "complex64": ("csingle", "torch.cfloat"),
    "complex128": ("cdouble", "complex"),
    "object": ("object_",),
}

POLARS_NUMBERS = {
    name: "Boolean" if name == "bool" else name.title().replace("Ui", "UI")
    for name in (*REALS, "int128", "uint128")
}
MASKED = {name: POLARS_NUMBERS[name] for name in (*INTEGERS, "float32", "float64")}
"""pandas's nullable dtypes."""
MASKED["bool"] = "boolean"

_TORCH_CLASSES = {
    "bool": "Bool",
    "uint8": "Byte",
    "int8": "Char",
    "int16": "Short",
    "int32": "Int",
    "int64": "Long",
    "float16": "Half",
    "bfloat16": "BFloat16",
    "float32": "Float",
    "float64": "Double",
}
_FLOAT8 = tuple(f"float8_{form}" for form in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu"))
_NARROW = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (1, 2, 4))
_ML_DTYPES = ({*FLOAT_NAMES} - {*STANDARD}) | {*_NARROW, "complex32", "bcomplex32"}
_JAX = {*STANDARD, *_ML_DTYPES} - {"complex32", "bcomplex32", "float8_e5m3fnu"}
_TORCH = {
    *(*STANDARD, *_FLOAT8, "bfloat16", "complex32", "float4_e2m1fn_x2"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in range(1, 8)),
    *("qint8", "quint8", "qint32", "quint4x2", "quint2x4"),
    *("bits1x8", "bits2x4", "bits4x2", "bits8", "bits16"),
}
_LONG = {"float128": "longdouble", "complex256": "clongdouble"}

NUMBER_NAMES = tuple(sorted({*_TORCH, *_ML_DTYPES, "int128", "uint128"}))

ONNX_NUMBERS = (
    *(None, "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool"),
    *("float16", "float64", "uint32", "uint64", "complex64", "complex128", "bfloat16"),
    *("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "uint4", "int4"),
    *("float4_e2m1fn", "float8_e8m0fnu", "uint2", "int2", "float6_e2m3fn", "float6_e3m2fn"),
)
"""The dtype for each value of `TensorProto.DataType`."""

ONNX_NAMES = {
    **{name: name.upper().replace("_", "") for name in ONNX_NUMBERS if name},
    "float32": "FLOAT",
    "float64": "DOUBLE",
    "float8_e8m0fnu": "FLOAT8E8M0",
    "float4_e2m1fn": "FLOAT4E2M1",
    "float6_e2m3fn": "FLOAT6E2M3",
    "float6_e3m2fn": "FLOAT6E3M2",
}
ONNX_TYPES = {name: f"tensor({member.lower()})" for name, member in ONNX_NAMES.items()}
"""How an operator's schema, or a session, writes a tensor of each dtype."""

_C = {
    "bool": "bool",
    **{name: f"{name}_t" for name in INTEGERS},
    "float16": "_Float16",
    "float32": "float",
    "float64": "double",
    "float128": "long double",
    "complex64": "float _Complex",
    "complex128": "double _Complex",
    "complex256": "long double _Complex",
}
_POLARS_KINDS = {
    "string": "pl.String",
    "bytes": "pl.Binary",
    "categorical": "pl.Categorical",
    "object": "pl.Object",
}
_CLOCK_UNITS = ("s", "ms", "us", "ns")


def torch_classes(name: str) -> tuple[str, ...]:
    """torch's older tensor classes for a dtype: dense and sparse, on the CPU and on CUDA."""
    if name not in _TORCH_CLASSES:
        return ()
    homes = ("", "cuda.") if name == "bool" else ("", "cuda.", "sparse.", "cuda.sparse.")
    return tuple(f"torch.{home}{_TORCH_CLASSES[name]}Tensor" for home in homes)


def _has(module: str, name: str, usual: Collection[str]) -> bool:
    """Whether a library has a type: the release that is imported, or else the usual one."""
    return name in (vars(sys.modules[module]) if sys.modules.get(module) else usual)


def _named(module: str, alias: str, usual: Collection[str], dtype: BaseDType) -> str | None:
    """A number of a library that calls each by its neutral name."""
    exists = dtype.name in NUMBER_NAMES and _has(module, dtype.name, usual)
    return f"{alias}.{dtype.name}" if exists else None


def _numpy(dtype: BaseDType) -> str | None:
    name = dtype.name
    if dtype.byteorder and dtype.spelling and dtype.spelling[1:].isalnum():
        number = dtype.is_int or dtype.is_inexact
        code = f"{dtype.spelling[0]}{dtype.kind[0]}{dtype.itemsize}" if number else dtype.spelling
        return f"np.dtype({code.replace('!', '>')!r})"
    if name in STANDARD or name in _LONG or name == "object":
        return f"np.{_LONG.get(name, name)}{'_' if name in ('bool', 'object') else ''}"
    if name in _ML_DTYPES:
        return _named("ml_dtypes", "ml_dtypes", _ML_DTYPES, dtype)
    if dtype.unit:
        return None if dtype.zone else f"np.dtype('{dtype.kind}64[{dtype.unit}]')"
    if dtype.kind in ("string", "bytes") and name[0] in "<>|":
        return f"np.dtype({name!r})"
    if dtype.kind == "string":
        is_new = _has("numpy.dtypes", "StringDType", ("StringDType",))
        return "np.dtypes.StringDType()" if is_new else "np.str_"
    fields = _fields(dtype, _numpy, "({name}, {type})", "({name}, {type}, {shape})")
    return fields and (_placed(dtype) if dtype.padding else f"np.dtype([{fields}])")


def _placed(dtype: BaseDType) -> str:
    """A NumPy record whose fields lie at given offsets."""
    fields = ", ".join(
        f"({_numpy(f.dtype)}, {f.shape})" if f.shape else str(_numpy(f.dtype)) for f in dtype.fields
    )
    names, offsets = [f.name for f in dtype.fields], [f.offset for f in dtype.fields]
    parts = f"'names': {names}, 'formats': [{fields}], 'offsets': {offsets}"
    return f"np.dtype({{{parts}, 'itemsize': {dtype.itemsize}}})"


def _fields(
    dtype: BaseDType, spell: Callable[[BaseDType], str | None], plain: str, shaped: str = ""
) -> str | None:
    """A record's fields in a library's form; None if the library lacks one of them."""
    parts = []
    for field in dtype.fields:
        template, spelled = shaped if field.shape else plain, spell(field.dtype)
        if not template or not spelled:
            return None
        parts.append(template.format(name=repr(field.name), type=spelled, shape=field.shape))
    return ", ".join(parts) or None


def _pandas(dtype: BaseDType) -> str | None:
    name = dtype.name
    if dtype.nullable and name in MASKED:
        return repr(MASKED[name])
    if name in (*STANDARD, *_LONG, "object", "str") or dtype.unit in _CLOCK_UNITS:
        return repr(name)
    return {"string": "'string'", "categorical": "'category'"}.get(dtype.kind)


def _polars(dtype: BaseDType) -> str | None:
    if dtype.name in POLARS_NUMBERS:
        return f"pl.{POLARS_NUMBERS[dtype.name]}"
    if dtype.unit in _CLOCK_UNITS[1:]:
        return f"pl.{'Datetime' if dtype.kind == 'datetime' else 'Duration'}({_clock(dtype)})"
    if fields := _fields(dtype, _polars, "{name}: {type}"):
        return f"pl.Struct({{{fields}}})"
    return "pl.Date" if _is_date(dtype) else _POLARS_KINDS.get(dtype.kind)


def _pyarrow(dtype: BaseDType) -> str | None:
    name = dtype.name
    if name in (*REALS, "large_string", "large_binary", "string_view", "binary_view", "date64[ms]"):
        return f"pa.{'bool_' if name == 'bool' else name.removesuffix('[ms]')}()"
    if dtype.unit in _CLOCK_UNITS:
        return f"pa.{'timestamp' if dtype.kind == 'datetime' else 'duration'}({_clock(dtype)})"
    if fields := _fields(dtype, _pyarrow, "({name}, {type})"):
        return f"pa.struct([{fields}])"
    others = {"string": "pa.string()", "bytes": "pa.binary()"}
    return "pa.date32()" if _is_date(dtype) else others.get(dtype.kind)


def _clock(dtype: BaseDType) -> str:
    return ", ".join(repr(part) for part in (dtype.unit, dtype.zone) if part)


def _is_date(dtype: BaseDType) -> bool:
    return (dtype.kind, dtype.unit) == ("datetime", "D")


def _onnx(dtype: BaseDType) -> str | None:
    name = "string" if dtype.kind == "string" else dtype.name
    return f"TensorProto.{ONNX_NAMES[name]}" if name in ONNX_NAMES else None


def _jax(dtype: BaseDType) -> str | None:
    return "jnp.bool_" if dtype.name == "bool" else _named("jax.numpy", "jnp", _JAX, dtype)


SPELLERS: dict[str, Callable[[BaseDType], str | None]] = {
    "numpy": _numpy,
    "torch": lambda dtype: _named("torch", "torch", _TORCH, dtype),
    "pandas": _pandas,
    "polars": _polars,
    "pyarrow": _pyarrow,
    "jax": _jax,
    "onnx": _onnx,
    "c": lambda dtype: _C.get(dtype.name),
}
