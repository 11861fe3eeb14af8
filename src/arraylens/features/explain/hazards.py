"""What may go wrong without an error. Each check looks at one step."""

import itertools
import math
from collections.abc import Iterator

from arraylens.core.dtype import DType
from arraylens.core.text import bytes_text, library_name, tuple_text
from arraylens.features.explain import rules
from arraylens.features.explain.broadcasts import column_and_vector
from arraylens.features.explain.operations import COMPARISONS
from arraylens.features.explain.rules import name_of
from arraylens.libraries.common.introspect import MISSING
from arraylens.libraries.common.standin import COMBINING, Call, Term

Hazard = tuple[str, str]
"""A stable code and a sentence."""

_CLOSED = frozenset(
    """add subtract multiply floor_divide remainder power maximum minimum where concatenate stack
    hstack vstack matmul dot clip""".split()  # noqa: SIM905
)
"""Operations that give integers for integers."""

_AT_HOME = ({"numpy", "pandas"}, {"numpy", "polars"})


def hazards_of(call: Call, result: Term | None) -> Iterator[Hazard]:
    """The hazards of one step, whether or not it has a result."""
    yield from call.hazards
    if call.family in COMBINING:
        yield from _mixtures(call)
    if result is None or not result.library or not result.dtype:
        return
    if call.family in COMBINING:
        given = rules.inputs(call)
        if "dtype" not in call.keywords and all(len(term.descriptor.totals) < 2 for term in given):
            yield from _narrowing(call, given, result)
            if any(term.dtype != result.dtype for term in given):
                yield from _widening(call, given, result)
                yield from _rounding(call, given, result)
        yield from _wrapping(call, given, result)
        yield from _squaring(call, result)
    elif result.memory == "copy" and _usually_views(call) and result.descriptor.nbytes:
        source, size = name_of(call.operands[0]), bytes_text(result.descriptor.nbytes)
        yield "hidden-copy", f"{call.name} copies {size}, so a write to it will not reach {source}."


def _usually_views(call: Call) -> bool:
    first = call.operands[0] if call.operands else None
    if first is None or first.descriptor.strides is None or "copy" in call.keywords:
        return False
    return call.name in ("reshape", "reshape_as", "ravel") or (call.name, first.library) == (
        "flatten",
        "torch",
    )


def _mixtures(call: Call) -> Iterator[Hazard]:
    arrays = [term for term in call.arrays if term.descriptor.kind != "scalar"]
    for a, b in itertools.pairwise(arrays):
        if a.library == b.library and a.device == b.device:
            continue
        libraries = {a.library, b.library}
        if len(libraries) > 1 and libraries not in _AT_HOME:
            pair = " and ".join(f"{name_of(t)} is from {library_name(t.library)}" for t in (a, b))
            yield "mixed-libraries", f"{pair}, so the outcome hangs on whose rules apply."
            return
        devices = {t.device for t in (a, b) if t.shape or t.device != "cpu"}
        if len(devices - {None}) > 1:
            yield (
                "mixed-devices",
                f"{name_of(a)} is on {a.device} and {name_of(b)} on {b.device}.",
            )
            return


def _widening(call: Call, given: list[Term], result: Term) -> Iterator[Hazard]:
    if result.rank < 2 or not result.shape:
        return
    arrays = [term for term in given if not term.is_python and term.shape]
    narrow = [term for term in arrays if term.rank > 1 and term.width < result.width]
    if not narrow and result.width == 8 and all(term.width < 8 for term in arrays):
        narrow = [term for term in arrays if term.rank == 1 and term.width <= 2]
    for term in narrow[:1]:
        times = result.width // term.width
        cost = "twice" if times == 2 else f"{times} times"
        was, now = term.dtype, result.dtype
        yield "widening", f"{name_of(term)} is widened from {was} to {now}, {cost} the memory."


def _rounding(call: Call, given: list[Term], result: Term) -> Iterator[Hazard]:
    dtype = result.dtype
    if not dtype or not dtype.is_float or not dtype.format or call.name not in _CLOSED:
        return
    if call.note:  # the floats come from unmatched labels or a zero, which is said already
        return
    floats = [term for term in given if term.rank > 1]
    # Beside a Python float or a float64, the user has asked for as much as there is.
    if floats and (result.width >= 8 or all(term.is_python for term in floats)):
        return
    # A product, as with an attention mask, is rounded as much whatever the integers are.
    if floats and call.name in ("multiply", "matmul", "dot"):
        return
    for term in given:
        own = term.dtype if term.shape and not term.is_python else None
        if own and own.is_int and not own.fits_in(dtype):
            message = f"The integers of {name_of(term)} go through {dtype}"
            limit = f"2**{dtype.format.precision}"
            yield "integer-rounding", f"{message}, which rounds those past {limit}."
            return


def _narrowing(call: Call, given: list[Term], result: Term) -> Iterator[Hazard]:
    dtype = result.dtype
    for term in given if dtype and len(given) > 1 else ():
        if term.shape and not term.descriptor.flags:
            continue
        number = term.value if term.descriptor.kind == "scalar" else MISSING
        # A bound or an exponent is not a value of the result's dtype.
        if call.name in ("clip", "power") and term is not given[0] and term.is_python:
            continue
        if isinstance(number, int | float):
            if dtype and (problem := _misfit(number, dtype)):
                yield (
                    "weak-scalar",
                    f"{name_of(term)} does not widen {dtype}, in which it {problem}.",
                )
        elif result.shape and result.memory != "in place" and rules.is_overruled(term, result):
            message = f"{name_of(term)} is {term.dtype} but does not widen the result"
            yield "weak-scalar", f"{message}, so its value may not fit {dtype}."


def _misfit(number: float, dtype: DType) -> str | None:
    values = dtype.format
    if not values or dtype.kind == "bool" or not 0 < abs(number) < math.inf:
        return None
    if not values.lowest <= number <= values.highest:
        return "wraps around" if dtype.is_int else "is too large"
    return "rounds to zero" if not dtype.is_int and abs(number) <= values.step / 2 else None


def _wrapping(call: Call, given: list[Term], result: Term) -> Iterator[Hazard]:
    dtype = result.dtype
    if not dtype or dtype.kind != "uint":
        return
    limit = 2 ** (dtype.bits or 0)
    if call.name in ("subtract", "negative"):
        yield "unsigned-wrap", f"The result is {dtype}, so -1 wraps around to {limit - 1:,}."
    elif limit == 256 and call.name in ("add", "multiply", "square", "power", "matmul"):
        # A mask cannot enlarge a product, and adding a number is more often counting than mixing.
        plain = any(t.rank == 0 or (t.is_python and call.name == "add") for t in given)
        if not plain:
            yield "unsigned-wrap", f"The result is {dtype}, so {limit} wraps around to 0."


def _squaring(call: Call, result: Term) -> Iterator[Hazard]:
    if pair := column_and_vector(call):
        column, vector = (f"{name_of(t)} {tuple_text(t.shape)}" for t in pair)
        paired = result.shape or (*pair[1].shape, pair[1].shape[-1])  # a loss has reduced it
        shape = tuple_text(n if isinstance(n, int) else None for n in paired)
        verb = "compared" if call.name in COMPARISONS else "paired"
        message = f"{column} and {vector} broadcast to {shape}"
        yield "column-against-vector", f"{message}: every element is {verb} with every other."
