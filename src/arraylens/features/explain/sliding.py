"""Operations that pad an axis, or slide a window along it: `pad`, `diff`, `conv2d` and their kin.

Past the reach of its constants, such an operation repeats: each further period of an axis adds as
much to the result as the one before. Two short stand-ins, a period apart, give the real length.
"""

import dataclasses
import math
from numbers import Integral
from typing import Any

from arraylens.core.descriptor import Shape
from arraylens.core.shrink import Ints, Scale
from arraylens.features.explain.probe import probe
from arraylens.features.explain.results import Grow
from arraylens.libraries.common.standin import Call, Term, UnpredictableError

MAX_REACH = 512

_DILATION_AT = {"conv": 5, "conv_transpose": 7, "max_pool": 4}


def predict_sliding(call: Call) -> Term:
    """The result, whose last axes follow those of the first operand."""
    source = call.operands[0]
    is_first = source in call.arguments[:1] and source.descriptor.kind == "array"
    if not is_first or any(term.descriptor.lengths is None for term in call.operands):
        raise UnpredictableError(f"{call.name} is predicted only on arrays of known shape.")
    if call.lengths:  # the size is given outright
        return probe(call)
    (reach, period), count = reach_of(call), min(_axes(call), len(source.shape))
    real = (source.descriptor.lengths or ())[len(source.shape) - count :]
    long = sorted({n for n in real if n > reach + period * count})
    cut = {n: reach + 1 + (n - reach - 1) % period + period * at for at, n in enumerate(long)}
    short = tuple(cut.get(n, n) for n in real)
    call.aliases |= {small: n for n, small in cut.items()}
    for weight in call.operands[1:2]:
        call.tails[weight] = (weight.descriptor.lengths or ())[2:]
        if call.option("groups", position=6, default=1) != 1:  # channels must then divide
            channels = (weight.descriptor.lengths or ())[:2] + (source.descriptor.lengths or ())[
                -count - 1 :
            ][:1]
            call.keep(*channels)

    def at(tail: Ints) -> Call:
        return dataclasses.replace(call, tails=call.tails | {source: tail})

    def grow(scale: Scale) -> Grow:
        def lengths(small: Ints) -> Shape:
            if len(small) != len(source.shape):
                raise UnpredictableError(f"{call.name} is predicted only where it keeps the axes.")
            further = tuple(n + period * (n != m) for n, m in zip(short, real, strict=True))
            longer = probe(at(further), grow=lambda _: lambda shape: shape).shape if cut else small
            lead = len(small) - count
            axes: Any = zip(real, short, small[lead:], longer[lead:], strict=True)
            tail = (out + (n - m) // period * (more - out) for n, m, out, more in axes)
            return (*map(scale.grow, small[:lead]), *tail)

        return lengths

    return probe(at(short), grow=grow)


def _axes(call: Call) -> int:
    """How many of the last axes the operation changes."""
    ndim = len(call.arguments[0].shape)
    if call.family == "resize":
        return ndim
    return max(ndim - 2, 0) if call.name == "interpolate" else int(call.name[-2])


def reach_of(call: Call) -> tuple[int, int]:
    """A length past which the operation repeats, and its period. Refuses one that is long."""
    if call.family == "resize":
        reach, period = 2 + sum(_sizes(call.option("n", "pad_width", position=1, default=1))), 1
    elif call.name == "interpolate":
        factors = call.option("scale_factor", position=2, default=1)
        listed = factors if isinstance(factors, list | tuple) else [factors]
        finite = (f for f in listed if isinstance(f, int | float) and math.isfinite(f))
        ratios = [factor.as_integer_ratio() for factor in finite]
        period = math.lcm(*(under for _, under in ratios))
        reach = period if all(abs(over) <= 16 * under for over, under in ratios) else MAX_REACH
    else:
        given = [*call.arguments[1:6], *(t for k, t in call.keywords.items() if k != "groups")]
        sizes = [n for term in given if term not in call.arrays for n in _sizes(term.value) if n]
        windows = [n for weight in call.operands[1:2] for n in weight.shape[2:] if type(n) is int]
        dilation = call.option("dilation", position=_DILATION_AT.get(call.name[:-2]), default=1)
        spread = max([1, *_sizes(dilation)])
        reach = max(windows or sizes or [1]) * spread + 2 * max(sizes, default=0)
        period = math.lcm(*sizes, spread)
    if reach + period > MAX_REACH:
        raise UnpredictableError(f"{call.name} is predicted only with small, whole amounts.")
    return reach, period


def _sizes(value: Any) -> list[int]:
    """The magnitudes of the integers in a constant."""
    if isinstance(value, list | tuple):
        return [size for part in value for size in _sizes(part)]
    if isinstance(value, slice | dict):
        return [MAX_REACH]
    return [abs(int(value))] if isinstance(value, Integral) else []
