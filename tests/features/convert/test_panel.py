"""What the Convert tab is sent."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch

from arraylens import describe
from arraylens.features.convert.panel import READ_UNASKED
from tests.features.convert.oracle import elements


def test_it_offers_the_installed_libraries_and_starts_with_another_one(shell, panel):
    shell.ns.update(a=np.ones((2, 3)), t=torch.ones(3))
    found = panel.call("convert.destinations", path="a")
    names = [target["name"] for target in found["targets"]]
    assert names[:3] == ["numpy", "torch", "pandas"]
    assert (found["first"], found["targets"][1]["orders"]) == ("torch", ["C", "Fortran"])
    assert panel.call("convert.destinations", path="t")["first"] == "numpy"


def test_a_large_value_is_read_only_when_asked(shell, panel):
    shell.ns.update(small=np.full(9, 0.1), large=np.full(READ_UNASKED + 1, 0.1))

    def outcome(path, **more):
        found = panel.call("convert.suggest", path=path, dtype="float32", **more)
        return found["items"][0]["summary"][-1], found["unread"]

    assert outcome("small") == ("not exact", False)
    assert outcome("large") == ("not checked", True)
    assert outcome("large", read=True) == ("not exact", False)
    assert panel.call("convert.savings", path="large") == {"findings": [], "unread": True}


def test_a_column_of_lists_waits_to_be_read(shell, panel):
    shell.ns["s"] = pl.Series([[1.0, 2.0]]).new_from_index(0, READ_UNASKED + 1)
    assert panel.call("convert.suggest", path="s", to="torch")["unread"]
    found = panel.call("convert.suggest", path="s", to="torch", read=True)
    assert "list.to_array(2)" in found["items"][0]["code"]


ODD = "it's $x {0}"
COLUMNS = {"n": [*range(999), None], ODD: ["north", "south"] * 500, "f": np.linspace(0, 1, 1000)}


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (np.arange(1000), "narrower-dtype"),
        (torch.arange(1000.0).double() / 2, "narrower-dtype"),
        (pd.Series([*range(999), None], dtype="Int64"), "narrower-dtype"),
        (pd.Series(COLUMNS[ODD]), "categorical"),
        (pl.Series(["a rather long label", "another"] * 500), "categorical"),
        (pd.DataFrame(COLUMNS), "narrower-dtype"),
        (pl.DataFrame(COLUMNS), "narrower-dtype"),
        (pa.table(COLUMNS), "narrower-dtype"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_smaller_dtype_saves_memory_and_changes_no_value(shell, panel, value, code):
    shell.ns["x"] = value
    (finding,) = panel.call("convert.savings", path="x")["findings"]
    shell.run(finding["fix"])
    assert finding["code"] == code
    assert describe(shell.ns["x"]).nbytes < describe(value).nbytes * 0.8
    np.testing.assert_equal(elements(shell.ns["x"]), elements(value))


def test_a_copy_frees_a_large_buffer_or_makes_it_contiguous(shell, panel):
    shell.ns.update(head=np.ones(2**20)[:3], tr=torch.rand(3, 4).T, plain=np.random.rand(999))
    fixes = {
        path: [finding["fix"] for finding in panel.call("convert.savings", path=path)["findings"]]
        for path in ("head", "tr", "plain")
    }
    assert fixes == {"head": ["head = head.copy()"], "tr": ["tr.contiguous()"], "plain": []}
