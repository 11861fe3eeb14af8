"""xarray and Dask: nothing is computed until the suggested line runs, and the notes say so."""

import dask.array as da
import numpy as np
import pytest
import xarray as xr

from arraylens import conversions
from tests.features.convert.oracle import TYPES, confirm, maker, run


@pytest.mark.parametrize(
    "source",
    [
        "xr.DataArray(np.arange(6).reshape(2, 3) / 10).T",
        "xr.DataArray([1], {'t': [5]})['t']",
        "xr.DataArray(['a', 'b'])",
        "xr.Variable('a', [BIG, 2]).chunk(1)",
        "dd.from_pandas(pd.Series([1], dtype='Int64'))",
        "da.ma.masked_equal(da.arange(3), 1)",
        "dd.from_pandas(pd.DataFrame({'a': pd.array([1, None]), 'b': [0.5, 1]}), 2)",
    ],
)
def test_every_suggestion_keeps_its_word(source):
    for to in TYPES:
        confirm(maker(source), to)
    assert confirm(maker(source), "torch", dtype="float32")


@pytest.fixture
def counted():
    """A Dask array of one chunk, and the list that grows each time that it is computed."""
    computed = []

    def chunk(block):
        computed.append(block)
        return np.ma.masked_equal(block, 0)

    return da.arange(3).map_blocks(chunk, meta=np.ma.array([], int)), computed


@pytest.mark.parametrize("to", ["numpy", "torch", "pandas"])
def test_only_the_suggested_line_computes_and_it_does_so_once(counted, to):
    array, computed = counted
    found = conversions(array, to, dtype="float32")
    assert (computed, found[0].exact, found.unread) == ([], None, False)
    assert any(note.startswith("Computes every chunk") for note in found[0].notes)
    run(found[0], array)
    assert len(computed) == 1


@pytest.mark.parametrize("wrap", [lambda array: array, xr.DataArray])
def test_a_cast_that_stays_lazy_says_so(wrap):
    lazy = wrap(da.ones(3))
    (found,) = conversions(lazy, dtype="float32")
    result = run(found, lazy)
    assert (type(result), result.dtype, result.chunks) == (type(lazy), "float32", ((3,),))
    assert found.notes[-1] == "Nothing is computed yet."


def test_a_variable_in_a_file_is_checked_without_being_loaded(tmp_path):
    xr.DataArray([0.5, 0.1], name="v").to_netcdf(tmp_path / "v.nc", engine="scipy")
    with xr.open_dataarray(tmp_path / "v.nc", engine="scipy") as array:
        (found,) = conversions(array, "torch", dtype="float32")
        assert not array.variable._in_memory
    assert found.losses == ("float32 changes 1 of 2 values; the first is 0.1.",)
    assert found.steps[0].text.startswith("Loads all of it from its file.")


def test_a_dataset_becomes_one_frame_and_says_that_it_computes():
    dataset = xr.Dataset({"a": ("t", da.ones(2)), "b": ("t", [1, 2])}, {"t": [5, 6]})
    (found,) = conversions(dataset, "pandas")
    assert run(found, dataset).to_dict() == {"a": {5: 1, 6: 1}, "b": {5: 1, 6: 2}}
    assert found.notes[-1].startswith("Computes every chunk")


def test_the_panel_lists_a_source_s_own_library_for_it_alone(shell, panel):
    shell.ns.update(lazy=da.ones(3), plain=np.ones(3))
    lazy, plain = (panel.call("convert.destinations", path=path) for path in ("lazy", "plain"))
    names = [{target["name"] for target in found["targets"]} for found in (lazy, plain)]
    assert (lazy["first"], names[0] - names[1]) == ("numpy", {"dask"})
