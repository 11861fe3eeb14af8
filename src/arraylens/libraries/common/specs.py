"""Reads any library's dtype object, or any spelling of one."""

import functools
import re
import sys

from arraylens.core.dtype import OBJECT, DType, nullable, number, spellings
from arraylens.core.errors import InputError, did_you_mean
from arraylens.core.text import clip
from arraylens.libraries.common.introspect import is_a, package_of, type_name
from arraylens.libraries.registry import adapter_for, library

MAX_SPELLING = 2000

# After one of these, a name means what it does alone.
_NEUTRAL_PREFIX = re.compile(r"(?:np|numpy|jnp|jax\.numpy|ml_dtypes|cp|cupy|dace|torch|onnx)\.")
# After one of these, the library itself is asked.
_OWNERS = {"pl": "polars", "pa": "pyarrow", "pd": "pandas"}
_ZONED = re.compile(r"datetime64\[[mun]?s, [^\]]+\]")
# NumPy 1's names, and those in safetensors headers that NumPy does not read as something else.
_ALSO_READ = {
    "float_": "float64",
    "complex_": "complex128",
    "BF16": "bfloat16",
    "F32": "float32",
    "F64": "float64",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E5M2": "float8_e5m2",
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
}
_AMBIGUOUS = {
    **dict.fromkeys(
        ("fp8", "float8"),
        "has several forms. The usual ones are 'float8_e4m3fn' and 'float8_e5m2'.",
    ),
    "f16": "is a float of 16 bytes in NumPy and of 16 bits elsewhere. Write 'float16' or '<f16'.",
}


def dtype(spec: object) -> DType:
    """The dtype that an object or a spelling stands for.

    A name that libraries disagree on, such as `float`, has NumPy's meaning unless it has a
    library's prefix. An integer is one of ONNX's element types.
    """
    if isinstance(spec, DType):
        return spec
    if is_a(spec, str):
        return _from_text(str.__str__(spec).strip())
    if type(spec) is int and 0 < spec < len(spellings.ONNX_NUMBERS):
        return _from_text(spellings.ONNX_NUMBERS[spec] or "")
    if spec is str or spec is bytes or spec is object:
        return _known()[spec.__name__]
    is_ctype = isinstance(spec, type) and package_of(type(spec)) == "_ctypes"
    if type(spec) in (list, tuple, dict) or is_ctype:
        if record := _ask("numpy", spec):
            return record
        raise InputError(f"NumPy cannot read this {type_name(spec)} as a dtype.")
    descriptor = adapter_for(type(spec)).describe(spec, False)
    if descriptor.kind == "dtype" and descriptor.dtype:
        return descriptor.dtype
    what = (
        descriptor.type_name if descriptor.kind in ("class", "none") else f"This {type_name(spec)}"
    )
    hint = " Its own is describe(x).dtype." if descriptor.dtype else ""
    raise InputError(f"{what[0].upper()}{what[1:]} is not a dtype.{hint}")


def _from_text(text: str) -> DType:
    if len(text) > MAX_SPELLING:
        raise InputError(f"The dtype is longer than {MAX_SPELLING:,} characters.")
    known, bare = _known(), _NEUTRAL_PREFIX.sub("", text, 1)
    if dtype := known.get(text) or known.get(bare):
        return dtype
    if bare.lower() in _AMBIGUOUS:
        raise InputError(f"{text!r} {_AMBIGUOUS[bare.lower()]}")
    if _ZONED.fullmatch(text):
        return DType(clip(text, 200), "datetime", 8, nullable=True)
    prefix, _, rest = text.partition(".")
    if (owner := _OWNERS.get(prefix, prefix)) in _OWNERS.values():
        dtype = _ask(owner, rest.removesuffix("()"))
    elif not text.startswith("torch."):
        others = (name for name in _OWNERS.values() if bare == text and name in sys.modules)
        askable = ("numpy", *others)
        dtype = next(filter(None, (_ask(name, bare) for name in askable)), None)
    if dtype:
        return dtype
    names = [name for name in known if ("." in name) == ("." in bare) or "Tensor" in bare]
    nearest = did_you_mean(bare if "Tensor" in bare else bare.lower(), names, 3)
    raise InputError(f"No dtype is spelled {clip(text)!r}.{nearest}")


def _ask(name: str, spec: object) -> DType | None:
    """A library's own reading of a spelling."""
    try:
        read = library(name).dtype_of_spelling
    except ModuleNotFoundError:
        raise InputError(f"Reading this dtype needs {name}, which is not installed.") from None
    return read(spec) if read else None


@functools.cache
def _known() -> dict[str, DType]:
    """The spellings that need no library."""
    numbers = {name: number(name) for name in spellings.NUMBER_NAMES}
    known = numbers | {
        "object": OBJECT,
        "str": DType("str", "string", None),
        "bytes": DType("bytes", "bytes", None),
        "string": DType("string", "string", None, nullable=True),
        "category": DType("category", "categorical", None, nullable=True),
    }
    for dtype in list(known.values()):
        others = [*dtype.aliases, *dtype.torch_classes, dtype.equivalents.get("c")]
        if member := spellings.ONNX_NAMES.get(dtype.name):
            others += member, f"TensorProto.{member}", spellings.ONNX_TYPES[dtype.name]
        known |= {other: dtype for other in others if other}
    known["float"] = numbers["float64"]  # as in NumPy, and unlike C
    known |= {text: numbers[name] for text, name in _ALSO_READ.items()}
    return known | {text: nullable(numbers[name], text) for name, text in spellings.MASKED.items()}
