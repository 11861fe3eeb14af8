"""Random frames and series, beside other libraries' arrays and Python's own values."""

import jax.numpy as jnp
import numpy as np
import pandas as pd
import polars as pl
import torch

from tests.features.explain.generate import OPERATORS, SCALARS, forms

NUMBERS = ("float64", "float64", "float32", "int64", "int64", "int32", "uint8", "bool")
FORMS = forms("""
    x @@ y | x @@ y | x @@ y | y @@ x | x @@ {scalar} | {scalar} @@ x | (x @@ y) @@ z | -x | abs(x)
    (x @@ y).sum() | x.mean() | x.max() | np.sqrt(x) | np.maximum(x, y) | np.add(x, y)
    np.where(x > 0, x, 0) | np.asarray(x) | x[1:] | x[x > 0] | np.concatenate([x, y]) | x - x.mean()
    x @@= y | x.to_numpy() | np.sum(x) | x[y > 1]
""")
PANDAS = forms("""
    x.astype('{dtype}') | x.values | x.iloc[1:] | x.iloc[0] | x[:-1] @@ x[1:] | x.sum(axis=-0)
    x.add(y, fill_value=0) | x.sub(y, axis=0) | x.std() | x.round(1) | x.isna() | x.copy()
    x.fillna(0.5) | x.fillna(x.mean()) | x.shift(1) @@ y | x.diff() | x.clip(1, 2) | x.dropna() * 2
    x.head(3) @@ y | x.tail() | x.isin([1, 2]) | x.describe() | x.rolling(2).mean() | x.rank()
    x.reset_index(drop=True) @@ y | pd.concat([x, y]) | pd.concat([x, y], axis=1) | x.nunique()
    pd.concat([x, y], ignore_index=True) @@ z | x.quantile(0.5) | x.value_counts() | x.sort_index()
""")
FRAMES = forms("""
    x['a'] @@ x['b'] | x[['b', 'a']] | x[x['a'] > 0] | (x * 2)['a'] | x.sum(axis=1) | x.iloc[:, :1]
    x.cumsum() | x.loc[:, 'a'] | x / x.sum() | x.drop(columns='a') | x.corr()
    x.astype({{'a': float}}) | x.loc[1, 'a']
    x.groupby('a').mean() | x.groupby('a').b.sum() | x.sort_values('a').b * 2 | x.assign(c=x.a * 2)
    x['c'] = x.a[1:] | x.rename(columns={{'a': 'c'}}) | x.select_dtypes('float64')
""")
POLARS = forms("""
    x.select(pl.col('a') @@ pl.col('b')) | x.with_columns(c=pl.col('a') @@ {scalar}) | x.head(3)
    x.filter(pl.col('a') > 1) | x.select(pl.col('a').mean(), 'b') | x.select(pl.col('a').sum())
    x.with_columns(pl.when(pl.col('a') > 1).then('b').otherwise(0.5)) | x.drop('a') | x.sort('a')
    x.fill_null(0) | x.tail() | x.with_columns(pl.col('a').cast(pl.Float32).alias('c'))['c']
""")


def _values(random, length):
    # No zeros and no negatives, on which some operations raise.
    return (np.arange(length) % 3 + 1).astype(random.choice(NUMBERS))


def _labels(random, length):
    shift = int(random.random() < 0.15)
    return random.choice(
        (pd.RangeIndex(shift, length + shift),) * 5 + (pd.Index([f"r{n}" for n in range(length)]),)
    )


def _series(random, length):
    series = pd.Series(_values(random, length), _labels(random, length))
    return series.convert_dtypes() if random.random() < 0.15 else series


def _frame(random, length):
    names = random.choice(("ab", "ab", "abc", "ba"))
    return pd.DataFrame({name: _values(random, length) for name in names}, _labels(random, length))


MAKERS = {
    "series": _series,
    "frame": _frame,
    "polars": lambda random, length: pl.Series("v", _values(random, length)),
    "polars frame": lambda random, n: pl.DataFrame({name: _values(random, n) for name in "ab"}),
    "numpy": _values,
    "torch": lambda random, length: torch.from_numpy(_values(random, length)),
    "jax": lambda random, length: jnp.asarray(_values(random, length)),
    "list": lambda random, length: _values(random, length).tolist(),
}
COMPANY = {
    "series": ("series",) * 4 + ("numpy", "list", "torch", "polars"),
    "frame": ("frame",) * 4 + ("numpy",),
    "polars": ("polars",) * 4 + ("numpy", "list"),
    "polars frame": ("polars frame", "polars"),
    "numpy": ("torch", "torch", "list", "series", "polars", "jax"),
    "torch": ("numpy", "numpy", "list", "series"),
    "jax": ("numpy", "list", "torch"),
}


def case(random, kinds=tuple(COMPANY)):
    """Source, and a namespace for it."""
    kind, length = random.choice(kinds), random.choice((0, 1, 2, 2, 5, 5, 300, 300))
    namespace = {"np": np, "pd": pd, "pl": pl, "x": MAKERS[kind](random, length)}
    for name in "yz":
        other = length if random.random() < 0.9 else random.choice((1, 3, 400))
        namespace[name] = MAKERS[random.choice(COMPANY[kind])](random, other)
    own = {"series": PANDAS, "frame": PANDAS + FRAMES, "polars frame": POLARS}
    form = random.choice(FORMS + own.get(kind, []))
    while "@@" in form:
        form = form.replace("@@", random.choice(OPERATORS[: 7 if "@@=" in form else None]), 1)
    return form.format(scalar=random.choice(SCALARS), dtype=random.choice(NUMBERS)), namespace
