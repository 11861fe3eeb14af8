"""Windows on a value's elements. What one costs follows its own size, and not the value's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from arraylens.core.dtype.base import NUMBER_KINDS
from arraylens.core.errors import InputError
from arraylens.core.job import Job
from arraylens.features.values.cells import cell_number, cell_text
from arraylens.features.values.records import Outline, Sheet
from arraylens.libraries.common.reading import (
    LazySource,
    Reader,
    Source,
    TableSource,
    Values,
    Window,
    shape_of,
    source_of,
)

_NUMERIC = (*NUMBER_KINDS, "quantized")
_CHANGED = "The value's shape has changed. Refresh to see it."


@dataclass(frozen=True, slots=True)
class Plane:
    """The axes that are shown, in the order of the screen, and an index for all the others.

    None stands for an axis of length 1 that the value does not have.
    """

    axes: Sequence[int | None]
    index: Sequence[int]

    def window(self, shape: tuple[int, ...], parts: Sequence[slice]) -> Window:
        """The window with these slices along the shown axes, cut to fit the shape."""
        shown = {a: part for a, part in zip(self.axes, parts, strict=True) if a is not None}
        if len(shown) != sum(axis is not None for axis in self.axes):
            raise InputError("An axis can be shown in only one direction.")
        if len(self.index) != len(shape) or not shown.keys() <= set(range(len(shape))):
            raise InputError(_CHANGED)
        if any(at >= shape[axis] for axis, at in enumerate(self.index) if axis not in shown):
            raise InputError(_CHANGED)
        wanted = (shown.get(axis, slice(at, at + 1)) for axis, at in enumerate(self.index))
        return tuple(slice(*part.indices(n)) for part, n in zip(wanted, shape, strict=True))

    def arranged(self, array: Any) -> Any:
        """A window's elements with only the shown axes, in their order."""
        shown = [axis for axis in self.axes if axis is not None]
        lengths = [1 if axis is None else array.shape[axis] for axis in self.axes]
        return np.moveaxis(array, shown, range(len(shown))).reshape(lengths)


def outline(value: object) -> Job[Outline]:
    """The shape of a value's grid."""
    source = source_of(value, thorough=False)
    example = _shown(source)
    if isinstance(example, TableSource) and example.rows is None:
        return Outline(None, is_table=True)
    shape = (yield from source.shape(True)) if isinstance(source, LazySource) else _shape(example)
    if isinstance(example, TableSource):
        return Outline((*shape, example.width), is_table=True)
    return Outline(shape, is_numeric=example.dtype.kind in _NUMERIC)


def sheet(value: object, plane: Plane, rows: slice, columns: slice) -> Job[Sheet]:
    """The cells in some rows and columns of a plane."""
    source = source_of(value, thorough=False)
    if isinstance(_shown(source), TableSource):
        return (yield from _table_sheet(source, rows, columns))
    reader, within, window = yield from _located(source, plane, (rows, columns))
    data, missing = map(plane.arranged, _filled(reader, within))
    down, across = (range(1) if a is None else range(2**63)[window[a]] for a in plane.axes)
    cells = [_cells(reader, data[:, i], missing[:, i]) for i in range(len(across))]
    row_labels = _labels(reader.index, within) if reader.index else map(str, down)
    column_labels = ["value"] if plane.axes[1] is None else map(str, across)
    return _sheet(down.start, across.start, row_labels, column_labels, cells)


def read_plane(value: object, plane: Plane, parts: Sequence[slice]) -> Job[Values]:
    """Part of a plane of an array. Its `missing` is never None."""
    reader, within, _ = yield from _located(source_of(value, thorough=False), plane, parts)
    return Values(*map(plane.arranged, _filled(reader, within)))


def _shown(source: Source) -> Reader | TableSource:
    """The source that the grid shows, or for a lazy value an example of it."""
    if isinstance(source, LazySource):
        return _shown(source_of(source.empty))
    return (
        source.records or source
        if isinstance(source, TableSource) and source.rows is None
        else source
    )


def _located(
    source: Source, plane: Plane, parts: Sequence[slice]
) -> Job[tuple[Any, Window, Window]]:
    """The source to read for part of a plane, and the window in that and in the whole value."""
    if not isinstance(source, LazySource):
        shown = _shown(source)
        window = plane.window(_shape(shown), parts)
        return shown, window, window
    window = plane.window((yield from source.shape(False)), parts)
    shown = _shown(source_of((yield from source.fetch(window))))
    if _shape(shown) != shape_of(window):
        raise InputError(_CHANGED)
    return shown, tuple(slice(0, length, 1) for length in shape_of(window)), window


def _shape(shown: Reader | TableSource) -> tuple[int, ...]:
    """An array's shape, or a table's length."""
    if isinstance(shown, Reader):
        return shown.shape
    if shown.rows is None:
        raise InputError("The columns differ in shape, so they make no grid.")
    return (shown.rows,)


def _filled(reader: Reader, window: Window) -> Values:
    shape = shape_of(window)
    data, missing = Values(np.empty(shape)) if 0 in shape else reader.read(window)
    return Values(data, np.zeros(shape, bool) if missing is None else missing)


def _table_sheet(source: Source, rows: slice, columns: slice) -> Job[Sheet]:
    table, within, (part,) = yield from _located(source, Plane([0], [0]), [rows])
    down, across = range(part.start, part.stop), range(table.width)[columns]
    members = [table.column(position) for position in across]
    cells = [_cells(member.source, *_filled(member.source, within)) for member in members]
    labels = _labels(table.index, within) if table.index else map(str, down)
    return _sheet(down.start, across.start, labels, [member.label for member in members], cells)


def _labels(index: Reader, window: Window) -> list[str]:
    return [text for text, _ in _cells(index, *_filled(index, window))]


def _cells(reader: Reader, data: Any, missing: Any) -> list[tuple[str, Any]]:
    with np.errstate(all="ignore"), np.printoptions(legacy=False):
        return [
            ("null", "missing") if absent else (cell_text(item, reader.zone), cell_number(item))
            for item, absent in zip(data, missing, strict=True)
        ]


def _sheet(top: int, left: int, rows: Any, columns: Any, cells: list[list[Any]]) -> Sheet:
    texts, numbers = (tuple(tuple(c[i] for c in column) for column in cells) for i in (0, 1))
    return Sheet(top, left, tuple(rows), tuple(columns), texts, numbers)
