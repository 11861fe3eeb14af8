"""xarray's labelled arrays and datasets, described by the arrays inside them. Nothing is loaded."""

import itertools
import math
from collections.abc import Iterable
from typing import Any

import xarray as xr
from msgspec.structs import replace
from xarray.backends import scipy_

from arraylens.core.allocation import Allocation, Referent, ReferentTable, held_bytes
from arraylens.core.descriptor import Descriptor
from arraylens.core.document import Fact
from arraylens.core.path import Step, is_literal
from arraylens.core.text import clip
from arraylens.libraries.common import sample_members
from arraylens.libraries.common.adapter import Adapter, Tree, listed_tree
from arraylens.libraries.common.introspect import is_a, type_name
from arraylens.libraries.common.labels import label_text
from arraylens.libraries.common.presence import missing_bytes, missing_bytes_in
from arraylens.libraries.common.totals import describe_container
from arraylens.libraries.numpy.dtypes import from_native
from arraylens.libraries.registry import adapter_for
from arraylens.libraries.xarray.internals import (
    attrs_of,
    coord_names_of,
    coordinate,
    coords_of,
    data_array,
    dims_of,
    extension_array,
    indexing,
    tree_members,
    variable_of,
    variables_of,
    wrapped_data,
)

_WRAPPERS = (
    indexing.MemoryCachedArray,
    indexing.CopyOnWriteArray,
    indexing.NumpyIndexingAdapter,
    indexing.PandasIndexingAdapter,
    extension_array.PandasExtensionArray,
)


def data_of(value: object) -> Any:
    """The data inside a DataArray or Variable: an array, an index, or a reader of a file."""
    data = wrapped_data(_variables(value)[0])
    while is_a(data, _WRAPPERS):
        data = data.array
    return data


def _variables(value: object) -> list[object]:
    """A Variable alone, or a DataArray's own and then its coordinates."""
    if is_a(value, xr.DataArray):
        return [variable_of(value), *coords_of(value).values()]
    return [value]


def _allocations(value: object) -> list[Allocation]:
    parts = map(data_of, _variables(value))
    return [
        allocation
        for part in parts
        for allocation in sample_members.allocations(part, adapter_for(type(part)))
    ]


def _missing_bytes(value: object) -> str | None:
    parts = map(data_of, _variables(value))
    # Checking a variable that is still in its file may open that file, so it waits for a read.
    return missing_bytes_in(part for part in parts if not is_a(part, indexing.ExplicitlyIndexed))


def _missing_file_bytes(reader: Any) -> str | None:
    """Why a variable that is still in its file cannot be read. SciPy's backend maps that file."""
    while is_a(reader, indexing.ExplicitlyIndexedNDArrayMixin):
        reader = getattr(reader, "array", None)
    is_scipy = is_a(reader, scipy_.ScipyArrayWrapper)
    return missing_bytes(reader.get_variable().data) if is_scipy else None


def _fingerprint(value: object) -> object:
    coordinates = coords_of(value) if is_a(value, xr.DataArray) else ()
    marks: list[object] = [_names(coordinates)]
    for variable in _variables(value):
        data = data_of(variable)
        marks += _names(dims_of(variable)), adapter_for(type(data)).fingerprint_of(data)
    return marks


def _names(labels: Iterable[object]) -> str:
    return clip(", ".join(map(label_text, itertools.islice(labels, 100))), 200)


def _describe_array(value: object, thorough: bool) -> Descriptor:
    variable, data = _variables(value)[0], data_of(value)
    descriptor = adapter_for(type(data)).describe(data, False)
    if is_a(wrapper := wrapped_data(variable), indexing.PandasIndexingAdapter):
        # The index may be stored in a wider type than the one that the variable presents.
        descriptor = _presented(wrapper, descriptor)
    facts = [Fact("dims", _names(dims_of(variable)))]
    if is_a(value, xr.DataArray):
        facts.append(Fact("coords", _names(coords_of(value))))
    coordinates = (_describe_array(part, False) for part in _variables(value)[1:])
    return replace(
        descriptor,
        kind="array",
        type_name=type_name(value),
        library="xarray",
        held_bytes=None if descriptor.held_bytes is None else held_bytes(_allocations(value)),
        index_bytes=sum(part.nbytes or 0 for part in coordinates),
        facts=(*(fact for fact in facts if fact.text), *descriptor.facts),
    )


def _presented(wrapper: Any, stored: Descriptor) -> Descriptor:
    native = wrapper.dtype
    dtype = adapter_for(type(native)).describe(native, False).dtype
    if dtype == stored.dtype:
        return stored
    nbytes = dtype and dtype.itemsize and dtype.itemsize * (stored.size or 0)
    return replace(stored, dtype=dtype, nbytes=nbytes, strides=None, offset=None, order=None)


def _describe_unread(reader: Any, thorough: bool) -> Descriptor:
    shape, native = tuple(map(int, reader.shape)), reader.dtype
    nbytes = math.prod(shape) * native.itemsize
    dtype = from_native(native)
    return Descriptor(
        "array", type_name(reader), "xarray", dtype, shape, None, nbytes, 0, flags=("lazy",)
    )


def _coordinates(array: Any) -> list[tuple[Step, object]]:
    names = filter(_is_key, coords_of(array))
    return [(Step("item", name), coordinate(array, name)) for name in names]


def _is_key(name: object) -> bool:
    return type(name) is str and is_literal(name)


def _members(dataset: object, limit: int) -> tuple[list[Any], bool]:
    variables = variables_of(dataset)
    most = max(limit, sample_members.MAX_MEMBERS)
    return list(itertools.islice(variables.values(), most)), len(variables) <= most


def _dataset_facts(dataset: object) -> tuple[Fact, ...]:
    sizes = (f"{label_text(dim)}: {n:,}" for dim, n in dims_of(dataset).items())
    coordinates = coord_names_of(dataset)
    facts = (
        Fact("dims", _names(sizes)),
        Fact("coords", _names(n for n in variables_of(dataset) if n in coordinates)),
    )
    return tuple(fact for fact in facts if fact.text)


def _describe_dataset(dataset: object, thorough: bool) -> Descriptor:
    length, facts = len(variables_of(dataset)), _dataset_facts(dataset)
    return describe_container(dataset, thorough, "mapping", length=length, facts=facts)


def _keys(dataset: object) -> list[str]:
    return list(filter(_is_key, variables_of(dataset)))


def _variable_at(dataset: Any, step: Step) -> object:
    if step.kind not in ("item", "attribute") or step.key not in _keys(dataset):
        raise LookupError
    if step.kind == "attribute" and hasattr(xr.Dataset, str(step.key)):
        raise LookupError
    return data_array(dataset, step.key)


def _dataset_children(dataset: object, start: int, stop: int) -> list[tuple[Step, object]]:
    steps = (Step("item", name) for name in _keys(dataset)[start:stop])
    return [(step, _variable_at(dataset, step)) for step in steps]


def _describe_node(node: object, thorough: bool) -> Descriptor:
    return describe_container(node, thorough, "mapping", length=len(tree_members(node)))


def _node_members(node: object, limit: int) -> tuple[list[Any], bool]:
    parts = list(tree_members(node).values())
    return parts[:limit], len(parts) <= limit


def _node_children(node: Any) -> list[tuple[Step, object]]:
    names = filter(_is_key, tree_members(node))
    return [(Step("item", name), xr.DataTree.get(node, str(name))) for name in names]


ADAPTERS: dict[type | str, Adapter] = {
    xr.Variable: Adapter(
        "xarray", _describe_array, _fingerprint, _allocations, missing_bytes=_missing_bytes
    ),
    xr.DataArray: Adapter(
        "xarray",
        _describe_array,
        _fingerprint,
        _allocations,
        tree=listed_tree(_coordinates),
        advice={"compact": "{}.copy()"},
        missing_bytes=_missing_bytes,
    ),
    xr.Dataset: Adapter(
        "xarray",
        _describe_dataset,
        _dataset_facts,
        members=_members,
        tree=Tree(lambda dataset: len(_keys(dataset)), _dataset_children, _variable_at),
    ),
    "xarray:DataTree": Adapter(
        "xarray", _describe_node, members=_node_members, tree=listed_tree(_node_children)
    ),
    indexing.ExplicitlyIndexed: Adapter(
        "xarray", _describe_unread, missing_bytes=_missing_file_bytes
    ),
}


def _variable_referents(variable: object) -> list[Referent]:
    return [(None, attrs_of(variable))]


REFERENTS: ReferentTable = {
    xr.Variable: _variable_referents,
    xr.DataArray: lambda array: _variable_referents(variable_of(array)),
}
