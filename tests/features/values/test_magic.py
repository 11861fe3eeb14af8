"""`%describe -v` and `%describe --nan`."""

import pytest
from IPython.core.error import UsageError

from arraylens.features.values import find_nans
from arraylens.shell import paths

TRAINING = """
import numpy as np, pandas as pd, torch
model = torch.nn.Linear(2, 1)
opt = torch.optim.Adam(model.parameters())
model(torch.tensor([1.0, torch.nan])).sum().backward()
model.bias.grad = None
opt.step()
"""


def test_a_card_has_exact_extremes_and_enough_digits_for_the_spread(shell):
    shell.run("import numpy as np; x = np.array([[0.1, np.nan], [0, 4]], 'f4')")
    assert shell.describe("-v x").splitlines()[:8] == [
        "x  float32[2, 2]",
        "  min        0.0",
        "  max        4.0",
        "  mean       1.36667",
        "  std        1.8625",
        "  NaN        1 (25%)",
        "  first NaN  [0, 1]",
        "  zero       1 (25%)",
    ]
    shell.run("y = 1e9 + np.array([0.25, 0.5]); z = np.array([0.1], 'f4')")
    assert "mean       1000000000.375\n" in shell.describe("y -v")
    assert "max       0.1\n" in shell.describe("-v z")


def test_a_card_owns_up_to_a_sample_and_offers_a_narrower_dtype(shell):
    shell.run("import numpy as np; x = np.arange(2**18) % 100")
    shown = shell.describe("--values x")
    assert "int8, saves 1.8 MiB" in shown
    assert "Histogram from a sample of 100,000 values" in shown


def test_a_frame_is_a_table_whose_labels_stay_text(shell):
    shell.run("import pandas as pd; df = pd.DataFrame({'<b>': [1.5, None], 's': ['a', None]})")
    header, first, *_ = shell.describe("-v df").splitlines()[1:]
    assert header.split()[:8] == ["column", "dtype", "NaN", "missing", "min", "max", "mean", "std"]
    assert first.split()[:7] == ["<b>", "float64", "1", "1.5", "1.5", "1.5", "0"]
    assert "<b>" not in shell.describe("-v df", "text/html")


@pytest.mark.parametrize(
    ("line", "message"),
    [("-v", "takes the name"), ("-v d", "This dict is not"), ("--nan q", "No variable is named")],
)
def test_mistakes_get_one_line(shell, line, message):
    shell.run("d = {}")
    with pytest.raises(UsageError, match=message):
        shell.describe(line)


def test_nans_are_found_in_parameters_gradients_and_optimiser_state(shell, panel):
    shell.run(TRAINING)
    hits = {hit["path"]: hit["text"] for hit in panel.call("values.find_nans")["hits"]}
    state = shell.ns["opt"].state[shell.ns["model"].weight]
    weight = shell.ns["model"].weight
    expected = (weight, weight.grad, state["exp_avg"], state["exp_avg_sq"])
    assert [id(paths.resolve(path, shell.ns)) for path in hits] == list(map(id, expected))
    assert hits["model.weight.grad"] == "1 NaN of 2, first at [0, 1]"
    assert shell.describe("--nan model").startswith("⚠ NaN or inf in 2 places\n")


def test_nans_are_found_in_columns_scalars_and_lists(shell, panel):
    shell.run("""
import numpy as np, pandas as pd
df = pd.DataFrame({'a': [1.0, np.inf], 'b': [1, 2], 'c': ['x', None]})
loss = best = np.nan
history = {'loss': [1, 0.5, np.nan] * 9, 'lr': 0.1, 'deep': [[0.0], [np.float32('inf')]]}
masked = np.ma.masked_invalid([np.nan])
""")
    assert {hit["path"]: hit["text"] for hit in panel.call("values.find_nans")["hits"]} == {
        "df['a']": "1 inf of 2, first at [1]",
        "loss": "NaN",
        "best": "NaN",
        "history['loss']": "9 NaN of 27, first at [2]",
        "history['deep'][1]": "inf",
    }


@pytest.mark.parametrize(
    "column",
    [
        "pd.Series(rows)",
        "pd.Series(list(np.array(rows)))",
        "pd.Series([{'at': row} for row in rows])",
        "pd.Series(pd.arrays.ArrowExtensionArray(pa.array(rows)))",
        "np.fromiter(map(np.array, rows), object)",
        "pl.Series(rows)",
        "pl.Series(np.array(rows))",
        "pl.Series([{'a': a, 'b': [b]} for a, b in rows])",
        "pa.chunked_array([rows[:7], rows[7:]], pa.list_(pa.float32(), 2))",
        "pa.array([{'a': a, 'b': [b]} for a, b in rows])",
        "pa.array([[('k', a), ('l', b)] for a, b in rows], pa.map_(pa.string(), pa.float64()))",
        "pa.FixedShapeTensorArray.from_numpy_ndarray(np.array(rows))",
    ],
)
def test_nans_are_found_inside_a_column_of_lists_records_or_arrays(shell, monkeypatch, column):
    monkeypatch.setattr(find_nans, "_BATCH", 16)
    shell.run(f"""
import numpy as np, pandas as pd, polars as pl, pyarrow as pa
rows = [[0.5, 1.0] for _ in range(50)]
rows[3][0], rows[21][1], rows[40][0] = np.inf, np.nan, float('nan')
x = {column}
""")
    assert shell.describe("--nan x").splitlines()[2:] == [
        "x      2 NaN, 1 inf inside, first in row 21"
    ]


def test_lazy_and_unreadable_values_are_skipped_and_named(shell):
    shell.run("""
import dask.array as da, numpy as np, polars as pl, torch, xarray as xr
lazy = da.ones(4).map_blocks(lambda chunk: 1 / 0, meta=np.empty(0))
query, wrapped = pl.LazyFrame({'a': [np.nan]}), xr.DataArray(lazy)
meta, fine = torch.ones(1, device='meta'), np.ones(3)
""")
    assert shell.describe("--nan").splitlines() == [
        "No NaN or inf in 1 value",
        "Skipped lazy, query and wrapped. Lazy, so it was not computed.",
        "Skipped meta. This Tensor has a dtype but no values.",
    ]


def test_text_among_numbers_is_counted(shell):
    shell.run("mixed = [1.5, 'n/a', None, 2.5]; words = ['a', 'b']")
    assert "non-numeric  1 (25%)" in shell.describe("-v mixed")
    assert "non-numeric" not in shell.describe("-v words")


def test_nothing_but_nan_gets_no_narrower_dtype(shell):
    shell.run("import numpy as np; spoilt = np.full(4, np.nan)")
    assert "fits in" not in shell.describe("-v spoilt")


def test_each_array_of_a_batch_gets_a_row(shell):
    shell.run("import numpy as np; batch = {'x': np.array([1.0, np.nan]), 'y': np.arange(9)}")
    *_, first, second, total = shell.describe("-v batch").splitlines()[:5]
    assert (first.split()[:3], second.split()[0]) == (["batch['x']", "float64", "1"], "batch['y']")
    assert total == "  In all: 1 NaN."


def test_a_nan_that_has_spread_lists_its_source_first_and_folds_the_rest(shell):
    shell.run(
        "import numpy as np; outputs = [np.full(2, np.nan) for _ in range(30)]\n"
        "loss = float('nan'); source = np.array([1, np.nan])"
    )
    lines = shell.describe("--nan").splitlines()[2:]
    assert [line.split(maxsplit=1) for line in lines] == [
        ["source", "1 NaN of 2, first at [1]"],
        ["outputs", "all NaN in 30 values"],
        ["loss", "NaN"],
    ]
    assert "outputs[29]  all 2 are NaN" in shell.describe("--nan outputs")


def test_each_list_of_a_history_gets_a_row(shell):
    shell.run("history = {'loss': [0.5, 0.25], 'run': 'first'}")
    assert "history['loss']  float64  0.25  0.5" in shell.describe("-v history")


def test_a_table_draws_few_bins_apart_and_none_for_a_constant(shell):
    shell.run("import pandas as pd; df = pd.DataFrame({'flag': [True] * 8 + [False], 'one': 1})")
    flag, one = shell.describe("-v df").splitlines()[2:4]
    assert ("▁█" in flag, "█" in one) == (True, False)
