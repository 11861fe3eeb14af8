"""`scan` on NumPy arrays and Python's own values."""

import array
import collections
import enum
import json
import statistics
from decimal import Decimal

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from arraylens import scan
from arraylens.core.errors import InputError
from arraylens.features.values import histogram
from tests.features.values.oracle import check, scratch

REAL = st.one_of(
    hnp.boolean_dtypes(), hnp.integer_dtypes(), hnp.unsigned_integer_dtypes(), hnp.floating_dtypes()
)
SHAPES = hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5)


@st.composite
def views(draw):
    """An array of any real dtype and byte order, sliced, permuted and broadcast."""
    base = draw(hnp.arrays(REAL, SHAPES))
    steps = [slice(None, None, draw(st.sampled_from([1, 1, 2, -1]))) for _ in base.shape]
    view = base[(*steps, ...)]
    view = np.broadcast_to(view, (*draw(st.sampled_from([(), (), (3,)])), *view.shape))
    return view.transpose(draw(st.permutations(range(view.ndim))))


@settings(max_examples=300)
@given(views())
def test_any_view_gets_exact_statistics(tiny_blocks, view):
    check(scan(view), view)


@given(views(), st.integers(0, 99))
def test_masked_elements_are_missing_and_nothing_else(tiny_blocks, view, seed):
    mask = np.random.default_rng(seed).random(view.shape) < 0.3
    check(scan(np.ma.MaskedArray(view, mask)), view, mask)


@pytest.mark.parametrize(
    "values",
    [
        2**62 + np.arange(1000),
        np.array([2**64 - 1, 2**64 - 2, 2**64 - 4], np.uint64),
        np.array([-(2**63), 2**63 - 1, 0]),
        1e15 + np.random.default_rng(0).normal(size=1000),
        (1e6 + np.random.default_rng(0).normal(size=1000)).astype("f4"),
        np.array([1.7e308, -1.7e308, 1.6e308]),
        np.array([5e-324, 1e-320, 3e-310]),
        np.array([3e38, 3e38, -3e38], "f4"),
        np.full(5000, 60000, "f2"),
        np.full(7, 0.1),
        np.full(3, np.nan),
        np.zeros((0, 4, 2)),
    ],
    ids=lambda values: f"{values.dtype}-{values.ravel()[:1]}",
)
def test_numbers_at_the_edges_of_their_dtype(values, request):
    check(scan(values), values)
    request.getfixturevalue("tiny_blocks")
    check(scan(values), values)


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu"])
def test_every_number_of_a_small_float_type(name):
    dtype = np.dtype(getattr(ml_dtypes, name))
    values = np.arange(0, 256**dtype.itemsize, 7 ** (dtype.itemsize - 1), f"u{dtype.itemsize}")
    with np.errstate(invalid="ignore"):
        wide = values.view(dtype).astype("f8")
    check(scan(values.view(dtype)), wide)


@pytest.mark.parametrize("dtype", ["c8", ">c16"])
def test_complex_has_numpys_mean_and_std_and_the_range_of_its_magnitudes(tiny_blocks, dtype):
    finite = np.array([3 + 4j, 0, -1j, 2, 1 + 1j, 1e3j] * 3, dtype)
    stats = scan(np.append(finite, [complex(1, np.inf), complex(np.inf, np.nan)]).astype(dtype))
    assert stats.mean == pytest.approx(finite.astype("c16").mean(), rel=1e-14)
    assert stats.std == pytest.approx(finite.astype("c16").std(), rel=1e-14)
    assert (stats.min, stats.max, stats.zero_count) == (0, 1000, 3)
    assert (stats.first_inf, stats.first_nan) == ((18,), (19,))


@pytest.mark.skipif(np.finfo(np.longdouble).nmant <= 52, reason="long double is a double here")
def test_long_doubles_keep_their_digits():
    close = 1 + np.array([0, 2], np.longdouble) * np.finfo(np.longdouble).eps
    stats = scan(close)
    assert np.longdouble(stats.max) == close[1]
    assert stats.std == pytest.approx(float(np.finfo(np.longdouble).eps), abs=0)
    huge = scan(np.array(["1e4000", "3e4000"], np.longdouble))
    assert float(Decimal(huge.mean) / Decimal("1e4000")) == pytest.approx(2)
    assert scan(np.array([0.1], np.longdouble)).narrowest.name == "float64"


@pytest.mark.parametrize(
    ("values", "dtype", "narrowest"),
    [
        ([0, 127], "i8", "int8"),
        ([0, 128], "i8", "uint8"),
        ([-1, 128], ">i8", "int16"),
        ([0, 5], "u4", "uint8"),
        ([0, 2**40], "i8", "int64"),
        ([1, 2], "f8", "int8"),
        ([1, np.nan], "f8", "float16"),
        ([0.5, 65504], "f8", "float16"),
        ([1, 2049], "f4", "int16"),
        ([2.0**-24], "f4", "float16"),
        ([2.0**-25], "f8", "float32"),
        ([1, 2**24 + 1], "f8", "int32"),
        ([0.1], "f8", "float64"),
        ([0.5j, 1], "c16", "complex64"),
        ([0.5, 1], "c16", "float16"),
    ],
)
def test_the_narrowest_dtype_and_what_it_saves(values, dtype, narrowest):
    given = np.array(values[:1] * 100 + values, dtype)
    stats = scan(given)
    assert stats.narrowest.name == narrowest
    assert stats.saved_bytes == given.nbytes - given.size * np.dtype(narrowest).itemsize


@settings(max_examples=200)
@given(hnp.arrays(st.sampled_from(["f2", "f4", "f8", "i1", "u2", "i4"]), st.integers(1, 6)))
def test_the_narrowest_dtype_is_the_smallest_that_survives_a_round_trip(narrow):
    with np.errstate(all="ignore"):
        values = np.concatenate([np.zeros(20), narrow.astype("f8")])
        holding = [
            np.dtype(code)
            for code in ("i1", "u1", "i2", "u2", "f2", "i4", "u4", "f4", "f8")
            if np.array_equal(values.astype(code).astype("f8"), values, equal_nan=True)
        ]
    found = scan(values).narrowest
    assert np.dtype(found.name) in holding
    assert found.itemsize == holding[0].itemsize


def test_a_histogram_from_a_sample_says_so_and_is_not_fooled_by_a_period():
    pixels = np.tile(np.array([0, 100, 200, 255], "u1"), 2**20)
    pixels[77] = 50
    stats = scan(pixels)
    assert stats.histogram.sampled
    assert sum(stats.histogram.counts) == pixels.size
    assert [n for n in stats.histogram.counts if n > 99] == pytest.approx([2**20] * 4, rel=0.03)
    assert not scan(pixels[:100_000]).histogram.sampled


def test_a_short_last_block_is_in_the_histogram_too():
    numbers = [0] * 2**15 + [1, 5]
    assert scan(numbers).histogram.counts == (2**15, 1, 0, 0, 0, 1)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_mean_is_right_where_large_values_cancel(dtype):
    values = np.resize(np.array([1e8, 1, -1e8], dtype), 600_000)
    assert scan(values).mean == 1 / 3


def test_very_many_blocks_take_turns_in_the_sample(tiny_blocks, monkeypatch):
    monkeypatch.setattr(histogram, "_MOST_SAMPLES", 50)
    found = scan(np.repeat([0, 1], [6000, 2000])).histogram
    assert found.sample < 400
    assert found.counts == pytest.approx((6000, 2000), rel=0.1)


def test_a_broadcast_array_is_read_once_whatever_its_size():
    stats = scan(np.broadcast_to(np.array([1.0, np.nan, 3.0]), (10**8, 10**8, 3)))
    assert (stats.nan_count, stats.first_nan, stats.mean, stats.std) == (10**16, (0, 0, 1), 2, 1)
    assert stats.histogram.counts[0] == 10**16
    assert json.loads(json.dumps(stats.to_dict()))["nan_count"] == str(10**16)


@pytest.mark.parametrize("dtype", ["?", "i1", "f2", ">f4", "f8", "c8", "M8[s]"])
def test_scratch_memory_stays_under_16_mb(dtype):
    values = np.resize(np.array([0, 1, 1, 1, 0, 1, 1]).astype(dtype), (2000, 3000))
    if values.dtype.kind in "fc":
        values[::3, ::7], values[:, 1] = np.nan, np.inf
    masked = np.ma.MaskedArray(values, np.resize([True] + [False] * 50, values.shape))
    for view in (values, values.T[::2], masked[:, ::-1]):
        assert scratch(lambda view=view: scan(view)) < 16e6


def test_python_objects_and_long_strings_are_read_in_little_memory_too():
    for value in ([[0.5]] * 300_000, range(10**6, 13 * 10**5), np.zeros(20_000, "U1000")[::2]):
        assert scratch(lambda value=value: scan(value)) < 16e6


def test_times_are_text_and_nat_is_missing():
    stats = scan(np.array(["2024-01-01T00:00:00.000000001", "NaT", "2024-01-03"], "M8[ns]"))
    assert (stats.min, stats.max) == ("2024-01-01 00:00:00.000000001", "2024-01-03 00:00:00")
    assert (stats.missing_count, stats.nan_count, stats.narrowest) == (1, 0, None)
    spans = scan(np.array([-90, 90], "m8[s]"))
    assert (spans.min, spans.mean, spans.std) == ("-0:01:30", "0:00:00", "0:01:30")


def test_a_structured_array_is_scanned_field_by_field():
    records = np.zeros(3, [("pose", "f4", (2, 2)), ("label", "S3"), ("at", [("x", "i2")])])
    records["pose"][2, 1, 0] = np.nan
    stats = scan(records)
    assert [column.name for column in stats.columns] == ["pose", "label", "at.x"]
    check(stats["pose"], records["pose"])
    assert (stats.nan_count, stats["label"].min) == (1, None)


def test_numbers_among_objects_are_found_and_no_object_is_asked_anything():
    class Touchy:
        __eq__ = __float__ = __repr__ = __bool__ = __lt__ = None

    stats = scan(np.array([2**70 + 1, "a", None, Touchy(), float("nan"), 0.5, np.int8(0)], object))
    assert (stats.min, stats.max, stats.finite_count) == (0, 2**70 + 1, 3)
    assert (stats.missing_count, stats.first_nan, stats.narrowest) == (1, (4,), None)
    money = scan([Decimal("0.10"), Decimal("0.30"), Decimal("NaN")])
    assert (money.min, money.mean, money.std, money.nan_count) == ("0.10", 0.2, 0.1, 1)


@pytest.mark.parametrize(
    "value",
    [
        [[1.5, 2], [float("nan"), 0]],
        (True, False, True),
        [2**62 + 1, 2**62 + 2],
        [[], []],
        collections.deque([1.0, float("inf")]),
        range(5, 500, 7),
        list(enum.IntEnum("Label", "cat dog")),
        [np.arange(3.0), [1.0, float("nan"), 2.0]],
        [np.float32(0.5), np.float32("nan")],
        array.array("h", [1, -2]),
        bytearray(b"abc"),
        2.5,
        np.float16("nan"),
    ],
    ids=repr,
)
def test_python_values_scan_as_the_array_they_would_make(tiny_blocks, value):
    check(scan(value), np.array(value))


def test_a_list_is_not_rounded_to_one_dtype():
    numbers = [2**62 + 1, 0.5, 2**62 + 3]
    assert scan(numbers).max == 2**62 + 3
    huge = [10**30 + 1, 10**30 + 4]
    assert scan(huge).std == statistics.pstdev(huge)
    assert scan([0.5] * 2**15 + [2049]).narrowest.name == "float32"
    assert scan([1, 2j]).mean == 0.5 + 1j


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"a": 1}, "This dict is not an array"),
        (iter([1]), "is not an array"),
        ([[1], [2, 3]], "This list has no shape: .* length 2"),
    ],
)
def test_what_has_no_elements_is_refused_in_one_line(value, message):
    with pytest.raises(InputError, match=message):
        scan(value)


def test_a_scan_leaves_flags_error_settings_and_random_state_alone():
    values = np.resize([np.nan, 1e308, -1e308, 1e-320], 300_000)
    values.flags.writeable = False
    state = np.random.get_state()[1].copy()
    with np.errstate(all="raise"):
        assert scan(values).nan_count == 75_000
        assert set(np.geterr().values()) == {"raise"}
    assert not values.flags.writeable
    assert (np.random.get_state()[1] == state).all()
