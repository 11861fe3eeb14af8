import itertools
import json
import random

from playwright.sync_api import expect

from tests.support.cells import SETUP, churn

CELLS = 2000

# A heap snapshot's node types for values, and its names for the storage that some have outside.
VALUES = {"object", "array", "closure", "string", "concatenated string", "sliced string", "number"}
STORAGE = ("system / Context", "system / ExternalStringData", "system / JSArrayBufferData")

# The kernel runs the cells in batches, so that JupyterLab's own records of each do not count.
RUN = """async cells => {
  const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
  for (let at = 0; at < cells.length; at += 25) {
    const batch = JSON.stringify(cells.slice(at, at + 25));
    const code = `for _cell in ${batch}: get_ipython().run_cell(_cell, store_history=True)`;
    await kernel.requestExecute({ code }).done;
  }
}"""


def settle(lab, label):
    """Wait for the updates that are on their way, and let a small message be the last one."""
    for text in (f"drained {label}", f"settled {label}"):
        lab.page.evaluate(RUN, [f"mark = {text!r}"])
        expect(lab.row("mark")).to_contain_text(text)


def data_bytes(tools):
    """The size of the page's live JavaScript values, from a heap snapshot.

    The heap's total will not do. It includes compiled code and the engine's caches, which come
    and go by hundreds of kilobytes, at times that depend on the machine's load.
    """
    chunks = []

    def collect(event):
        chunks.append(event["chunk"])

    tools.on("HeapProfiler.addHeapSnapshotChunk", collect)
    tools.send("HeapProfiler.takeHeapSnapshot")
    tools.remove_listener("HeapProfiler.addHeapSnapshotChunk", collect)
    snapshot = json.loads("".join(chunks))
    meta, strings = snapshot["snapshot"]["meta"], snapshot["strings"]
    fields = meta["node_fields"]
    columns = (
        snapshot["nodes"][fields.index(f) :: len(fields)] for f in ("type", "name", "self_size")
    )
    return sum(
        size
        for kind, name, size in zip(*columns, strict=True)
        if meta["node_types"][0][kind] in VALUES or strings[name].startswith(STORAGE)
    )


def test_after_thousands_of_cells_the_page_has_not_grown_and_equals_a_fresh_one(lab):
    lab.page.set_viewport_size({"width": 1280, "height": 1200})
    lab.open()
    lab.run(SETUP)
    tools, sizes, nodes = lab.page.context.new_cdp_session(lab.page), [], []
    cells = churn(random.Random(1))
    for count in (500, CELLS):
        lab.page.evaluate(RUN, list(itertools.islice(cells, count)))
        settle(lab, count)
        sizes.append(data_bytes(tools))
        nodes.append(tools.send("Memory.getDOMCounters")["nodes"])
    lab.run("last = 0")
    expect(lab.row("last")).to_be_visible()
    rows = lab.sidebar.locator(".row")
    shown = rows.all_text_contents()
    lab.command("docmanager:save")
    lab.wait_for_saved_layout()
    lab.page.reload()
    expect(rows).to_have_text(shown)
    # A sound page gains about 15 bytes a cell here, and one that keeps its old rows about 150.
    assert sizes[1] - sizes[0] < CELLS * 48
    assert nodes[1] - nodes[0] < CELLS / 4
