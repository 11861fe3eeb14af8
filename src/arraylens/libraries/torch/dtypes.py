"""torch's dtypes: their translation, the classes that stand for them, and their promotion."""

import functools
from collections.abc import Collection
from typing import Any

import torch

from arraylens.core.descriptor import Inferred
from arraylens.core.dtype import DType, numeric
from arraylens.core.signature import Hint, narrowed
from arraylens.libraries.common.introspect import class_name
from arraylens.libraries.common.promotion import Example, Fold, PromotionRules, operands_for


@functools.cache
def from_native(native: torch.dtype) -> DType:
    """The library-neutral form of a torch dtype."""
    return numeric(str(native).removeprefix("torch."), native.itemsize)


def to_native(dtype: DType) -> torch.dtype:
    """The torch dtype with this name. Raises TypeError if there is none."""
    native = vars(torch).get(dtype.name)
    if not isinstance(native, torch.dtype):
        raise TypeError(f"torch has no {dtype}")
    return native


def dtype_of_class(cls: Any) -> DType | None:
    """The dtype that a class of torch stands for."""
    return from_native(cls.dtype) if type(cls) is type(torch.FloatTensor) else None


_EXAMPLES = {"bool": True, "int": 1, "float": 1.0, "complex": 1j}


def infer_dtype(python: Collection[DType], others: Collection[DType]) -> Inferred:
    """The dtype that `torch.tensor` gives Python numbers beside other items of these dtypes."""
    try:
        natives = [torch.result_type(_EXAMPLES[dtype.kind], False) for dtype in python]
        natives += map(to_native, sorted(others, key=str))
        common = functools.reduce(torch.promote_types, natives or [torch.get_default_dtype()])
    except (TypeError, RuntimeError) as error:
        return Inferred("torch", reason=str(error))
    return Inferred("torch", from_native(common))


def promoted(examples: list[Example], fold: Fold, name: str) -> DType:
    """The dtype that the operator gives on the CPU. It raises what torch does."""
    values = operands_for(
        examples,
        lambda e: torch.ones(e.shape, dtype=to_native(e.dtype), device="cpu"),
        lambda number: torch.tensor(number, device="cpu"),
    )
    return from_native(fold(values).dtype)


PROMOTION: PromotionRules = PromotionRules(to_native, promoted)


_TENSOR = Hint("array", "Tensor", torch.Tensor, "torch")


def read_annotation(origin: Any, *_: object) -> list[Hint] | None:
    """The hint for one of torch's tensor classes."""
    if origin is torch.Tensor or origin is torch.nn.Parameter:
        return [_TENSOR._replace(text=class_name(origin), cls=origin)]
    if origin is torch.FloatTensor:  # in annotations, as in transformers', it means any float
        return [narrowed(_TENSOR, "floating", ("float",), None)]
    dtype = dtype_of_class(origin)
    return [narrowed(_TENSOR, dtype.name, (dtype.name,), None)] if dtype else None
