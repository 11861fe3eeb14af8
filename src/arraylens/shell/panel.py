"""What a panel may call. A feature's `panel.py` lists its functions in `HANDLERS`.

A handler takes a Context and then keyword parameters, and returns a record. Its annotations check
the parameters and give the TypeScript types. A long one is a generator: it yields the fraction
done, often, and returns the record. It is dropped when a cell starts.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from arraylens.shell import paths
from arraylens.shell.history import History
from arraylens.shell.namespace import variables_in


@dataclass(frozen=True, slots=True)
class Context:
    """The namespace and history that a handler may read. `namespace` has hidden names too."""

    namespace: Mapping[str, object]
    history: History

    def value(self, path: str) -> object:
        """The value at a path."""
        return paths.resolve(path, self.namespace)

    def variables(self) -> dict[str, object]:
        """The variables that the panel lists."""
        return variables_in(self.namespace)


Handler = Callable[..., object]
