"""Every suggestion, run on random dtypes, layouts and values, does what it says."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import arraylens
from arraylens.features.convert.goals import dtypes_of, library_named
from arraylens.features.convert.rounding import changed
from tests.features.convert.oracle import TYPES, confirm
from tests.features.convert.values import INTEGERS, NUMBERS, REALS, SOURCES

ORDERED = ("numpy", "torch")


def choices(to):
    return [None, *(dtype.name for dtype in dtypes_of(library_named(to)) if dtype.format)]


@pytest.mark.parametrize("source", SOURCES)
@settings(max_examples=40)
@given(data=st.data())
def test_every_suggestion_keeps_its_word(source, data):
    make = data.draw(SOURCES[source])
    for to in TYPES:
        request = {
            "dtype": data.draw(st.none() | st.sampled_from(choices(to))),
            "order": data.draw(st.sampled_from([None, "C", "F"])) if to in ORDERED else None,
        }
        confirm(make, to, **{key: value for key, value in request.items() if value})


def is_held(number, name):
    """By the library's own cast, and Python's exact comparison."""
    if name == "bool" or name in INTEGERS:
        low, high = (0, 1) if name == "bool" else (np.iinfo(name).min, np.iinfo(name).max)
        return low <= number <= high and number == int(number)
    with np.errstate(all="ignore"):
        back = np.array(float(number)).astype(name).astype(complex).item()
    return back == number or (back != back and number != number)


@pytest.mark.parametrize("name", [*NUMBERS, "float8_e4m3fnuz"])
@settings(max_examples=40)
@given(
    block=hnp.arrays(st.sampled_from(REALS), st.integers(1, 8)),
    shift=st.integers(0, 60),
    boxed=st.booleans(),
)
def test_the_changed_values_are_those_that_a_cast_does_not_bring_back(name, block, shift, boxed):
    if block.dtype.kind != "b":  # with fewer digits, more of them are held
        bits = block.view(f"u{block.itemsize}")
        bits &= np.iinfo(bits.dtype).max & -(1 << shift % (8 * block.itemsize))
    mask, _ = changed(block.astype(object) if boxed else block, arraylens.dtype(name))
    expected = [not is_held(number, name) for number in block.tolist()]
    assert np.broadcast_to(mask, block.shape).tolist() == expected


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float16"])
def test_every_value_of_a_small_float_is_held_and_none_between_them(name):
    native = np.dtype(getattr(ml_dtypes, name, name))
    with np.errstate(invalid="ignore"):
        values = np.arange(256**native.itemsize, dtype=f"u{native.itemsize}").view(native)
        values = np.unique(values.astype(np.float64))
    finite = values[np.isfinite(values)]
    assert not np.any(changed(values, arraylens.dtype(name))[0])
    assert np.all(changed((finite[1:] + finite[:-1]) / 2, arraylens.dtype(name))[0])
