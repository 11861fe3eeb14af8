"""Runs a script as `python script.py` would, and then reports on its globals."""

import ast
import atexit
import builtins
import contextlib
import importlib
import linecache
import os
import signal
import subprocess
import sys
import traceback
from collections.abc import Iterator, Sequence
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path

from arraylens.cli.run_state import LAST_STEP, Pace, RunState, Stop
from arraylens.cli.signals import Signalled, relaying
from arraylens.cli.status import StatusLine
from arraylens.libraries.common.introspect import type_name

_CHILD = f"__import__('importlib').import_module({__name__!r}).child()"
_STEP = "__arraylens_step__"
_EXIT = "its exit"


def run(path: str, arguments: Sequence[str], run_state: RunState, quiet: bool) -> None:
    """Run a script in a new process, which shares this one's terminal."""
    Path(path).open("rb").close()  # so that a missing script is refused, and is no failed run
    progress = "" if quiet or not sys.stderr.isatty() else "progress"
    command = [sys.executable, "-P", "-c", _CHILD, run_state.folder, progress, path, *arguments]
    # The script inherits open descriptors, such as that of a shell's `<(...)`.
    with subprocess.Popen(command, close_fds=False) as process, relaying(process) as signals:
        status = process.wait()
        if progress and status:
            print("\r\x1b[K", end="", file=sys.stderr)  # the line that it could not take back
    if signal.SIGINT in signals and not run_state.fulfilled:  # an exit handler's error is ignored
        raise Signalled(signal.SIGINT)
    run_state.ended(status)


def child() -> None:
    """The new process. `runpy` will not do, since it drops the globals of a script that fails."""
    _, folder, progress, *sys.argv = sys.argv
    path = os.path.abspath(sys.argv[0])
    _Script(path, RunState(folder), StatusLine() if progress else None).run()


class _Script:
    """A script in its process. A child that it forks runs on in this code, and saves nothing."""

    def __init__(self, path: str, run_state: RunState, status: StatusLine | None) -> None:
        self._path, self._run_state, self._status = path, run_state, status
        self._globals = vars(sys.modules["__main__"])
        self._pid, self._pace = os.getpid(), Pace()
        self._report_last = False

    def run(self) -> None:
        """Run the script, and leave its report to the interpreter's exit, which joins threads."""
        path = self._path
        loader = SourceFileLoader("__main__", path)
        self._globals.update(__file__=path, __cached__=None, __loader__=loader)
        _import_first_from(os.path.dirname(os.path.realpath(path)))
        setattr(builtins, _STEP, self._step)
        atexit.register(self._after_exit_handlers)  # they run in reverse order
        try:
            tree = ast.parse(Path(path).read_bytes(), path)
            tree.body = list(_in_steps(tree.body))
            exec(compile(tree, path, "exec", dont_inherit=True), self._globals)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            self._raised(error)
        finally:
            if self._status:
                self._status.hide()
        if not self._forked:
            self._run_state.reached(_EXIT)
            atexit.register(self._before_exit_handlers)

    @property
    def _forked(self) -> bool:
        return os.getpid() != self._pid

    def _step(self, line: int) -> None:
        if self._forked:
            return
        with contextlib.suppress(OSError):  # a full disk must not raise in the script
            if self._status:
                lines = linecache.getlines(self._path)
                code = linecache.getline(self._path, line).strip()
                self._status.show(f"{Path(self._path).name}, line {line} of {len(lines)}: {code}")
            self._run_state.reached(f"line {line}")
            self._pace.offer(lambda: self._run_state.checkpoint(f"line {line}", self._globals))

    def _raised(self, error: BaseException) -> None:
        """Note a failure, which the command then tells in one line. A fork ends as in Python."""
        exiting = isinstance(error, SystemExit)
        succeeded = isinstance(error, SystemExit) and error.code in (None, 0)
        if not (self._forked or succeeded):
            self._run_state.stopped(_stop(error, self._path))
        if not exiting and (self._forked or sys.excepthook is not sys.__excepthook__):
            frames = error.__traceback__ and error.__traceback__.tb_next  # without our own
            try:
                sys.excepthook(type(error), error.with_traceback(frames), frames)
            except BaseException:  # the report is still owed
                if self._forked:
                    raise
        if self._forked:
            raise error if exiting else SystemExit(1)

    def _before_exit_handlers(self) -> None:
        """Report before the handlers tear anything down, unless that would run a value's code."""
        if not self._forked:
            self._report_last = self._run_state.checkpoint(_EXIT, self._globals)
            if not self._report_last:
                self._report()

    def _after_exit_handlers(self) -> None:
        if self._report_last and not self._forked:
            self._report()

    def _report(self) -> None:
        self._run_state.reached(LAST_STEP)
        self._run_state.fulfil(self._globals)
        self._run_state.reached(_EXIT)


def _import_first_from(folder: str) -> None:
    """Put the script's folder on the path, and let its files hide what only we have imported."""
    # Looking for plugins needs this, and later it could run a file such as the user's `email.py`.
    importlib.import_module("importlib.metadata")
    sys.path.insert(0, folder)
    specs = (PathFinder.find_spec(name, [folder]) for name in sys.stdlib_module_names)
    hidden = {spec.name for spec in specs if spec and spec.origin}
    for name in [name for name in sys.modules if name.partition(".")[0] in hidden]:
        del sys.modules[name]


def _in_steps(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements, each that may take time after a call that tells its line."""
    for statement in statements:
        match statement:
            case ast.Expr(ast.Constant()) | ast.ImportFrom("__future__") | ast.FunctionDef():
                pass  # a docstring and such imports must stay first
            case _:
                call = ast.Call(ast.Name(_STEP, ast.Load()), [ast.Constant(statement.lineno)], [])
                yield ast.fix_missing_locations(ast.copy_location(ast.Expr(call), statement))
        if isinstance(statement, ast.If | ast.With | ast.Try):
            statement.body = list(_in_steps(statement.body))
        yield statement


def _stop(error: BaseException, path: str) -> Stop:
    steps = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in steps if frame.f_code.co_filename == path]
    line = lines[-1] if lines else getattr(error, "lineno", None) or 1
    return Stop(f"line {line}", f"raised {type_name(error)}", message=str(error))
