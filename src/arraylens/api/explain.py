"""The public `explain` and `promote`."""

from arraylens.analysis import explain as analysis
from arraylens.analysis.promotion import promote
from arraylens.kernel.shell import Namespace, namespace_or_default
from arraylens.model.explanation import Explanation

__all__ = ["explain", "promote"]


def explain(source: str, namespace: Namespace | None = None, *, trace: bool = True) -> Explanation:
    """What an expression or an in-place statement would give, and why, without running it.

    The result has a `result`, or an `error`, or the reason that it is `unknown`. Source that
    cannot be read, or that uses a name that does not exist, raises ValueError. A call to a model
    runs its `forward` on fake tensors, unless `trace` is off.
    """
    if not isinstance(source, str):
        raise TypeError(f"source must be a string of Python, not {type(source).__name__}")
    return analysis.explain_privately(source, namespace_or_default(namespace), trace)
