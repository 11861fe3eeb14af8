"""Finds the line to name when a run in a sandbox ends early."""

import itertools
import linecache
import re
import sys
import sysconfig
from types import FrameType
from typing import NamedTuple

from arraylens.core.errors import first_line
from arraylens.core.text import clip
from arraylens.libraries.common.introspect import instance_dict
from arraylens.libraries.common.sandbox.barriers import MARK, Barrier, Stopped, not_known
from arraylens.libraries.common.sandbox.scopes import PrivateGlobals

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


class StopSite(NamedTuple):
    """A line that was running. `callee` is the library's function that it was inside, if any."""

    frame: FrameType
    line: str
    callee: str | None


def own_code(stack: list[tuple[FrameType, int]], boundary: str, library: str) -> StopSite | None:
    """The innermost line of the user's, or else of a package other than `library` and Python's.

    The stack has the innermost frame first, and is read as far as a function named `boundary`.
    """
    inside = itertools.takewhile(lambda entry: entry[0].f_code.co_qualname != boundary, stack)
    copied = [entry for entry in inside if type(entry[0].f_globals) is PrivateGlobals]
    others = {library, *sys.stdlib_module_names}
    own = [at for at, (frame, _) in enumerate(copied) if _package(frame) not in others]
    if not own:
        return None
    at = next(
        (at for at in own if not copied[at][0].f_code.co_filename.startswith(_INSTALLED)), own[0]
    )
    frame, number = copied[at]
    line = linecache.getline(frame.f_code.co_filename, number).strip()
    inner = copied[at - 1][0] if at else None
    callee = inner and f"{_package(inner)}'s {inner.f_code.co_qualname}"
    return StopSite(frame, clip(line), callee)


def may_be_the_sandboxs(error: BaseException, stack: list[tuple[FrameType, int]]) -> bool:
    """Whether an error may come from a barrier. Compiled code refuses one without touching it."""
    if MARK in first_line(error):
        return True
    frame = next((frame for frame, _ in stack if type(frame.f_globals) is PrivateGlobals), None)
    if frame is None or not isinstance(error, TypeError):
        return False
    values = list(frame.f_locals.values())
    stores = [dict.copy(frame.f_globals), *map(instance_dict, values)]
    values += (store.get(name) for store in stores for name in frame.f_code.co_names)
    return Barrier in map(type, values)


def reason(ending: BaseException, site: StopSite | None) -> str:
    """Why a run stopped, for a `Stopped` or for an error that only the sandbox caused."""
    if isinstance(ending, Stopped) and not (ending.is_refusal and site and site.callee):
        return str(ending)
    if site and site.callee:
        return not_known(site.callee)
    name = re.search(rf"(\w+){re.escape(MARK)}", str(ending))
    if name and name[1] != "object":
        return not_known(name[1])
    return "It passes on an object that cannot be copied."


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
