"""Statistics worked out slowly, in exact fractions, to hold `scan` to."""

import bisect
import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest


def check(stats, array, missing=None):
    """Assert that `stats` is right about a dense NumPy array of real numbers."""
    array = np.asarray(array)
    missing = np.zeros(array.shape, bool) if missing is None else np.asarray(missing)
    nan, inf = np.isnan(array) & ~missing, np.isinf(array) & ~missing
    numbers = array[~(nan | inf | missing)].tolist()
    assert (stats.shape, stats.size) == (array.shape, array.size)
    assert (stats.nan_count, stats.inf_count) == (nan.sum(), inf.sum())
    assert (stats.missing_count, stats.finite_count) == (missing.sum(), len(numbers))
    assert stats.zero_count == numbers.count(0)
    assert (stats.first_nan, stats.first_inf) == (first(nan), first(inf))
    if not numbers:
        assert (stats.min, stats.max, stats.mean, stats.std, stats.histogram) == (None,) * 5
        return
    assert (stats.min, stats.max) == (min(numbers), max(numbers))
    exact = list(map(Fraction, numbers))
    mean, scale = sum(exact) / len(exact), max(map(abs, exact))
    assert abs(Fraction(stats.mean) - mean) <= scale / 10**14 + Fraction(5e-324)
    spread = max(exact) - min(exact) or 1
    std = math.sqrt(sum(((x - mean) / spread) ** 2 for x in exact) / len(exact))
    assert stats.std == pytest.approx(float(Fraction(std) * spread), rel=1e-10, abs=1e-323)
    edges, counts = stats.histogram.edges, stats.histogram.counts
    assert sum(counts) == len(numbers)
    if not stats.histogram.sampled:
        bins = [bisect.bisect_right(edges[1:-1], x) for x in numbers]
        assert list(counts) == np.bincount(bins, minlength=len(counts)).tolist()


def first(mask):
    return tuple(np.argwhere(mask)[0].tolist()) if mask.any() else None


def scratch(call):
    """The most memory that NumPy and Python held for a call, beyond what they held before."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
