"""A value whose bytes are gone costs one row, and never the process."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch

import arraylens

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="some checks read /proc")


@pytest.mark.parametrize(
    "check",
    ["truncated", "partly_truncated", "overwritten", "unlisted", "freed", "shrunk", "untouched"],
)
def test_no_question_reads_bytes_that_are_gone(check, tmp_path):
    child = subprocess.run(
        [sys.executable, "-m", "tests.features.values.stale", check, tmp_path],
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
    )
    assert child.returncode == 0, child.stdout[-100:] + child.stderr


def test_a_mapped_table_is_measured_as_far_as_its_metadata_goes(tmp_path):
    original = pa.table({"text": ["ab", None, "c"], "number": [1.0, np.nan, None]})
    with pa.ipc.new_file(tmp_path / "table", original.schema) as writer:
        writer.write(original)
    table = pa.ipc.open_file(pa.memory_map(str(tmp_path / "table"))).read_all()
    frame = table.to_pandas(types_mapper=pd.ArrowDtype)
    assert arraylens.describe(original).nbytes == original.nbytes
    assert arraylens.describe(table["number"]).nbytes == table["number"].nbytes
    for value in (table, frame):
        found, stats = arraylens.describe(value), arraylens.scan(value)
        assert found.nbytes is None
        assert found.held_bytes >= table.nbytes
        assert (stats["text"].missing_count, stats["number"].nan_count) == (1, 1)


def test_text_in_ram_is_measured_and_watched_beside_a_mapped_file(tmp_path):
    mapped = np.memmap(tmp_path / "numbers", float, "w+", shape=9)
    frame = pl.DataFrame({"text": ["a", "b"], "lists": [[1], [2, 3]]})
    watcher = arraylens.Watcher({"frame": frame, "mapped": mapped})
    assert watcher.refresh().added["frame"].nbytes == frame.estimated_size()
    frame.replace_column(0, pl.Series("text", ["a" * 50, "b"]))
    assert watcher.refresh().changed["frame"].nbytes == frame.estimated_size()


def test_explain_and_conversions_name_the_cause():
    ids = torch.zeros(4, dtype=torch.int64)
    ids.untyped_storage().resize_(0)
    unknown = arraylens.explain("x[ids]", {"x": torch.ones(3), "ids": ids}).unknown
    reason = arraylens.conversions(ids, "numpy").reason
    ids.untyped_storage().resize_(32)  # before an assertion can print it
    assert unknown == "ids has had its storage freed."
    assert reason == "It has had its storage freed."
    assert arraylens.scan(ids.fill_(2)).max == 2


def test_a_tensor_with_no_memory_is_refused():
    with pytest.raises(ValueError, match="no memory of its own"):
        arraylens.scan(torch._efficientzerotensor(5))
