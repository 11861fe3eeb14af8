"""Every column of a frame at once, without the Series that each would cost."""

from typing import Any

import pandas as pd

from arraylens.core.descriptor import Descriptor
from arraylens.core.path import Step, is_literal
from arraylens.libraries.common.labels import label_text
from arraylens.libraries.common.presence import require_bytes
from arraylens.libraries.pandas import internals
from arraylens.libraries.pandas.dtypes import from_native


def column_steps(labels: pd.Index, start: int, stop: int) -> list[Step]:
    """The step to each column in a range: by label where a literal names just that one."""
    if internals.is_mapped(labels):
        require_bytes(labels)
    whole = start == 0 and stop >= len(labels)
    listed = (labels if whole else labels[start:stop]).tolist()
    # is_unique builds a hash table, which then slows every slice of the labels.
    plain = whole and all(map(is_literal, listed))
    unique = len(set(listed)) == len(listed) if plain else labels.is_unique
    return [
        Step("item", label)
        if unique and (plain or is_literal(label)) and label is not None
        else Step("column", position, label_text(label))
        for position, label in enumerate(listed, start)
    ]


def describe_columns(frame: pd.DataFrame) -> list[tuple[Step, Descriptor]]:
    """Each column's dtype, length and size. Strides are left out: they follow pandas's blocks."""
    manager = internals.manager_of(frame)
    labels, index = manager.axes
    by_block = [_describe_column_of(block, len(index)) for block in manager.blocks]
    described = [by_block[block] for block in manager.blknos.tolist()]
    return list(zip(column_steps(labels, 0, len(labels)), described, strict=True))


def _describe_column_of(block: Any, rows: int) -> Descriptor:
    dtype = from_native(block.dtype)
    nbytes = internals.nbytes_of(block.values)
    each = nbytes and nbytes // len(block.mgr_locs)
    return Descriptor("series", "Series", "pandas", dtype, (rows,), "cpu", each)
