"""Runs a script as `python script.py` would, and then reports on its globals."""

import os
import subprocess
import sys
import traceback
import types
from collections.abc import Sequence
from pathlib import Path

from arraylens.kernel.batch.handover import Handover, Stop
from arraylens.libraries.introspect import type_name

_CHILD = f"from {__name__} import child; child()"


def run(path: str, arguments: Sequence[str], handover: Handover) -> None:
    """Run a script in a new process, which shares this one's terminal."""
    Path(path).open("rb").close()  # so that a missing script is refused, and is no failed run
    command = [sys.executable, "-P", "-c", _CHILD, handover.folder, path, *arguments]
    subprocess.run(command, check=False)


def child() -> None:
    """The new process. `runpy` will not do, since it drops the globals of a script that fails."""
    _, folder, *sys.argv = sys.argv
    handover, path = Handover(folder), os.path.abspath(sys.argv[0])
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__ = path
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    try:
        exec(compile(Path(path).read_bytes(), path, "exec", dont_inherit=True), vars(main))
    except KeyboardInterrupt:
        return
    except BaseException as error:
        if not isinstance(error, SystemExit) or error.code not in (None, 0):
            handover.stopped(_stop(error, path))
    handover.fulfil(vars(main))


def _stop(error: BaseException, path: str) -> Stop:
    steps = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in steps if frame.f_code.co_filename == path]
    line = lines[-1] if lines else getattr(error, "lineno", None) or 1
    return Stop(f"line {line}", f"raised {type_name(error)}", message=str(error))
