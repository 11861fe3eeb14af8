"""What a training notebook holds: batches, caches, named results and layers."""

import collections
import datetime

import numpy as np
import pandas as pd
import pytest
import torch
from transformers import BatchEncoding, DynamicCache

from arraylens import Watcher, describe, dtype
from arraylens.features.describe.rows import row
from tests.support.versions import needs


def words(value):
    found = row("x", "x", Watcher({"x": value}).refresh().added["x"])
    return " | ".join(filter(None, (found.descriptor.preview, found.summary, *found.tags)))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (torch.nn.ReLU(), "ReLU"),
        (torch.nn.Linear(999, 999), "Linear  999,000 parameters  float32"),
        (torch.nn.Linear(1000, 22_700, device="meta"), "Linear  22.7M parameters  float32"),
        (torch.nn.Linear(10**5, 70_000, device="meta"), "Linear  7B parameters  float32"),
        (torch.ones(4, 3).shape, "(4, 3) | Size int64[2]"),
        ([torch.ones(8, 3), torch.arange(8)], "list  2 items  float32, int64"),
        (torch.ones(4, 3).max(1), "max  2 items  float32, int64"),
        ([torch.ones(3), torch.ones(2)], "list  2 items  float32 ×2 | ragged"),
        (np.linalg.svd(np.eye(3)), "SVDResult  3 items  float64 ×3"),
        (datetime.time(3, 30), "03:30:00 | time"),
        ([torch.ones((), requires_grad=True) * 2], "list float32[1] | grad"),
        (torch.utils.data.TensorDataset(torch.ones(5, 2)), "TensorDataset  float32"),
    ],
)
def test_what_a_row_says(value, expected):
    assert words(value) == expected


def test_a_sparse_row_gives_the_size_that_it_has():
    assert row("x", "x", describe(torch.eye(100).to_sparse())).size == "2 KiB"


def test_an_absent_bias_is_none(shell):
    shell.ns["layer"] = torch.nn.Linear(2, 2, bias=False)
    assert shell.describe("layer.bias").startswith("layer.bias  None")


def test_a_named_result_opens_by_its_fields(shell):
    shell.ns["top"] = torch.ones(4, 3).topk(2)
    assert "top.indices  int64[4, 2]" in shell.describe("top")
    assert shell.describe("top.values").startswith("top.values  float32[4, 2]")


def test_a_tokenized_batch_is_followed_by_attribute(shell):
    ids = torch.ones(2, 5, dtype=torch.long)
    shell.ns["batch"] = BatchEncoding({"input_ids": ids, "tokens": ids})
    assert shell.describe("batch.input_ids").startswith("batch.input_ids  int64[2, 5]")
    assert "Unknown" in shell.describe("batch.tokens")  # the method of that name wins


def test_a_key_value_cache_is_followed_as_it_grows():
    cache, step = DynamicCache(), torch.ones(1, 2, 1, 4)
    watcher = Watcher({"cache": cache})
    watcher.refresh()
    for length in (1, 2):
        cache.update(step, step + 1, 0)
        found = watcher.refresh().changed["cache"]
        assert (found.library, found.nbytes) == ("transformers", 2 * length * step.nbytes)


def test_a_card_lists_the_arrays_in_an_object_but_no_plain_keys(shell):
    shell.run(
        "import numpy as np\n"
        "class Scaler: pass\n"
        "scaler = Scaler(); scaler.mean_ = np.zeros(3); scaler.copy = True\n"
        "history = {'loss': [0.5, 0.25], 'secret': 'text'}"
    )
    assert "scaler.mean_  float64[3]" in shell.describe("scaler")
    card = shell.describe("history")
    assert ("history['loss']  list float64[2]" in card, "secret" in card) == (True, False)


def test_a_supported_librarys_object_gets_no_hint():
    assert describe(torch.utils.data.DataLoader([1])).facts == ()


@needs("pandas", "3", "in pandas 2 every frame with text has object columns")
def test_a_frame_names_its_column_of_objects():
    (finding,) = describe(pd.DataFrame({"a": [1, 2], "spend": [1.5, "n/a"]})).findings
    assert finding.message.startswith("It has Python objects in 1 column ('spend')")


def test_a_columns_row_is_its_dtype(shell, panel):
    column = pd.Series([1.5])
    shell.ns |= {"df": pd.DataFrame({"a": column}), "parts": collections.deque([column])}
    pages = [panel.call("describe.members", path=p, start=0, count=1) for p in ("df", "parts")]
    assert [page["rows"][0]["summary"] for page in pages] == ["float64", "Series float64[1]"]


def test_the_table_names_devices_only_if_one_is_not_the_host(shell):
    shell.ns["a"] = np.ones(2)
    assert "device" not in shell.describe()
    shell.ns["b"] = torch.ones(2, device="meta")
    assert "device" in shell.describe()


@pytest.mark.parametrize(
    ("spelling", "name"), [("np.float_", "float64"), ("BF16", "bfloat16"), ("I8", "int8")]
)
def test_older_and_checkpoint_spellings(spelling, name):
    assert dtype(spelling).name == name
