"""Compares two reports, and tells each change once, at the column or parameter that has it."""

import itertools
import operator
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

from arraylens.core.descriptor import Descriptor, holds_arrays
from arraylens.core.errors import InputError, did_you_mean
from arraylens.features.describe import redact
from arraylens.features.report import aspects
from arraylens.features.report.pairing import Key, paired
from arraylens.features.report.records import Aspect, Diff, Difference, Member, Report, is_table

KINDS: tuple[Aspect, ...] = get_args(Aspect)

_REPLACING = frozenset(("added", "removed", "type"))
_SUMMED = frozenset(("dtype", "shape", "device"))
"""What an owner has only because its members do."""

_RESIZING = _REPLACING | _SUMMED
"""The kinds of change from which a change in memory follows."""


def kinds(named: str | Iterable[str]) -> frozenset[str]:
    """Kinds of change, given as a list or as text with commas."""
    words = ",".join([named] if isinstance(named, str) else named).split(",")
    found = frozenset(word.strip() for word in words) - {""}
    if unknown := min(found.difference(KINDS), default=None):
        hint = did_you_mean(unknown, KINDS) or f" The kinds are {', '.join(KINDS)}."
        raise InputError(f"{unknown!r} is no kind of change.{hint}")
    return found


def compare(before: Report, after: Report, ignored: frozenset[str]) -> Diff:
    """Compare two reports. Ignoring a kind also ignores the change in memory that it causes."""
    old, new = before.variables, after.variables
    only_arrays = before.scope.values != after.scope.values
    found = {}
    for name in sorted(_unequal(old, new) | _unequal(before.members, after.members)):
        a, b = (one.tree(name) if name in one.variables else None for one in (before, after))
        if shown := _of_variable(a, b, ignored, only_arrays):
            found[name] = shown
    return Diff(
        {name: new[name] for name in found if name not in old},
        {name: new[name] for name in found if name in old and name in new},
        tuple(name for name in found if name not in new),
        tuple(difference for shown in found.values() for difference in shown),
        {
            name: (version, after.libraries[name])
            for name, version in before.libraries.items()
            if after.libraries.get(name, version) != version
        },
    )


def _unequal(old: Mapping[str, object], new: Mapping[str, object]) -> set[str]:
    """The names whose values differ, or that only one has."""
    if list(old) == list(new):  # in step, which spares a look-up for each
        return set(itertools.compress(old, map(operator.ne, old.values(), new.values())))
    return {name for name in {*old, *new} if old.get(name) != new.get(name)}


def _of_variable(
    old: Member | None, new: Member | None, ignored: frozenset[str], only_arrays: bool
) -> list[Difference]:
    shown = [one for one in _of_pair(old, new, only_arrays) if one.kind not in ignored]
    if old and new and "memory" not in ignored and _RESIZING & {one.kind for one in shown}:
        texts = aspects.memory(old.descriptor, new.descriptor)
        if texts and (effect := Difference(new.path, "memory", *texts)) not in shown:
            shown.insert(sum(one.path == new.path for one in shown), effect)
    return shown


def _of_pair(old: Member | None, new: Member | None, only_arrays: bool) -> Iterator[Difference]:
    if old and new:
        yield from _of_both(old, new, only_arrays) if old != new else ()
    elif old:
        yield Difference(old.path, "removed", aspects.brief(redact.fields(old.descriptor)), "")
    elif new:
        yield Difference(new.path, "added", "", aspects.brief(redact.fields(new.descriptor)))


def _of_both(old: Member, new: Member, only_arrays: bool) -> list[Difference]:
    a, b = redact.fields(old.descriptor), redact.fields(new.descriptor)
    before, after = (_by_label(owner.members, only_arrays) for owner in (old, new))
    before, after = paired(before, after, old.path, in_order=is_table(a))
    keys = list(after | before) if before and after else []
    if a.kind == b.kind == "sequence" and a.length != b.length:  # its shape tells of the rest
        keys = [key for key in keys if key in before and key in after]
    inner = [one for key in keys for one in _of_pair(before.get(key), after.get(key), only_arrays)]
    own = []
    if is_table(a) and is_table(b):
        # The number of rows and the device are the table's, and are not told for each column.
        resized = _rows(a) != _rows(b)
        theirs = {"added", "removed", "dtype"} | (set() if resized else {"memory"})
        inner = [one for one in inner if one.kind in theirs]
        told = _told_by(inner) - {"device"} - ({"shape"} if resized else set())
        if before.keys() != after.keys():  # which withheld column is which is then a guess
            after = {key: member for key, member in after.items() if not member.withheld}
        own += _reordering(new.path, before, after)
    elif "none" in (a.kind, b.kind):
        told = frozenset(aspects.READERS) - {"type"}
    else:
        told = _told_by(inner)
    for kind, read in aspects.READERS.items():
        if kind not in told and (texts := read(a, b)):
            own.append(Difference(new.path, kind, *texts))
    if texts := aspects.index_dtype(a, b):
        inner.insert(0, Difference(f"{new.path}.index", "dtype", *texts))
    explained = _RESIZING & {one.kind for one in own + inner} and _wastes(a) == _wastes(b)
    if not explained and (texts := aspects.memory(a, b)):
        own.append(Difference(new.path, "memory", *texts))
    # eval() on a model sets the flag of every part.
    inherited = {(one.kind, one.before, one.after) for one in own if one.kind == "flags"}
    return own + [one for one in inner if (one.kind, one.before, one.after) not in inherited]


def _by_label(members: Iterable[Member], only_arrays: bool) -> dict[Key, Member]:
    """Members by label, since a path may be a position. Namesakes are numbered."""
    seen: Counter[str] = Counter()
    found = {}
    for member in members:
        if not only_arrays or holds_arrays(member.descriptor):
            seen[member.label] += 1
            found[member.label, seen[member.label]] = member
    return found


def _told_by(inner: list[Difference]) -> frozenset[str]:
    """The aspects of an owner that its members' differences account for."""
    moved = {one.kind for one in inner}
    return _SUMMED if moved & _REPLACING else _SUMMED & moved


def _reordering(path: str, before: dict[Key, Member], after: dict[Key, Member]) -> list[Difference]:
    """The first two columns that changed places."""
    orders = zip(filter(after.get, before), filter(before.get, after), strict=True)
    for (was, _), (now, _) in (pair for pair in orders if pair[0] != pair[1]):
        return [Difference(path, "layout", f"{was} before {now}", f"{now} before {was}")]
    return []


def _rows(table: Descriptor) -> object:
    return table.shape and table.shape[:1] if table.kind == "frame" else table.shape


def _wastes(value: Descriptor) -> bool:
    return any(finding.code == "holds-large-buffer" for finding in value.findings)
