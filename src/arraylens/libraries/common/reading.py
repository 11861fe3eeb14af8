"""The one way to read a value's elements: on request, in bounded blocks, and changing nothing.

A library's `source` gives a Reader for an array, a TableSource for a frame, or a LazySource for
what a scheduler has yet to compute.
"""

import collections
import contextlib
import functools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any, NamedTuple

import numpy as np

from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import DType
from arraylens.core.dtype.base import NUMBER_KINDS
from arraylens.core.errors import UnreadableError
from arraylens.core.job import Job
from arraylens.core.path import Step
from arraylens.core.text import clip
from arraylens.libraries.common.presence import require_bytes
from arraylens.libraries.registry import adapter_for, library

Index = tuple[int, ...]
Window = tuple[slice, ...]
"""A slice for each axis, within its length. Start, stop and step are given, and not negative."""

_INTEGERS = ("int8", "uint8", "int16", "uint16", "int32", "uint32")
NARROW_DTYPES = (*_INTEGERS, "float16", "float32", "float64", "complex64")

_BLOCK_BYTES = 2**21
_DEVICE_BLOCK_BYTES = 6 * 2**20
_OBJECT_BLOCK = 2**15
_NATIVE_KINDS = (*NUMBER_KINDS, "datetime", "timedelta")


class Values(NamedTuple):
    """Elements in native byte order, and which of them are missing (None if none is).

    `data` may be the user's own memory, so it is never written to. A missing element's data is
    arbitrary. A dtype that NumPy lacks arrives exactly in a wider one (bfloat16 in float32), or
    else as Python objects. Times with a zone arrive in UTC.
    """

    data: Any
    missing: Any = None


class Block(NamedTuple):
    """A flat block of a value's elements, with `data` and `missing` as in Values.

    first: the lowest index, in the whole value, of the elements that a mask picks.
    repeats: how many equal elements each stands for, as in a broadcast or sparse array.
    done: the fraction of the value that has now been read.
    share: this block's part of the elements that take memory; 0 for a sparse array's zeros.
    start: an index that none of the elements comes before.
    """

    data: Any
    missing: Any
    first: Callable[[Any], Index]
    repeats: int = 1
    done: float = 1.0
    share: float = 1.0
    start: Index = ()


class Calculator(NamedTuple):
    """The array library and the device that work on blocks.

    `xp` is a module with NumPy's names, `put` brings a small NumPy array to it, and work happens
    inside `active()`.
    """

    xp: Any = np
    put: Callable[[Any], Any] = np.asarray
    active: Callable[[], contextlib.AbstractContextManager[Any]] = contextlib.nullcontext


HOST = Calculator()


@dataclass(frozen=True, slots=True)
class Reader:
    """An array's elements.

    read: a window, as NumPy arrays of the window's shape.
    strides: in any unit. They set the order of the blocks, and reveal broadcast axes.
    stored: the blocks of an array that is not read by windows, such as a sparse one.
    skim: a cheaper `read` for statistics. Its arrays belong to `calculator`, and its data is
        None where there is no number in it.
    narrow: the dtypes that the library could keep these elements in.
    index: the labels of a series's rows.
    inside: for a column of lists or records, the values that hold what is in some of its rows.
    boxed: whether reading goes through a Python object for each element, whatever the dtype.
    """

    shape: tuple[int, ...]
    dtype: DType
    read: Callable[[Window], Values]
    strides: Sequence[int] | None = None
    stored: Callable[[], Iterator[Block]] | None = None
    skim: Callable[[Window], Values] | None = None
    calculator: Calculator = HOST
    narrow: tuple[str, ...] = NARROW_DTYPES
    zone: tzinfo | None = None
    index: "Reader | None" = None
    inside: Callable[[slice], Iterable[object]] | None = None
    boxed: bool = False

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    def blocks(self, *, skim: bool = False) -> Iterator[Block]:
        """Every element once, in memory order, about 2 MiB at a time."""
        if self.stored:
            return self.stored()
        if skim and self.skim:
            return self._tiles(self.skim, self.calculator)
        return self._tiles(self.read, HOST)

    def _block_size(self, calculator: Calculator) -> int:
        itemsize = max(self.dtype.itemsize or 0, 4)
        size = max((_BLOCK_BYTES if calculator is HOST else _DEVICE_BLOCK_BYTES) // itemsize, 1)
        native = self.dtype.kind in _NATIVE_KINDS and (
            itemsize <= 8 or self.dtype.kind == "complex"
        )
        return size if native and not self.boxed else min(size, _OBJECT_BLOCK)

    def _tiles(self, read: Callable[[Window], Values], calculator: Calculator) -> Iterator[Block]:
        if 0 in self.shape:
            return
        strides = self.strides or range(len(self.shape), 0, -1)
        shape = [length if step else 1 for length, step in zip(self.shape, strides, strict=True)]
        order = sorted(range(len(shape)), key=lambda axis: -abs(strides[axis]))
        total, done, xp = math.prod(shape), 0, calculator.xp
        repeats = self.size // total
        for window, count in _windows(shape, order, self._block_size(calculator)):
            with calculator.active():
                data, missing = read(window)
                data, missing = _flat(data, order, xp), _flat(missing, order, xp)
            done += count
            first = functools.partial(_first, window, order, xp)
            start = tuple([part.start for part in window])
            yield Block(data, missing, first, repeats, done / total, count / total, start)


class TableColumn(NamedTuple):
    """A table's column: the steps that lead to it, and its source."""

    steps: tuple[Step, ...]
    source: "Source"

    @property
    def label(self) -> str:
        """The column's name."""
        return ".".join(step.label for step in self.steps)


@dataclass(frozen=True, slots=True)
class TableSource:
    """Columns, each opened when it is asked for.

    `rows` is None unless they are all one-dimensional and equally long. `index` gives the rows'
    labels. `records` shows the whole where the columns do not make a grid.
    """

    width: int
    column: Callable[[int], TableColumn]
    rows: int | None
    index: Reader | None = None
    records: Reader | None = None


@dataclass(frozen=True, slots=True)
class LazySource:
    """Chunks that a scheduler computes.

    empty: a value of the chunks' type with no elements.
    each: calls a function with the number of chunks and each chunk, where that chunk is. The
        results come in an object array that is laid out as the chunks are.
    shape: that of an array, or a frame's length. Where it takes computing, the last answer serves
        unless a fresh one is asked for.
    fetch: computes a window.
    """

    empty: object
    each: Callable[[Callable[[int, Any], Any]], Job[Any]]
    shape: Callable[[bool], Job[tuple[int, ...]]]
    fetch: Callable[[Window], Job[object]]


Source = Reader | TableSource | LazySource


def source_of(value: object, *, thorough: bool = True) -> Source:
    """A value's elements. Unless `thorough`, the dtype of a long list comes from a sample."""
    require_bytes(value)
    adapter = adapter_for(type(value)).asked()
    descriptor = adapter.describe(value, thorough)
    read = library(adapter.library).source
    if read is None and adapter.library and descriptor.kind == "array":
        raise unreadable(
            descriptor, f"is {adapter.library}'s, whose elements arraylens cannot read"
        )
    source = read(value, descriptor) if read else None
    if source is None:
        raise unreadable(descriptor, "is not an array, a frame or a sequence of numbers")
    return source


def reader_of(value: object) -> Reader:
    """The elements of a value that is one array, and is already computed."""
    source = source_of(value)
    if not isinstance(source, Reader):
        what = "has columns" if isinstance(source, TableSource) else "is lazy"
        raise unreadable(adapter_for(type(value)).describe(value, False), what)
    return source


def named_table(
    names: Sequence[str], rows: int | None, column: Callable[[int], Source]
) -> TableSource:
    """The table in which `value[name]` is a column, or `value[i]` where names repeat."""
    counts = collections.Counter(names)

    def member(position: int) -> TableColumn:
        name = names[position]
        step = Step("item", name) if counts[name] == 1 else Step("item", position, clip(name))
        return TableColumn((step,), column(position))

    return TableSource(len(names), member, rows)


def is_lazy(value: object) -> bool:
    """Whether reading a value would compute or load it."""
    ask = library(adapter_for(type(value)).library).is_lazy
    return bool(ask and ask(value))


def unreadable(descriptor: Descriptor, reason: str) -> UnreadableError:
    """The error for a value whose elements cannot be read."""
    return UnreadableError(f"This {descriptor.type_name} {reason}.")


def shape_of(window: Window) -> tuple[int, ...]:
    """The number of elements that a window takes along each axis."""
    return tuple([len(range(part.start, part.stop, part.step)) for part in window])


def objects(items: Sequence[object]) -> Any:
    """A flat array of these very objects, none of which is looked into."""
    return np.fromiter(items, object, len(items))


def _windows(shape: list[int], order: list[int], size: int) -> Iterator[tuple[Window, int]]:
    """Cover a shape with boxes of at most `size` elements, whole along the last axes in `order`.

    Each comes with its number of elements.
    """
    window = [slice(0, length, 1) for length in shape]
    outer, inner = list(order), 1
    while outer and inner * shape[outer[-1]] <= size:
        inner *= shape[outer.pop()]
    if not outer:
        yield tuple(window), inner
        return
    cut, step = outer.pop(), size // inner
    for number in range(math.prod(shape[axis] for axis in outer)):
        for axis in reversed(outer):
            number, at = divmod(number, shape[axis])
            window[axis] = slice(at, at + 1, 1)
        for start in range(0, shape[cut], step):
            stop = min(start + step, shape[cut])
            window[cut] = slice(start, stop, 1)
            yield tuple(window), (stop - start) * inner


def _permuted(array: Any, order: list[int], xp: Any) -> Any:
    return array if order == sorted(order) else xp.moveaxis(array, order, sorted(order))


def _flat(array: Any, order: list[int], xp: Any) -> Any:
    # Unlike reshape, ravel makes a strided view contiguous, on which every later pass is faster.
    return None if array is None else _permuted(array, order, xp).ravel()


def _first(window: Window, order: list[int], xp: Any, mask: Any) -> Index:
    shape = shape_of(window)
    picked = mask.reshape([shape[axis] for axis in order])
    picked = _permuted(picked, [order.index(axis) for axis in range(len(order))], xp).ravel()
    position = int((picked if xp is np else picked.view(xp.uint8)).argmax())
    offsets = np.unravel_index(position, shape)
    return tuple(part.start + int(offset) for part, offset in zip(window, offsets, strict=True))
