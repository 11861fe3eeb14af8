"""The public Watcher."""

from arraylens.analysis import changes
from arraylens.kernel.shell import Namespace, namespace_or_default, variables_in


class Watcher(changes.Watcher):
    """Watches a namespace. Each `refresh()` gives the `Changes` since the one before."""

    def __init__(self, namespace: Namespace | None = None) -> None:
        watched = namespace_or_default(namespace)
        super().__init__(lambda: variables_in(watched))
