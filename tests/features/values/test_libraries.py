"""`scan` on frames, sparse arrays, JAX and xarray, against the dense array each stands for."""

import datetime
import tempfile
from decimal import Decimal

import jax
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from arraylens import describe, scan
from arraylens.core.errors import InputError
from arraylens.core.job import finish
from arraylens.features.values.stats import scan_source
from arraylens.libraries.common.reading import reader_of
from arraylens.libraries.scipy.values import source
from tests.features.values.oracle import check, first, scratch

NOON = datetime.datetime(2024, 7, 1, 12, tzinfo=datetime.UTC)
TABLE = pa.table(
    {
        "key": [2**62 + 1, None, 2**62 + 2, 0] * 5,
        "x": [0.5, None, float("inf"), 2.0] * 5,
        "flag": [True, None, False, True] * 5,
        "text": ["a", None, None, "b"] * 5,
        "kind": pa.array(["a", None, "a", "b"] * 5).dictionary_encode(),
        "at": pa.array([NOON, None, NOON, NOON] * 5, pa.timestamp("us", "Europe/Paris")),
        "day": [NOON.date(), None, NOON.date(), NOON.date()] * 5,
        "price": [Decimal("1.10"), None, Decimal("2.30"), Decimal("1.70")] * 5,
        "items": [[1], None, [], [2, 3]] * 5,
    }
)
CHUNKED = pa.concat_tables([TABLE.slice(0, 3), TABLE.slice(3)])
NULLABLE = {
    pa.int64(): pd.Int64Dtype(),
    pa.float64(): pd.Float64Dtype(),
    pa.bool_(): pd.BooleanDtype(),
}
FRAMES = {
    "arrow": CHUNKED,
    "batch": TABLE.to_batches()[0],
    "polars": pl.from_arrow(CHUNKED, rechunk=False),
    "pandas-arrow": CHUNKED.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas-masked": TABLE.to_pandas(types_mapper=NULLABLE.get, date_as_object=False),
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_a_frame_is_scanned_per_column_with_nulls_apart_from_nans(tiny_blocks, frame):
    stats, nulls = scan(frame), [False, True, False, False] * 5
    assert [column.name for column in stats.columns] == TABLE.column_names
    check(stats["key"], [2**62 + 1, 0, 2**62 + 2, 0] * 5, nulls)
    check(stats["x"], [0.5, 0, np.inf, 2] * 5, nulls)
    check(stats["flag"], [True, False, False, True] * 5, nulls)
    assert [column.missing_count for column in stats.columns[3:]] == [10, 5, 5, 5, 5, 5]
    assert stats["at"].min == stats["at"].mean == "2024-07-01 14:00:00+02:00"
    assert stats["day"].max.startswith("2024-07-01")
    assert (stats["price"].min, stats["price"].mean) == ("1.10", 1.7)
    assert (stats.shape, stats.missing_count, stats.first_inf) == ((20, 9), 50, (2, 1))


def test_in_pandas_a_nan_among_text_is_missing_and_among_numbers_is_a_nan():
    frame = pd.DataFrame(
        {
            "text": pd.Series(["a", np.nan, None], dtype=object),
            "mixed": pd.Series([1.5, np.nan, pd.NA], dtype=object),
            "float": [1.0, 2.0, np.nan],
            "sparse": pd.arrays.SparseArray([np.nan, 1.0, np.nan]),
            "period": pd.PeriodIndex(["2024-01", None, None], freq="M"),
        }
    )
    counts = [(column.nan_count, column.missing_count) for column in scan(frame).columns]
    assert counts == [(0, 2), (1, 1), (1, 0), (2, 0), (0, 2)]


def test_pandas_series_indexes_and_repeated_labels():
    check(scan(pd.Series([3, 1, 2], dtype="u1")[::-1]), [2, 1, 3])
    check(scan(pd.RangeIndex(10, 0, -3)), [10, 7, 4, 1])
    check(scan(pd.array([1, None], "Int8")), [1, 0], [False, True])
    stats = scan(pd.DataFrame([[1, 300]], columns=["a", "a"]))
    assert [(c.name, c.narrowest.name) for c in stats.columns] == [("a", "int8"), ("a", "int16")]
    assert stats.saved_bytes == 13
    assert scan(pd.DataFrame()).columns == ()


def test_arrows_encodings_are_decoded():
    check(
        scan(pa.RunEndEncodedArray.from_arrays([2, 3], [1.5, None])),
        [1.5, 1.5, 0],
        [False, False, True],
    )
    assert scan(pa.DictionaryArray.from_arrays([0, 1, 1], ["a", None])).missing_count == 2


def test_polars_wide_integers_odd_names_and_queries():
    check(scan(pl.DataFrame({"^a$": [1, None]}))["^a$"], [1, 0], [False, True])
    assert scan(pl.Series([2**100, None, 1], dtype=pl.Int128)).max == 2**100
    with pytest.raises(InputError, match="collect"):
        scan(pl.LazyFrame({"a": [1]}))


def test_text_columns_are_counted_in_little_memory():
    words = np.resize(np.array(["word", None, "another"], object), 1_500_000)
    frame = pd.DataFrame({"a": pd.Series(words, dtype=object), "b": pd.array(words, "string")})
    assert scratch(lambda: scan(frame)) < 16e6


ENTRIES = st.lists(
    st.tuples(st.integers(0, 5), st.integers(0, 3), st.sampled_from([1, -1, 0, 2.5, np.nan])),
    max_size=40,
)


@pytest.mark.parametrize("layout", ["coo", "csr", "csc", "bsr", "dia", "lil", "dok"])
@given(ENTRIES)
def test_sparse_arrays_scan_and_read_as_their_dense_form(tiny_blocks, layout, entries):
    rows, columns, data = np.array(entries).reshape(-1, 3).T
    coo = scipy.sparse.coo_array((data, (rows.astype(int), columns.astype(int))), shape=(6, 4))
    dense = coo.toarray()
    sparse = coo.tobsr((3, 2)) if layout == "bsr" else coo.asformat(layout)
    check(scan(sparse), dense)
    window = (slice(1, 6, 2), slice(1, 4, 1))
    np.testing.assert_array_equal(reader_of(sparse).read(window).data, dense[window])


@given(ENTRIES)
def test_the_unstored_zeros_know_where_the_first_of_them_is(tiny_blocks, entries):
    places = np.array(entries).reshape(-1, 3).T[:2].astype(int)
    coo = scipy.sparse.coo_array((np.ones(len(entries)), places), shape=(7, 4))
    *_, zeros = reader_of(coo).blocks()
    empty = coo.toarray() == 0
    assert (zeros.repeats, zeros.first(np.array([True]))) == (empty.sum(), first(empty))


def test_duplicates_are_summed_without_being_sorted_in_place():
    matrix = scipy.sparse.csr_matrix(([1.0, 2.0, 4.0], [2, 0, 2], [0, 3]), shape=(1, 3))
    stats = scan(matrix)
    check(stats, [[2.0, 0.0, 5.0]])
    assert matrix.indices.tolist() == [2, 0, 2]
    assert (stats.narrowest.name, stats.saved_bytes) == ("int8", 14)
    check(scan(scipy.sparse.csr_array(np.array([0, 3, 0]))), [0, 3, 0])


def test_a_vast_shuffled_sparse_array_costs_only_its_entries():
    rng, count = np.random.default_rng(0), 600_000
    places = rng.permutation(count) * 1000, rng.integers(0, 10**9, count)
    sparse = scipy.sparse.coo_array((np.ones(count), places), shape=(10**9, 10**9))
    found = []
    assert scratch(lambda: found.append(scan(sparse))) < 16e6
    assert (found[0].zero_count, found[0].mean) == (10**18 - count, count / 10**18)
    assert found[0].histogram.counts[-1] == pytest.approx(count, rel=0.01)


@pytest.mark.parametrize("layout", ["lil", "dok"])
def test_formats_made_of_python_objects_need_no_memory_for_each_row(layout):
    sparse = getattr(scipy.sparse, f"{layout}_array")((300_000, 2))
    sparse[[5, 290_000], 1] = np.nan
    found = []
    assert scratch(lambda: found.append(scan(sparse))) < 4e6
    assert (found[0].nan_count, found[0].first_nan) == (2, (5, 1))


@pytest.mark.parametrize("count", [300, 3000])
def test_shuffled_entries_are_read_twice_however_many_they_are(tiny_blocks, count):
    places, read = np.random.default_rng(0).integers(0, 60, (2, count)), []
    coo = scipy.sparse.coo_array((np.ones(count), places), shape=(60, 60))
    reader = source(coo, describe(coo), host=lambda part: read.append(len(part)) or part)
    check(finish(scan_source(reader)), coo.toarray())
    assert sum(read) < 2.1 * count * 3  # two coordinates and a value


def test_only_shuffled_entries_need_a_temporary_file(tiny_blocks, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    csr = scipy.sparse.csr_array((np.ones(80), [1, 0] * 40, range(0, 81, 2)))
    for nearly_ordered in (csr, csr.T, csr.sorted_indices().tocoo().T):
        check(scan(nearly_ordered), nearly_ordered.toarray())
    shuffled = scipy.sparse.coo_array((np.ones(40), ([*range(20)] * 2, [0, 1] * 20)))
    with pytest.raises(InputError, match="no temporary file could hold them"):
        scan(shuffled)


@pytest.mark.parametrize("spec", [(), ("a",), (None, "a")])
def test_jax_arrays_whole_replicated_and_sharded(tiny_blocks, spec):
    dense = np.arange(24, dtype="f4").reshape(4, 6)
    dense[3, 1] = np.nan
    mesh = jax.sharding.Mesh(jax.devices(), ("a",))
    sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec(*spec))
    array = jax.device_put(dense.astype(jax.numpy.bfloat16), sharding)
    check(scan(array), dense)
    window = (slice(1, 4, 2), slice(1, 6, 2))
    np.testing.assert_array_equal(reader_of(array).read(window).data, dense[window])
    assert array._npy_value is None
    array.delete()
    with pytest.raises(InputError, match="deleted"):
        scan(array)


def test_xarray_in_memory_in_chunks_and_in_a_file(tmp_path):
    dense = np.array([[1.0, np.nan], [3.0, 4.0]])
    dataset = xr.Dataset({"t": (("y", "x"), dense), "u": ("x", [1, 2])}, {"x": [10, 20]})
    dataset.to_netcdf(tmp_path / "t.nc", engine="scipy")
    with xr.open_dataset(tmp_path / "t.nc", engine="scipy") as opened:
        for variant in (dataset, dataset.chunk(1), opened):
            check(scan(variant["t"]), dense)
            check(scan(variant)["u"], [1, 2])
        assert not opened["t"].variable._in_memory
    check(scan(dataset["x"]), [10, 20])
