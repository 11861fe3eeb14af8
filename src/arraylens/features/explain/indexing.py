"""Indexing. Stride arithmetic takes the slices, and the library takes what is left of the key.

A call's arguments are the array, each part of the key, and for an assignment the value.
"""

import dataclasses
import operator
from typing import Any

from msgspec.structs import replace

from arraylens.core.dtype import INT64
from arraylens.features.explain import terms
from arraylens.features.explain.probe import probe
from arraylens.features.explain.results import lay_out
from arraylens.libraries.builtins.standins import leaves_of
from arraylens.libraries.common.introspect import MISSING
from arraylens.libraries.common.standin import Call, Term, UnpredictableError, WouldRaiseError

_FAR = 987_654_321
"""An index that is outside every stand-in. Errors get the real one back."""


def index_call(
    base: Term, key: Term, value: Term | None = None, accessor: str | None = None
) -> Call:
    """The call for `base[key]` or `base.iloc[key]`, or for assigning a value to it."""
    spread = key.cls is tuple
    parts = terms.items_of(key) if spread else [key]

    def index(array: Any, *rest: Any) -> Any:
        given = rest[:-1] if value else rest
        inside = given if spread or len(given) != 1 else given[0]
        if value is None:
            return (getattr(array, accessor) if accessor else array)[inside]
        array[inside] = rest[-1]
        return array

    name = "assign" if value else accessor or "index"
    call = Call(name, "index", index, [base, *parts], operands=[base])
    for part in parts:
        whole = part.value is not MISSING and (terms.is_number(part) or part.cls is slice)
        if whole or not terms.is_operand(part) or part.is_known:
            terms.constant(part)
        else:
            part.fill = 0
            call.operands.append(part)
    if value:
        call.target = base
        call.arguments.append(value)
        if terms.is_operand(value):
            call.operands.append(value)
        else:
            terms.constant(value)
    return call


def column_call(frame: Term, name: Term, value: Term) -> Call:
    """The call for `frame[name] = value`."""

    def assign(table: Any, label: str, column: Any) -> Any:
        table[label] = column
        return table

    return Call("assign", "compute", assign, [frame, name, value])


def _axes_taken(part: Term) -> int:
    if part.value is None or part.value is Ellipsis:
        return 0
    if part.cls is bool or (part.kind == "bool" and not part.shape):
        raise UnpredictableError("A single True or False is not predicted as an index.")
    return len(part.shape) if part.kind == "bool" else 1


def predict_index(call: Call) -> Term:
    """The result of indexing, or the array that is assigned to."""
    base, *parts = call.arguments
    value = [parts.pop()] if call.target else []
    by_rows = len(parts) == 1 and parts[0].cls is slice
    if not by_rows and any(term.descriptor.kind == "frame" for term in call.operands):
        raise UnpredictableError("This way to index a frame is not predicted.")
    if sum(part.value is Ellipsis for part in parts) > 1:
        raise UnpredictableError("An index with more than one ... is not predicted.")
    window = _Window(call, base)
    spare = len(window.shape) - sum(map(_axes_taken, parts))
    rest: list[Term] = []
    axis = 0
    for part in parts:
        taken = max(spare, 0) if part.value is Ellipsis else _axes_taken(part)
        inside = part.value is not Ellipsis and 0 < taken <= len(window.shape) - axis
        rest += window.take(part, axis) if inside else [part]
        axis += taken
    source = window.term()
    arguments = [source, *rest, *value]
    operands = [source, *(t for t in rest if t.is_index), *(t for t in value if t.library)]
    target = source if value else None
    result = probe(dataclasses.replace(call, arguments=arguments, operands=operands, target=target))
    if value:
        result.descriptor = base.descriptor
    elif result.memory == "same":
        result.memory = "view"
    return result


def predict_lookup(call: Call) -> Term:
    """A function that is given positions or class labels, of which 0 is always one."""
    first = 0 if call.name in ("embedding", "one_hot") else 1
    for positions in call.operands[first : first + 1]:
        if positions.is_python:
            raise UnpredictableError(f"{call.name} is predicted only with positions in an array.")
        positions.fill = 0
        if positions.rank == 1:
            call.assumes.append(f"Every index in {positions.source} is in range.")
    return probe(call)


class _Window:
    """The part of an array that a key's slices and integers leave, with every axis still there."""

    def __init__(self, call: Call, base: Term) -> None:
        self.call, self.base = call, base
        self.shape = list(base.shape)
        self.strides = None if base.descriptor.strides is None else list(base.descriptor.strides)
        self.offset = base.descriptor.offset

    def term(self) -> Term:
        """The window as an operand."""
        terms.buffer_of(self.base)
        window = dataclasses.replace(
            self.base, descriptor=replace(self.base.descriptor, shape=tuple(self.shape))
        )
        strides = None if self.strides is None else tuple(self.strides)
        offset = None if strides is None else self.offset
        lay_out(window, strides, offset, self.base.descriptor.held_bytes)
        return window

    def take(self, part: Term, axis: int) -> list[Term]:
        """Apply one part of the key, and give what the library still has to do for it."""
        if part.cls is slice:
            return [terms.term_for(self._slice(part.value, axis), part.source)]
        if part.is_index:
            return self._mask(part, axis) if part.kind == "bool" else [self._positions(part, axis)]
        if not hasattr(part.cls, "__index__") or part.kind not in ("", "int", "uint"):
            return [part]
        position = operator.index(part.value)
        if self._is_outside(position, axis):
            return [terms.term_for(self._far(position), part.source)]
        if isinstance(length := self.shape[axis], int):
            self._advance(axis, position % length)
        return [terms.term_for(0, part.source)]

    def _advance(self, axis: int, steps: int) -> None:
        if self.offset is not None and self.strides is not None:
            self.offset += steps * self.strides[axis]

    def _slice(self, key: slice, axis: int) -> slice:
        length = self.shape[axis]
        try:
            chosen = range(length if isinstance(length, int) else 0)[key]
        except (TypeError, ValueError):
            return key  # the library has its own way to refuse it
        if not isinstance(length, int):
            self.shape[axis] = length if key == slice(None) else None
            return slice(None, None, -1 if chosen.step < 0 else None)
        self.shape[axis] = len(chosen)
        self._advance(axis, min(chosen[0], chosen[-1]) if chosen else 0)
        if self.strides is not None and len(chosen) > 1:
            self.strides[axis] *= abs(chosen.step)
        # Reversing is left to the library, which may not allow it.
        return slice(None, None, -1 if chosen.step < 0 else None)

    def _is_outside(self, position: int, axis: int) -> bool:
        length = self.shape[axis]
        if not isinstance(length, int):
            self.call.assumes.append(f"{self.base.source} is long enough for index {position}.")
            return False
        if -length <= position < length:
            return False
        self.call.note = (
            f"Axis {axis} of {self.base.source} has length {length}, so it has no index {position}."
        )
        return True

    def _far(self, position: int) -> int:
        if abs(position) >= _FAR:
            return position
        self.call.aliases[_FAR] = abs(position)
        return -_FAR if position < 0 else _FAR

    def _positions(self, part: Term, axis: int) -> Term:
        if part.kind not in ("int", "uint"):
            return part
        if not part.is_python or part.value is MISSING:
            if part.descriptor.size != 0:
                self.call.assumes.append(f"Every index in {part.source} is in range.")
            if not part.shape:
                self.offset = None
            return part
        for position in part.state:
            if self._is_outside(position, axis):
                return dataclasses.replace(part, state=(self._far(position),) * 2)
        return dataclasses.replace(part, state=(0, 0))

    def _try(self, mask: Term) -> None:
        """Raise what the library does if it takes no mask of this kind."""
        pair = [self.base, dataclasses.replace(mask, fill=1)]
        try:
            probe(Call("index", "index", operator.getitem, pair, operands=pair))
        except WouldRaiseError as refusal:
            if refusal.type == "TypeError":
                raise

    def _mask(self, mask: Term, axis: int) -> list[Term]:
        """A mask picks what one array of positions for each of its axes would."""
        shape = mask.shape
        if shape != tuple(self.shape[axis : axis + len(shape)]):
            covered = tuple(self.shape[axis : axis + len(shape)])
            if None in (*shape, *covered) or 0 in shape:
                raise UnpredictableError(f"Whether {mask.source} fits depends on the values.")
            self.call.note = (
                f"The mask {mask.source} has shape {shape}, and its axes have {covered}."
            )
            return [mask]
        if mask.library not in (self.base.library, "numpy", "builtins") and not axis:
            self._try(mask)
        count: int | str = 0 if 0 in shape else f"count({mask.source})"
        if mask.is_python:
            count = sum(leaves_of(mask.value) or ())
        descriptor = replace(mask.descriptor, dtype=INT64, shape=(count,), strides=None, order=None)
        state = (0, 0) if mask.is_python else terms.support_of(mask).positions(mask.state)
        # NumPy reads another library's mask of one element as an integer.
        lone = mask.descriptor.size == 1 and mask.library not in (
            self.base.library,
            "numpy",
            "builtins",
        )
        if state is None or (lone and mask.descriptor.kind == "array"):
            raise UnpredictableError(f"{mask.source} is not predicted as a mask.")
        return [
            dataclasses.replace(mask, descriptor=descriptor, state=state, items=None) for _ in shape
        ]
