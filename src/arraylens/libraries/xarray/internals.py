"""Every use of xarray's private layout. The public ways may run a subclass's code."""

from collections.abc import Callable
from typing import Any

import xarray as xr
from xarray.core import extension_array, indexing

__all__ = ["extension_array", "indexing"]


def _slot(name: str) -> Callable[[object], Any]:
    return lambda value: object.__getattribute__(value, name)


wrapped_data, dims_of, attrs_of = _slot("_data"), _slot("_dims"), _slot("_attrs")
variable_of, coords_of = _slot("_variable"), _slot("_coords")
variables_of, coord_names_of = _slot("_variables"), _slot("_coord_names")
_TREE_STORES = tuple(map(_slot, ("_data_variables", "_node_coord_variables", "_children")))


def tree_members(node: object) -> dict[Any, Any]:
    """The variables, coordinates and children of one node of a DataTree."""
    return {name: part for store in _TREE_STORES for name, part in store(node).items()}


def coordinate(array: Any, name: object) -> Any:
    """`array[name]`, for one of a DataArray's coordinates."""
    return xr.DataArray._getitem_coord(array, name)


def data_array(dataset: Any, name: object) -> Any:
    """`dataset[name]`."""
    return xr.Dataset._construct_dataarray(dataset, name)
