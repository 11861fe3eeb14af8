"""The JSON format: the one that can be loaded again."""

import re
from typing import Any, NoReturn

import msgspec

from arraylens.model.collector import collector_paused
from arraylens.model.errors import InputError
from arraylens.model.record import encode
from arraylens.model.report import FORMAT, FORMAT_VERSION, AnyContents, Contents
from arraylens.reports.files import disk

MAX_DEPTH = 100
"""The levels of objects and arrays in a file."""

LONG_INTEGER = r"^-?[0-9]{16,200}$"
"""How an integer past 2**53 is written."""


def render(report: Contents) -> bytes:
    """Strict JSON with a fact to a line, so that a review shows just what changed."""
    data = msgspec.json.format(encode(report), indent=2) + b"\n"
    disk.check_size(len(data))
    return data


def load(path: disk.AnyPath, cls: type[AnyContents]) -> AnyContents:
    """The report in a file. Fields that a later arraylens added to this format are passed over."""
    with disk.naming(path, "read"), collector_paused():
        data = disk.read_json(path, object_hook=_exact_shape, parse_constant=_refuse)
        _check_format(data)
        _check_depth(data)
        try:
            # Not strict, so that an integer may be a string of digits.
            return msgspec.convert(data, cls, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"it is a damaged report: {error}") from None


def _exact_shape(node: dict[str, Any]) -> dict[str, Any]:
    """A length that is a string is symbolic, unless it is all digits."""
    shape = node.get("shape")
    if type(shape) is list and str in map(type, shape):
        node["shape"] = [int(n) if re.match(LONG_INTEGER, str(n)) else n for n in shape]
    return node


def _refuse(constant: str) -> NoReturn:
    raise InputError(f"it is not strict JSON: it has {constant}")


def _check_format(data: object) -> None:
    match data:
        case {"format": name, "format_version": version} if name == FORMAT:
            if type(version) is int and version > FORMAT_VERSION:
                raise InputError(
                    f"it has format {version}, which is newer than this arraylens reads "
                    f"(format {FORMAT_VERSION}). Upgrade arraylens"
                )
            if version != FORMAT_VERSION:
                raise InputError(f"it is a damaged report: there is no format {version!r}")
        case {"nbformat": _}:
            raise InputError("it is a notebook, not a report. `arraylens report` makes one of it")
        case _:
            raise InputError("it is not an arraylens report")


def _check_depth(data: Any) -> None:
    level = [data]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for node in level
            for child in (node.values() if type(node) is dict else node)
            if type(child) is dict or type(child) is list
        ]
    if level:
        raise InputError(f"it nests too deeply, past {MAX_DEPTH} levels")
