"""Whether two strided views have a byte in common. Overlapping ranges alone do not tell."""

import functools
import math

from msgspec import Struct

from arraylens.core.strides import span

MAX_TRIALS = 2000
"""The problem is NP-hard, so the search gives up after this many steps."""


class Region(Struct, gc=False):
    """The addresses of a strided view's elements. `address` is that of the first."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    itemsize: int

    def footprint(self) -> tuple[int, int, bool]:
        """The half-open range of addresses covered, and whether the elements leave gaps in it."""
        start, stop, gaps = _footprint(self.shape, self.strides, self.itemsize)
        return self.address + start, self.address + stop, gaps


@functools.lru_cache(maxsize=1024)
def _footprint(
    shape: tuple[int, ...], strides: tuple[int, ...], itemsize: int
) -> tuple[int, int, bool]:
    start, stop = span(shape, strides, itemsize)
    moving = (length for length, stride in zip(shape, strides, strict=True) if stride)
    return start, stop, math.prod(moving) * itemsize < stop - start


def overlap(a: Region, b: Region) -> bool | None:
    """Whether some byte lies in both regions; None if the search gave up."""
    (a_start, a_stop, _), (b_start, b_stop, _) = a.footprint(), b.footprint()
    if max(a_start, b_start) >= min(a_stop, b_stop):
        return False
    if a == b:
        return True
    # Steps up from a's lowest byte and down from b's highest meet where they add up to the gap.
    most = {1: a.itemsize + b.itemsize - 2}
    for length, stride in zip(a.shape + b.shape, a.strides + b.strides, strict=True):
        most[abs(stride)] = most.get(abs(stride), 0) + length - 1
    return _adds_up(sorted(term for term in most.items() if all(term)), b_stop - 1 - a_start)


def _adds_up(terms: list[tuple[int, int]], target: int) -> bool | None:
    """Whether steps of the given sizes, each taken at most its count of times, sum to `target`."""
    reach, divisor = [0], [0]
    for step, count in terms:
        reach.append(reach[-1] + step * count)
        divisor.append(math.gcd(divisor[-1], step))
    trials = [(len(terms), range(target, target + 1))]
    for _ in range(MAX_TRIALS):
        if not trials:
            return False
        left, rests = trials.pop()
        if rests[1:]:
            trials.append((left, rests[1:]))
        rest = rests[0]
        if rest == 0:
            return True
        if left and rest % divisor[left] == 0:
            step, count = terms[left - 1]
            least = rest - step * min(count, rest // step)
            if options := range(least, min(rest, reach[left - 1]) + 1, step):
                trials.append((left - 1, options))
    return None
