import collections
import tracemalloc
import warnings

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from arraylens import Watcher, describe

EDGES = [2**63 - 1, 2**63, -(2**63), -(2**63) - 1, 2**64 - 1, 2**64]
NUMBERS = st.booleans() | st.integers(-3, 3) | st.sampled_from([*EDGES, 0.5, 1j])
NUMPY_SCALARS = st.sampled_from(
    [np.int8(1), np.uint64(1), np.float32(1), np.bool_(1), np.float64(1)]
)
OTHERS = st.sampled_from(["", "abc", b"ab", None, {}, np.str_("abcd"), np.datetime64("2024")])
ARRAYS = st.sampled_from([np.zeros(2, "f4"), np.zeros(2, "i2"), np.zeros((2, 2), "u1"), range(2)])


def nested(leaves):
    inner = st.recursive(leaves, lambda s: st.lists(s, max_size=2) | st.tuples(s, s), max_leaves=6)
    return st.lists(inner, max_size=3)


def answer(found, library):
    return next(inferred for inferred in found.inferred if inferred.library == library)


@settings(max_examples=600)
@given(
    nested(NUMBERS)
    | nested(NUMBERS | NUMPY_SCALARS)
    | nested(st.just(1) | ARRAYS)
    | st.lists(NUMBERS | OTHERS, max_size=2)
)
def test_shape_and_dtype_are_numpys(value):
    found = describe(value)
    try:
        array = np.array(value)
    except ValueError:
        assert (found.shape, answer(found, "numpy").dtype) == (None, None)
        assert "ragged" in found.flags
    else:
        assert (found.shape, str(found.dtype)) == (array.shape, str(array.dtype))
        assert answer(found, "numpy").dtype == found.dtype


@settings(max_examples=300)
@given(
    st.lists(
        NUMBERS | st.sampled_from([np.int8(1), np.float16(1), np.float64(1), "a", None]), max_size=3
    )
)
def test_the_torch_dtype_is_torchs(value):
    found = answer(describe(value), "torch")
    try:
        with warnings.catch_warnings(action="ignore"):
            expected = torch.tensor(value).dtype
    except (TypeError, ValueError, RuntimeError, OverflowError):
        assert (found.dtype, bool(found.reason)) == (None, True)
    else:
        assert f"torch.{found.dtype}" == str(expected)


def test_the_torch_dtype_follows_the_default():
    torch.set_default_dtype(torch.float64)
    try:
        assert answer(describe([1.5, 1j]), "torch").dtype.name == "complex128"
    finally:
        torch.set_default_dtype(torch.float32)


def test_tensors_take_torchs_rules_and_say_why_numpy_refuses():
    found = describe([torch.zeros(3, requires_grad=True), torch.zeros(3, dtype=torch.int64)])
    assert (found.shape, found.dtype.name, found.held_bytes) == ((2, 3), "float32", 36)
    assert answer(found, "numpy").reason == "an item requires grad"


@pytest.mark.parametrize(
    ("value", "where"),
    [
        ([[1, 2], [3]], "[1] has length 1, and [0] has 2"),
        ([[[1], [2]], [[3], [4, 5]]], "[1][1] has length 2, and [0][0] has 1"),
        ([1, [2]], "the items along axis 0 differ in shape"),
        ([np.zeros(2), np.zeros(3)], "its items differ in shape"),
    ],
)
def test_a_ragged_sequence_says_where(value, where):
    assert describe(value).facts[0].text == where


def test_cycles_and_depth_end_the_walk():
    direct, indirect, deep = [], [1], [0]
    direct.append(direct)
    indirect.append((indirect,))
    for _ in range(10_000):
        deep = [deep]
    assert [describe(v).flags for v in (direct, indirect, deep)] == [("cyclic",)] * 2 + [
        ("ragged",)
    ]
    assert "more than 64 deep" in describe(deep).facts[0].text


def test_repeated_rows_are_read_once():
    doubled = [0.5]
    for _ in range(50):
        doubled = [doubled, doubled]
    assert describe(doubled).shape == (2,) * 50 + (1,)
    assert describe([[0] * 10**5] * 10**5).shape == (10**5, 10**5)


def test_describe_builds_no_array():
    values = [0.5] * 10**6
    describe(values[:2])
    tracemalloc.start()
    try:
        assert describe(values).shape == (10**6,)
        assert tracemalloc.get_traced_memory()[1] < 100_000
    finally:
        tracemalloc.stop()


def test_the_automatic_pass_samples_and_says_so():
    values = [1] * 1000
    values[501] = 0.5
    found = Watcher({"long": values, "short": values[495:505]}).refresh().added
    assert (found["long"].sampled, found["long"].shape) == (True, (1000,))
    assert (found["short"].sampled, found["short"].dtype.name) == (False, "float64")
    assert (describe(values).sampled, describe(values).dtype.name) == (False, "float64")


def test_other_sequences():
    point = collections.namedtuple("point", "x y")
    assert describe(collections.deque([point(1, 2)] * 40)).shape == (40, 2)
    assert describe(range(10, 0, -3)).shape == (4,)
    assert (describe(range(10**30)).shape, describe(range(10**30)).dtype.name) == (
        (10**30,),
        "object",
    )
