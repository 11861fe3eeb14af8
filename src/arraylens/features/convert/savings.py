"""Advice that nobody asked for: conversions that free memory or time, and lose nothing."""

from collections.abc import Mapping
from typing import NamedTuple

from arraylens.core.descriptor import MAX_COLUMNS, Descriptor, Finding
from arraylens.core.dtype import DType
from arraylens.core.errors import UnreadableError
from arraylens.core.job import Job, portion
from arraylens.core.path import is_name
from arraylens.core.text import bytes_text, count_text
from arraylens.features.convert.goals import Request, library_of
from arraylens.features.convert.suggest import suggesting
from arraylens.features.convert.writing import Writer
from arraylens.features.describe.api import describe, row_for
from arraylens.features.describe.findings import flattening
from arraylens.features.values.stats import scanning
from arraylens.libraries.common.convert.fallbacks import is_number
from arraylens.libraries.common.convert.state import CATEGORY
from arraylens.libraries.common.convert.steps import Recast
from arraylens.libraries.common.reading import reader_of
from arraylens.shell import paths

WORTH_BYTES = 1024
"""A smaller saving is not mentioned."""

_MAX_CATEGORIES = 2**15
_CODE_BYTES = 4


class _Smaller(NamedTuple):
    dtype: DType
    saved: int
    gaps: bool = False


def layout_advice(value: object, descriptor: Descriptor, name: str) -> list[Finding]:
    """A copy that frees a large buffer, or else a contiguous one. No element is read."""
    freeing = [f for f in descriptor.findings if f.code == "holds-large-buffer" and f.fix]
    if freeing:
        return [Finding(f.code, f"{f.message} A copy lets that go.", f.fix) for f in freeing]
    note = flattening(value, descriptor, name)
    if note is None:
        return []
    return [Finding(note.code, f"{note.message} A contiguous copy pays that once.", note.fix)]


def can_shrink(descriptor: Descriptor) -> bool:
    """Whether reading a value might show a smaller dtype for it."""
    held = descriptor.kind in ("array", "series", "frame") and descriptor.library != "builtins"
    held = held and "lazy" not in descriptor.flags  # a saving is of memory that it does not take
    stored = (
        descriptor.held_bytes
        if any("sparse" in flag for flag in descriptor.flags)
        else descriptor.nbytes
    )
    return held and (stored or 0) > WORTH_BYTES and not descriptor.requires_grad


def shrinking(
    value: object, descriptor: Descriptor, name: str, namespace: Mapping[str, object]
) -> Job[Finding | None]:
    """A narrower dtype or a categorical that holds every value, for the whole or for columns."""
    library = library_of(descriptor)
    if descriptor.kind == "frame":
        return (yield from _shrinking_columns(value, descriptor, Writer(name, namespace)))
    smaller = yield from _smaller(value, library.tabular)
    if smaller is None or smaller.saved < WORTH_BYTES:
        return None
    offer = yield from suggesting(value, Request(dtype=smaller.dtype), name, namespace)
    if not offer or not offer[0].exact:
        return None
    subject = f"{smaller.dtype} holds every value, and saves"
    return _finding(subject, [smaller], name, offer[0].code, offer[0].missing_imports)


def _shrinking_columns(
    frame: object, descriptor: Descriptor, writer: Writer
) -> Job[Finding | None]:
    count, chosen = min(paths.count_children(frame), MAX_COLUMNS), {}
    for number, (step, column) in enumerate(paths.children(frame, 0, count)):
        by_name = step.kind == "item" and step.title is None
        if by_name and (smaller := (yield from portion(_smaller(column, True), number, count))):
            chosen[repr(step.key)] = describe(column).dtype, smaller
    recast = library_of(descriptor).recast
    if not recast or sum(smaller.saved for _, smaller in chosen.values()) < WORTH_BYTES:
        return None
    columns = [
        Recast(key.replace("$", "$$"), new.dtype, new.gaps or bool(old and old.nullable))
        for key, (old, new) in chosen.items()
    ]
    line = writer.write([recast(columns)])
    subject = f"Smaller dtypes hold every value in {count_text(len(columns), 'column')}, and save"
    found_smaller = [smaller for _, smaller in chosen.values()]
    imports = writer.imports(line, missing=True)
    return _finding(subject, found_smaller, writer.variable.code, line.code, imports)


def _finding(
    subject: str, smaller: list[_Smaller], name: str, code: str, imports: tuple[str, ...]
) -> Finding:
    labels = [part for part in smaller if part.dtype == CATEGORY]
    size = bytes_text(sum(part.saved for part in smaller))
    message = f"{subject} {'about ' if labels else ''}{size}."
    if len(labels) < len(smaller):
        message += " Arithmetic in a narrower dtype overflows or rounds sooner."
    fix = "\n".join((*imports, f"{name} = {code}" if is_name(name) else code))
    return Finding("categorical" if labels == smaller else "narrower-dtype", message, fix)


def _smaller(column: object, categories: bool) -> Job[_Smaller | None]:
    descriptor = row_for(column, "x")
    try:
        if descriptor.dtype and is_number(descriptor.dtype):
            stats = yield from scanning(column)
            if stats.narrowest and stats.saved_bytes:
                return _Smaller(stats.narrowest, stats.saved_bytes, stats.missing_count > 0)
        elif categories and descriptor.dtype and descriptor.dtype.kind in ("string", "object"):
            return (yield from _as_categories(column, descriptor.nbytes or 0))
    except UnreadableError:
        pass
    return None


def _as_categories(column: object, nbytes: int) -> Job[_Smaller | None]:
    reader, labels = reader_of(column), set[str]()
    for block in reader.blocks():
        texts = (block.data if block.missing is None else block.data[~block.missing]).tolist()
        if not set(map(type, texts)) <= {str}:
            return None
        labels.update(texts)
        if len(labels) > min(_MAX_CATEGORIES, reader.shape[0] // 2):
            return None
        yield block.done
    saved = nbytes - reader.shape[0] * _CODE_BYTES - sum(len(label) + 8 for label in labels)
    return _Smaller(CATEGORY, saved) if saved > 0 else None
