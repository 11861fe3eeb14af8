"""Each library's private names lie in one file, and give what its public API does.

test_pandas.py does the same for pandas.
"""

import ast
import collections
import re
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
import xarray as xr

from arraylens import libraries
from arraylens.libraries.dask import internals as in_dask
from arraylens.libraries.jax import internals as in_jax
from arraylens.libraries.polars import internals as in_polars
from arraylens.libraries.torch import internals as in_torch
from arraylens.libraries.xarray import internals as in_xarray

FOLDER = Path(libraries.__file__).parent
PRIVATE = re.compile(r"_(?!replace$|fields_?$|getframe$)[A-Za-z]\w*")


def private_names(node):
    match node:
        case ast.Attribute(base, name) if ast.unparse(base) != "self":
            yield name
        case ast.ImportFrom(module) if not module.startswith("arraylens"):
            yield from module.split(".")
        case ast.Subscript(_, ast.Constant(str(key))):
            yield key
        case ast.Call(ast.Attribute(_, "get") | ast.Name("_stored"), arguments):
            yield from (one.value for one in arguments if isinstance(one, ast.Constant))


def test_a_library_has_private_names_in_one_file_at_most():
    files = collections.defaultdict(set)
    for path in FOLDER.glob("*/**/*.py"):
        name = path.relative_to(FOLDER).parts[0]
        nodes = ast.walk(ast.parse(path.read_text("utf-8")))
        uses = any(PRIVATE.fullmatch(str(one)) for node in nodes for one in private_names(node))
        # An allow-list has to name what it allows.
        if uses and name not in ("common", "builtins") and path.name != "effects.py":
            files[name].add(path.name)
    assert files["torch"] == {"internals.py"}
    assert {name: found for name, found in files.items() if len(found) > 1} == {}


@pytest.mark.parametrize("name", in_torch._PATHS)
def test_each_of_torchs_names_is_there(name):
    assert getattr(in_torch, name) is not None


def test_torch():
    base = torch.ones(4, 3)
    view, sparse = base[1:], base.to_sparse()
    assert in_torch.storage_address(view) == view.untyped_storage().data_ptr()
    assert in_torch.base_of(view) is base
    storages = (tensor.untyped_storage() for tensor in (base, view, base.clone()))
    first, same, other = map(in_torch.storage_id, list(storages))
    assert first == same != other
    before = in_torch.version_of(base)
    view.add_(1)
    assert in_torch.version_of(base) == getattr(base, in_torch.VERSION) == before + 1
    assert in_torch.stored_entries(sparse) == len(sparse.values())
    assert in_torch.coo_indices(sparse).equal(sparse.indices())
    assert in_torch.coo_values(sparse).equal(sparse.values())
    assert [in_torch.has_storage(tensor) for tensor in (base, sparse)] == [True, False]
    with torch.autocast("cpu"):
        assert in_torch.is_any_autocast_enabled()
    assert not in_torch.is_any_autocast_enabled()


def test_torchs_modules():
    net = torch.nn.Sequential(norm := torch.nn.BatchNorm1d(2))
    assert vars(net)[in_torch.MODULES] == dict(net.named_children())
    assert [*vars(norm)[in_torch.PARAMETERS]] == [*dict(norm.named_parameters())]
    assert [*vars(norm)[in_torch.BUFFERS]] == [*dict(norm.named_buffers())]


def test_xarray():
    array = xr.DataArray(np.ones((2, 3)), {"t": [1, 2]}, ("t", "y"), "v", {"unit": "m"})
    dataset, variable = array.to_dataset(), in_xarray.variable_of(array)
    assert variable is array.variable
    assert in_xarray.wrapped_data(variable) is array.data
    assert (in_xarray.dims_of(variable), in_xarray.attrs_of(variable)) == (array.dims, array.attrs)
    assert [*in_xarray.coords_of(array)] == [*in_xarray.coord_names_of(dataset)] == [*array.coords]
    assert [*in_xarray.variables_of(dataset)] == [*dataset.variables]
    assert in_xarray.coordinate(array, "t").identical(array["t"])
    assert in_xarray.data_array(dataset, "v").identical(dataset["v"])
    tree = xr.DataTree.from_dict({"/": dataset, "/child": xr.Dataset()})
    assert {*in_xarray.tree_members(tree)} == {*tree.variables, *tree.children}


def test_polars():
    frame = pl.DataFrame({"a": [1, 2]}).with_columns(b=pl.lit(5))
    native = in_polars.native_frame(frame)
    assert in_polars.wrap_frame(native).equals(frame)
    assert in_polars.wrap_series(in_polars.native_series(frame["a"])).equals(frame["a"])
    assert [layout == "scalar" for layout in in_polars.column_layouts(native)] == [False, True]


def test_dask():
    array, frame = da.ones((4, 6), chunks=2), dd.from_pandas(pd.DataFrame({"a": [1]}), 1)
    assert (in_dask.chunks_of(array), in_dask.array_name(array)) == (array.chunks, array.name)
    assert in_dask.meta_of(array).dtype == array.dtype
    assert in_dask.expression_of(frame) is frame.expr
    assert in_dask.meta_of(frame.expr).dtypes.equals(frame.dtypes)
    assert in_dask.frame_name(frame) != in_dask.frame_name(frame + 1)


def test_jax():
    array, keys = jnp.ones(4), jax.random.key(0)
    assert len(in_jax.local_shards(array)) == len(array.addressable_shards)
    assert (in_jax.key_bits(keys) == jax.random.key_data(keys)).all()
    assert in_jax.has_started()
