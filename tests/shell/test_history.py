import pytest

from arraylens.shell.history import MAX_CHANGES


def history(panel, name="x"):
    events = panel.call("describe.details", path=name).get("history", [])
    return [(event["text"], event["cell"].get("count")) for event in events]


@pytest.mark.parametrize(
    ("first", "second", "text"),
    [
        ("np.zeros(3, 'f4')", "x = x + np.ones(3)", "float32 → float64"),
        ("np.zeros(6)", "x = x.reshape(2, 3)", "(6,) → (2, 3)"),
        ("torch.zeros(3)", "x = x.sum()", "(3,) → ()"),
        ("torch.zeros(3)", "x.unsqueeze_(0);", "(3,) → (1, 3)"),
        ("torch.zeros(3)", "x = x.to('meta', torch.half)", "float32 → float16; cpu → meta"),
        ("np.zeros(3)", "x = torch.from_numpy(x)", "ndarray → Tensor"),
        ("torch.nn.Linear(2, 2)", "x.double();", "float32 → float64"),
        ("torch.nn.Linear(2, 2)", "x.to('meta');", "cpu → meta"),
        ("pd.DataFrame({'a': [1], 'b': [1], 'c': [0.5]})", "x['a'] = 0.5", "a: int64 → float64"),
        ("1", "x = 0.5", "int → float"),
        ("np.zeros(3)", "x = None", "ndarray → None"),
    ],
)
def test_a_change_names_what_changed_and_its_cell(shell, panel, first, second, text):
    for cell in (f"import numpy as np, pandas as pd, torch; x = {first}", "y = 1", second):
        shell.run(cell)
    assert history(panel) == [("created", 1), (text, 3)]


def test_new_values_of_the_same_form_are_no_change(shell, panel):
    for cell in ("import torch; x = torch.zeros(3)", "x += 1", "x = x * 2"):
        shell.run(cell)
    assert history(panel) == [("created", 1)]


def test_a_deleted_variable_starts_afresh(shell, panel):
    for cell in ("x = [1]", "x = [1, 2]", "del x", "x = [3]"):
        shell.run(cell)
    assert history(panel) == [("created", 4)]


def test_it_is_bounded_and_keeps_the_last_change_of_each_kind(shell, panel):
    for cell in ("import numpy as np; x = np.zeros(0, 'f4')", "x = x.astype('f8')"):
        shell.run(cell)
    for _ in range(20):
        shell.run("x = np.append(x, 1)")
    events = history(panel)
    assert len(events) == 1 + MAX_CHANGES
    assert events[:2] + events[-1:] == [
        ("created", 1),
        ("float32 → float64", 2),
        ("(19,) → (20,)", 22),
    ]


def test_no_cell_is_blamed_for_what_the_panel_did_not_see(shell, panel):
    shell.run("x = [1]")
    panel.send("unsubscribe", viewer="test")
    shell.run("x = [1, 2]; y = 1")
    panel.send("subscribe", viewer="test")
    assert history(panel) == [
        ("created", 1),
        ("(1,) → (2,), while the panel was not watching", None),
    ]
    assert history(panel, "y") == []
