"""Reports through the magic and the panel."""

import json
from pathlib import Path

import pytest
from IPython.core.error import UsageError

import arraylens
from arraylens.features.report.files import FORMATS

SETUP = "import numpy as np; x = np.zeros(3, 'f4'); batch = {'y': np.ones(2)}; word = 'SECRET'"


@pytest.fixture(autouse=True)
def variables(shell):
    shell.run(SETUP)


@pytest.mark.parametrize("suffix", FORMATS)
def test_the_magic_the_panel_and_the_call_give_the_same_file(suffix, shell, panel):
    said = shell.describe(f"-o 'my report{suffix}'")
    assert said == f"Saved 3 variables to my report{suffix}, with no values."
    saved = Path(f"my report{suffix}").read_bytes()
    assert saved == FORMATS[suffix](arraylens.report())
    assert saved == panel.call("report.render", suffix=suffix, scope={})["text"].encode()
    assert b"SECRET" not in saved


def test_a_selection_with_contents(shell, panel):
    said = shell.describe("word batch['y'] -o r.json --with-values --with-stats")
    assert said == "Saved 2 variables to r.json, with values and statistics."
    assert arraylens.load_report("r.json").variables["word"].preview == "'SECRET'"
    sent = panel.call("report.render", suffix=".json", scope={"names": ["word"], "values": True})
    assert [one["preview"] for one in json.loads(sent["text"])["variables"].values()] == [
        "'SECRET'"
    ]


def test_diff_shows_what_changed_since(shell):
    shell.describe("-o before.json --all")
    assert shell.describe("--diff before.json") == "No differences."
    shell.run("x = x.astype('f8'); del word")
    assert shell.describe("--diff before.json").splitlines() == [
        "name  change   before   after",
        "word  removed  str",
        "x     dtype    float32  float64",
        "x     memory   12 B     24 B",
        "1 variable changed, 1 variable removed.",
    ]
    assert "float64</td>" in shell.describe("--diff before.json", "text/html")
    assert shell.describe("x batch --diff before.json --ignore dtype") == "No differences."
    assert shell.describe("word --diff before.json").endswith("1 variable removed.")


def test_a_report_in_a_variable_is_no_difference(shell):
    shell.run("import arraylens; before = arraylens.report()")
    for _ in range(2):
        shell.run("changes = arraylens.diff(before, arraylens.report()); assert not changes")


def test_diff_keeps_to_a_saved_selection(shell):
    shell.describe("x batch['y'] -o before.json")
    assert shell.describe("--diff before.json") == "No differences."
    shell.run("batch.clear()")
    assert "batch['y']  removed" in shell.describe("--diff before.json")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("-o r.txt", r"r\.txt: its name must end in \.json"),
        ("-o absent/r.json", "folder does not exist"),
        ("wrod -o r.json", "Did you mean 'word'"),
        ("--diff absent.json", r"absent\.json: no such file"),
        ("bacth --diff r.json", "Did you mean 'batch'"),
        ("--diff r.json --ignore colour", "The kinds are added, removed"),
        ("--with-values", "goes with --output"),
    ],
)
def test_a_mistake_gets_one_line(line, cause, shell):
    shell.describe("-o r.json")
    with pytest.raises(UsageError, match=cause):
        shell.describe(line)


def test_a_report_prints_as_its_outline():
    report = arraylens.report()
    assert "x      float32[3]" in repr(report)
    assert "float32[3]</td>" in report._repr_html_()
