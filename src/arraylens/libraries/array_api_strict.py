"""The Array API standard's promotion. What it leaves open, its reference implementation refuses."""

from typing import Any

import array_api_strict as xp

from arraylens.core.dtype import DType, number
from arraylens.libraries.common.promotion import Example, Fold, PromotionRules, operands_for
from arraylens.libraries.library import Library


def _dtypes() -> dict[str, Any]:
    return dict(xp.__array_namespace_info__().dtypes())


def to_native(dtype: DType) -> Any:
    """The standard's dtype with this name. Raises TypeError if there is none."""
    if dtype.name not in _dtypes():
        raise TypeError(f"The standard has no {dtype}")
    return _dtypes()[dtype.name]


def promoted(examples: list[Example], fold: Fold, name: str) -> DType:
    """The dtype that the standard requires. It raises where the standard requires none."""
    values = operands_for(
        examples, lambda e: xp.ones(e.shape, dtype=to_native(e.dtype)), xp.asarray
    )
    native = fold(values).dtype
    return number(next(name for name, other in _dtypes().items() if other == native))


PROMOTION: PromotionRules = PromotionRules(to_native, promoted)


LIBRARY = Library(promotion=PROMOTION)
