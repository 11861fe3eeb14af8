"""NumPy's dtypes: their translation, the classes that stand for them, and their promotion."""

import ast
import re
from collections.abc import Collection
from typing import Any

import numpy as np

from arraylens.core.descriptor import Inferred
from arraylens.core.dtype import OBJECT, DType, Field, numeric, ordered
from arraylens.core.dtype.base import DTypeKind
from arraylens.core.quiet import ignoring_warnings
from arraylens.core.text import clip
from arraylens.libraries.common.introspect import class_dict, is_a
from arraylens.libraries.common.promotion import Example, Fold, PromotionRules, operands_for

_KINDS: dict[str, DTypeKind] = {
    "U": "string",
    "T": "string",
    "S": "bytes",
    "M": "datetime",
    "m": "timedelta",
    "O": "object",
}
_LONGEST_NAME = 2000
_NAME = re.compile(r"[<>|]?\w+")  # NumPy reads anything more as a list of fields

# Only dtypes without parts are remembered: a structured one can be renamed in place, and any
# with metadata or a missing-value object may refer to the user's objects.
_remembered: dict[np.dtype[Any], DType] = {}


def from_native(native: np.dtype[Any]) -> DType:
    """The library-neutral form of a NumPy dtype."""
    dtype = _remembered.get(native) if native.names is None else None
    if dtype is None:
        dtype = _translate(native)
        if native.isbuiltin:
            _remembered[native] = dtype
    return dtype


def to_native(dtype: DType) -> np.dtype[Any]:
    """The NumPy dtype with this name, in native byte order. Raises TypeError if there is none."""
    if dtype.fields:
        return np.dtype([(f.name, to_native(f.dtype), f.shape) for f in dtype.fields])
    if dtype.kind == "string" and (dtype.itemsize is None or "StringDType" in dtype.name):
        return np.dtype("T")
    if dtype.unit and not dtype.zone:
        return np.dtype(f"{dtype.kind}64[{dtype.unit}]")
    if not _NAME.fullmatch(dtype.name):
        raise TypeError(f"NumPy has no {dtype}")
    return np.dtype(dtype.name)


def from_spelling(spec: Any) -> DType | None:
    """NumPy's reading of a string, a list or dict of fields, or a ctypes class."""
    try:
        with ignoring_warnings():
            printed = isinstance(spec, str) and spec.startswith(("[", "{"))
            return from_native(np.dtype(ast.literal_eval(spec) if printed else spec))
    except (TypeError, ValueError, SyntaxError, KeyError, OverflowError, RecursionError):
        return None


def _translate(native: np.dtype[Any]) -> DType:
    if native.names is not None:
        fields = tuple(_field(native, name) for name in native.names)
        return DType(clip(str(native), _LONGEST_NAME), "struct", native.itemsize, fields=fields)
    if not native.isnative:
        return ordered(from_native(native.newbyteorder("=")), native.byteorder, native.str)
    if native.kind in _KINDS:
        return DType(str(native), _KINDS[native.kind], native.itemsize)
    return numeric(str(native), native.itemsize)


def _field(native: np.dtype[Any], name: str) -> Field:
    assert native.fields
    part, offset = native.fields[name][:2]
    return Field(clip(name), from_native(part.base), offset, part.shape)


def dtype_of_class(cls: Any) -> DType | None:
    """The dtype that a class of NumPy, ml_dtypes or JAX stands for."""
    if is_a(cls, type(np.dtype)):  # such as np.dtypes.Float32DType
        cls = cls.type or object
    declared = class_dict(cls).get("dtype")
    if is_a(declared, np.dtype):
        return from_native(np.dtype(declared))
    # Not a fixed set, since importing ml_dtypes adds to it.
    concrete = any(cls is scalar for scalar in np.sctypeDict.values())
    return from_native(np.dtype(cls)) if concrete else None


def infer_dtype(python: Collection[DType], others: Collection[DType]) -> Inferred:
    """The dtype that `np.array` gives a sequence of items of these dtypes."""
    natives = []
    for dtype in sorted((*python, *others), key=str):
        try:
            natives.append(to_native(dtype))
        except TypeError:
            return Inferred("numpy", reason=f"NumPy has no {dtype}")
    try:
        return Inferred("numpy", from_native(np.result_type(*natives)))
    except TypeError:  # with no common dtype, np.array keeps the items as objects
        return Inferred("numpy", OBJECT)


def promoted(examples: list[Example], fold: Fold, name: str) -> DType:
    """The dtype that the operator gives. It raises what NumPy does."""
    values = operands_for(examples, lambda e: np.ones(e.shape, to_native(e.dtype)), np.asarray)
    return from_native(np.asarray(fold(values)).dtype)


PROMOTION: PromotionRules = PromotionRules(to_native, promoted)
