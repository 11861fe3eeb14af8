"""Calls that no allow-list has: to an annotated function, an ONNX session or a model.

`checking` holds arguments against a signature, `declared` predicts from one, `models` traces, and
`mending` writes the fixes.
"""

from arraylens.analysis.explain.calls import Callee
from arraylens.analysis.explain.invoking import declared, models
from arraylens.analysis.explain.invoking.invocation import Invocation
from arraylens.libraries.common.standin import Term, UnpredictableError
from arraylens.libraries.introspect import MISSING
from arraylens.libraries.registry import adapter_for, loaded


def invocation_for(
    callee: Callee, arguments: list[Term], keywords: dict[str, Term], trace: bool
) -> Invocation:
    """The call to predict. Only with `trace` may that run a model's code."""
    value, method = callee.term.value, callee.method
    callee.term.source = callee.term.source or callee.source

    def invocation(name: str, function: object) -> Invocation:
        return Invocation(name, "invoke", function, arguments, keywords, callee=callee)  # type: ignore[arg-type]

    if value is not MISSING:
        library = adapter_for(callee.term.cls).library or ""
        tracing, sessions = loaded(library, "tracing"), loaded(library, "sessions")
        if tracing and tracing.is_model(value) and method in (None, "forward"):
            return invocation("forward", models.traced if trace else models.untraced)
        if sessions and sessions.is_run(callee.term.cls, method):
            return invocation("run", declared.session_result)
        if declared.is_annotated(callee):
            return invocation("call", declared.function_result)
    raise UnpredictableError(f"{callee.source} is not an operation that can be predicted.")
