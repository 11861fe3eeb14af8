"""Results as frames."""

from collections.abc import Mapping, Sequence

import pandas as pd


def frame(columns: Mapping[str, Sequence[object]]) -> pd.DataFrame:
    """A frame of these columns, in which integers stay exact beside missing values."""
    return pd.DataFrame(columns, dtype=object).convert_dtypes()
