"""A plane of an array as a picture: grey, or in colour along an axis of three or four."""

from typing import Any

import numpy as np

from arraylens.core.errors import InputError
from arraylens.core.job import Job
from arraylens.features.values.grid import Plane, outline, read_plane
from arraylens.features.values.records import Bitmap

MAX_SIDE = 512

_CUSTOMARY_WHITE = {"f": 1, "i": 255, "u": 255}
_ONE_NON_FINITE = (255, 0, 255, 255)


def bitmap(value: object, plane: Plane, side: int) -> Job[Bitmap]:
    """The picture of a plane whose axes are rows, columns and channels, at most `side` across."""
    found = yield from outline(value)
    if not found.is_numeric or found.shape is None:
        raise InputError("Only an array of numbers can be drawn.")
    whole = plane.window(found.shape, [slice(None)] * 3)
    height, width, depth = (1 if axis is None else whole[axis].stop for axis in plane.axes)
    if depth not in (1, 3, 4):
        raise InputError(f"Colour takes an axis of 3 or 4 elements, and this one has {depth:,}.")
    step = max(-(-max(height, width) // side), 1)
    every = slice(0, None, step)
    data, missing = yield from read_plane(value, plane, (every, every, slice(None)))

    notes = [f"One element in {step:,} along each axis."] if step > 1 else []
    if data.dtype.kind == "c":
        notes.append("Magnitudes.")
    with np.errstate(all="ignore"):
        numbers = (abs(data) if data.dtype.kind == "c" else data).astype(np.float64)
        shown = np.isfinite(numbers) & ~missing
        low, high = _levels(numbers[shown], data.dtype, depth)
        # Halved, so that the widest range of floats does not overflow.
        levels = np.where(shown, (numbers / 2 - low / 2) / (high / 2 - low / 2 or 1), 0)
    pixels = np.full((*data.shape[:2], 4), 255, np.uint8)
    pixels[..., : max(depth, 3)] = np.rint(levels * 255)
    notes.insert(0, f"Black is {low:.6g} and white is {high:.6g}.")
    if (has_non_finite := ~(shown | missing).all(axis=2)).any():
        pixels[has_non_finite] = _ONE_NON_FINITE
        notes.append("Magenta is NaN or infinite.")
    pixels[missing.any(axis=2)] = 0
    return Bitmap(data.shape[1], data.shape[0], pixels.tobytes(), step, " ".join(notes))


def _levels(numbers: Any, dtype: Any, depth: int) -> tuple[float, float]:
    """The numbers that are black and white. Colours in a customary range are left as they are."""
    low, high = (numbers.min(), numbers.max()) if len(numbers) else (0, 1)
    if dtype.kind == "b":
        return 0, 1
    white = _CUSTOMARY_WHITE.get(dtype.kind) if depth > 1 else None
    return (0, white) if white and low >= 0 and high <= white else (low, high)
