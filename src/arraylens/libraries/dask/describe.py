"""Dask's arrays and frames, from the empty example that each one carries. Nothing is computed.

Their memory is unknown: it is in a graph, or on other machines.
"""

import gc
import math

from dask.base import DaskMethodsMixin
from msgspec.structs import replace

from arraylens.core.allocation import Referent, ReferentTable
from arraylens.core.descriptor import PIVOTED, Descriptor
from arraylens.core.document import Fact
from arraylens.core.text import count_text, tuple_text
from arraylens.libraries.common.adapter import Adapter, no_allocations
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
    descriptor = adapter_for(type(example)).describe(example, False)
    return Descriptor(
        descriptor.kind,
        type_name(value),
        "dask",
        descriptor.dtype,
        descriptor.shape and (None, *descriptor.shape[1:]),
        descriptor.device,
        flags=("lazy",),
        facts=(PIVOTED,) if PIVOTED in descriptor.facts else (),
        length=descriptor.length,
        columns=descriptor.columns,
        totals=tuple(replace(total, nbytes=None) for total in descriptor.totals),
    )


def _known(length: float) -> int | None:
    return None if math.isnan(length) else int(length)


def _describe_array(array: object, thorough: bool) -> Descriptor:
    chunks = chunks_of(array)
    shape = tuple(_known(sum(axis)) for axis in chunks)
    count = count_text(math.prod(map(len, chunks)), "chunk")
    largest = tuple_text(_known(max(axis)) for axis in chunks)
    descriptor = replace(
        _lazy(array, meta_of(array)),
        kind="array",
        shape=shape,
        facts=(Fact("chunks", f"{count} of up to {largest}"),),
    )
    itemsize = descriptor.dtype and descriptor.dtype.itemsize
    known = itemsize is not None and descriptor.size is not None
    return (
        replace(descriptor, nbytes=(descriptor.size or 0) * (itemsize or 0))
        if known
        else descriptor
    )


def _array_fingerprint(array: object) -> object:
    # The name is a hash of the graph. Finding unknown lengths replaces the chunks and keeps it.
    return array_name(array), id(chunks_of(array))


def _describe_frame(frame: object, thorough: bool) -> Descriptor:
    expression = expression_of(frame)
    descriptor = _lazy(frame, meta_of(expression))
    if thorough and all(map(_keeps_partitions, expression.walk())):
        return replace(
            descriptor, facts=(*descriptor.facts, Fact("partitions", f"{expression.npartitions:,}"))
        )
    return descriptor


def _keeps_partitions(expression: object) -> bool:
    """Whether a step counts its partitions by arithmetic. A sort, for one, computes to do so."""
    bases = {base.__name__ for base in mro_of(type(expression))}
    return bool(bases & {"Blockwise", "FromGraph"}) and not bases & _READS_FILES


ADAPTERS: dict[type | str, Adapter] = {
    "dask.array.core:Array": Adapter("dask", _describe_array, _array_fingerprint, no_allocations),
    FRAME_CLASS: Adapter("dask", _describe_frame, frame_name, no_allocations),
}


def _graph_referents(collection: object) -> list[Referent]:
    return [(None, referent) for referent in gc.get_referents(collection)]


REFERENTS: ReferentTable = {DaskMethodsMixin: _graph_referents}
