"""Reads a value, a block at a time, for what its dtypes alone cannot settle."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

from arraylens.core.dtype import DType
from arraylens.core.errors import UnreadableError
from arraylens.core.job import Job
from arraylens.core.text import clip, count_text
from arraylens.features.convert.rounding import changed
from arraylens.libraries.builtins.leaves import leaves
from arraylens.libraries.common.convert.fallbacks import contains, is_number
from arraylens.libraries.common.convert.shared_steps import EXAMPLE
from arraylens.libraries.common.convert.state import ValueState
from arraylens.libraries.common.convert.steps import Converter
from arraylens.libraries.common.reading import (
    Block,
    Index,
    Reader,
    TableSource,
    reader_of,
    source_of,
)
from arraylens.libraries.numpy.convert import joined


@dataclass(slots=True)
class Loss:
    """The values that one dtype would change. The counts are of the first column that has any."""

    dtype: DType
    changed: int = 0
    among: int = 0
    first: str = ""
    column: str | None = None
    other_columns: int = 0
    overflows: bool = False

    def __str__(self) -> str:
        where = "" if self.column is None else f" in `{self.column}`"
        more = f", and some in {count_text(self.other_columns, 'other column')}"
        counted = f"changes {self.changed:,} of {count_text(self.among, 'value')}{where}"
        return f"{counted}{more if self.other_columns else ''}{EXAMPLE}{self.first}"


class ColumnReaders(NamedTuple):
    """A column, or with no label a whole value: its pieces, and how far through it lies."""

    label: str | None
    readers: Iterable[Reader]
    start: float = 0.0
    share: float = 1.0


class Subject(NamedTuple):
    """A value, with what is needed to read it."""

    value: object
    state: ValueState
    library: Converter

    def parts(self) -> Iterator[ColumnReaders]:
        """The columns that hold numbers."""
        contents = self.library.contents(self.value, self.state)
        if self.state.holder in ("list", "stack", "objects", "lists"):
            yield ColumnReaders(
                None, _readers(contents if self.state.shape != () else [contents]), share=0
            )
        elif isinstance(source := source_of(contents), TableSource):
            for position in range(source.width):
                member = source.column(position)
                if isinstance(member.source, Reader) and is_number(member.source.dtype):
                    share = 1 / source.width
                    yield ColumnReaders(member.label, [member.source], position * share, share)
        elif isinstance(source, Reader):
            yield ColumnReaders(None, [source])
        else:
            raise UnreadableError("Its elements are yet to be computed.")

    def gaps(self, reader: Reader, block: Block) -> Any:
        """Which elements of a block are missing; None if none can be."""
        marked = self.library.nan_is_missing and not reader.dtype.nullable
        return np.isnan(block.data) if marked and block.data.dtype.kind == "f" else block.missing


def _readers(rows: Iterable[Any]) -> Iterator[Reader]:
    for _, batch, classes in leaves(rows, {}):
        items = [item for item in batch if item is not None] if NoneType in classes else batch
        if all(issubclass(cls, int | float | complex | np.generic | NoneType) for cls in classes):
            yield from [reader_of(items)] if items else ()
        else:
            yield from map(reader_of, joined(items))


def _any(subject: Subject, nan: bool) -> Job[bool]:
    for part in subject.parts():
        for reader, block in ((r, block) for r in part.readers for block in r.blocks()):
            found = subject.gaps(reader, block)
            if nan:
                nans = block.data != block.data
                found = nans if found is None else nans & ~found
            if found is not None and found.any():
                return True
            yield part.start + part.share * block.done
    return False


def finding_missing(subject: Subject) -> Job[bool]:
    """Whether an element is missing."""
    return _any(subject, nan=False)


def finding_nan(subject: Subject) -> Job[bool]:
    """Whether an element is a NaN that does not stand for a missing one."""
    return _any(subject, nan=True)


def checking(subject: Subject, dtypes: Iterable[DType]) -> Job[dict[DType, Loss]]:
    """Find the values that each of some dtypes would change, in one pass."""
    losses = {dtype: Loss(dtype) for dtype in dtypes}
    for part in subject.parts():
        # Only the first column that changes needs its first value found.
        here = [Loss(loss.dtype, first=loss.first, column=part.label) for loss in losses.values()]
        for reader in part.readers:
            for done in _count(subject, reader, here):
                yield part.start + part.share * done
        for found in (loss for loss in here if loss.changed):
            known = losses[found.dtype] if losses[found.dtype].changed else found
            known.other_columns += known is not found
            known.overflows |= found.overflows
            losses[found.dtype] = known
    return losses


def _count(subject: Subject, reader: Reader, losses: list[Loss]) -> Iterator[float]:
    """Add one reader's elements to the losses."""
    for loss in losses:
        loss.among += math.prod(reader.shape)
    # A list's dtype is only the one that NumPy would round it to.
    own = frozenset([reader.dtype])
    listed = subject.state.holder in ("list", "objects")
    doubtful = [loss for loss in losses if listed or not contains(loss.dtype, own)]
    firsts: dict[DType, Index] = {}
    for block in reader.blocks() if doubtful else ():
        data, gaps = block.data, subject.gaps(reader, block)
        if gaps is not None and gaps.any():
            data = np.where(gaps, data.dtype.type(1), data)  # every dtype holds 1
        for loss in doubtful if data.size else ():
            mask, overflows = changed(data, loss.dtype)
            if count := data.size if mask is True else int(np.count_nonzero(mask)):
                loss.changed += count * block.repeats
                loss.overflows |= overflows
                known = firsts.get(loss.dtype)
                if not loss.first and (known is None or block.start < known):
                    first = block.first(np.ones(data.size, bool) if mask is True else mask)
                    firsts[loss.dtype] = min(first, known or first)
        yield block.done
    for loss in losses:
        if loss.dtype in firsts:
            window = tuple(slice(at, at + 1, 1) for at in firsts[loss.dtype])
            loss.first = clip(str(reader.read(window).data.ravel()[0]), 60)
