"""`describe` against DaCe on arrays, and against torchwrench and `np.array` on long lists."""

import functools
import time
from collections.abc import Iterator

import numpy as np
import torch
from dace.data import create_datadescriptor
from torchwrench.extras.numpy import scan_shape_dtypes

from arraylens import describe
from benchmarks.timing import Ratio, seconds


def measure() -> Iterator[Ratio]:
    """Each ratio."""
    arrays = {
        "a small array": np.zeros((2, 3), "float32"),
        "a strided view of a large array": np.zeros((64, 3, 224, 224), "float32")[::2, :, 1:],
        "a small tensor": torch.zeros(2, 3),
        "a permuted view of a large tensor": torch.zeros(64, 3, 224, 224).permute(0, 2, 3, 1),
    }
    for task, value in arrays.items():
        ours, theirs = (functools.partial(f, value) for f in (describe, create_datadescriptor))
        yield Ratio(task, "DaCe", seconds(ours), seconds(theirs), 5)

    floats = np.random.default_rng(0).random(10**6)
    for shape in ((10**6,), (1000, 1000), (100, 100, 100), (250_000, 4)):
        value, task = floats.reshape(shape).tolist(), f"a million floats in lists of shape {shape}"
        ours_took = seconds(functools.partial(describe, value))
        yield Ratio(task, "`np.array`", ours_took, seconds(functools.partial(np.array, value)), 1)
        start = time.perf_counter()  # once, since it takes seconds
        scan_shape_dtypes(value)
        yield Ratio(task, "torchwrench", ours_took, time.perf_counter() - start, 100)
