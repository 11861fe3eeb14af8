"""Elements as text, to their last digit, without a call to the repr of an unknown class."""

import datetime
import itertools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from arraylens.core.text import clip
from arraylens.features.values.records import Mark
from arraylens.features.values.times import time_text
from arraylens.libraries.common.introspect import is_a, package_of, type_name
from arraylens.libraries.common.labels import label_text
from arraylens.libraries.common.presence import missing_bytes

_LONGEST = 200
_ITEMS = 12
_DEPTH = 4
_PLAIN_TEXT = {
    ("datetime", "time"),
    ("decimal", "Decimal"),
    ("pandas", "Period"),
    ("pandas", "Interval"),
    ("pandas", "NAType"),
}


def cell_text(item: Any, zone: datetime.tzinfo | None = None, depth: int = _DEPTH) -> str:
    """One element. A float has the fewest digits that tell it from its neighbours in its dtype."""
    cls = type(item)
    is_view = cls is np.ndarray or cls is np.void or cls is np.record
    if is_view and (reason := missing_bytes(item)):
        return f"<This {type_name(item)} {reason}.>"
    if cls is np.datetime64 or cls is np.timedelta64:
        return time_text(item, zone)
    if cls is str or cls is np.str_:
        return clip(str(item) if depth == _DEPTH else repr(str(item[:_LONGEST])), _LONGEST)
    if cls is bytes or cls is np.bytes_:
        return clip(repr(bytes(item[:_LONGEST])), _LONGEST)
    if is_a(item, np.inexact) and package_of(cls) == "numpy":
        return str(item).strip("()")
    if (cls is np.void or cls is np.record) and item.dtype.names is None:
        return cell_text(item.tobytes())
    if (package_of(cls), type_name(item)) in _PLAIN_TEXT:
        return clip(str(item), _LONGEST)
    return _collection_text(item, depth) or label_text(item) or f"<{type_name(item)}>"


def cell_number(item: Any) -> float | Mark | None:
    """A real element as a float to colour by, or what is wrong with it."""
    if item is None:
        return "missing"
    if is_a(item, np.timedelta64) or package_of(type(item)) not in ("builtins", "numpy"):
        return None
    if is_a(item, (float, complex, np.inexact)):
        if not np.isfinite(item):
            return "nan" if np.isnan(item) else "inf"
        number = float(np.abs(item)) if is_a(item, (complex, np.complexfloating)) else float(item)
        return number if math.isfinite(number) else None
    is_whole = is_a(item, (int, np.integer, np.bool_))
    return float(item) if is_whole and abs(int(item)) < 1e308 else None


def _collection_text(item: Any, depth: int) -> str | None:
    cls = type(item)

    def inner(member: object) -> str:
        return cell_text(member, None, depth - 1)

    texts: Iterable[str]
    if cls is np.ndarray and not item.ndim:
        return inner(item[()]) if depth else "…"
    if cls is dict:
        brackets, texts = "{}", (f"{inner(key)}: {inner(value)}" for key, value in item.items())
    elif cls is list or cls is np.ndarray:
        brackets, texts = "[]", map(inner, item)
    elif cls is tuple or cls is np.void or cls is np.record:
        brackets, texts = "()", map(inner, item)
    else:
        return None
    shown = list(itertools.islice(texts, _ITEMS if depth else 0))
    more = ["…"] * (len(item) > len(shown))
    return clip(brackets[0] + ", ".join(shown + more) + brackets[1], _LONGEST)
