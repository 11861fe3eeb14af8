"""Reads an array once, and adds each block to a tally."""

import functools
import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from arraylens.core.job import Job
from arraylens.features.values.histogram import SAMPLE, Sampler
from arraylens.features.values.moments import (
    Moments,
    MomentsReader,
    Room,
    count_true,
    exact_moments,
)
from arraylens.features.values.narrowing import grids_to_test, surviving
from arraylens.features.values.tally import NonFinite, Tally
from arraylens.libraries.common.reading import Block, Reader

_NON_FINITE = ("nan", "inf")
_PYTHON_DTYPES = {bool: np.uint8, float: np.float64, complex: np.complex128}

Marks = dict[str, tuple[Any, int]]
"""The mask and the count of the elements that are `missing`, `nan` or `inf`, where any are."""


def tally_of(reader: Reader, *, sample: int = SAMPLE, non_finite_only: bool = False) -> Job[Tally]:
    """Read an array once. With `non_finite_only`, count just what is NaN, infinite or missing."""
    counter = _Counter(reader, sample, non_finite_only)
    for block in reader.blocks(skim=True):
        with np.errstate(all="ignore"), reader.calculator.active():
            counter.add(block)
        yield block.done
    return counter.tally


class _Counter:
    """Adds one block after another to a tally."""

    def __init__(self, reader: Reader, sample: int, non_finite_only: bool) -> None:
        self.kind, self.xp, self.non_finite_only = (
            reader.dtype.kind,
            reader.calculator.xp,
            non_finite_only,
        )
        self.moments_reader, self.sampler = (
            MomentsReader(self.xp),
            Sampler(sample, reader.calculator),
        )
        self.room = Room()
        self.tally = Tally(grids_to_test(reader.dtype, reader.narrow), samples=self.sampler.samples)
        self.expected: Sequence[str] = ()  # the last block's marks, likely in the next too

    def add(self, block: Block) -> None:
        tally, data = self.tally, block.data
        absent: Marks = {}
        if block.missing is not None and (missing := int(np.count_nonzero(block.missing))):
            tally.missing += missing * block.repeats
            absent = {"missing": (block.missing, missing)}
        if data is None:
            return
        if block.share:
            tally.stored += len(data)
        if self.xp is not np:
            self._add_numbers(block, data, absent)
        elif data.dtype.kind == "O":
            self._add_objects(block)
        elif data.dtype.kind in "biufcmM":
            if data.dtype.kind in "mM":
                tally.unit, data = data.dtype, data.view(np.int64)
            self._add_numbers(block, data, absent)

    def _add_objects(self, block: Block) -> None:
        """Tally the numbers among objects, a class at a time so that none is rounded."""
        self.tally.grids = None
        classes = list(map(type, block.data))
        identities = np.fromiter(map(id, classes), np.intp, len(classes))
        for identity, cls in dict(zip(map(id, classes), classes, strict=True)).items():
            those = identities == identity
            if block.missing is not None:
                those &= ~block.missing
            items = block.data[those]
            if cls is type(None):
                self.tally.missing += len(items) * block.repeats
            elif cls is int:
                self._add_integers(block, items)
            elif cls is Decimal:
                self._add_decimals(block, items, those)
            elif issubclass(cls, np.number | np.bool_) and not issubclass(cls, np.timedelta64):
                self._add_numbers(block, items.astype(cls), {}, those)
            elif type(cls) is type and cls in _PYTHON_DTYPES:
                self._add_numbers(block, items.astype(_PYTHON_DTYPES[cls]), {}, those)

    def _add_integers(self, block: Block, items: Any) -> None:
        try:
            numbers = items.astype(np.int64)
        except OverflowError:
            self._add_finite(block, items, exact_moments(items.tolist()))
        else:
            self._add_numbers(block, numbers, {})

    def _add_decimals(self, block: Block, items: Any, those: Any) -> None:
        finite = np.fromiter(map(Decimal.is_finite, items), bool, len(items))
        non_finite = [math.nan if number.is_nan() else math.inf for number in items[~finite]]
        self._add_numbers(block, np.array(non_finite), {}, _spread(~finite, those))
        if finite.any():
            self._add_finite(block, items[finite], exact_moments(items[finite].tolist()))

    def _add_numbers(self, block: Block, data: Any, absent: Marks, those: Any = None) -> None:
        """Tally `data`, which is all of a block, or the part that the mask `those` picks."""
        if not len(data):
            return
        on_host = self.xp is np
        data = _widened(data) if on_host else data
        if self.non_finite_only:
            # A sum is finite only if its terms are, and takes one pass with no scratch memory.
            total = np.einsum("i->", data) if on_host else data.sum()  # NumPy's quickest sum
            marks = {} if self.xp.isfinite(total) else self._marks(data, _NON_FINITE, absent)
        elif self.kind == "complex" or (on_host and data.dtype.kind == "c"):
            marks = self._marks(data, _NON_FINITE, absent)
            if self.kind == "complex":  # among objects, only NaN and inf count
                self._add_complex(block, self._without(data, marks))
        else:
            marks = self._marks(data, self.expected, absent)
            if not self._add_real(block, self._without(data, marks)):
                marks = self._marks(data, _NON_FINITE, absent)
                self._add_real(block, self._without(data, marks))
        self.expected = [counted for counted in _NON_FINITE if counted in marks]
        for counted in self.expected:
            (mask, count), (before, first) = marks[counted], getattr(self.tally, counted)
            if first is None or block.start < first:
                here = block.first(_spread(mask, those))
                first = min(here, first or here)
            setattr(self.tally, counted, NonFinite(before + count * block.repeats, first))

    def _marks(self, data: Any, non_finite: Sequence[str], absent: Marks) -> Marks:
        """Mark a block's elements that are not finite.

        No element gets two marks, though a complex number can be both NaN and infinite.
        """
        marks = dict(absent)
        for counted in non_finite:
            mask = data != data if counted == "nan" else self.xp.isinf(data)
            for earlier, _ in marks.values():
                mask &= ~earlier
            if count := int(count_true(mask, self.xp)):
                marks[counted] = mask, count
        return marks

    def _without(self, data: Any, marks: Marks) -> Any:
        """The numbers that no mask picks, in any order."""
        if not marks:
            return data
        masks, counts = zip(*marks.values(), strict=True)
        has_non_finite, count = functools.reduce(self.xp.logical_or, masks), len(data) - sum(counts)
        if self.xp is not np:
            return data[~has_non_finite]
        # Several times faster on the host: copy the first ones, and fill the gaps from the rest.
        kept = self.room.array(count, data.dtype)
        np.copyto(kept, data[:count])
        kept[has_non_finite[:count].nonzero()] = data[count:].compress(~has_non_finite[count:])
        return kept

    def _add_real(self, block: Block, data: Any) -> bool:
        """Tally real numbers, unless one is not finite. Says whether it did."""
        if not len(data):
            return True
        if moments := self._measured(data):
            self._add_finite(block, data, moments)
        return moments is not None

    def _add_complex(self, block: Block, data: Any) -> None:
        if not len(data):
            return
        xp = self.xp
        parts: list[Any] = [self._measured(part.ravel()) for part in (data.real, data.imag)]
        sizes = abs(xp.asarray(data, dtype=xp.promote_types(data.dtype, xp.complex128)))
        low, high, zeros = sizes.min().item(), sizes.max().item(), xp.count_nonzero(sizes == 0)
        magnitudes = Moments(len(data), int(zeros), low, high, Decimal(0), Decimal(0))
        self._add_finite(block, sizes, *parts, magnitudes)

    def _measured(self, data: Any) -> Moments | None:
        """The moments of finite real numbers, which also rule out the grids that they are off."""
        moments, tally = self.moments_reader.moments(data), self.tally
        if not moments or not tally.grids or self.kind in ("int", "uint"):
            return moments
        if isinstance(moments.low, int):  # a run of integers in a list of floats
            if max(-moments.low, moments.high) > 2**53:
                tally.grids = None
                return moments
            data = data.astype(np.float64)
        tally.grids = surviving(
            tally.grids, data[:1] if moments.low == moments.high else data, self.xp
        )
        return moments

    def _add_finite(self, block: Block, data: Any, *parts: Moments) -> None:
        if block.repeats != 1:
            parts = tuple(part.repeated(block.repeats) for part in parts)
        self.tally.add_parts(parts)
        self.tally.integers &= isinstance(parts[-1].low, int)
        self.sampler.draw(data, block)


def _widened(data: Any) -> Any:
    """Booleans and half floats in a dtype on which NumPy's arithmetic is right and fast."""
    if data.dtype.char == "e":
        return _halves().take(data.view(np.uint16), mode="wrap")
    return data.astype(np.uint8) if data.dtype.char == "?" else data


@functools.cache
def _halves() -> Any:
    """Every float16 as a float32. Looking them up is faster than NumPy's cast."""
    return np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)


def _spread(mask: Any, those: Any) -> Any:
    """A mask over the part of a block that `those` picks, as a mask over the whole block."""
    if those is None:
        return mask
    whole = those.copy()
    whole[those] = mask
    return whole
