"""The public `explain`."""

from arraylens.core.errors import InputError
from arraylens.features.explain import redact
from arraylens.features.explain.explanation import explanation_of
from arraylens.features.explain.records import Explanation
from arraylens.shell.namespace import Namespace, namespace_or_default


def explain(source: str, namespace: Namespace | None = None, *, trace: bool = True) -> Explanation:
    """Predict what an expression or an in-place statement would give, without running it.

    The result has a `result`, or an `error`, or the reason that it is `unknown`. Source that
    cannot be read, or that uses a name that does not exist, raises ValueError. A call to a model
    runs its `forward` on fake tensors, unless `trace` is off.
    """
    if not isinstance(source, str):
        raise TypeError(f"source must be a string of Python, not {type(source).__name__}")
    namespace = namespace_or_default(namespace)
    try:
        return redact.explanation(explanation_of(source, namespace, trace), namespace)
    except InputError as error:
        message = redact.mistake(str(error), source, namespace)
    raise InputError(message)  # outside the handler, so that the first message is not chained
