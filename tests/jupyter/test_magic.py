import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from IPython.core.completer import provisionalcompleter
from IPython.core.error import UsageError

from arraylens.core.errors import InputError
from arraylens.jupyter.arguments import read_line
from arraylens.shell.options import Option

TO, VALUES = Option(("-t", "--to"), "", "LIBRARY"), Option(("-v",), "")


@pytest.fixture
def notebook(shell):
    shell.run(
        "import numpy as np\nx = np.zeros((2, 3), 'f4').T; y = {'k': [1, 2]}; key = 'hunter2'"
    )
    return shell


def test_the_table_lists_data_and_no_contents(notebook):
    assert notebook.describe() == (
        "name  what           library  size  notes\n"
        "key   str of 7\n"
        "x     float32[3, 2]  numpy    24 B  Fortran\n"
        "y     dict  1 item\n"
        "3 variables, cpu 24 B"
    )
    assert "hunter2" not in notebook.describe(form="text/html") + notebook.describe("key")
    assert "module numpy" in notebook.describe("--all")


def test_a_card_for_each_target(notebook):
    cards = notebook.describe("x y['k']")
    assert cards.startswith("x  float32[3, 2]  Fortran\n")
    assert "strides  (4, 12) bytes" in cards
    assert "\n\ny['k']  list int64[2]\n" in cards


def test_braces_and_dollars_are_not_expanded(notebook):
    notebook.run("y['{key} $key'] = 1")
    assert notebook.describe("y['{key} $key']").startswith("y['{key} $key']  int")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("kye", "No variable is named 'kye'. Did you mean 'key'?"),
        ("--al", "There is no option --al. Did you mean '--all'?"),
    ],
)
def test_a_mistake_gets_one_line(notebook, line, message):
    with pytest.raises(UsageError) as raised:
        notebook.describe(line)
    assert str(raised.value) == message


def test_help_and_reloading(notebook, capsys):
    notebook.run("%reload_ext arraylens\n%describe?")
    assert "-a, --all" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "targets", "options"),
    [
        ("a b['x y']  c.d", ("a", "b['x y']", "c.d"), {}),
        ("a, b", ("a", "b"), {}),
        ("a,b", ("a", "b"), {}),
        ("(a - b) / c @ d e", ("(a - b) / c @ d", "e"), {}),
        ("a -b", ("a -b",), {}),
        ("a += 1", ("a += 1",), {}),
        ("a if b else c", ("a if b else c",), {}),
        ("-v a --to torch  # why", ("a",), {VALUES: "", TO: "torch"}),
        ("--to='a b' f(a, -v)", ("f(a, -v)",), {TO: "a b"}),
        (r"-t C:\runs\it's.json", (), {TO: r"C:\runs\it's.json"}),
    ],
)
def test_options_stand_beside_expressions(line, targets, options):
    assert read_line(line, [TO, VALUES])[1:] == (targets, options)


@given(st.text("ab -=,.'\"[]()#\\+tv", max_size=20))
def test_any_line_is_read_or_refused(line):
    try:
        source, targets, _ = read_line(line, [TO, VALUES])
    except InputError:
        assert "-" in line
    else:
        assert "".join(targets).replace(" ", "").replace(",", "") == source.replace(
            " ", ""
        ).replace(",", "")


def test_terminal_ipython_gets_text_and_loads_no_array_library(tmp_path):
    cell = "%load_ext arraylens\nrates = [0.1, 0.2]\n%describe\n"
    cell += "import sys; print('numpy' in sys.modules)"
    command = [sys.executable, "-m", "IPython", f"--ipython-dir={tmp_path}", "-c", cell]
    shown = subprocess.check_output(command, text=True)
    assert "rates  list float64[2]" in shown
    assert shown.endswith("False\n")


@pytest.mark.parametrize(
    ("line", "completed"),
    [
        ("%describe x --al", "%describe x --all"),
        ("%describe x ke", "%describe x key"),
        ("%describe y['", "%describe y['k"),
    ],
)
def test_tab_completes_options_names_and_keys(notebook, line, completed):
    with provisionalcompleter():
        found = notebook.ipython.Completer.completions(line, len(line))
        assert completed in [(line[: c.start] + c.text).rstrip("']") for c in found]
