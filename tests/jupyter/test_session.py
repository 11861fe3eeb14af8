import signal
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arraylens.features.describe import panel as details
from arraylens.features.describe import watcher
from arraylens.jupyter import calls, protocol
from arraylens.jupyter.session import Session
from tests.support.shell import CallFailed, Panel, read


def names(update):
    return [row["label"] for row in update["rows"]]


def hooks(shell):
    return [len(shell.ipython.events.callbacks[name]) for name in ("pre_run_cell", "post_run_cell")]


def test_a_snapshot_and_then_a_numbered_update_after_each_cell(shell, panel):
    shell.run("import numpy as np\na = np.zeros(3); b = a[:1]")
    shell.run("a")
    shell.run("del a; c = 1; 1 / 0", fails=True)
    assert [(m["number"], m["snapshot"], names(m), m["removed"]) for m in panel.messages] == [
        (1, True, [], []),
        (2, False, ["np", "a", "b"], []),
        (3, False, [], []),
        (4, False, ["c"], ["a"]),
    ]
    assert (panel.last["held"], panel.last["cell"]) == (["cpu 24 B"], {"count": 3, "failed": True})


def test_a_snapshot_names_the_last_cell_even_if_nothing_watched_it(shell):
    shell.run("1 / 0", fails=True)
    panel = Panel(shell.ns)
    panel.session.close()
    assert panel.last["cell"] == {"count": 1, "failed": True}


def test_a_silent_execution_does_not_hide_the_last_error(shell, panel):
    shell.run("import numpy as np; a, b = np.ones(2), np.ones(3)")
    shell.run("a + b", fails=True)
    shell.ipython.run_cell("", silent=True)
    panel.send("subscribe", viewer="test")
    assert panel.last["cell"] == {"count": 2, "failed": True}
    assert panel.call("errors.failure")["code"] == "a + b"
    shell.run("%describe --nonsense", fails=True)
    shell.ipython.run_cell("", silent=True)
    assert panel.call("errors.failure") == {}


def test_a_total_that_rests_on_a_sample_says_so(shell, panel):
    shell.run("import numpy as np\nkept = [np.zeros(8) for _ in range(5000)]")
    assert panel.last["held"] == ["cpu ≥ 1 KiB"]
    assert "cpu ≥ 1 KiB" in shell.describe()
    shell.run("del kept[4000:]")
    assert panel.last["held"] == ["cpu 250 KiB"]


def test_a_name_of_ipythons_is_listed_once_the_user_rebinds_it(shell, panel):
    shell.run("Out = 3")
    assert names(panel.last) == ["Out"]


def test_watching_adds_no_name_and_no_history(shell):
    before = set(shell.ns), list(shell.ns["In"])
    Panel(shell.ns).session.close()
    assert (set(shell.ns), shell.ns["In"]) == before


def test_with_no_viewer_nothing_runs_after_a_cell(shell):
    before = hooks(shell)
    panel = Panel(shell.ns)
    panel.send("subscribe", viewer="second")
    panel.send("unsubscribe", viewer="test")
    assert hooks(shell) != before
    panel.send("unsubscribe", viewer="second")
    assert hooks(shell) == before


def test_a_viewer_that_cannot_answer_during_a_long_queue_is_still_served(shell, panel):
    for count in range(3 * protocol.LEASE):
        shell.run(f"n{count} = 0")
    assert [names(m) for m in panel.messages[1:]] == [[f"n{n}"] for n in range(3 * protocol.LEASE)]
    assert sum(m.get("renew", False) for m in panel.messages) == 1


def test_a_viewer_that_stays_silent_while_the_kernel_idles_lapses_and_can_come_back(
    shell, monkeypatch
):
    monkeypatch.setattr(protocol, "LEASE", 2)
    monkeypatch.setattr(protocol, "GRACE_SECONDS", 0)
    before = hooks(shell)
    panel = Panel(shell.ns)
    for count in range(6):
        shell.run(f"n{count} = 0")
    assert [m.get("renew", False) for m in panel.messages] == [False, False, True, True]
    assert hooks(shell) == before
    panel.send("renew", viewer="test")
    assert (panel.last["snapshot"], len(panel.last["rows"])) == (True, 6)
    panel.session.close()


def test_quick_cells_share_a_message_which_a_reply_does_not_overtake(shell):
    sent = []
    session = Session(shell.ns, sent.append, rest=60)
    session.receive({"type": "subscribe", "viewer": "test"})
    for count in range(3):
        shell.run(f"n{count} = 0")
    session.receive({"type": "resume", "id": "1"})
    session.close()
    numbers = [[m.get("number") for m in read(text)] for text in sent]
    assert numbers == [[1], [2], [3, 4, None]]


def test_an_update_that_waits_goes_out_while_the_next_cell_runs(shell):
    panel = Panel(shell.ns, rest=0.5)
    shell.ns["_messages"] = panel.messages
    shell.run("first = 1")
    shell.run("second = 2")
    wait = "import time\nfor _ in range(3000):\n    len(_messages) < 3 and time.sleep(0.01)\n"
    seen = shell.run(wait + "_messages[-1]").result
    panel.session.close()
    assert names(seen) == ["second"]


def test_variables_that_are_alike_are_sent_once(shell):
    shell.run("import numpy as np\nfor _n in range(50): globals()[f'a{_n}'] = np.zeros(_n % 2)")
    sent = []
    session = Session(shell.ns, sent.append)
    session.receive({"type": "subscribe", "viewer": "test"})
    session.close()
    assert sent[0].count('"float64[1]"') == 1
    assert [(row["path"], row["summary"]) for row in read(sent[0])[0]["rows"][1:]] == [
        (f"a{n}", f"float64[{n % 2}]") for n in range(50)
    ]


def test_an_interrupted_refresh_leaves_a_gap_and_no_traceback(shell, panel, capsys, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(watcher, "row_for", lambda *a, **k: signal.raise_signal(signal.SIGINT))
        shell.run("x = 1")
    shell.run("y = 1")
    assert [m["number"] for m in panel.messages] == [1, 3]
    assert {"x", "y"} <= set(names(panel.last))
    assert "KeyboardInterrupt" not in "".join(capsys.readouterr())


def test_reset_and_shadowed_builtins(shell, panel):
    shell.run("len = type = list = dict = id = isinstance = None; x = [1, 2]")
    assert panel.last["rows"][-1]["summary"] == "list int64[2]"
    shell.run("%reset -f")
    assert "x" in panel.last["removed"]


def test_large_integers_reach_the_browser_as_text(shell, panel):
    shell.run("import numpy as np\nx = np.broadcast_to(np.int8(0), 2**53 + 1)")
    assert panel.last["rows"][-1]["descriptor"]["shape"] == ["9007199254740993"]


def test_members_come_in_pages(shell, panel):
    shell.run("table = {f'k{i}': i for i in range(1000)}")
    assert panel.call("describe.details", path="table")["members"] == 1000
    rows = panel.call("describe.members", path="table", start=998, count=50)["rows"]
    assert [(r["path"], r["descriptor"]["preview"]) for r in rows] == [
        ("table['k998']", "998"),
        ("table['k999']", "999"),
    ]


def test_an_optimisers_state_goes_by_its_parameters(shell, panel):
    shell.run(
        "import torch\nnet = torch.nn.Linear(3, 2); opt = torch.optim.Adam(net.parameters())\n"
        "net(torch.ones(3)).sum().backward(); opt.step()"
    )
    rows = panel.call("describe.members", path="opt.state", start=0, count=9)["rows"]
    assert [(row["label"], row["path"]) for row in rows] == [
        ("net.weight", "opt.state[net.weight]"),
        ("net.bias", "opt.state[net.bias]"),
    ]
    moment = panel.call("describe.details", path="opt.state[net.weight]['exp_avg']")
    assert moment["row"]["summary"] == "float32[2, 3]"
    with pytest.raises(CallFailed, match="not a stored value"):
        panel.call("describe.details", path="opt.state[net]")


@pytest.mark.parametrize(
    ("method", "params", "message"),
    [
        ("describe.details", {"path": "gone"}, "No variable is named 'gone'"),
        ("describe.details", {"path": 3}, "Expected `str`"),
        ("describe.members", {"path": "In", "start": 0, "count": 10**6}, "<= 200"),
        ("details.paths", {}, "no method"),
        ("os.system", {}, "no method"),
    ],
)
def test_a_bad_call_fails_alone(panel, method, params, message):
    with pytest.raises(CallFailed, match=message):
        panel.call(method, **params)


JSON = st.recursive(st.none() | st.integers() | st.text(max_size=3), st.lists, max_leaves=3)
TYPES = st.sampled_from(["call", "resume", "subscribe", "other"])


@given(JSON | st.fixed_dictionaries({"type": TYPES}, optional={"id": JSON, "method": JSON}))
def test_a_malformed_message_gets_a_failure(panel, message):
    panel.messages.clear()
    panel.session.receive(message)
    assert [m["type"] for m in panel.messages] == ["failure"]


@pytest.fixture
def long_call(panel, monkeypatch):
    ended = []

    def count(context):
        try:
            for step in range(3):
                time.sleep(0.002)
                yield step / 3
            return "counted"
        finally:
            ended.append(True)

    monkeypatch.setattr(calls, "SLICE_SECONDS", 0)
    monkeypatch.setattr(details, "HANDLERS", (count,))
    panel.send("call", id="1", method="describe.count", params={})
    assert (panel.last["type"], ended) == ("progress", [])
    return ended


def test_a_long_call_runs_in_slices(panel, long_call):
    for _ in range(3):
        panel.send("resume", id="1")
    assert [m.get("fraction", m.get("result")) for m in panel.messages[1:]] == [
        0,
        1 / 3,
        2 / 3,
        "counted",
    ]


def test_a_long_call_can_be_cancelled(panel, long_call):
    panel.send("cancel", id="1")
    assert long_call == [True]


def test_a_long_call_lets_go_before_a_cell_runs(shell, panel, long_call):
    shell.ns["ended"] = long_call
    assert shell.run("len(ended)").result == 1
    panel.send("resume", id="1")
    assert panel.last["message"] == "Stopped, because a cell ran."


def test_a_captured_cell_gives_one_update(shell, panel):
    shell.run("%%capture\nx = 1")
    assert [(names(m), m["cell"]["count"]) for m in panel.messages[1:]] == [(["x"], 1)]
