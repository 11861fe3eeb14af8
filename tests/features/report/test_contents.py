"""What a report holds, and what it keeps out."""

import dataclasses
import platform
import weakref

import dask
import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch

import arraylens
from arraylens.core.descriptor import Descriptor
from arraylens.core.errors import InputError
from arraylens.features.report.files import FORMATS
from arraylens.features.report.members import MAX_DEPTH, MAX_ITEMS
from arraylens.features.report.records import flatten
from tests.features.report import samples


def paths(report, name):
    return [member.path for member in flatten(report.members.get(name, ()))]


def test_variables_are_described_as_describe_does():
    ns = samples.ordinary()
    report = arraylens.report(ns)
    assert list(report.variables) == sorted(ns.keys() - {"np"})
    for name in ("tiny", "turned", "df", "model"):
        assert report.variables[name] == arraylens.describe(ns[name], name=name)
    assert report.variables["tiny"].findings[0].fix == "tiny = tiny.copy()"


def test_modules_and_functions_are_listed_on_request():
    ns = {"np": np, "f": len, "x": 1, "_hidden": 2}
    assert list(arraylens.report(ns).variables) == ["x"]
    assert list(arraylens.report(ns, everything=True).variables) == ["f", "np", "x"]


def test_a_selection_takes_names_and_paths():
    ns = samples.ordinary()
    report = arraylens.report(ns, names=["rate", "batch['image']", "np"])
    assert list(report.variables) == ["batch['image']", "np", "rate"]
    assert list(arraylens.report(ns, names="rate").variables) == ["rate"]
    with pytest.raises(InputError, match="Did you mean 'model'"):
        arraylens.report(ns, names=["modle"])


def test_library_versions_are_recorded():
    found = arraylens.report({"pytest": pytest}).libraries
    assert found["python"] == platform.python_version()
    for module in (arraylens, np, pd, torch, pytest):
        assert found[module.__name__] == module.__version__


def test_a_model_is_listed_down_to_each_parameter_by_paths_that_evaluate():
    ns = {"model": samples.model()}
    members = list(flatten(arraylens.report(ns).members["model"]))
    leaves = {id(eval(m.path, ns)) for m in members if not m.members}
    assert leaves == set(map(id, ns["model"].state_dict(keep_vars=True).values()))


@pytest.mark.parametrize("library", [pd, pl])
def test_every_column_of_a_wide_frame_is_listed(library):
    frame = library.DataFrame({f"c{i}": np.zeros(3, "f4" if i % 2 else "i2") for i in range(300)})
    columns = arraylens.report({"df": frame}).members["df"]
    assert [column.descriptor.dtype.name for column in columns] == ["int16", "float32"] * 150


def test_columns_agree_with_their_series():
    frame = samples.frame().assign(n=pd.array([1] * 5, "Int8"), c=pd.Categorical(list("ababa")))
    frame = pd.concat([frame, pd.DataFrame(np.zeros((5, 3))), frame], axis=1)
    for column in arraylens.report({"df": frame}).members["df"]:
        ours, theirs = column.descriptor, arraylens.describe(eval(column.path, {"df": frame}))
        assert (ours.dtype, ours.shape, ours.nbytes) == (theirs.dtype, theirs.shape, theirs.nbytes)


def test_a_large_state_dict_is_listed_in_full():
    state = torch.nn.Sequential(*[torch.nn.Linear(1, 1) for _ in range(MAX_ITEMS)]).state_dict()
    assert paths(arraylens.report({"s": state}), "s") == [f"s[{key!r}]" for key in state]


def test_cycles_and_deep_or_repeated_nesting_end():
    cycle = [np.zeros(1)]
    cycle.append(cycle)
    deep = doubled = np.zeros(1)
    for _ in range(200):
        deep, doubled = {"in": deep}, {"a": doubled, "b": doubled}
    report = arraylens.report({"cycle": cycle, "deep": deep, "doubled": doubled})
    assert paths(report, "cycle") == ["cycle[0]", "cycle[1]"]
    assert len(paths(report, "deep")) == MAX_DEPTH
    assert len(paths(report, "doubled")) == 2 * MAX_DEPTH


def test_a_report_keeps_no_value_alive():
    array = np.zeros(3)
    alive = weakref.ref(array)
    report = arraylens.report({"held": {"a": array}}, values=True, statistics=True)
    del array
    assert alive() is None
    assert paths(report, "held") == ["held['a']"]


@dataclasses.dataclass
class Settings:
    token: str
    weights: object


class Holder:
    def __init__(self, cache):
        self.cache = cache


class Failing:
    def __descriptor__(self):
        raise ValueError(f"SECRET in {object()}")


class Telling:
    def __descriptor__(self):
        return Descriptor("object", "Telling", preview="SECRET")


def secrets():
    table = {f"SECRET{i}": np.full(2, 424242) for i in range(MAX_ITEMS + 1)}
    return {
        "text": "SECRET",
        "raw": b"SECRET",
        "number": 424242,
        "real": np.float64(424242),
        "tensor": torch.tensor(424242),
        "array": np.array(["SECRET"]),
        "vocabulary": {"SECRET": 424242},
        "records": [{"SECRET": "SECRET"}],
        "members": {"SECRET"},
        "mixed": {"image": np.zeros(2), "SECRET": "SECRET"},
        "lookup": table,
        "nested": {"table": table},
        "opaque": Holder({"SECRET": np.zeros(1000)}),
        "settings": Settings("SECRET", np.zeros(2)),
        "categories": pd.Series(["SECRET"], index=["SECRET"], dtype="category"),
        "enum": pl.Series(["SECRET"], dtype=pl.Enum(["SECRET"])),
        "failing": Failing(),
        "telling": Telling(),
    }


@pytest.mark.parametrize("suffix", FORMATS)
def test_no_format_holds_contents_unasked(suffix, tmp_path):
    path = tmp_path / f"report{suffix}"
    arraylens.report(secrets()).save(path)
    text = path.read_text("utf-8")
    assert "mixed" in text
    assert "SECRET" not in text
    assert "424242" not in text


def test_not_even_the_length_of_a_string_is_held():
    assert arraylens.report({"s": "short"}) == arraylens.report({"s": "rather longer"})


def test_one_bad_value_costs_one_row():
    report = arraylens.report({"bad": Failing(), "good": np.zeros(2)})
    assert report.variables["bad"].error == "ValueError"
    assert report.variables["good"].shape == (2,)


@pytest.mark.parametrize("suffix", FORMATS)
def test_values_are_held_on_request(suffix, tmp_path):
    path = tmp_path / f"report{suffix}"
    ns = {"config": {"name": "SECRET"}, "number": 424242}
    arraylens.report(ns, values=True).save(path)
    assert "SECRET" in path.read_text("utf-8")
    assert "424242" in path.read_text("utf-8")


def test_an_error_has_its_message_on_request_but_never_an_address():
    error = arraylens.report({"bad": Failing()}, values=True).variables["bad"].error
    assert error == "ValueError: SECRET in <object object>"


def test_the_memory_map_is_that_of_memory():
    ns = samples.ordinary()
    expected = arraylens.memory(ns)
    assert arraylens.report(ns).memory == expected
    assert ("base", "tiny") in [buffer.holders for buffer in expected.buffers]


def test_a_selection_maps_only_its_own_variables_and_promises_nothing():
    found = arraylens.report(samples.ordinary(), names=["tiny", "batch['image']"]).memory
    assert [buffer.holders for buffer in found.buffers] == [("tiny",), ("batch['image']",)]
    assert not any(holder.certain for holder in found.holders)


def test_the_map_withholds_private_keys_and_keeps_its_totals():
    matrix = np.zeros((500, 2))
    ns = {
        "rows": {f"SECRET{i}": row for i, row in enumerate(matrix)},
        "table": {frozenset([i]): np.zeros(1) for i in range(150)},
        "holder": Holder({"SECRET": np.zeros(2000)}),
    }
    found = arraylens.report(ns).memory
    holders = [buffer.holders for buffer in found.buffers]
    assert holders == [("holder.cache[…]",), ("rows[…]",), *[("table[…]",)] * (MAX_ITEMS - 2)]
    assert found.devices[0].held == 16_000 + 8_000 + 150 * 8
    assert found.left_out[0].message == "The totals include 52 more buffers in large containers."


def stepped(parameters):
    optimizer = torch.optim.SGD(parameters := list(parameters), momentum=0.9)
    sum(parameter.sum() for parameter in parameters).backward()
    optimizer.step()
    return optimizer


def test_optimiser_state_is_named_by_its_parameter_but_compared_by_position():
    net = torch.nn.Linear(2, 1)
    ns = {"net": net, "opt": stepped(net.parameters())}
    report, path = arraylens.report(ns, statistics=True), "opt.state[net.bias]['momentum_buffer']"
    assert paths(report, "opt")[-1] == path
    assert (report.statistics[path].mean, report.memory.buffers[-1].holders) == (1, (path,))
    assert b'"label":"net.bias"' in FORMATS[".html"](report)
    renamed = arraylens.report({"model": net, "opt": ns["opt"]})
    assert not arraylens.diff(report, renamed).changed


def test_a_private_key_does_not_name_optimiser_state():
    holder = Holder({"SECRET": torch.ones(2, requires_grad=True)})
    report = arraylens.report({"holder": holder, "opt": stepped(holder.cache.values())})
    assert b"SECRET" not in FORMATS[".json"](report)


def test_statistics_are_held_on_request_for_what_can_be_read():
    ns = {
        "x": np.array([1.0, 3.0, np.nan]),
        "df": pd.DataFrame({"id": [2**53 + 1, 0]}),
        "batch": {"z": torch.tensor([1j, 1j])},
        "losses": [0.5, 1.5],
        "lazy": da.from_delayed(dask.delayed(pytest.fail)(), (2,), float),
        "meta": torch.empty(2, device="meta"),
    }
    assert arraylens.report(ns).statistics == {}
    report = arraylens.report(ns, statistics=True)
    found = report.statistics
    assert list(found) == ["batch['z']", "df['id']", "losses", "x"]
    assert (found["x"].mean, found["x"].nan_count, found["losses"].max) == (2.0, 1, 1.5)
    assert (found["df['id']"].max, found["batch['z']"].mean) == (str(2**53 + 1), "1j")
    assert report.to_pandas().set_index("name").loc["x", "std"] == 1.0
    assert "| x | 1 | 3 | 2 | 1 | 1 | 0 | 0 | 0 |" in FORMATS[".md"](report).decode()


def test_members_have_findings_but_a_field_is_not_blamed_for_its_array():
    view, swapped = np.zeros(2**18)[:1], np.zeros(2**18, [("a", ">i2"), ("b", "f8", 8)])
    ns = {"t": (view,), "s": swapped, "df": pd.DataFrame({"o": [object()]})}
    members = {m.path: m.descriptor.findings for m in flatten(arraylens.report(ns).trees())}
    codes = [found.code for path in ("t[0]", "s['a']", "df['o']") for found in members[path]]
    assert codes == ["holds-large-buffer", "foreign-byte-order", "object-dtype"]
    assert eval(members["t[0]"][0].fix, ns).base is None
