"""What is known of some blocks of an array. Tallies join, in any order and from any process."""

import operator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arraylens.features.values.exactness import Grid
from arraylens.features.values.histogram import Sample
from arraylens.features.values.moments import Moments
from arraylens.libraries.common.reading import Index


class NonFinite(NamedTuple):
    """How many elements are NaN, or how many are infinite, and the lowest index of one."""

    count: int = 0  # type: ignore[assignment]
    first: Index | None = None

    def joined(self, other: "NonFinite", origin: Index) -> "NonFinite":
        """Add the count of a chunk that starts at `origin`."""
        if other.first is None:
            return self
        first = tuple(map(operator.add, other.first, origin))
        return NonFinite(self.count + other.count, min(first, self.first or first))


@dataclass(slots=True)
class Tally:
    """The counts and sums so far.

    grids: those that every number lies on. None once Python objects, which have no dtype to
        narrow, are met.
    stored: the elements that take memory.
    parts: the moments of the finite numbers. For complex ones, those of the real parts, the
        imaginary parts and the magnitudes.
    unit: NumPy's dtype for times, which are tallied as integers.
    integers: whether every number is one.
    """

    grids: frozenset[Grid] | None
    stored: int = 0
    missing: int = 0
    nan: NonFinite = field(default_factory=NonFinite)
    inf: NonFinite = field(default_factory=NonFinite)
    parts: tuple[Moments, ...] = ()
    samples: list[Sample] = field(default_factory=list)
    unit: Any = None
    integers: bool = True

    def join(self, other: "Tally", origin: Index) -> None:
        """Take in the tally of a chunk that starts at `origin`."""
        self.grids = None if self.grids is None or other.grids is None else self.grids & other.grids
        self.stored += other.stored
        self.missing += other.missing
        self.nan, self.inf = self.nan.joined(other.nan, origin), self.inf.joined(other.inf, origin)
        self.add_parts(other.parts)
        self.samples += other.samples
        self.unit = other.unit or self.unit
        self.integers &= other.integers

    def add_parts(self, parts: tuple[Moments, ...]) -> None:
        """Take in the moments of more numbers."""
        if self.parts and parts:
            parts = tuple(map(Moments.joined, self.parts, parts))
        self.parts = parts or self.parts
