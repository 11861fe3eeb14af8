"""pandas's promotion, from the real operator on series whose labels agree."""

from typing import Any

import numpy as np
import pandas as pd

from arraylens.libraries.pandas.dtypes import from_native, to_native
from arraylens.libraries.pandas.standins import ones
from arraylens.model.dtype import DType
from arraylens.model.promotion import Example, Fold

__all__ = ["outcome", "to_native"]


def outcome(examples: list[Example], fold: Fold, name: str) -> DType:
    """The dtype that the operator gives, when no divisor is zero. It raises what pandas does."""
    values = [_value(example) for example in examples]
    if not any(example.has_axes for example in examples[:2]):
        values[0] = pd.Series([values[0]] * 2)
    result = fold(values)
    return from_native(result.dtype if hasattr(result, "dtype") else np.asarray(result).dtype)


def _value(example: Example) -> Any:
    if example.number is not None:
        return example.number
    native = to_native(example.dtype)
    series = pd.Series(ones(native, 2), dtype=native)
    return series if example.has_axes else series.iloc[0]
