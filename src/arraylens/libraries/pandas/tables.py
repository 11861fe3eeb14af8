"""Results as frames."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

Frame = pd.DataFrame


def frame(columns: Mapping[str, Sequence[Any]]) -> Frame:
    """A frame of these columns, in which integers stay exact beside missing values."""
    return Frame({name: _column(items) for name, items in columns.items()})


def _column(items: Sequence[Any]) -> "pd.Series[Any]":
    # convert_dtypes() would take the integers through float64.
    present = [item for item in items if item is not None]
    classes = set(map(type, present))
    if classes == {int} and max(map(abs, present)) < 2**63:
        return pd.Series(pd.array(items, "Int64"))
    return pd.Series(items, dtype="float64" if classes == {float} else object)
