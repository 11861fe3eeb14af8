"""Dask's arrays and frames, from the empty example that each one carries. Nothing is computed.

Their memory is unknown: it is in a graph, or on other machines.
"""

import math
from typing import Any

from msgspec.structs import replace

from arraylens.libraries.adapter import Adapter, no_extents
from arraylens.libraries.introspect import instance_dict, mro_of, type_name
from arraylens.libraries.registry import adapter_for
from arraylens.model.descriptor import PIVOTED, Descriptor, Fact
from arraylens.model.text import count_text, tuple_text

_stored = object.__getattribute__
_READS_FILES = {"ReadParquet"}


def _lazy(value: object, example: object) -> Descriptor:
    """The example's descriptor, without what is true of the example alone."""
    found = adapter_for(type(example)).describe(example, False)
    return Descriptor(
        found.kind,
        type_name(value),
        "dask",
        found.dtype,
        found.shape and (None, *found.shape[1:]),
        found.device,
        flags=("lazy",),
        facts=(PIVOTED,) if PIVOTED in found.facts else (),
        length=found.length,
        columns=found.columns,
        totals=tuple(replace(total, nbytes=None) for total in found.totals),
    )


def _known(length: float) -> int | None:
    return None if math.isnan(length) else int(length)


def _describe_array(array: object, thorough: bool) -> Descriptor:
    chunks = _stored(array, "_Array__chunks")
    shape = tuple(_known(sum(axis)) for axis in chunks)
    count = count_text(math.prod(map(len, chunks)), "chunk")
    largest = tuple_text(_known(max(axis)) for axis in chunks)
    found = replace(
        _lazy(array, _stored(array, "_meta")),
        kind="array",
        shape=shape,
        facts=(Fact("chunks", f"{count} of up to {largest}"),),
    )
    itemsize = found.dtype and found.dtype.itemsize
    known = itemsize is not None and found.size is not None
    return replace(found, nbytes=(found.size or 0) * (itemsize or 0)) if known else found


def _array_fingerprint(array: object) -> object:
    # The name is a hash of the graph. Finding unknown lengths replaces the chunks and keeps it.
    return _stored(array, "_Array__name"), id(_stored(array, "_Array__chunks"))


def _expression(frame: object) -> Any:
    return instance_dict(frame)["_expr"]


def _describe_frame(frame: object, thorough: bool) -> Descriptor:
    expression = _expression(frame)
    found = _lazy(frame, expression._meta)
    if thorough and all(map(_keeps_partitions, expression.walk())):
        return replace(
            found, facts=(*found.facts, Fact("partitions", f"{expression.npartitions:,}"))
        )
    return found


def _keeps_partitions(expression: object) -> bool:
    """Whether a step counts its partitions by arithmetic. A sort, for one, computes to do so."""
    bases = {base.__name__ for base in mro_of(type(expression))}
    return bool(bases & {"Blockwise", "FromGraph"}) and not bases & _READS_FILES


ADAPTERS: dict[type | str, Adapter] = {
    "dask.array.core:Array": Adapter("dask", _describe_array, _array_fingerprint, no_extents),
    "dask.dataframe.dask_expr._collection:FrameBase": Adapter(
        "dask", _describe_frame, lambda frame: _expression(frame)._name, no_extents
    ),
}
