import sys

import pytest
from IPython.core.error import UsageError

from arraylens import memory
from tests.support.versions import since

SETUP = """
import weakref, numpy as np
watched = []
def new(n=500_000):
    watched.append(weakref.ref(array := np.zeros(n)))
    return array
def step():
    batch = new()
    raise ValueError('stop')
"""


def alive(shell):
    return [ref() is not None for ref in shell.ns["watched"]]


def holder(name):
    return next(holder for holder in memory().holders if holder.name == name)


def sentences(blocks):
    return [block["text"] for block in blocks]


def test_the_output_cache_keeps_a_deleted_array(shell):
    for cell in (SETUP, "x = new(); kept = new(10)", "x", "kept", "del x"):
        shell.run(cell)
    assert set(memory().buffers[0].holders) == {"Out[3]", "_3", "__"}
    cache = holder("output cache")
    assert (cache.kind, cache.freed, alive(shell)) == ("outputs", {"cpu": 4_000_000}, [True] * 2)
    shell.run(cache.code)
    assert alive(shell) == [False, True]
    shell.run("1 + 1")
    assert (shell.ns["_"], len(shell.ns["kept"])) == (2, 10)


def test_a_displayed_variable_comes_back_only_with_the_cache(shell):
    for cell in (SETUP, "x = new()", "x"):
        shell.run(cell)
    assert holder("x").freed == {}
    shell.run(memory().groups[0].code)
    assert alive(shell) == [False]


def test_what_is_left_after_ipythons_own_reset_is_found(shell):
    for cell in (SETUP, "new()", "%reset -f out"):
        shell.run(cell)
    assert [b.holders for b in memory().buffers] == [("get_ipython().user_ns_hidden['_']",)]
    shell.run(holder("output cache").code)
    assert alive(shell) == [False]


@pytest.mark.parametrize(
    "cell",
    [
        "step()",
        "sys = 'a system'; step()",
        "try: step()\nexcept ValueError: raise KeyError('other')",
        "try: step()\nexcept ValueError: raise KeyError('other') from None",
        "def many():\n    try: step()\n    except ValueError as e: errors = [e]\n"
        "    raise ExceptionGroup('all', errors)\nmany()",
    ],
)
def test_the_saved_traceback_keeps_the_locals_of_chained_errors(shell, cell):
    shell.run(SETUP)
    shell.run(cell, fails=True)
    assert [b.holders for b in memory().buffers] == [("traceback → step() → batch",)]
    saved = holder("saved traceback")
    assert (saved.freed, alive(shell)) == ({"cpu": 4_000_000}, [True])
    shell.run(saved.code)
    assert alive(shell) == [False]
    assert not hasattr(sys, "last_traceback")
    assert shell.ns["sys"] == ("a system" if "a system" in cell else sys)


@pytest.mark.parametrize("later", ["1 +", "for name in LAST: vars(sys).pop(name, None)"])
def test_a_traceback_that_only_ipython_still_has_is_found(shell, later):
    shell.run(SETUP + "import sys; LAST = 'last_exc last_type last_value last_traceback'.split()")
    shell.run("step()", fails=True)
    shell.run(later, fails=later == "1 +")
    assert alive(shell) == [True]
    shell.run(holder("saved traceback").code)
    assert alive(shell) == [False]


def test_an_error_keeps_the_object_that_it_is_about(shell):
    shell.run(SETUP)
    shell.run("new().missing", fails=True)
    shell.run(holder("saved traceback").code)
    assert alive(shell) == [False]


def test_the_shell_and_its_globals_hold_nothing_of_their_own(shell):
    for cell in (SETUP, "x = new(); ip = get_ipython(); everything = globals()"):
        shell.run(cell)
    assert [(h.name, h.certain) for h in memory().holders] == [("x", True)]


def test_a_namespace_that_is_not_the_shells_has_no_hidden_holders(shell):
    shell.run(SETUP + "new()")
    assert memory({}).buffers == ()


def test_the_magic_prints_the_map(shell):
    assert shell.describe("--memory") == "No array holds any memory."
    shell.run(SETUP + "a = new(128); b = a[64::2]")
    assert shell.describe("--memory").splitlines() == [
        "cpu  1 KiB held",
        "  shared by a and b  1 KiB",
        "",
        "Holders",
        "  holder  holds  frees alone",
        "  a       1 KiB          0 B",
        "  b       1 KiB          0 B",
        "",
        "Buffers",
        "   size  path  range             covers",
        "  1 KiB  a     ████████████████  the whole buffer",
        "         b     ········▒▒▒▒▒▒▒▒  bytes 512 to 1,016, with gaps; shares elements with a",
    ]
    assert shell.describe("--memory b").splitlines()[:2] == ["b", "  Shares memory with a."]
    with pytest.raises(UsageError, match="No variable is named 'nothing'"):
        shell.describe("--memory nothing")


def test_a_row_says_what_it_shares_and_what_deleting_frees(shell, panel):
    shell.run(
        SETUP + "import pandas as pd\n"
        "base = new(128); even = base[::2]; d = {'odd': base[1::2]}; alone = new(4)\n"
        "df = pd.DataFrame(np.ones((4, 2)), columns=['a', 'b']); col = df['a']"
    )

    def note(path):
        found = panel.call("memory.note", path=path)
        assert not found.get("large")
        return sentences(found["blocks"] + found.get("freeing", []))

    assert note("alone") == ["Deleting alone frees 32 B.", "del alone"]
    assert note("even") == [
        "Shares memory with base.",
        "Shares a buffer with d['odd'], but no elements.",
        "Deleting even alone frees nothing.",
        "Together with base and d, it frees 1 KiB.",
        "del base, d, even",
    ]
    assert note("d['odd']") == [
        "Shares memory with base.",
        note("even")[1].replace("d['odd']", "even"),
    ]
    until = " until one is written to (copy-on-write)" if since("pandas", "3") else ""
    assert note("df['a']") == [f"Shares memory with col{until}."]
    assert note("df['b']") == ["Shares a buffer with col, but no elements."]


@pytest.mark.parametrize(
    "long",
    [
        "[{'id': i} for i in range(60_000)]",
        "[[0.5] * 300 for _ in range(300)]",
        "{'train': [np.zeros(1) for _ in range(5000)]}",
    ],
)
def test_a_row_samples_long_containers_and_says_so_but_the_magic_reads_them(shell, panel, long):
    shell.run(SETUP + f"x = new(128); view = x[1:]; short = [0.5] * 999; records = {long}")
    shell.run("inner = records.get('train') if type(records) is dict else records")
    shell.run("inner.append([[x[2:]]]); del inner")
    note = panel.call("memory.note", path="x")
    assert sentences(note["blocks"]) == ["Shares memory with view."]
    assert sentences(note["freeing"])[-1] == (
        "Only part of records was read, and the rest may hold it too."
    )
    assert "Shares memory with records[" in shell.describe("--memory x")


def test_the_row_of_a_long_container_promises_a_least(shell, panel):
    shell.run(SETUP + "rows = [np.zeros(1) for _ in range(5000)]")
    assert sentences(panel.call("memory.note", path="rows")["freeing"])[0] == (
        "Deleting rows frees at least 128 B."
    )


def test_the_tab_warns_of_large_hidden_holders_and_the_footer_counts_once(shell, panel):
    for cell in (SETUP, "a = new(100); b = a[1:]", "new()"):
        shell.run(cell)
    assert panel.last["held"] == ["cpu 800 B"]
    overview = panel.call("memory.overview")
    assert [(f["code"], f["message"]) for f in overview["findings"]] == [
        ("held-by-output-cache", "Emptying IPython's output cache frees 3.8 MiB.")
    ]
    assert [(part["label"], part.get("variable")) for part in overview["devices"][0]["parts"]] == [
        ("output cache", None),
        ("shared by a and b", "a"),
    ]


def test_a_row_shows_a_leaking_graph_unasked(shell, panel):
    shell.run("import torch; w = torch.ones(2**18, requires_grad=True); loss = (w + 1).sin().sum()")
    assert panel.call("memory.note", path="loss")["large"]


def test_what_a_list_of_graphs_saved_takes_one_line(shell):
    shell.run(
        "import torch; w = torch.ones(256, requires_grad=True)\n"
        "losses = [(w + 1).sin().sum() for _ in range(30)]"
    )
    assert "30 × 1 KiB  losses[0].grad_fn" in shell.describe("--memory")


def test_a_mapped_variable_says_that_it_is_not_counted(shell):
    shell.run("import numpy as np; mapped = np.memmap('data', 'f8', 'w+', shape=128)")
    assert "1 KiB is mapped from a file" in shell.describe("--memory mapped")
