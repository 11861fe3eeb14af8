"""Values whose keys or labels are cells. Each cell has one of `SECRETS` in it."""

import collections
import datetime
import types

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import torch
import xarray as xr

SECRETS = ("Zelda", "Quincy", "424242", "535353", "1987-")


def people():
    return pd.DataFrame(
        {
            "email": ["Zelda@example.com", "Quincy@example.com"],
            "who": ["Zelda", "Quincy Adams"],
            "account": [424242, 535353],
            "born": [datetime.date(1987, 1, 2), datetime.date(1987, 3, 4)],
            "day": [1, 2],
            "score": [np.nan, 0.1],
        }
    )


def keyed(df, column):
    """Every way to make keys or labels of one column's cells."""
    cells, numbers = df[column].tolist(), df[["day", "score"]]
    ways = {
        "groups": dict(tuple(numbers.groupby(df[column]))),
        "indexes": df.groupby(column).groups,
        "pairs": dict(tuple(numbers.groupby([df[column], "day"]))),
        "pivot": df.pivot(index="day", columns=column, values="score"),
        "table": df.pivot_table(index="day", columns=column, values=["score"], dropna=False),
        "unstacked": df.set_index(["day", column])["score"].unstack().reset_index(),
        "crosstab": pd.crosstab(df.day, df[column]),
        "dummies": pd.get_dummies(df[["day", column]], columns=[column]),
        "flags": pd.get_dummies(df[column]),
        "turned": numbers.set_index(df[column]).T,
        "scalars": {cell: torch.tensor(np.nan) for cell in cells},
        "mixed": dict(zip(cells, [np.full(2, np.nan), torch.ones(3)], strict=True)),
        "nested": {"runs": [{cell: {"loss": np.full(2, np.nan)} for cell in cells}]},
        "one_name": {"linux/kernel": np.ones(2)} | {cell: np.ones(2) for cell in cells},
        "defaults": collections.defaultdict(list, {cell: [0.5, np.nan] for cell in cells}),
    }
    frame = pl.DataFrame({"day": [1, 2], "score": [np.nan, 0.1], "key": cells})
    ways["parts"] = frame.drop("key").with_columns(frame["key"]).partition_by("key", as_dict=True)
    ways["polars_dummies"] = frame.to_dummies("key")
    if column != "who":  # plain words leave no trace in these, and the user's source must tell
        wide = frame.pivot(on="key", index="day", values="score")
        labels = list(map(str, cells))
        ways |= {
            "polars_pivot": wide,
            "arrow_pivot": wide.to_arrow(),
            "arrow_struct": pa.array([dict.fromkeys(labels, 1.0)]),
            "polars_struct": wide.to_struct(),
            "records": np.array([(np.nan, 1)], [(label, "f8") for label in labels]),
            "dataset": xr.DataArray([np.nan, 1], {"key": labels}).to_dataset("key"),
            "row": numbers.set_index(df[column]).iloc[0].to_frame(),
            "attributes": types.SimpleNamespace(**{label: np.full(2, np.nan) for label in labels}),
        }
    return ways


def namespace():
    df = people()
    ways = {f"{way}_{c}": value for c in df.columns[:4] for way, value in keyed(df, c).items()}
    ways["categories"] = pl.Series([{"a": "Zelda"}], dtype=pl.Struct({"a": pl.Enum(["Zelda"])}))
    ways["vectors"] = {"linux/kernel": np.ones(2)} | {f"Zelda{i}": np.ones(2) for i in range(101)}
    return ways
