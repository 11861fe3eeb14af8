"""How a library is asked to show its promotion rules."""

from collections.abc import Callable
from typing import Any, NamedTuple

from arraylens.core.dtype import DType


class Example(NamedTuple):
    """An operand as promotion sees it: a dtype, or a Python `number`, which has none of its own."""

    dtype: DType
    has_axes: bool = True
    number: complex | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of an array that can stand for it."""
        return (2,) if self.has_axes else ()


def operands_for(
    examples: list[Example], ones: Callable[[Example], Any], as_array: Callable[[Any], Any]
) -> list[Any]:
    """A library's values for some examples. Python itself would combine two leading numbers."""
    values = [ones(e) if e.number is None else e.number for e in examples]
    if all(example.number is not None for example in examples[:2]):
        values[0] = as_array(values[0])
    return values


Fold = Callable[[list[Any]], Any]
"""Applies an operator to operands, from left to right."""


class PromotionRules(NamedTuple):
    """How to ask one library.

    to_native: raises TypeError for a dtype that the library lacks.
    promoted: the dtype that an operator, given as a fold and by name, gives. It raises what the
        library does.
    """

    to_native: Callable[[DType], object]
    promoted: Callable[[list[Example], Fold, str], DType]
