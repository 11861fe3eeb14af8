"""What the columnar libraries share: a frame's descriptor, and a tree of its columns."""

import collections
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from arraylens.core.descriptor import MAX_COLUMNS, Column, Descriptor, Total
from arraylens.core.path import Step
from arraylens.core.text import clip
from arraylens.libraries.common.adapter import Tree
from arraylens.libraries.common.introspect import type_name
from arraylens.libraries.common.totals import add_up, known_sum


def describe_frame(
    frame: object, library: str, rows: int, names: Sequence[str], columns: Sequence[Total]
) -> Descriptor:
    """A frame's descriptor, given a total for each column. It has a dtype if they all share one."""
    totals = add_up(columns)
    devices = {total.device for total in totals} or {"cpu"}
    listed = zip(names[:MAX_COLUMNS], columns, strict=False)
    return Descriptor(
        "frame",
        type_name(frame),
        library,
        totals[0].dtype if len(totals) == 1 else None,
        (rows, len(names)),
        devices.pop() if len(devices) == 1 else None,
        known_sum(total.nbytes for total in totals),
        length=len(names),
        columns=tuple(Column(clip(name), column.dtype) for name, column in listed),
        totals=totals,
    )


def column_tree(
    names_of: Callable[[Any], list[str]], column_at: Callable[[Any, int], object]
) -> Tree:
    """The tree of a frame in which `frame[name]` is a column, or `frame[i]` where names repeat."""

    def children(frame: object, start: int, stop: int) -> Iterator[tuple[Step, object]]:
        names = names_of(frame)
        counts = collections.Counter(names)
        for position, name in enumerate(names[start:stop], start):
            step = Step("item", name) if counts[name] == 1 else Step("item", position, clip(name))
            yield step, column_at(frame, position)

    def child(frame: object, step: Step) -> object:
        names, key = names_of(frame), step.key
        if step.kind == "item" and type(key) is str and names.count(key) == 1:
            return column_at(frame, names.index(key))
        if step.kind == "item" and type(key) is int and names.count(names[key]) > 1:
            return column_at(frame, key)
        raise LookupError

    return Tree(lambda frame: len(names_of(frame)), children, child)
