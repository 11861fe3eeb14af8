"""The line that an expert would write, for each kind of value."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch

from arraylens import conversions
from tests.features.convert.oracle import confirm, elements, maker, run
from tests.support.versions import needs, since

BIG = 2**53 + 1

# The value | the target and any dtype or order | the first suggestion, which is exact.
ROUTES = """
np.ones(3) | torch | torch.from_numpy(x)
np.ones(3) | torch float32 | torch.from_numpy(x).float()
np.ones(3)[::-1] | torch float32 | torch.from_numpy(x.astype(np.float32))
np.ones(3) | numpy | x
np.ones(3, '>f8') | numpy float64 | x.astype(np.float64)
np.ones((2, 3)) | numpy F | np.asfortranarray(x)
np.ones((2, 3)).T | numpy float32 C | x.astype(np.float32, order='C')
np.ones((2, 3)) | torch F | torch.from_numpy(x).T.contiguous().T
np.ones(3, ml_dtypes.bfloat16) | torch | torch.from_numpy(x.view(np.int16)).view(torch.bfloat16)
np.ones(3, np.longdouble) | torch | torch.from_numpy(x.astype(np.float64))
np.array([1 + 0j]) | numpy float64 | x.real
np.float32(2) | torch | torch.from_numpy(np.array(x))
np.ones((2, 3)) | polars | pl.DataFrame(x, orient='row')
np.ones(3) | pyarrow | pa.array(x)
np.ones(3) | jax | jnp.array(x, dtype=jnp.float32)
np.eye(3) | scipy | sp.csr_array(x)
np.ones(3) | onnx | onnx.numpy_helper.from_array(x)
np.array(['a', 'b']) | polars | pl.Series(x)
np.array(['2020-01-01'], 'M8[s]') | polars | pl.Series(x.astype('datetime64[ms]'))
np.array(['2020-01-01'], 'M8[D]') | pyarrow | pa.array(x)
np.array([1, 2.5], object) | torch | torch.from_numpy(x.astype(np.float64))
np.ones(2, 'u1,f4') | pyarrow | pa.table({name: x[name] for name in x.dtype.names})
np.ones(2, 'u1,f4') | torch | torch.from_numpy(np.stack([x[name] for name in x.dtype.names], 1, dtype=np.float32))
np.ma.masked_equal([BIG, 0], 0) | pandas | pd.Series(x.data, dtype='Int64').mask(x.mask)
np.ma.masked_equal([7, 0], 0) | torch | torch.from_numpy(x.astype(np.float64).filled(np.nan))
np.ma.masked_equal([7, 1], 0) | numpy | x.data
torch.ones(2, 3).T | torch C | x.contiguous()
torch.ones(2, 3, 4, 5) | torch channels_last | x.contiguous(memory_format=torch.channels_last)
torch.ones(3).bfloat16() | numpy bfloat16 | x.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
torch.tensor([1j]).conj().imag | numpy | x.resolve_neg().numpy()
torch.eye(3).to_sparse() | numpy | x.to_dense().numpy()
torch.eye(3).to_sparse() | scipy | sp.coo_array((x._values().numpy(), x._indices().numpy()), shape=x.shape)
torch.ones(3, requires_grad=True) | list | x.tolist()
jnp.ones(3) | torch | torch.from_dlpack(x)
jnp.ones(3) | numpy | np.asarray(x)
[0.5, 2] | torch | torch.tensor(x)
[0.1, 2] | torch | torch.tensor(x, dtype=torch.float64)
[2**63, 1] | numpy | np.array(x, dtype=np.uint64)
[2**70, 0.5, BIG] | numpy | np.array(x, dtype=object)
[1, None] | numpy | np.array(x, dtype=np.float64)
[[1], [2, 3]] | pyarrow | pa.array(x)
[[1], [2, 3]] | polars | pl.Series(x, dtype=pl.List(pl.Int64))
array('B', [1, 2]) | torch | torch.from_numpy(np.asarray(memoryview(x)))
[chr(0)] | numpy | np.array(x, dtype=object)
np.ma.array(1.0, mask=True) | torch | torch.from_numpy(x.filled(np.nan))
np.array([2**63], 'Q') | torch | torch.from_numpy(x.view(np.uint64))
pa.array([0], pa.date64()) | pandas | x.to_pandas(types_mapper=pd.ArrowDtype)
range(5) | torch | torch.tensor(x)
[[torch.ones(2)] * 2] * 3 | numpy | torch.stack([torch.stack(row) for row in x]).numpy()
pd.Series([1.0, None]) | pandas int8 | x.astype('Int8')
pd.Series([1, None], dtype='int64[pyarrow]') | pandas int8 | x.astype('int8[pyarrow]')
pd.Series([1, None], dtype=object) | pandas int64 | x.astype('Int64')
pd.Series(np.ones(2, '>f4')) | polars | pl.from_pandas(x.astype('float32'))
pd.Series([5, None], dtype='category') | numpy | x.astype('Int64').to_numpy('float64', na_value=np.nan)
pd.Series(['a', 'b']) | pandas category | x.astype('category')
pd.Series([0, 1.5], dtype='Sparse[float]') | pyarrow | pa.array(x.sparse.to_dense())
pd.Series([np.ones(2), np.zeros(2)]) | torch | torch.from_numpy(np.array(x.tolist()))
pd.Index([1, 2]) | polars | pl.from_pandas(pd.Series(x, copy=False))
pd.DataFrame({'a': [1.5]}, index=['r']) | pyarrow | pa.Table.from_pandas(x, preserve_index=False)
pd.DataFrame({'a': [1.5], 'k': ['p']}, dtype=object).astype({'a': float}) | polars | pl.from_pandas(x)
pd.DataFrame({'a': [1.5], 'k': ['p']}) | pandas float32 | x.astype(dict.fromkeys(x.select_dtypes(['number', 'bool']), 'float32'))
pd.DataFrame([[1, 2]], columns=['a', 'a']) | polars | pl.from_pandas(x.set_axis([f'{name}_{i}' for i, name in enumerate(x.columns)], axis=1))
pl.Series([BIG, None]) | pandas | x.to_pandas(use_pyarrow_extension_array=True)
pl.Series([BIG, None]) | numpy | x.to_numpy(masked=True)
pl.Series(np.ones((2, 3))) | numpy | x.to_numpy()
pl.Series([datetime.date(2020, 1, 1)]) | numpy | x.to_numpy()
pl.DataFrame({'a': [1], 'b': [0.5]}) | pyarrow | x.to_arrow()
pa.array([BIG, None]) | pandas | x.to_pandas(types_mapper=pd.ArrowDtype)
pa.array([[1, 2], [3, 4], [5, 6]])[1:] | numpy | x.flatten().to_numpy().reshape(-1, 2)
pa.array([datetime.date(2020, 1, 1)]) | pandas | x.to_pandas(types_mapper=pd.ArrowDtype)
pa.array([decimal.Decimal('0.1')]) | numpy | np.fromiter(x.to_pylist(), object)
pa.table({'a': [1], 'b': [2]}) | torch | torch.from_numpy(np.column_stack(x.columns))
pa.record_batch({'a': [1], 'b': ['p']}) | polars | pl.DataFrame(x)
sp.csr_array(np.eye(3)) | torch | torch.sparse_coo_tensor(np.stack(x.tocoo().coords), x.data, x.shape, check_invariants=True)
np.ones((2, 3, 1), order='F') | polars | pl.DataFrame(x.reshape(2, 3), orient='row')
sp.lil_array(np.eye(2, dtype='c8')) | scipy float32 | x.real
np.matrix([[1, 2]]) | numpy | np.asarray(x)
np.matrix([[1, 2]]) | polars | pl.DataFrame(np.asarray(x), orient='row')
np.ma.masked_equal([0.5, 0], 0) | pandas | pd.Series(x)
np.ma.array([(1, 0.5)], 'i8,f8', mask=[(0, 1)]) | numpy | np.array(x.tolist(), dtype=np.float64)
(1, 2) | list | list(x)
[b'a' + bytes(1)] | numpy | np.array(x, dtype=object)
[datetime.datetime(2020, 1, 1), None] | numpy | np.array(x, 'datetime64[us]')
[datetime.date(2020, 1, 1), None] | polars | pl.Series(x)
[(1, 'a'), (2, None)] | pandas | pd.DataFrame(x)
[(1, 'a'), (2, None)] | polars | pl.DataFrame(x, orient='row', infer_schema_length=None)
[(1, 'a'), (2, None)] | pyarrow | pa.table({str(i): column for i, column in enumerate(zip(*x))})
pd.Series([np.ones(2), np.zeros(2)]) | polars | pl.from_pandas(x)
pd.Series([5, 7], dtype='category') | polars | pl.from_pandas(x)
pd.get_dummies(['a', 'b'], sparse=True) | pyarrow | pa.table(x.sparse.to_dense())
pa.array([5, 7]).dictionary_encode() | polars | pl.Series(x)
xr.DataArray(np.ones((2, 3)))[::-1] | torch | torch.from_numpy(x.to_numpy().copy())
xr.DataArray(np.ones((2, 3))) | pandas | x.to_pandas()
xr.DataArray(np.ones((2, 3, 2))) | pandas | x.to_series()
xr.DataArray(np.ones(3)).chunk(2) | numpy | x.to_numpy()
da.ones(3, dtype='f4') | torch float64 | torch.from_numpy(x.astype(np.float64).compute())
da.ones(3).sum() | torch | torch.from_numpy(np.array(x.compute()))
dd.from_pandas(pd.DataFrame({'a': [1], 'k': ['p']})) | polars | pl.from_pandas(x.compute())
"""  # noqa: E501

# pandas 2 has no copy-on-write and no str, so its lines differ. Their claims are checked in both.
PANDAS_3_ROUTES = """
np.ones(3) | pandas | pd.Series(x, copy=False)
np.ones((2, 3, 2)) | pandas | pd.DataFrame(x.reshape(2, 6), copy=False)
np.array(['2020-01-01'], 'M8[D]') | pandas | pd.Series(x.astype('datetime64[s]'), copy=False)
np.ones(2, 'u1,>f4') | pandas | pd.DataFrame(x.astype(x.dtype.newbyteorder('=')))
torch.ones(3).to(torch.float8_e4m3fn) | pandas | pd.Series(x.float().numpy(), copy=False)
['a', None] | pandas | pd.Series(x)
pd.Series([1.0, 2.0]) | torch | torch.from_numpy(x.to_numpy(copy=True))
pd.Series([5, 7], dtype='category') | torch | torch.from_numpy(x.to_numpy(copy=True))
"""

NUMPY_2_ROUTES = """
np.array(['a'], 'T') | pandas | pd.Series(x, dtype='str')
np.array(['a'], 'T') | onnx | onnx.numpy_helper.from_array(x.astype(object))
"""


def cases(table, spelled=True, marks=()):
    lines = table.strip().splitlines()
    return [pytest.param(line, spelled, id=line[:60], marks=marks) for line in lines]


@pytest.mark.filterwarnings("ignore:the matrix subclass")
@pytest.mark.parametrize(
    ("line", "spelled"),
    [
        *cases(ROUTES),
        *cases(PANDAS_3_ROUTES, since("pandas", "3")),
        *cases(NUMPY_2_ROUTES, marks=needs("numpy", "2", "StringDType is new in NumPy 2")),
    ],
)
def test_the_first_suggestion(line, spelled):
    source, asked, code = line.split(" | ")
    to, *words = asked.split()
    request = {"order" if w in ("C", "F", "channels_last") else "dtype": w for w in words}
    first = confirm(maker(source), to, **request)[0]
    assert first.exact
    assert first.code == code or not spelled


def test_it_says_why_each_step_is_there_and_what_the_result_is():
    first = conversions(np.ones((2, 3), ">f4"), "torch")[0]
    assert [step.label for step in first.steps] == ["astype", "from_numpy"]
    assert "byte order" in first.steps[0].text
    assert (first.dtype.name, first.shape, first.copied_bytes) == ("float32", (2, 3), 24)


def test_a_view_comes_first_and_then_a_copy_of_its_own():
    view, copy = confirm(lambda: np.ones(3), "torch")
    assert (view.copies, view.writes_through, view.copied_bytes) == (False, True, 0)
    assert (copy.copies, copy.writes_through, copy.copied_bytes) == (True, False, 24)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("jnp.ones(3)", "which JAX takes to be fixed"),
        ("np.ones(3, 'uint32')", "few operations on uint32"),
    ],
)
def test_a_tensor_that_needs_care_says_so(source, said):
    assert said in " ".join(conversions(maker(source)(), "torch")[0].notes)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_text_columns_can_be_encoded_left_out_or_split_off(frame):
    columns = {"w": [0.5, 2.0], "k": ["p", "q"]}
    found = confirm(lambda: frame(columns), "torch")
    assert found.reason.startswith("torch cannot hold 'k'")
    assert sorted(elements(run(c, frame(columns))) for c in found) == [
        [[0.5], [2]],
        [[0.5, 1, 0], [2, 0, 1]],
    ]
    assert not any(c.exact for c in (*found, found.split))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_int64_beside_float64_is_split_by_column_under_any_names(frame):
    odd = "'); import os  # {x} $x \"\n\\"
    x = frame({odd: [BIG, 5], "score": [0.5, 1.5]})
    found = conversions(x, "torch")
    assert found.reason == "No one dtype holds these values of int64 beside float64."
    assert [c.exact for c in found] == [False]
    assert found.split.exact
    parts = {key: tensor.tolist() for key, tensor in run(found.split, x).items()}
    assert parts == {odd: [BIG, 5], "score": [0.5, 1.5]}


def test_a_nested_tensor_is_padded():
    def make():
        return torch.nested.nested_tensor([torch.ones(2), torch.ones(1)], layout=torch.jagged)

    (padded,) = conversions(make(), "numpy")
    assert (run(padded, make()).tolist(), padded.exact) == ([[1, 1], [1, 0]], False)


def test_a_quantized_tensor_gives_the_numbers_that_it_stands_for():
    with pytest.warns(UserWarning, match="deprecated"):
        x = torch.quantize_per_tensor(torch.tensor([0.5, 1.0]), 0.5, 0, torch.qint8)
    assert run(conversions(x, "numpy")[0], x).tolist() == [0.5, 1]


def test_a_cast_that_would_overflow_clips_first():
    x = np.array([np.nan, 1e10, -3.0])
    (clipped,) = conversions(x, dtype="int8")
    assert run(clipped, x).tolist() == [0, 127, -3]
    assert clipped.losses == ("int8 changes 2 of 3 values; the first is nan.",)


def test_nanoseconds_do_not_become_integers_in_a_list():
    x = np.array(["2020-01-01"], "M8[ns]")
    found = conversions(x, "list")
    assert run(found[0], x) == [datetime.datetime(2020, 1, 1)]
    assert isinstance(run(found.pitfall, x)[0], int)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("torch.ones(3, device='meta')", "It has a dtype but no values."),
        ("pl.LazyFrame({'a': [1]})", "It is lazy. Collect it first."),
        ("[object()]", "torch cannot hold Python objects."),
    ],
)
def test_with_no_route_it_says_why(source, reason):
    found = conversions(maker(source)(), "torch", device="cpu")
    assert (len(found), found.reason) == (0, reason)
