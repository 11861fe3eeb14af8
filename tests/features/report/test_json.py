"""The JSON format: exact, repeatable, published, and safe to load."""

import copy
import functools
import gc
import json
import operator
import runpy
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import arraylens
from arraylens.core.errors import InputError
from arraylens.features.report.files import FORMATS, disk
from tests.features.report import samples
from tests.support.versions import needs

ROOT = Path(__file__).parents[3]
SAMPLE = Path(__file__).with_name("format1.json")
SCHEMA = (ROOT / "docs" / "report.schema.json").read_text("utf-8")
VALIDATOR = jsonschema.Draft202012Validator(json.loads(SCHEMA))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.json"


def strictly(path):
    def exact(digits):
        assert abs(int(digits)) < 2**53
        return int(digits)

    return json.loads(path.read_bytes(), parse_constant=pytest.fail, parse_int=exact)


@pytest.mark.parametrize("asked", [False, True])
@pytest.mark.parametrize("make", [samples.ordinary, samples.awkward, dict])
def test_a_report_is_strict_valid_and_loads_equal(make, asked, path):
    ns = {name: value for name, value in make().items() if not (asked and name == "vast")}
    report = arraylens.report(ns, values=asked, statistics=asked)
    report.save(path)
    VALIDATOR.validate(strictly(path))
    assert arraylens.load_report(path) == report
    VALIDATOR.validate(report.to_dict())
    path.write_text(json.dumps(report.to_dict(), allow_nan=False))
    assert arraylens.load_report(path) == report


def test_long_integers_load_exactly(path):
    length = 2**53 + 1
    ns = {"shape": torch.empty(length, 2, device="meta"), "long": range(2**62 + 1)}
    arraylens.report(ns).save(path)
    loaded = arraylens.load_report(path).variables
    assert (loaded["shape"].shape, loaded["shape"].nbytes) == ((length, 2), length * 8)
    assert loaded["long"].length == 2**62 + 1


def test_names_that_look_like_json_load_as_names(path):
    names = ["1" * 20, "[" * 150, '\\"[' * 50, "\\", f'"shape": ["{"1" * 20}"]']
    report = arraylens.report({"shape": dict.fromkeys(names, np.zeros(1)), "n": range(10**30)})
    report.save(path)
    assert arraylens.load_report(path) == report


@pytest.mark.parametrize("suffix", FORMATS)
def test_two_runs_give_the_same_bytes(suffix):
    first, second = samples.ordinary(), dict(reversed(samples.ordinary().items()))
    assert FORMATS[suffix](arraylens.report(first)) == FORMATS[suffix](arraylens.report(second))


@needs("msgspec", "0.23", "an older one writes the same schema in another order")
def test_the_published_schema_is_current():
    assert runpy.run_path(str(ROOT / "scripts" / "generate_schema.py"))["schema"]() == SCHEMA


def test_the_published_schema_has_teeth():
    VALIDATOR.check_schema(VALIDATOR.schema)
    data = strictly(SAMPLE)
    assert VALIDATOR.is_valid(data)
    data["variables"]["base"]["nbytes"] = "many"
    assert not VALIDATOR.is_valid(data)


def test_format_1_always_opens(tmp_path):
    report = arraylens.load_report(SAMPLE)
    assert report.variables["vast"].shape == (2**53 + 1,)
    assert report.variables["turned"].strides == (4, 16, 48)
    assert report.variables["tiny"].findings[0].code == "holds-large-buffer"
    assert report.variables["rate"].preview == "0.25"
    assert [column.descriptor.dtype.name for column in report.members["df"]][1] == "float32"
    assert report.members["model"][2].members[0].members[0].path == "model[2][0].weight"
    for suffix in FORMATS:
        report.save(tmp_path / f"again{suffix}")
    assert not arraylens.diff(SAMPLE, tmp_path / "again.json")


def reindented(text, **style):
    return json.dumps(json.loads(text), **style).encode()


RESAVED = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "tabs and sorted keys": lambda text: reindented(text, indent="\t", sort_keys=True),
    "one line": lambda text: reindented(text, separators=",:"),
    "a later field": lambda text: text.replace('"kind":', '"later": [1], "kind":').encode(),
}


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
def test_a_report_that_was_saved_again_loads_the_same(resave, path):
    report = arraylens.report(samples.awkward())
    report.save(path)
    path.write_bytes(resave(path.read_text("utf-8")))
    assert arraylens.load_report(path) == report


def with_fields(**fields):
    return lambda data: json.dumps(json.loads(data) | fields).encode()


BAD = {
    "it is empty": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "not valid JSON at line 3": lambda data: data.replace(b'  "format_version"', b"<<<<<<< HEAD"),
    "it is not JSON": lambda data: b"<!doctype html>",
    "not UTF-8 text": lambda data: b"\x80\x04\x95cos\nsystem\n",
    "not an arraylens report": lambda data: b'{"name": "package"}',
    "is not an arraylens": lambda data: b"[1, 2]",
    "it is a notebook": lambda data: b'{"cells": [], "nbformat": 4}',
    "format 2, which is newer": with_fields(format_version=2, variables=None),
    "there is no format 'one'": with_fields(format_version="one"),
    r"damaged report: Expected `object`, got `array` - at `\$.variables`": with_fields(
        variables=[]
    ),
    "it has NaN": with_fields(extra=float("nan")),
    "nests too deeply, past 100": with_fields(extra=json.loads("[" * 101 + "]" * 101)),
    "nests too deeply": lambda data: b"[" * 1_000_000,
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(cause, path):
    path.write_bytes(BAD[cause](SAMPLE.read_bytes()))
    with pytest.raises(InputError, match=cause) as raised:
        arraylens.load_report(path)
    assert str(raised.value).startswith(f"Cannot read {path}: ")
    assert "\n" not in str(raised.value)


def test_missing_and_oversized_files_are_refused(path):
    with pytest.raises(InputError, match=r"report\.json: no such file"):
        arraylens.load_report(path)
    with path.open("wb") as file:
        file.truncate(disk.MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit of 256 MiB"):
        arraylens.load_report(path)


def test_a_report_that_could_not_be_loaded_is_not_saved(path, monkeypatch):
    monkeypatch.setattr(disk, "MAX_BYTES", 100)
    with pytest.raises(InputError, match=r"Cannot write .* larger than the limit"):
        arraylens.report({"x": np.zeros(1)}).save(path)
    assert not path.exists()


@functools.cache
def sample_places():
    def places(node, route):
        inner = (
            node.items() if type(node) is dict else enumerate(node if type(node) is list else ())
        )
        for key, item in inner:
            yield (*route, key)
            yield from places(item, (*route, key))

    return strictly(SAMPLE), list(places(strictly(SAMPLE), ()))


@given(
    st.data(), st.sampled_from([None, -1, 0, 0.5, 10**30, "", "x", "\x1b[2J", [], [1], {}, True])
)
def test_a_damaged_report_is_refused_or_else_can_be_compared(tmp_path_factory, data, damage):
    sample, places = sample_places()
    *route, key = data.draw(st.sampled_from(places))
    damaged = copy.deepcopy(sample)
    functools.reduce(operator.getitem, route, damaged)[key] = damage
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_text(json.dumps(damaged))
    try:
        shown = repr(arraylens.diff(SAMPLE, path))
    except InputError as error:
        shown = str(error)
        assert "damaged.json" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize("switch", [gc.disable, gc.enable])
def test_the_collector_is_left_as_it_was(switch, path):
    switch()
    before = gc.isenabled()
    arraylens.report({"x": 1}).save(path)
    with pytest.raises(InputError):
        arraylens.diff(path, path.with_name("absent.json"))
    after = gc.isenabled()
    gc.enable()
    assert after == before
