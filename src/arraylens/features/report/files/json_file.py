"""The JSON format: the one that can be loaded again."""

import re
from typing import NoReturn

import msgspec

from arraylens.core.collector import collector_paused
from arraylens.core.errors import InputError
from arraylens.core.record import encode
from arraylens.features.report.files import disk
from arraylens.features.report.files.migrate import migrated
from arraylens.features.report.records import FORMAT, FORMAT_VERSION, Report

MAX_DEPTH = 100
"""The levels of objects and arrays in a file."""

LONG_INTEGER = r"^-?[0-9]{16,200}$"
"""How an integer past 2**53 is written."""

_SHAPE_WITH_TEXT = re.compile(rb'"shape"\s*:\s*\[[^]{"]*"[^]]*')
_QUOTED_INTEGER = re.compile(rb'"(\d{16,200})"')
_ESCAPE = re.compile(rb"\\.")
_AS_BRACKETS = bytes.maketrans(b"{}", b"[]")
_UNSTRUCTURAL = bytes(set(range(256)) - set(b'"[]{}'))


def render(report: Report) -> bytes:
    """Strict JSON with a fact to a line, so that a review shows just what changed."""
    data = msgspec.json.format(encode(report), indent=2) + b"\n"
    disk.check_size(len(data))
    return data


def load(path: disk.AnyPath) -> Report:
    """The report in a file. Fields that a later arraylens added to this format are passed over."""
    with disk.naming(path, "read"), collector_paused():
        data = disk.read(path)
        try:
            # Not strict, so that an integer may be a string of digits.
            report = msgspec.json.decode(_with_exact_shapes(data), type=Report, strict=False)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            # Python's own parser is slow, but can say more about what the file is.
            _check_format(disk.parse_json(data, parse_constant=_refuse))
            _check_depth(data)
            raise InputError(f"it is a damaged report: {error}") from None
        _check_version(report.format_version)
        _check_depth(data)
        return migrated(report)


def _with_exact_shapes(data: bytes) -> bytes:
    """A length that is a string is symbolic, unless it is all digits."""
    return _SHAPE_WITH_TEXT.sub(lambda shape: _QUOTED_INTEGER.sub(rb"\1", shape[0]), data)


def _refuse(constant: str) -> NoReturn:
    raise InputError(f"it is not strict JSON: it has {constant}")


def _check_format(data: object) -> None:
    match data:
        case {"format": name, "format_version": version} if name == FORMAT:
            _check_version(version)
        case {"nbformat": _}:
            raise InputError("it is a notebook, not a report. `arraylens report` makes one of it")
        case _:
            raise InputError("it is not an arraylens report")


def _check_version(version: object) -> None:
    if type(version) is int and version > FORMAT_VERSION:
        raise InputError(
            f"it has format {version}, which is newer than this arraylens reads "
            f"(format {FORMAT_VERSION}). Upgrade arraylens"
        )
    if version != FORMAT_VERSION:
        raise InputError(f"it is a damaged report: there is no format {version!r}")


def _check_depth(data: bytes) -> None:
    """Reduces valid JSON to the brackets outside its strings, and peels them a level at a time."""
    marks = _ESCAPE.sub(b"", data).translate(_AS_BRACKETS, _UNSTRUCTURAL).replace(b'""', b"")
    brackets = b"".join(marks.split(b'"')[::2])
    for _ in range(MAX_DEPTH):
        brackets = brackets.replace(b"[]", b"")
    if brackets:
        raise InputError(f"it nests too deeply, past {MAX_DEPTH} levels")
