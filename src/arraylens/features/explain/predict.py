"""Predicts one call: checks that it is safe, and picks the way to find the real shape."""

import contextlib
import functools
from collections.abc import Callable

from arraylens.features.explain import lengths, limits, reshaping, sliding
from arraylens.features.explain.assumptions import assumptions_of
from arraylens.features.explain.indexing import predict_index, predict_lookup
from arraylens.features.explain.operations import stand_ins
from arraylens.features.explain.probe import probe, traced
from arraylens.features.explain.terms import buffer_of
from arraylens.libraries.common.standin import (
    Call,
    Family,
    Predict,
    Term,
    WouldRaiseError,
)


def predict(call: Call) -> Term:
    """The result of a call whose arguments are sorted.

    Raises WouldRaiseError if the real one would raise, and UnpredictableError if nothing tells.
    """
    libraries = dict.fromkeys([term.library for term in call.operands])
    libraries[call.owner or "builtins"] = None
    general: Predict = _by_family
    with contextlib.ExitStack() as stack:
        for support in filter(None, map(stand_ins, libraries)):
            stack.enter_context(support.quiet())
            if support.around:
                general = functools.partial(support.around, predict=general)  # type: ignore[call-arg]
        limits.check(call)
        for term in call.operands if call.target else ():
            buffer_of(term)  # a write must know which of them share memory
        try:
            result = general(call)
        except WouldRaiseError as refusal:
            limits.check_refusal(call, refusal)
            raise
    call.assumes += assumptions_of(call, result)
    return result


def _by_family(call: Call) -> Term:
    # Some libraries count out a range even while they trace it.
    term = None if call.family == "range" else traced(call)
    return term or _FAMILIES.get(call.family, probe)(call)


_FAMILIES: dict[Family, Callable[[Call], Term]] = {
    "join": lengths.predict_join,
    "tile": lengths.predict_tile,
    "range": lengths.predict_range,
    "resize": sliding.predict_sliding,
    "filter": lengths.predict_filter,
    "linalg": lengths.predict_linalg,
    "layer": sliding.predict_sliding,
    "index": predict_index,
    "lookup": predict_lookup,
    "reshape": reshaping.predict_reshape,
    "broadcast": reshaping.predict_broadcast,
    "window": reshaping.predict_window,
}
