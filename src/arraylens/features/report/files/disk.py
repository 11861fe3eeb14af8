"""Bounded reads and atomic writes, whose failures are one line that names the file."""

import contextlib
import errno
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arraylens.core.errors import InputError
from arraylens.core.text import bytes_text, clip

AnyPath = str | os.PathLike[str]

MAX_BYTES = 256 * 2**20
"""The largest file that is read."""


@contextlib.contextmanager
def naming(path: AnyPath, verb: str) -> Iterator[None]:
    """Turn a failure inside into `Cannot <verb> <path>: <cause>.`"""
    try:
        yield
    except (OSError, ValueError) as error:
        system = error.strerror if isinstance(error, OSError) else None
        cause = system[0].lower() + system[1:] if system else str(error)
        name = clip(os.fspath(path), 500) or "a file with no name"
        stop = "" if cause.endswith((".", "?")) else "."
        raise InputError(f"Cannot {verb} {name}: {clip(cause, 400)}{stop}") from None


def check_size(nbytes: int) -> None:
    """Refuse a size that is over the limit."""
    if nbytes > MAX_BYTES:
        raise InputError(f"it is larger than the limit of {bytes_text(MAX_BYTES)}")


def read(path: AnyPath) -> bytes:
    """A JSON file's text, in UTF-8."""
    with Path(path).expanduser().open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        check_size(size)
        data = file.read(size or MAX_BYTES + 1)  # a pipe has no size to ask for
    check_size(len(data))
    encoding = json.detect_encoding(data)
    return data if encoding == "utf-8" else data.decode(encoding).encode()


def parse_json(data: bytes, **hooks: Any) -> Any:
    """The data in JSON text. `hooks` are those of `json.loads`."""
    try:
        return json.loads(data, **hooks)
    except RecursionError:
        raise InputError("it nests too deeply") from None
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise InputError(_syntax_fault(error)) from None


def _syntax_fault(error: json.JSONDecodeError) -> str:
    text = error.doc.strip()
    if not text:
        return "it is empty"
    if not text.startswith(("{", "[")):
        return "it is not JSON"
    place = f"line {error.lineno}, column {error.colno}"
    if "\n" not in error.doc[error.pos :].rstrip() and not text.endswith(("\n}", "\n]")):
        return f"its JSON is cut short or damaged at the end ({place})"
    return f"it is not valid JSON at {place}: {error.msg}"


def _target(path: AnyPath) -> Path:
    """The file itself, so that a symbolic link to it stays a link."""
    return Path(os.path.realpath(os.path.expanduser(path)))


def check_writable(path: AnyPath) -> None:
    """Raise the error that a write is sure to meet."""
    target = _target(path)
    if not target.parent.is_dir():
        raise InputError("its folder does not exist")
    if target.exists() and not target.is_file():
        raise InputError("it is a folder" if target.is_dir() else "it is not a regular file")
    # A rename would replace a read-only file without a word.
    if not all(os.access(one, os.W_OK) for one in (target.parent, target) if one.exists()):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def write(path: AnyPath, data: bytes) -> None:
    """Replace a file in one step, and keep its permissions."""
    check_writable(path)
    target = _target(path)
    draft = target.with_name(f".arraylens-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
