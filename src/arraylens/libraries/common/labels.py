"""Keys and column labels as text, without a call to the repr of a class that is not known."""

from typing import Any

from arraylens.core.path import Step, is_literal
from arraylens.core.text import clip
from arraylens.libraries.common.introspect import type_name
from arraylens.libraries.registry import adapter_for


def label_text(label: Any, depth: int = 2) -> str:
    """A string as it is, a scalar by its preview, and anything else by its class."""
    if type(label) is str:
        return clip(label)
    if type(label) is tuple and depth:
        return clip(f"({', '.join(label_text(part, depth - 1) for part in label[:16])})")
    preview = adapter_for(type(label)).preview
    return preview(label) if preview else "None" if label is None else f"<{type_name(label)}>"


def key_step(key: object, position: int) -> Step:
    """The step to a mapping's value: by key where a literal spells it, otherwise by position."""
    return Step("item", key) if is_literal(key) else Step("nth", position, label_text(key))
