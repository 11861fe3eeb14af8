import gc
import random
import sys
import threading

from arraylens import Watcher
from arraylens.jupyter.session import Session
from tests.support.cells import SETUP, churn
from tests.support.shell import Panel, read


def test_after_5000_cells_nothing_has_grown_and_the_panel_is_right(shell):
    shown = {}

    def receive(text):
        [update] = read(text)
        shown.update({row["path"]: row for row in update["rows"]})
        for name in update["removed"]:
            del shown[name]

    shell.run(SETUP)
    session = Session(shell.ns, receive, rest=0)
    session.receive({"type": "subscribe", "viewer": "test"})
    cells, blocks = churn(random.Random(0)), []
    for _ in range(2):
        for _ in range(2500):
            # IPython keeps the source of every cell that it runs, which would hide a leak here.
            exec(next(cells), shell.ns)
            shell.ipython.events.trigger("post_run_cell", None)
            session.receive({"type": "renew", "viewer": "test"})
        gc.collect()
        blocks.append(sys.getallocatedblocks())
    session.close()
    fresh = Panel(shell.ns)
    fresh.session.close()
    assert shown == {row["path"]: row for row in fresh.last["rows"]}
    assert blocks[1] - blocks[0] < 2500


def test_a_thread_may_change_the_namespace_meanwhile():
    namespace = {"table": {}, "rows": []}
    stop = threading.Event()

    def change():
        rng = random.Random(0)
        while not stop.is_set():
            for target in (namespace, namespace["table"]):
                target[f"v{rng.randrange(12)}"] = [0.5] * rng.randrange(40)
                target.pop(f"v{rng.randrange(12)}", None)
            namespace["rows"][:] = [[1] * rng.randrange(3)] * rng.randrange(30)

    watcher, thread, interval = (
        Watcher(namespace),
        threading.Thread(target=change),
        sys.getswitchinterval(),
    )
    sys.setswitchinterval(1e-6)
    thread.start()
    try:
        for _ in range(300):
            watcher.refresh()
    finally:
        stop.set()
        thread.join()
        sys.setswitchinterval(interval)
    watcher.refresh()
    assert watcher.variables == Watcher(namespace).refresh().added
