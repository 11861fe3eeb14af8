"""A live inspector for the arrays, tensors and frames in a notebook."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from arraylens.features.convert.api import conversions
    from arraylens.features.describe.api import describe
    from arraylens.features.describe.watcher import Watcher
    from arraylens.features.explain.api import explain
    from arraylens.features.explain.promotion.compare import promote
    from arraylens.features.memory.api import memory
    from arraylens.features.report.api import diff, load_report, report
    from arraylens.features.values.api import scan
    from arraylens.jupyter.widget import Inspector
    from arraylens.libraries.common.hooks import register
    from arraylens.libraries.common.specs import dtype

__version__ = "0.3.0"

__all__ = [
    "Inspector",
    "Watcher",
    "conversions",
    "describe",
    "diff",
    "dtype",
    "explain",
    "load_report",
    "memory",
    "promote",
    "register",
    "report",
    "scan",
]

# Each name is imported on first use, which keeps IPython and the array libraries out of scripts.
_HOMES = {
    "Inspector": "jupyter.widget",
    "Watcher": "features.describe.watcher",
    "conversions": "features.convert.api",
    "describe": "features.describe.api",
    "diff": "features.report.api",
    "dtype": "libraries.common.specs",
    "explain": "features.explain.api",
    "load_report": "features.report.api",
    "memory": "features.memory.api",
    "promote": "features.explain.promotion.compare",
    "register": "libraries.common.hooks",
    "report": "features.report.api",
    "scan": "features.values.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'arraylens' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"arraylens.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def load_ipython_extension(shell: Any) -> None:
    """Add `%describe`. IPython calls this for `%load_ext arraylens`."""
    importlib.import_module("arraylens.jupyter.magic").register(shell)
