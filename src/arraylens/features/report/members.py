"""Describes a variable and its members for a report.

Columns, fields, parameters and what leads to arrays are listed. The items of plain data, and those
of a lookup table such as word vectors, are contents.
"""

import contextlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from arraylens.core.descriptor import Descriptor, holds_arrays
from arraylens.core.path import Step
from arraylens.features.describe import redact
from arraylens.features.describe.api import row_for
from arraylens.features.describe.findings import findings_for
from arraylens.features.describe.walk.keys import KeyNames
from arraylens.features.report.records import Member, is_table
from arraylens.libraries.registry import library
from arraylens.shell import paths
from arraylens.shell.privacy.names import is_withheld, position_label

MAX_ITEMS = 100
"""A container with more items is data, unless it is a state dict. Its totals stand for them."""

MAX_DEPTH = 24
"""The levels of members that are listed."""

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")

_Opened = dict[int, object]
"""The values of one variable that were opened. Holding them keeps their ids from being reused."""


class Lister(NamedTuple):
    """Lists members. If values were asked for, plain data is opened too."""

    keys: KeyNames

    @property
    def values(self) -> bool:
        """Whether the report may hold contents."""
        return self.keys.names.values

    def tree(self, name: str, value: object) -> Member:
        """A variable with its members at every depth."""
        return self._grow(value, Step("attribute", name, name), name, 0, {})

    def children(
        self, value: object, path: str, descriptor: Descriptor
    ) -> list[tuple[Step, str, object]]:
        """The members that a report considers, each after its step and its path.

        Reports are compared by label, so that does not depend on what a key is called.
        """
        plain = paths.children(value, 0, self._count(value, descriptor))
        shown = self.keys.names.children(value, plain)
        named = self.keys.children(value, plain)
        return [
            (step, better.code(path), child)
            for (step, child), (better, _) in zip(shown, named, strict=True)
        ]

    def _count(self, value: object, descriptor: Descriptor) -> int:
        """All, the first few, or none."""
        count = paths.count_children(value)
        if count <= MAX_ITEMS or _has_schema(descriptor):
            return count
        if descriptor.totals and self.keys.names.is_state_dict(value):
            return count
        return MAX_ITEMS if self.values else 0

    def _grow(self, value: object, step: Step, path: str, depth: int, opened: _Opened) -> Member:
        whole = row_for(value, path, thorough=True, preview=self.values)
        descriptor, members = _saved(redact.descriptor(whole, self.keys.names), self.values), []
        if depth < MAX_DEPTH and id(value) not in opened and _opens(descriptor, self.values):
            opened[id(value)] = value
            with contextlib.suppress(Exception):  # the value's own row still stands
                members = list(self._members(value, path, whole, descriptor, depth, opened))
        return Member(_label(step), path, descriptor, tuple(members), is_withheld(step))

    def _members(
        self,
        value: object,
        path: str,
        unredacted: Descriptor,
        descriptor: Descriptor,
        depth: int,
        opened: _Opened,
    ) -> Iterator[Member]:
        if descriptor.kind == "frame" and (columns := _columns(value, descriptor)):
            withheld = self.keys.names.withheld(value, unredacted)
            for step, column in columns:
                noted = replace(column, findings=findings_for(column, "", {}))
                shown = withheld[step].step if step in withheld else step
                noted = redact.descriptor(noted, self.keys.names)
                yield Member(_label(shown), shown.code(path), noted, (), is_withheld(shown))
            return
        for step, inner, child in self.children(value, path, descriptor):
            member = self._grow(child, step, inner, depth + 1, opened)
            if self.values or _has_schema(descriptor) or holds_arrays(member.descriptor):
                yield _as_column(member) if is_table(descriptor) else member


def _columns(frame: object, descriptor: Descriptor) -> list[tuple[Step, Descriptor]]:
    """A frame's columns, where there is a quicker way than through its children, or no other."""
    if describe_columns := library(descriptor.library).describe_columns:
        return describe_columns(frame)
    named = () if paths.count_children(frame) else descriptor.columns  # a lazy frame does not open
    rows = descriptor.shape and descriptor.shape[:1]
    steps = (
        Step("column", at, one.name) if one.name == position_label(at) else Step("item", one.name)
        for at, one in enumerate(named)
    )
    described = (
        Descriptor("series", "Series", descriptor.library, one.dtype, rows) for one in named
    )
    return list(zip(steps, described, strict=True))


def _saved(descriptor: Descriptor, values: bool) -> Descriptor:
    """The descriptor without addresses and, unless `values`, without what tells of contents."""
    if descriptor.error:
        return replace(descriptor, error=_ADDRESS.sub("", descriptor.error))
    if values:
        return descriptor
    length = None if descriptor.kind == "scalar" else descriptor.length
    # A hook may fill the preview unasked.
    told = descriptor.preview is not None or length != descriptor.length
    return replace(descriptor, preview=None, length=length) if told else descriptor


def _as_column(member: Member) -> Member:
    """A column or a field lies in its table's buffer, which is no waste."""
    kept = tuple(one for one in member.descriptor.findings if one.code != "holds-large-buffer")
    return replace(member, descriptor=replace(member.descriptor, findings=kept))


def _has_schema(descriptor: Descriptor) -> bool:
    """Whether the names of a value's members are a part of its type."""
    return descriptor.kind == "model" or is_table(descriptor)


def _opens(descriptor: Descriptor, values: bool) -> bool:
    plain = values and descriptor.kind in ("sequence", "mapping", "record")
    return plain or bool(descriptor.totals) or _has_schema(descriptor)


def _label(step: Step) -> str:
    """A member's name. The key `'1'` is quoted, since it is not the key `1`."""
    numeral = step.kind == "item" and type(step.key) is str and step.key.isdecimal()
    return repr(step.label) if numeral else step.label
