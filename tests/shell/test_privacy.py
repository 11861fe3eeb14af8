"""Saved output names keys and labels that code chose, and none that are data."""

import gzip
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from IPython.core.error import UsageError

import arraylens
from arraylens.core.errors import InputError
from arraylens.features.report.files import FORMATS
from arraylens.features.report.records import flatten
from tests.shell import private
from tests.support.shell import Panel

VALUES = private.namespace()
BASELINE = Path(__file__).with_name("private-0.2.0.json.gz")
"""The report that release 0.2.0 saved of `private.namespace()`, keys and all."""


def leaks(*shown):
    texts = [
        text
        for one in shown
        for text in ([one] if isinstance(one, str) else [repr(one), one._repr_html_() or ""])
    ]
    return [
        line
        for text in texts
        for line in text.splitlines()
        if any(s in line for s in private.SECRETS)
    ]


def files(report):
    return [render(report).decode() for render in FORMATS.values()]


def labels(value):
    return [member.label for member in arraylens.report({"v": value}).members["v"]]


def unwritten(*words):
    """Keys as a library or a file gives them. No source has them in a key's place."""
    return {word: np.ones(2) for word in words}


@pytest.mark.parametrize("name", VALUES)
def test_no_result_names_a_key_that_is_data(name):
    ns = {"v": VALUES[name]}
    report = arraylens.report(ns)
    assert leaks(*arraylens.report(ns, statistics=True).statistics) == []
    results = report, arraylens.memory(ns), arraylens.describe(ns["v"])
    changes = arraylens.diff(arraylens.report({}), report), arraylens.Watcher(ns).refresh()
    assert leaks(*files(report), *results, *changes) == []


@pytest.mark.parametrize("name", VALUES)
def test_no_mode_of_the_magic_does(shell, name):
    shell.ns["v"], shown = VALUES[name], []
    modes = ("", "v", "--memory", "--memory v", "--nan", "--run v", "v --declare", "v['Zeld']")
    expressions = ("v * 2", "v + 'a'", "v.Zeld", "v.astype('int8')", "v.drop('a')", "v.sum()")
    targets = ("torch", "numpy", "polars", "pandas", "numpy --dtype float16")
    for line in (*modes, *expressions, *(f"v --to {target}" for target in targets)):
        try:
            shown.append(shell.describe(line))
        except UsageError as error:
            shown.append(str(error))
    assert leaks(*shown) == []


@pytest.mark.parametrize("name", VALUES)
def test_paths_by_position_run(name):
    ns = {"v": VALUES[name]}
    for member in flatten(arraylens.report(ns).members.get("v", ())):
        found = arraylens.describe(eval(member.path, ns))
        assert (found.shape, found.length) == (member.descriptor.shape, member.descriptor.length)
    for buffer in arraylens.memory(ns).buffers:
        assert all(eval(path, ns) is not None for path in buffer.holders)


def test_a_nan_in_a_nested_field_is_found_by_position(shell):
    shell.ns["v"] = np.full(1, np.nan, [("by", [(cell, "f8") for cell in private.people().email])])
    shown = shell.describe("--nan")
    assert "v['by'][v['by'].dtype.names[1]]" in shown
    assert leaks(shown, *files(arraylens.report())) == []


def test_a_conversion_runs_without_spelling_its_keys():
    ns = {"x": VALUES["mixed_email"], "np": np, "torch": torch}
    found = arraylens.conversions(ns["x"], "torch")[0]
    converted = eval(found.code, ns)
    assert list(converted) == list(ns["x"])
    assert [tuple(tensor.size()) for tensor in converted.values()] == [(2,), (3,)]
    assert leaks(found.code) == []


@pytest.mark.parametrize("value", [np.array([2**53 + 1]), [{"id": 2**53 + 1}, {"id": None}]])
def test_a_printed_loss_has_no_value(value):
    found = arraylens.conversions(value, "pandas", dtype=None if type(value) is list else "float64")
    assert str(2**53 + 1) in str(found.to_dict())
    assert str(2**53 + 1) not in repr(found)


def test_keys_are_shown_on_request_and_in_the_live_panel():
    ns = {"v": VALUES["scalars_who"]}
    assert leaks(*files(arraylens.report(ns, values=True)))
    assert leaks(arraylens.memory(ns, values=True))
    panel = Panel(ns)
    assert leaks(json.dumps(panel.call("memory.overview")))
    scope = {"values": False}
    assert not leaks(panel.call("report.render", suffix=".csv", scope=scope)["text"])


def test_a_key_that_the_request_spells_is_shown():
    path = f"v[{private.people().email[0]!r}]"
    report = arraylens.report({"v": VALUES["scalars_email"]}, names=path)
    assert (path,) in [buffer.holders for buffer in report.memory.buffers]


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_plain_column_names_stay(read):
    header = [
        "First Name",
        "Price ($)",
        "% change",
        "recall@10",
        "größe",
        "is_new",
        "is_old",
        "Q1 2020",
    ]
    frame = read(io.StringIO(f"{','.join(header)}\nx,1.0,1.0,1.0,1.0,true,false,1.0\n"))
    assert labels(frame) == header
    assert all(name in repr(arraylens.describe(frame)) for name in header)


def test_the_keys_of_state_dicts_and_records_stay():
    transformers = pytest.importorskip("transformers")
    model = torch.nn.TransformerEncoderLayer(4, 2, 4)
    model.register_buffer("rotary", torch.ones(1))
    state = model.state_dict()
    batch = transformers.BatchEncoding(unwritten("input_ids", "global_attention_mask"))
    flax = dict.fromkeys("Dense_0 head".split(), unwritten("kernel", "bias"))  # noqa: SIM905
    for value in (state, dict(state), batch, unwritten("input_ids", "attention_mask"), flax):
        assert labels(value) == list(value)


def test_a_key_stays_if_the_users_source_has_it_as_a_key(shell):
    shell.run("import numpy as np\nnames = ['Zelda', 'Quincy']\nd = {n: np.ones(1) for n in names}")
    shell.run("d['spectrum'] = np.ones(1)\nd.update(phasor=np.ones(1))")
    shell.run("%%time\nfor split in ('held out', 'kept in'):\n    d[split] = np.ones(1)")
    assert labels(shell.ns["d"]) == ["#0", "#1", "spectrum", "phasor", "held out", "kept in"]


@pytest.mark.parametrize(
    "cell",
    [
        "wide = long.pivot(on='who', index='day', values='score')",
        "wide = long.pivot(on='who', index='day', values='score')\nwide = wide.head().to_arrow()",
        "def spread(frame):\n    return frame.pivot(on='who', index='day')\nwide = spread(long)",
        "wide = long.transpose(column_names='who')",
        "wide = df.set_index('who').rename_axis(None).T",
        "wide = df.pivot(index='day', columns='who', values='score').rename_axis(None, axis=1)",
        "wide = pd.get_dummies(df, dtype=float)",
        "wide = df.set_index('who').iloc[0].to_frame()",
        "wide = df.set_index('who').score.to_xarray().to_dataset('who')",
    ],
)
def test_the_source_tells_of_a_pivot_that_leaves_no_trace(shell, cell):
    df = private.people()[["day", "who", "score"]]
    shell.ns.update(pd=pd, df=df, long=pl.DataFrame(df.to_dict("list")))
    shell.run(cell)
    report = arraylens.report()
    assert leaks(*files(report), shell.describe("wide"), shell.describe("--memory")) == []
    assert [column.name for column in report.variables["long"].columns] == list(df)


@pytest.mark.parametrize(
    "source",
    [
        *("s[token]", "s.loc[token]", "s[[token]]", "s[tokens]", "s[config['key']]", "s[account]"),
        *(
            "df[token]",
            "df.drop(columns=token)",
            "df.astype(token)",
            "s.astype(token)",
            "s + token",
        ),
        *("frame[token]", "frame.select(token)", "frame.sort(token)", "array[token]", "s[raw]"),
        *("config[token]", "config[account]", "array.astype(token)", "s[long]", "s[lines]"),
        *("s[token + '!']", "array.sum(axis=token)", "tensor.to(token)", "tensor * token"),
    ],
)
def test_an_explanation_quotes_no_variable(source):
    df, token = private.people(), "sk-Zelda's"
    ns = {"df": df, "s": df.score, "frame": pl.DataFrame({"a": [1]}), "array": np.ones(2)}
    ns |= {"token": token, "tokens": [token], "config": {"key": token}, "account": 424242}
    ns |= {
        "raw": b"Zelda",
        "long": "Zelda " * 200,
        "lines": "Zelda\nQuincy",
        "tensor": torch.ones(2),
    }
    try:
        found = arraylens.explain(source, ns)
    except InputError as error:
        assert error.__context__ is None  # noqa: PT017
        shown = [str(error)]
    else:
        shown = [found, repr([step.arguments for step in found.steps]).replace("424242", "")]
    assert leaks(*shown) == []


def test_the_variable_stands_for_its_value():
    found = arraylens.explain("s[token]", {"s": private.people().who, "token": "Zelda"})
    assert (found.error.type, found.error.message) == ("KeyError", "token")


@pytest.mark.parametrize(
    "cell", ["df.who.astype(float)", "df.score[token]", "int(token)", "df.who.to_numpy(float)"]
)
def test_the_last_error_is_told_without_its_cells(shell, cell):
    shell.ns.update(df=private.people(), token="Zelda")
    shell.run(cell, fails=True)
    shown = shell.describe("--error")
    assert "Error" in shown
    assert leaks(shown) == []


def test_the_command_line_reads_the_script_and_its_modules(tmp_path):
    (tmp_path / "loader.py").write_text("import numpy\nbatch = {'spectrum': numpy.ones(1)}")
    (tmp_path / "train.py").write_text(
        "import polars as pl\nfrom loader import batch\n"
        "wide = pl.DataFrame({'who': ['Zelda'], 'day': 1, 'n': 2}).pivot(on='who', index='day')"
    )
    command = [sys.executable, "-m", "arraylens", "report", "train.py", "-o", "saved.csv"]
    subprocess.run(command, cwd=tmp_path, check=True)
    text = (tmp_path / "saved.csv").read_text("utf-8")
    assert "batch['spectrum']" in text
    assert "wide['day']" in text
    assert leaks(text) == []


@pytest.fixture
def baseline(tmp_path):
    path = tmp_path / "baseline.json"
    path.write_bytes(gzip.decompress(BASELINE.read_bytes()))
    report = arraylens.load_report(path)
    if report.libraries["pandas"].partition(".")[0] != pd.__version__.partition(".")[0]:
        pytest.skip("this pandas has other dtypes for text")
    return report


def test_a_baseline_that_names_every_key_is_equal(baseline):
    assert leaks(*files(baseline))
    report = arraylens.report(VALUES)
    assert arraylens.diff(baseline, report).differences == ()
    assert arraylens.diff(report, baseline).differences == ()


@pytest.mark.parametrize(
    ("name", "change", "expected"),
    [
        ("pivot_who", lambda v: v.astype({v.columns[1]: "f4"}), "v.iloc[:, 1] dtype"),
        ("pivot_who", lambda v: v.iloc[:, :1].copy(), "v[#1] removed"),
        ("groups_email", lambda v: v | {"new": np.ones(1)}, "v['new'] added"),
        ("mixed_who", lambda v: dict(list(v.items())[1:]), "v[#0] removed"),
        ("mixed_who", lambda v: v | {max(v): np.ones(5)}, "[*v.values()][0] shape"),
        (
            "polars_pivot_email",
            lambda v: v.cast({v.columns[2]: pl.Float32}),
            "v[v.columns[2]] dtype",
        ),
    ],
)
def test_a_change_from_that_baseline_is_seen_and_names_no_key(baseline, name, change, expected):
    diff = arraylens.diff(
        baseline, arraylens.report(VALUES | {name: change(VALUES[name])}), ignore="memory"
    )
    assert [f"{one.path.replace(name, 'v')} {one.kind}" for one in diff.differences] == [expected]
    assert leaks(diff) == []


@given(st.lists(st.sampled_from(["f4", "f8", "i8"]), min_size=2, max_size=6), st.data())
def test_withheld_members_differ_exactly_when_their_dtypes_do(dtypes, data):
    others = data.draw(st.permutations(dtypes) | st.lists(st.sampled_from(dtypes), min_size=1))
    old, new = ({f"Zelda{i}": np.ones(1, t) for i, t in enumerate(ts)} for ts in (dtypes, others))
    for values in (False, True):
        diff = arraylens.diff(
            arraylens.report({"v": old}, values=values), arraylens.report({"v": new})
        )
        assert bool(diff) == (sorted(dtypes) != sorted(others))
        assert leaks(diff) == []
