"""A scan against lovely-numpy, lovely-tensors, `df.describe()` and one `sum()`, and the grid."""

from collections.abc import Callable, Iterator
from functools import partial

import lovely_numpy
import lovely_tensors
import numpy as np
import scipy.sparse
import torch

from arraylens import scan
from benchmarks import workloads
from benchmarks.doors import magic_call, panel_call
from benchmarks.timing import Ratio, seconds

SIZE = 2**26
"""The float32 elements in 256 MB."""


def lovely(value: object) -> tuple[str, Callable[[], str]]:
    """The peer for a value, and its call."""
    if isinstance(value, torch.Tensor):
        return "lovely-tensors", lambda: str(lovely_tensors.lovely(value))
    return "lovely-numpy", lambda: str(lovely_numpy.lovely(value))


def against(task: str, value: object, target: float | None) -> Ratio:
    """A printed scan beside the peer's line."""
    peer, theirs = lovely(value)
    return Ratio(task, peer, seconds(lambda: repr(scan(value))), seconds(theirs), target)


def arrays() -> Iterator[Ratio]:
    """256 MB of float32 through each interface, and then other layouts, dtypes and sizes."""
    array = np.random.default_rng(0).standard_normal(SIZE, np.float32)
    yield (plain := against("scan, 256 MB float32", array, 2))
    yield Ratio("scan, 256 MB float32", "one `sum()`", plain.ours, seconds(array.sum), 1 / 3)
    yield against("scan, 256 MB float32 tensor", torch.from_numpy(array), 10)

    by_magic = seconds(magic_call({"x": array}, "-v x"))
    yield plain._replace(task="`%describe -v`, 256 MB float32", ours=by_magic)
    by_panel = seconds(panel_call({"x": array}, "values.statistics", path="x"))
    yield plain._replace(task="Values tab, 256 MB float32", ours=by_panel)

    square = array.reshape(8192, 8192)
    yield against("scan, transposed", square.T, None)
    yield against("scan, every other column", square[:, ::2], None)
    for dtype in ("float64", "float16", "int64", "uint8"):
        values = np.abs(array[: SIZE // 4] * 30).astype(dtype)
        yield against(f"scan, 16 million {dtype}", values, None)
    yield against("scan, 100 float32", array[:100], 2)
    yield against("scan, 100 float32 tensor", torch.tensor(array[:100]), 2)

    search = seconds(panel_call({"x": array}, "values.find_nans"))
    theirs = seconds(lambda: np.isfinite(array).all())
    yield Ratio("Find NaNs, 256 MB float32", "`np.isfinite(x).all()`", search, theirs)
    array[::1000] = np.nan
    yield against("scan, 256 MB float32 with NaNs", array, 2)
    yield against("scan, 256 MB float32 tensor with NaNs", torch.from_numpy(array), 2)


def windows() -> Iterator[Ratio]:
    """A window on 1 GB beside one on 1 MB. The target leaves a fifth for noise."""
    times = []
    for side in (16384, 512):
        place = {"rows": 0, "columns": 1, "index": [side // 2] * 2, "height": 28, "width": 12}
        array = np.random.default_rng(0).random((side, side), np.float32)
        times.append(seconds(panel_call({"x": array}, "values.window", path="x", **place)))
    yield Ratio("grid window, 1 GB", "the same on 1 MB", times[0], times[1], 0.8)


def shuffled() -> Iterator[Ratio]:
    """Sparse entries in no order, beside SciPy's own summing of them, which takes a copy."""
    rng, count = np.random.default_rng(0), 4_000_000
    coo = scipy.sparse.coo_array((rng.random(count), rng.integers(0, 30_000, (2, count))))
    ours, theirs = seconds(partial(scan, coo)), seconds(lambda: coo.copy().sum_duplicates())
    yield Ratio("scan, 4 million shuffled sparse entries", "`sum_duplicates()`", ours, theirs)


def on_gpu() -> Iterator[Ratio]:
    """A CUDA tensor, if there is a device."""
    if torch.cuda.is_available():
        tensor = torch.randn(SIZE, device="cuda")
        ours, theirs = seconds(partial(scan, tensor)), seconds(lambda: tensor.sum().item())
        yield Ratio("scan, 256 MB float32 on CUDA", "one `sum()`", ours, theirs, 1 / 4)


def measure() -> Iterator[Ratio]:
    """Every ratio."""
    yield from arrays()
    frame = workloads.frame(5_000_000)
    ours, theirs = seconds(partial(scan, frame)), seconds(frame.describe)
    yield Ratio("scan, frame of 5 million rows", "`df.describe()`", ours, theirs, 3)
    yield from shuffled()
    yield from windows()
    yield from on_gpu()
