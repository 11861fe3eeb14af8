"""A folder for each feature. One imports only from those before it in `FEATURES`.

A feature's `api.py` has its public calls, `records.py` their results and `layout.py` how those
print. `magic.py` lists its options of `%describe` in `MODES`, and `panel.py` its calls in
`HANDLERS`. Both are optional. A feature's `__init__.py` imports nothing, to keep attaching quick.
"""

import importlib
import importlib.util
from types import ModuleType

from arraylens.shell.options import Mode
from arraylens.shell.panel import Handler

FEATURES = ("describe", "values", "memory", "convert", "report", "explain", "errors")


def modes_of(feature: str) -> tuple[Mode, ...]:
    """The modes that a feature adds to `%describe`."""
    module = _module(feature, "magic")
    return tuple(module.MODES) if module else ()


def handlers_of(feature: str) -> dict[str, Handler]:
    """A feature's panel calls, by the name `<feature>.<function>`."""
    module = _module(feature, "panel") if feature in FEATURES else None
    return {f"{feature}.{one.__name__}": one for one in module.HANDLERS} if module else {}


def _module(feature: str, name: str) -> ModuleType | None:
    path = f"{__name__}.{feature}.{name}"
    return importlib.import_module(path) if importlib.util.find_spec(path) else None
