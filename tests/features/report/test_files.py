"""Writing files, and the formats that people read."""

import csv
import html.parser
import io
import os
import re
import stat

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import arraylens
from arraylens.core.document import Code, Fact, Facts, Heading, Table, Text
from arraylens.core.errors import InputError
from arraylens.features.report.files import FORMATS
from arraylens.render import markdown
from tests.features.report import samples

SMALL = arraylens.report({"x": np.zeros(2)})
TABLE_TAGS = ("table", "thead", "tbody", "tr", "th", "td")
GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def test_an_unknown_suffix_lists_the_valid_ones(tmp_path):
    with pytest.raises(InputError, match=r"report\.pdf: .* \.json, \.html, \.md or \.csv\.$"):
        SMALL.save(tmp_path / "report.pdf")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent/r.json", "folder does not exist"),
        ("folder.json", "is a folder"),
        ("x" * 300 + ".md", "too long"),
    ],
    ids=["absent", "folder", "long"],
)
def test_an_unwritable_path_is_named(name, cause, tmp_path):
    (tmp_path / "folder.json").mkdir()
    with pytest.raises(InputError, match=f"Cannot write .*{name}: .*{cause}"):
        SMALL.save(tmp_path / name)


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    path = tmp_path / "r.json"
    path.write_text("old")
    monkeypatch.setattr(os, "access", lambda one, mode: one != path)  # root may write anything
    with pytest.raises(InputError, match="permission denied"):
        SMALL.save(path)
    assert path.read_text() == "old"


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file_whole_and_nothing_else(error, tmp_path, monkeypatch):
    def fail(descriptor):
        raise error

    path = tmp_path / "r.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((InputError, KeyboardInterrupt)):
        SMALL.save(path)
    assert [(one, one.read_text()) for one in tmp_path.iterdir()] == [(path, "old")]


def test_saving_keeps_a_link_and_a_private_mode(tmp_path):
    target, link = tmp_path / "target.json", tmp_path / "LINK.JSON"
    target.touch(0o600)
    link.symlink_to(target)
    SMALL.save(link)
    assert link.is_symlink()
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    assert arraylens.load_report(target) == SMALL


class Parsed(html.parser.HTMLParser):
    """The tags of a page, and the text of each cell, paragraph and heading."""

    def __init__(self, page):
        super().__init__()
        self.tags, self.texts, self.inside = [], [], False
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        if tag in ("td", "th", "p", "h3", "li", "pre"):
            self.texts.append("")
            self.inside = True

    def handle_endtag(self, tag):
        self.inside &= tag == "code"

    def handle_data(self, data):
        if self.inside:
            self.texts[-1] += data


def expected_names():
    paths = [f"{owner}[{name!r}]" for owner in ("df", "keyed") for name in samples.AWKWARD]
    return {*samples.AWKWARD, *paths}


def test_names_stay_text_in_html():
    page = Parsed(FORMATS[".html"](arraylens.report(samples.awkward(), values=True)).decode())
    assert expected_names() <= set(page.texts)
    assert page.tags.count("script") == 2
    assert "img" not in page.tags


def test_names_stay_text_in_markdown():
    text = FORMATS[".md"](arraylens.report(samples.awkward(), values=True)).decode()
    assert expected_names() <= set(Parsed(GITHUB.render(text)).texts)
    assert "| `@someone` |" in text  # or GitHub would notify someone


@given(
    st.text("ab1 |\\`*_~<>&#[]()!-+=.:$@,", min_size=1).filter(lambda t: t == " ".join(t.split()))
)
def test_any_text_survives_each_markdown_block(text):
    blocks = (Heading(text), Text(text), Facts((Fact(text, text),)), Table((text,), ((text,),)))
    page = Parsed(GITHUB.render(markdown.render((*blocks, Code(text)))))
    assert page.texts == [text, text, f"{text}: {text}", text, text, f"{text}\n"]
    assert set(page.tags) <= {"h3", "p", "ul", "li", "pre", "code", *TABLE_TAGS}


def test_markdown_has_findings_members_and_versions():
    text = FORMATS[".md"](arraylens.report(samples.ordinary())).decode()
    assert "⚠ tiny: 16 B of elements keep 2 MiB alive.\n\n```python\ntiny = tiny.copy()" in text
    assert "| `model[2][0].weight` | `float32[2, 3]` | torch | 24 B | grad |" in text
    assert f"- numpy: {np.__version__}" in text


def test_markdown_folds_the_detail_and_not_a_hidden_holder():
    w = torch.ones(2**18, requires_grad=True)
    report = arraylens.report({"val_loss": (w + 1).sin().sum(), "d": {"k": w}})
    shown, members, memory = FORMATS[".md"](report).decode().split("<details>")
    assert "⚠ Detaching the autograd graph of val_loss frees 1 MiB." in shown
    assert "<code>d['k']</code></td>" in GITHUB.render(f"<details>{members}")
    assert "Holders" in memory


def rows_of(report):
    data = FORMATS[".csv"](report)
    assert data.startswith(b"\xef\xbb\xbfname,")
    return {row["name"]: row for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig"), ""))}


def test_csv_has_a_row_for_each_variable_and_member():
    rows = rows_of(arraylens.report(samples.ordinary()))
    assert [rows["turned"][key] for key in ("dtype", "shape", "nbytes")] == [
        "float32",
        "[4, 3, 2]",
        "96",
    ]
    assert [rows["df['score']"][key] for key in ("parent", "dtype")] == ["df", "float32"]
    assert rows["vast"]["nbytes"] == f"'{2**53 + 1}"


def test_a_spreadsheet_runs_no_name_or_value():
    rows = rows_of(arraylens.report(samples.awkward() | {"\t=A1": -1.5, "a\nb": 1}, values=True))
    assert {name.removeprefix("'") for name in rows} >= expected_names() | {"a\nb"}
    cells = {cell for row in rows.values() for cell in row.values()}
    assert {cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))} == {"-1.5"}


@pytest.mark.parametrize("name", ["a;=1+1;", "a\t @A1", "a\n=1", 'a;"=1', "a\r+1", ";-1+1"])
def test_no_formula_starts_wherever_a_spreadsheet_splits_a_row(name):
    data = FORMATS[".csv"](arraylens.report({name: {name: np.zeros(1)}, "s": name}, values=True))
    cells = re.split(r"[;\t\r\n]", data.decode())
    assert not [cell for cell in cells if cell.lstrip('" ').startswith(tuple("=+-@"))]


def test_a_name_stays_text_where_a_spreadsheet_would_convert_it():
    converted = ["TRUE", "MAR1", "Jan 5", "1e5", "1/2", "(3)", "$5", "-1", "#N/A", "2024-01-02"]
    kept = ["x1", "marker1", "true_y", "e1"]
    rows = rows_of(arraylens.report(dict.fromkeys(converted + kept, 1)))
    assert set(rows) == {*kept, *(f"'{name}" for name in converted)}


def test_to_pandas_is_exact_and_unescaped():
    report = arraylens.report(samples.ordinary() | {"=1+1": 1})
    frame = report.to_pandas().set_index("name")
    assert list(frame.index) == list(report.variables)
    assert frame.loc["vast", "nbytes"] == 2**53 + 1
    assert frame.loc["rate", "nbytes"] is pd.NA
    assert frame.loc["turned", "shape"] == (4, 3, 2)
    assert list(report.to_pandas(members=True).query("parent == 'df'")["dtype"])[1] == "float32"
    assert "dtype" in arraylens.report({}).to_pandas()
