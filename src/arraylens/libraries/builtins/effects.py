"""What code in a sandbox may use of Python itself.

Only compiled code has to be listed: a function written in Python is copied, and stops at the
first call that is not. A few of those are listed too, for speed or because they test identities.
"""

import _random
import contextlib
import contextvars
import functools
import logging
import re
import sys
import threading
import types
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from arraylens.libraries.common.sandbox import scopes
from arraylens.libraries.common.sandbox.allowlist import AllowList
from arraylens.libraries.common.sandbox.barriers import not_known
from arraylens.libraries.common.sandbox.containers import copy_attributes

_BUILTINS = """abs all any ascii bin bool bytearray bytes callable chr classmethod complex delattr
    dict dir divmod enumerate filter float format frozenset globals hasattr hash hex id int
    isinstance issubclass iter len list locals map max min next object oct ord pow property range
    repr reversed round set setattr slice sorted staticmethod str sum super tuple type vars zip"""


def nothing(*_: object, **__: object) -> None:
    """Takes the place of a function whose effect is all that it is for."""


class _SilentLogger:
    """Takes the place of a logger, whose handlers would write."""

    level = logging.CRITICAL

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return nothing

    def getEffectiveLevel(self) -> int:
        return self.level


def _print(sandbox: Any) -> Callable[..., None]:
    def silent(*_: object, file: object = None, **__: object) -> None:
        streams = (sandbox.scope(vars(sys))[name] for name in ("stdout", "stderr"))
        if file is not None and not any(file is stream for stream in streams):
            sandbox.stop(not_known("print with a file"))

    return silent


def _getattr(sandbox: Any) -> Callable[..., Any]:
    def checked(value: object, name: str, *default: object) -> Any:
        found = getattr(value, name, *default)
        if name in sandbox.impure_methods and callable(found):
            sandbox.stop(not_known(name))
        return found

    return checked


def _warn(sandbox: Any) -> Callable[..., None]:
    return lambda message, *_, **__: sandbox.warnings.append(str(message))


def _logger(*_: Any) -> Iterator[Any]:
    yield _SilentLogger()


def _random_generator(sandbox: Any, generator: Any, cls: Any) -> Iterator[Any]:
    made = _random.Random.__new__(cls)
    _random.Random.setstate(made, _random.Random.getstate(generator))
    yield made
    copy_attributes(sandbox, generator, made)


def _weak_reference(sandbox: Any, reference: Any, _: Any) -> Iterator[Any]:
    target = weakref.ref.__call__(reference)
    yield reference if target is None else weakref.ref(sandbox.copy(target))


def _thread_local(sandbox: Any, local: Any, cls: Any) -> Iterator[Any]:
    if cls.__init__ is threading.local.__init__:  # another would run in each thread that reads it
        yield (made := threading.local.__new__(cls))
        for name, member in threading.local.__getattribute__(local, "__dict__").items():
            threading.local.__setattr__(made, name, sandbox.copy(member))


def _context_variable(sandbox: Any, variable: Any, _: Any) -> Iterator[Any]:
    try:
        current = sandbox.copy(variable.get())
        yield contextvars.ContextVar(variable.name, default=current)
    except LookupError:
        yield contextvars.ContextVar(variable.name)


def _new(make: Callable[[], object]) -> Any:
    return lambda *_: iter([make()])


ALLOWED: AllowList = AllowList(
    pure={
        "builtins": _BUILTINS,
        "abc": "ABC ABCMeta abstractmethod get_cache_token",
        "cmath": "*",
        "collections": "ChainMap Counter OrderedDict User[DL]* defaultdict deque namedtuple",
        "collections.abc": "*",
        "contextlib": "*Context* ExitStack closing contextmanager nullcontext suppress",
        "contextvars": "ContextVar",
        "datetime": "date datetime time timedelta timezone",
        "enum": "EnumType",
        "functools": "cache cmp_to_key lru_cache partial reduce update_wrapper wraps",
        "itertools": "*",
        "math": "*",
        "numbers": "Number Complex Real Rational Integral",
        "operator": "* -attrgetter -methodcaller",
        "os": "cpu_count fspath getcwd getpid",
        "re": "* -purge",
        "sys": "exc_info getrecursionlimit intern",
        "time": "monotonic* perf_counter* process_time* time time_ns",
        "types": "*Type GenericAlias SimpleNamespace",
        "typing": "* -get_type_hints -ForwardRef -reveal_type -clear_overloads",
        "weakref": "ref",
        "_bisect": "*",
        "_collections": "_count_elements",
        "_heapq": "*",
        "_json": "*",
        "_random": "Random",
        "_thread": "RLock _local allocate_lock get_ident",
    },
    substitutes={
        "builtins:getattr": _getattr,
        "builtins:print": _print,
        "importlib:import_module": lambda box: functools.partial(scopes.import_module, box),
        "logging:getLogger": lambda _: lambda *_: _SilentLogger(),
        "warnings:catch_warnings": lambda _: lambda **_: contextlib.nullcontext([]),
        "warnings:filterwarnings": lambda _: nothing,
        "warnings:simplefilter": lambda _: nothing,
        "warnings:warn": _warn,
        **dict.fromkeys(
            (f"logging:{level}" for level in ("debug", "info", "warning", "error")),
            lambda _: nothing,
        ),
    },
    copiers={
        _random.Random: _random_generator,
        contextvars.ContextVar: _context_variable,
        logging.Logger: _logger,
        threading.local: _thread_local,
        type(threading.Lock()): _new(threading.Lock),
        type(threading.RLock()): _new(threading.RLock),
        weakref.ref: _weak_reference,
    },
    constants=(
        re.Pattern,
        type(NotImplemented),
        type(sys.version_info),
        type(sys.float_info),
        type(vars(type(sys.version_info))["major"]),
        type(functools._CacheInfo.hits),
        types.CodeType,
        types.GenericAlias,
        types.UnionType,
    ),
)
