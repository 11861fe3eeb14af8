"""For the memory map: where each column lies, and what object columns and `attrs` keep alive."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from arraylens.core.allocation import AllocationView, Referent, ReferentTable
from arraylens.core.overlap import Region
from arraylens.core.path import Step
from arraylens.libraries.common.buffer_views import views_of
from arraylens.libraries.common.introspect import is_a
from arraylens.libraries.numpy.memory import element_referents, view_of
from arraylens.libraries.pandas import internals
from arraylens.libraries.pandas.columns import column_steps
from arraylens.libraries.pandas.version import copies_on_write
from arraylens.libraries.registry import adapter_for

_INDEX = Step("attribute", "index")
_NEVER_WRITTEN = "pandas"  # indexes, categories and Arrow buffers are replaced, never changed


def buffer_views(value: Any) -> Iterator[AllocationView]:
    """A view for each array under each column, and under the index."""
    if not is_a(value, (pd.DataFrame, pd.Series)):
        yield from _views(value, None, _NEVER_WRITTEN if is_a(value, pd.Index) else None, id(value))
        return
    manager = internals.manager_of(value)
    steps: Sequence[Step | None] = [None]
    if len(manager.axes) == 2:
        steps = column_steps(manager.axes[0], 0, len(manager.axes[0]))
    for block in manager.blocks:
        family = id(block.refs) if copies_on_write() else None
        places = block.mgr_locs.as_array.tolist() if len(manager.axes) == 2 else [0]
        for view in _views(block.values, None, family, None):
            for region, place in zip(_rows(view.region), places, strict=True):
                writer = id(value), place
                yield AllocationView(
                    view.allocation, region, steps[place], view.copies_with, writer, view.whole
                )
    yield from _views(manager.axes[-1], _INDEX, _NEVER_WRITTEN, id(value))


def _views(
    values: Any, step: Step | None, family: object, writer: object
) -> Iterator[AllocationView]:
    for number, part in enumerate(internals.buffers(values)):
        in_numpy = is_a(part, np.ndarray)
        written = in_numpy and not (number and is_a(values, pd.Categorical))
        for view in [view_of(part)] if in_numpy else views_of(part, adapter_for(type(part))):
            copies_with = family if written else _NEVER_WRITTEN
            yield AllocationView(
                view.allocation, view.region, step, copies_with, writer, view.whole
            )


def _rows(block: Region | None) -> list[Region | None]:
    """Each column's part of a block. A block of several columns has a row for each."""
    if block is None or len(block.shape) < 2:
        return [block]
    shape, strides, step = block.shape[1:], block.strides[1:], block.strides[0]
    addresses = (block.address + row * step for row in range(block.shape[0]))
    return [Region(address, shape, strides, block.itemsize) for address in addresses]


def _referents(value: Any) -> Iterator[Referent]:
    yield None, internals.attrs_of(value)
    for block in internals.manager_of(value).blocks:
        if is_a(block.values, np.ndarray) and block.values.dtype.kind == "O":
            for column in np.atleast_2d(block.values):
                yield from element_referents(column)


REFERENTS: ReferentTable = dict.fromkeys((pd.DataFrame, pd.Series), _referents)
