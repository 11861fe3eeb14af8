"""The labels of stand-ins for frames and series, which decide how operands align.

Short or unequal labels are kept as they are. Long ones that all the operands share are swapped for
a marked range, which is recognised in the result.
"""

import dataclasses
from typing import Any, NamedTuple

import pandas as pd
from msgspec.structs import replace

from arraylens.libraries.common.introspect import MISSING, is_a, package_of
from arraylens.libraries.common.standin import Call, Term, UnpredictableError, kinds_in

MAX_LABELS = 100_000
"""The labels that are compared or aligned. A range of any length is compared."""

_FEW_ROWS = 256
_MARK = 7_654_321_000_000
_PLAIN_LABELS = frozenset(map(id, (str, bytes, int, float, bool)))
_PLAIN_KINDS = ("string", "integer", "floating", "boolean", "empty", "bytes")


class Picked(NamedTuple):
    """Rows that only the values tell, such as those that a mask picks `among` some others."""

    how: str
    among: Any = None


class State(NamedTuple):
    """A frame's or a series's. `rows` is an index, or `Picked`. A series has a name for `columns`.

    `sources` are stored values that hold all of its values, or all of its missing ones. Where
    `witnesses` has a value for a column, the stand-in has that value first.
    """

    dtypes: tuple[Any, ...]
    rows: Any
    columns: Any
    sources: tuple[Any, ...] = ()
    witnesses: tuple[Any, ...] = ()


def vetted(labels: Any) -> Any:
    """A copy of labels that compare without user code. pandas caches what it learns on an index."""
    for level in labels.levels if type(labels) is pd.MultiIndex else [labels]:
        inner = level.categories if type(level) is pd.CategoricalIndex else level
        if package_of(type(level)) != "pandas" or (inner.dtype == object and not _are_plain(inner)):
            raise UnpredictableError("Its labels are objects, whose comparisons are not run.")
    return labels.copy(deep=True)


def _are_plain(labels: Any) -> bool:
    if pd.api.types.infer_dtype(labels.values) in _PLAIN_KINDS:
        return True
    return all(id(type(label)) in _PLAIN_LABELS for label in labels.values)


def index_for(rows: Any, length: int) -> Any:
    """The index of a stand-in."""
    real = type(rows) is not Picked and len(rows) == length
    return vetted(rows) if real else pd.RangeIndex(_MARK, _MARK + length)


def _are_equal(ours: Any, theirs: Any) -> bool:
    if Picked in (type(ours), type(theirs)):
        alike = type(ours) is type(theirs) and ours.how == theirs.how
        if alike and (ours.among is theirs.among or _are_equal(ours.among, theirs.among)):
            return True
        raise UnpredictableError("It depends on which rows the values pick, and in what order.")
    if ours.is_(theirs):
        return True
    if len(ours) != len(theirs):
        return False
    if len(ours) > MAX_LABELS and not type(ours) is type(theirs) is pd.RangeIndex:
        raise UnpredictableError(
            f"It depends on labels, and more than {MAX_LABELS:,} are not read."
        )
    return bool(vetted(ours).equals(vetted(theirs)))


def is_short(term: Term) -> bool:
    """Whether a stand-in has all the real labels of its rows."""
    return type(term.state.rows) is not Picked and len(term.state.rows) <= _FEW_ROWS


def align(call: Call, ours: list[Term]) -> None:
    """Say which lengths cannot shrink, and warn where labels differ."""
    frames = [term for term in ours if term.descriptor.kind == "frame"]
    # A series meets a frame's columns in arithmetic, and its rows anywhere else.
    by_columns = call.family in ("elementwise", "matmul", "contract") or call.name == "fillna"
    by_columns &= call.option("axis") not in (0, "index")
    across = [term for term in ours if frames and by_columns and term not in frames]
    down = [term for term in ours if term not in across]
    pairs = [
        (down[0], t, "rows") for t in down[1:] if not _are_equal(down[0].state.rows, t.state.rows)
    ]
    whole = across + (down if pairs else list(filter(is_short, down)))
    beside = [(t, t.state.rows) for t in across] + [(t, t.state.columns) for t in frames[1:]]
    for term, labels in beside if call.name != "concatenate" else ():
        if not _are_equal(frames[0].state.columns, labels):
            pairs.append((frames[0], term, "columns"))
    for a, b, which in pairs[:1] if call.family in ("elementwise", "compute") else ():
        message = f"The labels of {b.source} differ from those of the {which} of {a.source}"
        effect = "pandas matches by label, not by position, and fills what is unmatched with NaN"
        call.hazards.append(("label-alignment", f"{message}: {effect}."))
        call.note = f"{message}, so the shape and the dtype follow from aligning them."
    for term in whole:
        rows = term.state.rows
        if len(rows) > MAX_LABELS or (len(rows) > _FEW_ROWS and not vetted(rows).is_unique):
            raise UnpredictableError(f"{term.source} has too many labels to align.")
    call.keep(*(len(t.state.columns) for t in frames), *(len(t.state.rows) for t in whole))


def _is_marked(labels: Any) -> bool:
    return is_a(labels, pd.Index) and labels.dtype.kind == "i" and bool((labels == _MARK).any())


def restore_rows(call: Call, result: Term, ours: list[Term]) -> None:
    """Give a result the real labels in the place of its stand-in's."""
    rows, length = result.state.rows, result.shape[0]
    width = len(result.state.columns) if result.descriptor.kind == "frame" else None
    if _is_marked(result.state.columns) or width not in (None, result.shape[-1]):
        raise UnpredictableError("The result would have a column for each of many rows.")
    numbered = type(rows) is pd.RangeIndex and (rows.start, rows.step) == (0, 1)
    if call.family == "filter" or call.name.startswith("sort_"):
        rows = Picked(call.text)
    elif _is_marked(rows) and call.family != "join":
        alike = [term.state.rows for term in ours if term.shape[0] == length]
        if not alike or rows[0] != _MARK:
            raise UnpredictableError("The result's labels cannot be worked out.")
        rows = alike[0]
    elif len(rows) != length or _is_marked(rows):
        rows = pd.RangeIndex(length) if numbered and type(length) is int else Picked(call.text)
    result.state = result.state._replace(rows=rows)


def selection(call: Call) -> Call:
    """The indexing that is left once the rows are chosen, which needs only their labels."""
    base, *parts = call.arguments
    plain = dataclasses.replace(call, family="arrange", operands=[base])
    if not parts or any(
        part.library and not part.is_python and part.is_index for part in parts[1:]
    ):
        raise UnpredictableError("Columns that an array picks are not predicted.")
    key, rows = parts[0], base.state.rows
    if call.name == "index" and key.library == "pandas" and key.descriptor.kind == "frame":
        return dataclasses.replace(plain, name="where", family="elementwise", operands=[base, key])
    length: int | str
    rest: int | slice
    if key.library and not key.is_python and key.is_index:
        is_mask = kinds_in(key.descriptor) == {"bool"} and key.shape == (base.shape[0],)
        is_mask &= key.library in ("numpy", "pandas")
        if not is_mask or (
            key.library == "pandas"
            and (call.name == "iloc" or not _are_equal(rows, key.state.rows))
        ):
            raise UnpredictableError(f"What {key.source} selects depends on its values.")
        call.note = f"The mask {key.source} copies as many rows as it has true values."
        rows, length, rest = Picked(key.source, rows), f"count({key.source})", slice(None)
    elif (
        is_short(base)
        or (key.cls is slice and key.value == slice(None))
        or (call.name == "index" and base.descriptor.kind == "frame" and _names_columns(key))
    ):
        return plain
    elif type(rows) is not Picked and (chosen := _positions(call, key, len(rows))):
        rows = rows[chosen]
        length, rest = len(rows), 0 if key.cls is int else slice(None)
    elif type(rows) is Picked and key.cls is slice and _positions(call, key, 0):
        whole, rows = base.shape[0], Picked(repr(key.value), rows)
        length = len(range(whole)[key.value]) if type(whole) is int else f"{whole}[{key.value}]"
        rest = slice(None)
    elif (
        call.name == "loc" and key.cls is int and type(rows) is pd.RangeIndex and key.value in rows
    ):
        rows, length, rest = pd.RangeIndex(key.value, key.value + 1), 1, key.value
    else:
        raise UnpredictableError(f"Finding {key.source} would read the labels of {base.source}.")
    descriptor = replace(base.descriptor, shape=(length, *base.shape[1:]), strides=None)
    state = base.state._replace(rows=rows, sources=sources_of(base))
    window = dataclasses.replace(base, value=MISSING, descriptor=descriptor, state=state)
    arguments = [window, Term(key.source, type(rest), rest), *parts[1:]]
    return dataclasses.replace(plain, arguments=arguments, operands=[window])


def sources_of(term: Term) -> tuple[Any, ...]:
    """The stored values that a term is, or is taken from."""
    if term.value is not MISSING:
        return (term.value,) if term.library in ("pandas", "numpy", "builtins") else ()
    return tuple(term.state.sources) if term.library == "pandas" else ()


def _names_columns(key: Term) -> bool:
    flags = key.cls is list and any(type(label) is bool for label in key.value)
    return key.cls is not slice and key.value is not MISSING and not flags


def _positions(call: Call, key: Term, length: int) -> slice | None:
    """The rows that a key picks by position."""
    if key.cls is int and call.name == "iloc" and -length <= key.value < length:
        return slice(key.value, key.value + 1 or None)
    if key.cls is slice and call.name != "loc":
        ends = (key.value.start, key.value.stop, key.value.step)
        if all(end is None or type(end) is int for end in ends) and ends[2] != 0:
            return slice(*ends)
    return None


def refuse_unread(call: Call, ours: list[Term]) -> None:
    """Refuse the forms that read or write labels which the stand-ins do not have."""
    named = "columns" in call.keywords or call.option("axis") in (1, "columns")
    if call.name == "rename":
        reads = not named and any(term.cls is not str for term in call.arguments[1:])
    elif call.name == "reset_index":
        reads = not call.option("drop")
    else:
        reads = call.name == "drop" and not named
    by_index = "index" in call.keywords and call.name != "assign"
    listed = call.name == "quantile" and not all(term.is_known for term in call.operands[1:])
    if listed or by_index or (reads and not all(map(is_short, ours))):
        raise UnpredictableError(f"This form of {call.name} depends on labels that are not read.")
