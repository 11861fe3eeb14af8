"""Calls that no allow-list has: to an annotated function, an ONNX session or a model.

`functions` and `sessions` predict from what is declared, with `checking` and `lengths`. `models`
traces, and `fixes/arguments.py` writes the fixes for all three.
"""

import functools

from arraylens.features.explain.calls import Callee
from arraylens.features.explain.invoking import functions, models, sessions
from arraylens.features.explain.invoking.invocation import Invocation
from arraylens.libraries.common.introspect import MISSING
from arraylens.libraries.common.standin import Term, UnpredictableError
from arraylens.libraries.registry import adapter_for, imported


def invocation_for(
    callee: Callee, arguments: list[Term], keywords: dict[str, Term], trace: bool
) -> Invocation:
    """The call to predict. Only with `trace` may that run a model's code."""
    value, method = callee.term.value, callee.method
    callee.term.source = callee.term.source or callee.source
    library = imported(adapter_for(callee.term.cls).library)
    try:
        tracing, running = library.tracer, library.sessions
    except ImportError as error:
        raise UnpredictableError(f"{error}.") from None
    if value is MISSING:
        raise _refusal(callee)
    if tracing and tracing.is_model(value) and method in (None, "forward"):
        name, predict = "forward", functools.partial(models.predict, tracing if trace else None)
    elif running and running.is_run(callee.term.cls, method):
        name, predict = "run", functools.partial(sessions.predict, running)
    elif function := functions.annotated(callee):
        name, predict = "call", functools.partial(functions.predict, function)
    else:
        raise _refusal(callee)
    return Invocation(name, "invoke", predict, arguments, keywords, callee=callee)


def _refusal(callee: Callee) -> UnpredictableError:
    return UnpredictableError(f"{callee.source} is not an operation that can be predicted.")
