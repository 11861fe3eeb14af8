"""The command line, with real kernels and real child processes."""

import contextlib
import functools
import json
import os
import pty
import signal
import subprocess
import sys
import termios
import time
import types
from pathlib import Path

import nbformat
import numpy as np
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import arraylens
from arraylens.cli import run_state
from arraylens.cli.main import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setenv("JUPYTER_PLATFORM_DIRS", "1")


@pytest.fixture
def run(capfd):
    def call(line):
        return main(line.split()), *capfd.readouterr()

    return call


def notebook(*cells, name="n.ipynb", kernel="python3"):
    cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    spec = {"kernelspec": {"name": kernel, "display_name": kernel}}
    Path(name).parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=cells, metadata=spec), name)


def install_kernel(name, argv, language="python", **more):
    spec = Path("home/kernels", name, "kernel.json")
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": argv, "display_name": name, "language": language, **more}))


def test_a_notebook_runs_in_its_folder_is_left_alone_and_repeats(run):
    notebook(
        "import numpy as np\nx = np.load('data.npy')\nx",
        "%time keys = {k: x[::2] for k in 'abc'}",
        "import asyncio; await asyncio.sleep(0); waited = True",
        new_code_cell("skipped = 1", metadata={"tags": ["skip-execution"]}),
        new_code_cell("1 / 0", metadata={"tags": ["raises-exception"]}),
        name="sub/n.ipynb",
    )
    np.save("sub/data.npy", np.zeros(4, "f4"))
    source = Path("sub/n.ipynb")
    source.write_bytes(written := b"\xef\xbb\xbf" + source.read_bytes().replace(b"\n", b"\r\n"))
    status, out, err = run("report sub/n.ipynb -o a.json -o a.html")
    assert (status, err) == (0, "")
    assert out.splitlines()[1] == "Saved 3 variables to a.html, with no values."
    assert list(arraylens.load_report("a.json").variables) == ["keys", "waited", "x"]
    assert source.read_bytes() == written
    assert run("report sub/n.ipynb -o b.json --quiet") == (0, "", "")
    assert Path("a.json").read_bytes() == Path("b.json").read_bytes()


def test_a_failing_cell_is_named_and_the_state_so_far_is_saved(run):
    notebook(new_markdown_cell("# Title"), "a = 1", "b = 2\nraise ValueError('SECRET')", "c = 3")
    status, _, err = run("report n.ipynb -o r.json -s b -s c")
    assert (status, err) == (1, "arraylens: n.ipynb: cell 3 (b = 2) raised ValueError: SECRET\n")
    report = arraylens.load_report("r.json")
    assert (list(report.variables), report.failure) == (["b"], "Cell 3 raised ValueError.")


def on_a_terminal(line):
    """The exit status, and all that was drawn."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    command = [sys.executable, "-m", "arraylens", *line.split()]
    status = subprocess.run(command, stdout=theirs, stderr=theirs).returncode
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        return status, terminal.read(4096).decode()


def screen(drawn):
    """The lines that stay, once each carriage return has had its effect."""

    def overwrite(line, text):
        return text + line[len(text) :]

    lines = (functools.reduce(overwrite, line.split("\r")) for line in drawn.split("\n"))
    return [line.rstrip() for line in lines]


def test_a_terminal_shows_progress_and_a_slow_cell_is_interrupted():
    notebook("a = 1", "import time; time.sleep(600)")
    status, shown = on_a_terminal("report n.ipynb -o r.json --timeout 2")
    assert status == 1
    assert "1/2" in shown
    assert "cell 2 (import time; time.sleep(600)) ran for more than 2 s." in shown
    assert list(arraylens.load_report("r.json").variables) == ["a"]


def test_a_scripts_progress_gives_way_to_its_own_output():
    Path("s.py").write_text(
        "print('hi')\nif __name__ == '__main__':\n    print('a', end='')\n    b = 1\n    print()\n"
    )
    status, shown = on_a_terminal("report s.py -o r.json")
    assert (status, screen(shown)) == (
        0,
        ["hi", "a", "Saved 1 variable to r.json, with no values.", ""],
    )
    assert "s.py, line 3 of 5: print('a', end='')" in shown


@pytest.mark.parametrize(
    ("source", "fatal", "said", "before"),
    [
        ("n.ipynb", "os.kill(os.getpid(), 9)", "got the kernel killed, as happens when", "cell 3"),
        ("s.py", "os.kill(os.getpid(), 15)", "crashed the process (Terminated", "line 3"),
        ("s.py", "os._exit(0)", "ended the process.", "line 3"),
    ],
)
def test_a_process_that_dies_leaves_the_state_before_that_step(source, fatal, said, before, run):
    steps = "import os", "a = 1", f"b = 'SECRET'; {fatal}" if "ipynb" in source else fatal, "c = 3"
    notebook(*steps)
    Path("s.py").write_text("\n".join(steps))
    status, _, err = run(f"report {source} -o r.json -s a -s c --with-stats")
    report = arraylens.load_report("r.json")
    assert (status, list(report.variables), report.scope.statistics) == (1, ["a"], False)
    for text in (err, report.failure):
        assert said in text
        assert f"The report is of the state before {before}." in text
    assert "SECRET" not in report.failure


def test_checkpoints_take_a_bounded_share_of_a_run(monkeypatch):
    clock = types.SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(run_state, "time", clock)
    pace, taken = run_state.Pace(), []

    def checkpoint():
        taken.append(clock.now)
        clock.now += 2

    for _ in range(40):
        pace.offer(checkpoint)
        clock.now += 1
    assert taken == [0, 15, 35]


def test_a_kernel_without_arraylens_is_refused_before_any_cell(run):
    hide = "import sys; sys.modules['arraylens'] = None; import ipykernel.kernelapp as k; k.main()"
    install_kernel("bare", [sys.executable, "-c", hide, "-f", "{connection_file}"])
    notebook("open('ran', 'w').close()")
    assert "not installed in the kernel 'bare'" in run("report n.ipynb -o r.md --kernel bare")[2]
    assert not Path("ran").exists()


def test_a_kernel_that_cannot_start_says_why(run):
    install_kernel("broken", [sys.executable, "-c", "import absent"])
    notebook("a = 1", kernel="broken")
    status, _, err = run("report n.ipynb -o r.md")
    assert status == 2
    assert err.endswith("did not start: ModuleNotFoundError: No module named 'absent'.\n")


def test_a_script_runs_as_python_would_run_it(run):
    Path("sub").mkdir()
    Path("sub/helper.py").write_text("number = 7")
    Path("sub/s.py").write_text(
        "'Doc.'\nfrom __future__ import annotations\nnote: Later = __doc__.lower()\n"
        "import asyncio, os, pickle, sys\nfrom helper import number\nclass Own: pass\n"
        "own = pickle.loads(pickle.dumps(Own())); asyncio.run(asyncio.sleep(0)); os.chdir('sub')\n"
        "if __name__ == '__main__': print(sys.argv, os.path.exists(__file__)); sys.exit()"
    )
    status, out, err = run("report sub/s.py -o r.json -q --with-values -- -o 2")
    assert (status, out, err) == (0, "['sub/s.py', '-o', '2'] True\n", "")
    assert arraylens.load_report("r.json").variables["number"].preview == "7"


@pytest.mark.parametrize(
    ("last", "said", "names"),
    [
        ("int('SECRET')", "line 2 raised ValueError: invalid literal", ["a"]),
        ("raise SystemExit(3)", "line 2 raised SystemExit: 3", ["a"]),
        ("def (", "line 2 raised SyntaxError: invalid syntax", []),
    ],
)
def test_a_failing_line_is_named_and_the_state_so_far_is_saved(last, said, names, run):
    Path("s.py").write_text(f"a = 1\n{last}\nb = 2\n")
    status, _, err = run("report s.py -o r.json")
    assert status == 1
    assert err.startswith(f"arraylens: s.py: {said}")
    assert list(arraylens.load_report("r.json").variables) == names
    assert "SECRET" not in Path("r.json").read_text()


REPORT = (sys.executable, "-m", "arraylens", "report", "-q", "-o", "r.json")

COUNTED = """
import numpy as np
class Counted:
    calls = 0
    def count(self):
        Counted.calls += 1
        return np.zeros(3).__array_interface__
    __array_interface__ = __cuda_array_interface__ = descriptor = property(count)
x = Counted()
inside = {"x": x, "a": np.zeros(1)}
"""

PROGRAMS = {
    "protocols": f"{COUNTED}import atexit\natexit.register(lambda: print(x.calls))\nprint(x.calls)",
    "lazy image": """
from PIL import Image
Image.new("RGB", (80, 80)).save("a.jpg")
image = Image.open("a.jpg")
image.draft("RGB", (10, 10))
print(image.size)
""",
    "forks": """
import atexit, os, sys
atexit.register(print, "handler", flush=True)
for ending in (lambda: sys.exit(3), lambda: sys.exit("why"), lambda: 1 / 0, lambda: None):
    if os.fork() == 0:
        ending()
        break
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
else:
    print(who := "parent")
""",
    "multiprocessing": """
import multiprocessing
def square(n): return n * n
if __name__ == "__main__":
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.map(square, [2, 3]), flush=True)
    multiprocessing.get_context("spawn").Process(target=print, args=["never joined"]).start()
""",
    "order of the exit": """
import atexit, threading
from concurrent.futures import ThreadPoolExecutor
def late():
    threading.main_thread().join()
    print("thread")
atexit.register(print, "first registered")
threading.Thread(target=late).start()
threading.Thread(target=threading.Event().wait, daemon=True).start()
idle = ThreadPoolExecutor()
idle.submit(int)
atexit.register(print, "last registered")
""",
    "main module": """
print({name: type(value).__name__ for name, value in sorted(globals().items())})
import json, signal
print(json.ours, signal.pthread_sigmask(signal.SIG_BLOCK, []), signal.getsignal(signal.SIGTERM))
import msgspec
unknown = msgspec.Raw(b"1")
done = True
""",
    "lifetimes": """
import gc, weakref, numpy as np
gc.disable()
class Box: pass
box = Box()
box.items = [np.zeros(3), {"k": np.zeros(2)}]
nested = {"box": box, "items": box.items}
alive = [weakref.ref(value) for value in (box, box.items[0])]
del box, nested
print([ref() for ref in alive], gc.isenabled())
""",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_script_prints_what_it_does_under_python(name):
    Path("s.py").write_text(PROGRAMS[name])
    if name == "main module":
        Path("json.py").write_text("ours = True")
        Path("email.py").write_text("print('never imported')")
    plain, reported = (
        subprocess.run([*command, "s.py"], capture_output=True, text=True)
        for command in ([sys.executable], [sys.executable, "-P", *REPORT[1:]])
    )
    assert (plain.returncode, bool(plain.stdout)) == (0, True), plain.stderr
    assert (reported.returncode, reported.stdout, reported.stderr) == (
        0,
        plain.stdout,
        plain.stderr,
    )
    assert arraylens.load_report("r.json").failure is None


def test_only_a_notebooks_last_report_calls_a_protocol(run):
    notebook(COUNTED, "y = 1", "assert x.calls == 0")
    assert run("report n.ipynb -o r.json -q") == (0, "", "")
    assert arraylens.load_report("r.json").variables["x"].shape == (3,)


def test_a_scripts_report_calls_the_protocols(run):
    Path("s.py").write_text(COUNTED)
    assert run("report s.py -o r.json -q") == (0, "", "")
    assert arraylens.load_report("r.json").variables["x"].shape == (3,)


@pytest.mark.parametrize(("last", "status"), [("", 0), ("1 / 0", 1), ("raise SystemExit", 0)])
def test_the_report_follows_the_threads_and_precedes_the_exit_handlers(last, status, run):
    Path("s.py").write_text(
        "import atexit, threading\nfrom concurrent.futures import ThreadPoolExecutor\n"
        "out = []\natexit.register(out.clear)\n"
        "threading.Thread(target=lambda: (threading.main_thread().join(), out.append(1))).start()\n"
        f"ThreadPoolExecutor().submit(lambda: (threading.Event().wait(0.5), out.append(2)))\n{last}"
    )
    assert run("report s.py -o r.json")[0] == status
    assert arraylens.load_report("r.json").variables["out"].shape == (2,)


def test_a_fork_that_outlives_the_script_saves_nothing(run):
    Path("s.py").write_text(
        "import atexit, os\nif os.fork() == 0:\n    child = 1\nelse:\n    parent = 1\n"
        "    atexit.register(os.wait)\n"
    )
    assert run("report s.py -o r.json -q") == (0, "", "")
    assert list(arraylens.load_report("r.json").variables) == ["parent"]


def test_a_scripts_own_excepthook_runs_and_a_death_at_exit_is_a_failure(run):
    Path("s.py").write_text("import sys\nsys.excepthook = lambda *e: print(repr(e[1]))\nx = {}[1]")
    assert run("report s.py -o r.json -q")[:2] == (1, "KeyError(1)\n")
    Path("s.py").write_text("import atexit, os\natexit.register(os._exit, 3)\nx = 1")
    assert run("report s.py -o r.json -q") == (
        1,
        "",
        "arraylens: s.py: its exit ended the process.\n",
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_over(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@contextlib.contextmanager
def waiting(source, setup=""):
    """The command, once its code waits for a file `go`. It must leave no process behind."""
    code = f"import os, signal, time\n{setup}\nopen('ready', 'w').close()\n"
    code += "while not os.path.exists('go'): time.sleep(0.01)\n"
    notebook(code, "done = True")
    Path("s.py").write_text(f"{code}done = True")
    Path("temporary").mkdir()
    environment = os.environ | {"TMPDIR": str(Path("temporary").absolute())}
    # The test run itself may ignore some signals, as under nohup.
    reset = "import os, signal, sys\nfor n in 1, 2, 15: signal.signal(n, signal.SIG_DFL)\n"
    line = [sys.executable, "-c", f"{reset}os.execv(sys.executable, sys.argv[1:])", *REPORT, source]
    command = subprocess.Popen(line, env=environment, start_new_session=True)
    try:
        wait_until(Path("ready").exists)
        children = psutil.Process(command.pid).children(recursive=True)
        yield command
        wait_until(lambda: all(map(is_over, children)))
    finally:
        Path("go").touch()
        command.wait()


@pytest.mark.parametrize("source", ["s.py", "n.ipynb"])
@pytest.mark.parametrize(
    ("send", "number"),
    [
        *((os.kill, n) for n in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGKILL)),
        (os.killpg, signal.SIGINT),
    ],
)
def test_a_signal_ends_the_code_and_then_the_command(source, send, number):
    with waiting(source) as command:
        send(command.pid, number)
        assert command.wait(120) == -number
    assert not Path("r.json").exists()
    assert number == signal.SIGKILL or not os.listdir("temporary")


@pytest.mark.parametrize(
    ("source", "send", "number"),
    [
        *(("s.py", s, n) for s in (os.kill, os.killpg) for n in (signal.SIGINT, signal.SIGTERM)),
        ("n.ipynb", os.killpg, signal.SIGTERM),
    ],
)
def test_code_that_handles_a_signal_gets_it_once_and_runs_on(source, send, number):
    setup = (
        f"got = []\nsignal.signal({number}, lambda *_: (got.append(1), open('got', 'w').close()))\n"
        "signal.signal(signal.SIGUSR1, lambda *_: open('go', 'w').close())"
    )
    with waiting(source, setup) as command:
        send(command.pid, number)
        wait_until(Path("got").exists)
        command.send_signal(signal.SIGUSR1)  # which would be relayed behind any second copy
        assert command.wait(120) == 0
    variables = arraylens.load_report("r.json").variables
    assert (variables["got"].shape, "done" in variables) == ((1,), True)


def test_a_script_that_keeps_everything_in_a_function_is_told_why_its_report_is_empty(run):
    Path("s.py").write_text("def main():\n    a = 1\nmain()")
    assert "s.py has no global variables" in run("report s.py -o r.json")[2]


def test_diff_tells_the_same_from_the_different(run):
    arraylens.report({"x": np.zeros(2, "f4")}).save("a.json")
    arraylens.report({"x": np.zeros(2, "i4")}).save("b.json")
    assert run("diff a.json a.json") == (0, "No differences.\n", "")
    status, out, _ = run("diff a.json b.json")
    assert (status, out.splitlines()[1].split()) == (1, ["x", "dtype", "float32", "int32"])
    assert run("diff a.json b.json -i shape -i device,dtype")[0] == 0
    assert "| x | dtype | float32 | int32 |" in run("diff a.json b.json -f markdown")[1]
    assert list(json.loads(run("diff a.json b.json -f json")[1])["changed"]) == ["x"]


def test_a_saved_report_converts(run):
    arraylens.report({"x": np.zeros(2)}).save("a.json")
    assert run("report a.json -o a.md")[0] == 0
    assert "float64[2]" in Path("a.md").read_text("utf-8")


def test_without_an_output_the_outline_is_printed(run):
    (report := arraylens.report({"x": np.zeros(2)})).save("a.json")
    assert run("report a.json") == (0, f"{report!r}\n", "")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("report absent.ipynb -o r.md", "absent.ipynb: no such file"),
        ("report absent.py -o r.md", "absent.py: no such file"),
        ("report notes.txt -o r.md", "notes.txt: its name must end in .ipynb, .py or .json"),
        ("report cut.ipynb -o r.md", "cut.ipynb: its JSON is cut short"),
        ("report old.ipynb -o r.md", "old.ipynb: it is not a notebook of format 4"),
        ("report n.ipynb -o r.md", "n.ipynb: its kernel 'gone' is not installed. Choose"),
        ("report n.ipynb -o r.md --kernel ir", "its kernel 'ir' runs R, not Python"),
        ("report n.ipynb -o r.md --kernel moved", "the kernel 'moved' did not start"),
        ("report n.ipynb -o n.ipynb", "Cannot write n.ipynb: its name must end in .json"),
        ("report n.ipynb -o absent/r.md", "absent/r.md: its folder does not exist"),
        ("report n.ipynb -o r.md -- 1", "arguments after -- are for a script"),
        ("report s.py -o r.md --timeout 1", "are for a notebook"),
        ("report s.py -o r.md -s alhpa", "No variable is named 'alhpa'. Did you mean 'alpha'?\n"),
        ("report a.json -o r.md --with-values", "can only be converted whole"),
        ("diff n.ipynb n.ipynb", "n.ipynb: it is a notebook, not a report"),
        ("diff a.json b.json -i size", "'size' is no kind of change"),
    ],
)
def test_trouble_gets_one_line_and_status_2(line, said, run):
    notebook("a = 1", kernel="gone")
    install_kernel("ir", ["R"], "R")
    install_kernel("moved", [str(Path("moved/python").absolute())])
    Path("cut.ipynb").write_text('{"cells": [')
    Path("old.ipynb").write_text('{"worksheets": [], "nbformat": 3}')
    Path("s.py").write_text("alpha = 1")
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert said in err
    assert not Path("r.md").exists()


@pytest.mark.parametrize("command", ["report", "diff"])
def test_help_has_an_example_and_the_exit_statuses(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    out = capsys.readouterr().out
    assert f"\n  arraylens {command} " in out
    assert "exit status:" in out
