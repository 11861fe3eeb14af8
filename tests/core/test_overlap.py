import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from arraylens.core import overlap as module
from arraylens.core.overlap import Region, overlap

AXES = st.lists(st.tuples(st.integers(0, 5), st.integers(-24, 24)), max_size=3)
REGIONS = st.builds(
    lambda address, axes, itemsize: Region(
        address, tuple(n for n, _ in axes), tuple(s for _, s in axes), itemsize
    ),
    st.integers(1000, 1060),
    AXES,
    st.sampled_from([1, 2, 4, 8]),
)


def bytes_in(region):
    starts = (region.address + np.dot(i, region.strides) for i in np.ndindex(region.shape))
    return {int(start) + byte for start in starts for byte in range(region.itemsize)}


@settings(max_examples=400)
@given(REGIONS, REGIONS)
def test_overlap_is_that_of_the_bytes_themselves(a, b):
    assert overlap(a, b) == bool(bytes_in(a) & bytes_in(b))


def test_huge_interleaved_views_are_decided_at_once():
    n = 10**9
    evens, odds = (Region(start, (n, n), (16 * n, 16), 8) for start in (0, 8))
    left, right = (Region(start, (n, n), (16 * n, 8), 8) for start in (0, 8 * n))
    assert [overlap(evens, odds), overlap(left, right), overlap(odds, right)] == [
        False,
        False,
        True,
    ]


def test_a_search_that_gives_up_says_unknown(monkeypatch):
    monkeypatch.setattr(module, "MAX_TRIALS", 1)
    assert overlap(Region(0, (9, 9), (700, 30), 1), Region(11, (9,), (510,), 1)) is None
