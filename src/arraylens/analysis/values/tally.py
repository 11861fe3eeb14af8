"""What is known of some blocks of an array. Tallies join, in any order and from any process."""

import functools
import math
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np

from arraylens.analysis.values.histogram import SAMPLE, Piece, draw
from arraylens.analysis.values.moments import Moments, block_moments, exact_moments, is_finite
from arraylens.analysis.values.narrowing import Grid, grids_to_test, surviving
from arraylens.libraries.common.reading import Block, Index, Reader
from arraylens.model.job import Job

_MOST_PIECES = 4096
_PYTHON_DTYPES = {bool: np.uint8, float: np.float64, complex: np.complex128}


@dataclass(slots=True)
class Tally:
    """`parts` has the moments of the real part, and for complex numbers of the imaginary part and
    the magnitude. `grids` is None once Python objects, which have no dtype to narrow, are met.
    `unit` is NumPy's dtype for times, which are tallied as integers. `whole` says that only
    integers were met.
    """

    grids: frozenset[Grid] | None
    stored: int = 0
    finite: int = 0
    nan: int = 0
    inf: int = 0
    missing: int = 0
    zero: int = 0
    first_nan: Index | None = None
    first_inf: Index | None = None
    parts: tuple[Moments, ...] = ()
    pieces: list[Piece] = field(default_factory=list)
    unit: Any = None
    whole: bool = True

    def join(self, other: "Tally", origin: Index) -> None:
        """Take in the tally of a chunk that starts at `origin`."""
        both = None if self.grids is None or other.grids is None else self.grids & other.grids
        self.grids, self.unit = both, other.unit or self.unit
        self.whole &= other.whole
        for name in ("stored", "finite", "nan", "inf", "missing", "zero"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.first_nan = _lowest(self.first_nan, _moved(other.first_nan, origin))
        self.first_inf = _lowest(self.first_inf, _moved(other.first_inf, origin))
        self.add_parts(other.parts)
        self.pieces += other.pieces

    def add_parts(self, parts: tuple[Moments, ...]) -> None:
        """Take in the moments of more numbers."""
        if self.parts and parts:
            parts = tuple(map(Moments.joined, self.parts, parts))
        self.parts = parts or self.parts


def tally_of(reader: Reader, *, sample: int = SAMPLE, flaws_only: bool = False) -> Job[Tally]:
    """Read an array once. With `flaws_only`, count just what is NaN, infinite or missing."""
    counter = _Counter(reader, sample, flaws_only)
    for block in reader.blocks(skim=True):
        with np.errstate(all="ignore"), reader.calculator.active():
            counter.add(block)
        yield block.done
    return counter.tally


class _Counter:
    """Adds one block after another to a tally."""

    def __init__(self, reader: Reader, sample: int, flaws_only: bool) -> None:
        self.tally = Tally(grids_to_test(reader.dtype, reader.narrow))
        self.calculator = reader.calculator
        self.kind, self.complex = reader.dtype.kind, reader.dtype.kind == "complex"
        self.sample, self.flaws_only = sample, flaws_only
        self.done, self.owed, self.share = 0.0, 0.0, 1.0

    def add(self, block: Block) -> None:
        tally, xp, data, present = self.tally, self.calculator.xp, block.data, None
        if block.done > self.done:
            self.share, self.done = block.done - self.done, block.done
        if block.missing is not None and (missing := int(xp.count_nonzero(block.missing))):
            tally.missing += missing * block.repeats
            present = ~block.missing
        if data is None:
            return
        if not block.implied:
            tally.stored += len(data)
        kind = data.dtype.kind if xp is np else "f"
        if kind in "mM":
            tally.unit, data = data.dtype, data.view(np.int64)
        if kind == "O":
            self._add_objects(block, present)
        elif kind in "biufcmM":
            self._add_numbers(block, data if present is None else data.compress(present), present)

    def _add_objects(self, block: Block, present: Any) -> None:
        """Tally the numbers among objects, a class at a time so that none is rounded."""
        self.tally.grids = None
        classes = list(map(type, block.data))
        identities = np.fromiter(map(id, classes), np.intp, len(classes))
        distinct = dict(zip(map(id, classes), classes, strict=True))
        for identity, cls in distinct.items():
            those = (
                identities == identity if present is None else (identities == identity) & present
            )
            items = block.data[those]
            if cls is type(None):
                self.tally.missing += len(items) * block.repeats
            elif cls is int or cls is Decimal:
                self._add_exact(block, items, those)
            elif issubclass(cls, np.number | np.bool_) and not issubclass(cls, np.timedelta64):
                self._add_numbers(block, items.astype(cls), those)
            elif type(cls) is type and cls in _PYTHON_DTYPES:
                self._add_numbers(block, items.astype(_PYTHON_DTYPES[cls]), those)

    def _add_exact(self, block: Block, items: Any, those: Any) -> None:
        """Tally integers of any size, or decimals."""
        if not len(items):
            return
        if type(items[0]) is Decimal:
            finite = np.fromiter(map(Decimal.is_finite, items), bool, len(items))
            flaws = [math.nan if n.is_nan() else math.inf for n in items[~finite]]
            self._add_numbers(block, np.array(flaws), _spread(~finite, those))
            items = items[finite]
        elif min(items) >= -(2**63) and max(items) < 2**63:
            self._add_numbers(block, items.astype(np.int64), those)
            return
        if len(items) and not self.flaws_only:
            self._add_finite(block, items, (exact_moments(items.tolist()),))

    def _add_numbers(self, block: Block, data: Any, those: Any) -> None:
        """Tally `data`, which is the part of a block that the mask `those` picks."""
        xp = self.calculator.xp
        if not len(data):
            return
        data = _widened(data) if xp is np else data
        if self.flaws_only or self.complex or (xp is np and data.dtype.kind == "c"):
            data = self._without_flaws(block, data, those)
            if self.complex and len(data) and not self.flaws_only:
                self._add_complex(block, data)
            return
        low = data.min().item()
        if not (is_finite(low) and is_finite(high := data.max().item())):
            data = self._without_flaws(block, data, those)
            if not len(data):
                return
            low, high = data.min().item(), data.max().item()
        self._narrow(data, low, high)
        parts: tuple[Moments, ...] = (block_moments(data, low, high, xp),)
        self._add_finite(block, data, parts)

    def _add_complex(self, block: Block, data: Any) -> None:
        xp, parts = self.calculator.xp, []
        for part in (data.real.ravel(), data.imag.ravel()):
            low, high = part.min().item(), part.max().item()
            self._narrow(part, low, high)
            parts.append(block_moments(part, low, high, xp))
        size = abs(xp.asarray(data, dtype=xp.promote_types(data.dtype, xp.complex128)))
        parts.append(Moments(size.min().item(), size.max().item(), Decimal(0), Decimal(0)))
        self._add_finite(block, size, tuple(parts))

    def _add_finite(self, block: Block, data: Any, parts: tuple[Moments, ...]) -> None:
        tally, repeats = self.tally, block.repeats
        tally.finite += len(data) * repeats
        tally.whole &= isinstance(parts[-1].low, int)
        if parts[-1].low <= 0 <= parts[-1].high:
            tally.zero += int(self.calculator.xp.count_nonzero(data == 0)) * repeats
        tally.add_parts(parts if repeats == 1 else tuple(part.repeated(repeats) for part in parts))
        # Very many blocks take turns, so that the sample's size is bounded too.
        self.owed += self.share * _MOST_PIECES
        if self.owed >= 1 or block.implied or not tally.pieces:
            turns = max(1 / (self.share * _MOST_PIECES), 1) if not block.implied else 1
            wanted = math.ceil(self.sample * self.share * turns)
            tally.pieces.append(
                draw(data, wanted, repeats * turns, len(tally.pieces), self.calculator)
            )
            self.owed = 0

    def _narrow(self, data: Any, low: Any, high: Any) -> None:
        if not self.tally.grids or self.kind in ("int", "uint"):
            return
        if isinstance(low, int):  # a run of integers in a list of floats
            if max(-low, high) > 2**53:
                self.tally.grids = None
                return
            data = data.astype(np.float64)
        distinct = data[:1] if low == high else data
        self.tally.grids = surviving(self.tally.grids, distinct, self.calculator.xp)

    def _without_flaws(self, block: Block, data: Any, those: Any) -> Any:
        """Count the NaNs and infinities, and give the other numbers."""
        tally, xp = self.tally, self.calculator.xp
        finite = xp.isfinite(data)
        flaws = len(data) - int(xp.count_nonzero(finite))
        if not flaws:
            return data
        nan = xp.isnan(data)
        if nans := int(xp.count_nonzero(nan)):
            tally.nan += nans * block.repeats
            tally.first_nan = _lowest(tally.first_nan, block.first(_spread(nan, those)))
        if infs := flaws - nans:
            tally.inf += infs * block.repeats
            tally.first_inf = _lowest(tally.first_inf, block.first(_spread(~(nan | finite), those)))
        if self.flaws_only:
            return data[:0]
        return _packed(data, finite, len(data) - flaws) if xp is np else data[finite]


def _packed(data: Any, wanted: Any, count: int) -> Any:
    """`data[wanted]` in any order, several times faster: the last numbers fill the gaps."""
    kept = data[:count].copy()
    kept[np.flatnonzero(~wanted[:count])] = data[count:].compress(wanted[count:])
    return kept


def _widened(data: Any) -> Any:
    """Booleans and half floats in a dtype on which NumPy's arithmetic is right and fast."""
    if data.dtype == np.float16:
        return _halves().take(data.view(np.uint16), mode="wrap")
    return data.astype(np.uint8) if data.dtype == np.bool_ else data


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


def _lowest(first: Index | None, second: Index | None) -> Index | None:
    return second if first is None else first if second is None else min(first, second)


def _moved(index: Index | None, origin: Index) -> Index | None:
    return None if index is None else tuple(a + b for a, b in zip(index, origin, strict=True))
