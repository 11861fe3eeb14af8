"""Every use of polars's private layout: the native objects that its frames and series wrap."""

from typing import Any

import polars as pl

from arraylens.libraries.common.introspect import instance_dict


def native_frame(frame: object) -> Any:
    """The native frame inside a DataFrame."""
    return instance_dict(frame)["_df"]


def native_series(series: object) -> Any:
    """The native series inside a Series."""
    return instance_dict(series)["_s"]


def native_plan(frame: object) -> Any:
    """The native plan inside a LazyFrame."""
    return instance_dict(frame)["_ldf"]


def wrap_frame(native: Any) -> pl.DataFrame:
    """The DataFrame around a native frame."""
    return pl.DataFrame._from_pydf(native)


def wrap_series(native: Any) -> pl.Series:
    """The Series around a native series."""
    return pl.Series._from_pyseries(native)


def column_layouts(native: Any) -> list[str]:
    """How a native frame stores each column. One repeated value is a `scalar`."""
    layouts: list[str] = native._to_metadata().get_column("repr").to_list()
    return layouts
