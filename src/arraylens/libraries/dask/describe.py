"""Dask's arrays and frames, from the empty example that each one carries. Nothing is computed.

Their memory is unknown: it is in a graph, or on other machines.
"""

import gc
import math

from dask.base import DaskMethodsMixin
from msgspec.structs import replace

from arraylens.core.descriptor import PIVOTED, Descriptor
from arraylens.core.document import Fact
from arraylens.core.extent import Link, Referents
from arraylens.core.text import count_text, tuple_text
from arraylens.libraries.common.adapter import Adapter, no_extents
from arraylens.libraries.common.introspect import mro_of, type_name
from arraylens.libraries.dask.internals import (
    FRAME_CLASS,
    array_name,
    chunks_of,
    expression_of,
    frame_name,
    meta_of,
)
from arraylens.libraries.registry import adapter_for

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
    chunks = chunks_of(array)
    shape = tuple(_known(sum(axis)) for axis in chunks)
    count = count_text(math.prod(map(len, chunks)), "chunk")
    largest = tuple_text(_known(max(axis)) for axis in chunks)
    found = replace(
        _lazy(array, meta_of(array)),
        kind="array",
        shape=shape,
        facts=(Fact("chunks", f"{count} of up to {largest}"),),
    )
    itemsize = found.dtype and found.dtype.itemsize
    known = itemsize is not None and found.size is not None
    return replace(found, nbytes=(found.size or 0) * (itemsize or 0)) if known else found


def _array_fingerprint(array: object) -> object:
    # The name is a hash of the graph. Finding unknown lengths replaces the chunks and keeps it.
    return array_name(array), id(chunks_of(array))


def _describe_frame(frame: object, thorough: bool) -> Descriptor:
    expression = expression_of(frame)
    found = _lazy(frame, meta_of(expression))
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
    FRAME_CLASS: Adapter("dask", _describe_frame, frame_name, no_extents),
}


def _graph_links(collection: object) -> list[Link]:
    return [(None, referent) for referent in gc.get_referents(collection)]


REFERENTS: Referents = {DaskMethodsMixin: _graph_links}
