"""The running shell's namespace, found without importing IPython."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

from arraylens.core.errors import InputError

if TYPE_CHECKING:
    from IPython.core.interactiveshell import ExecutionResult, InteractiveShell

Namespace = Mapping[str, object]


def running_shell() -> "InteractiveShell | None":
    """The IPython shell of this process, if it has one."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def last_result() -> "ExecutionResult | None":
    """How the last cell ended, unless a silent execution, such as an extension's, replaced that."""
    shell = running_shell()
    result = shell.last_execution_result if shell else None
    return None if result is None or getattr(result.info, "silent", False) else result


def namespace_or_default(namespace: Namespace | None) -> Namespace:
    """The given namespace, or else the running shell's."""
    if namespace is not None:
        if not isinstance(namespace, Mapping):
            raise TypeError(f"namespace must be a mapping, not {type(namespace).__name__}")
        return namespace
    shell = running_shell()
    if shell is None:
        raise InputError("No IPython shell is running. Pass a namespace, such as globals().")
    user_ns: Namespace = shell.user_ns
    return user_ns


def variables_in(namespace: Namespace) -> dict[str, object]:
    """The user's own variables: no name that starts with `_`, and none of IPython's."""
    shell = running_shell()
    hidden = shell.user_ns_hidden if shell and shell.user_ns is namespace else {}
    # Copying first is atomic, so another thread cannot change the size under the loop.
    return {
        name: value
        for name, value in dict(namespace).items()
        if type(name) is str
        and name[:1] != "_"
        and (name not in hidden or hidden[name] is not value)
    }
