"""Calls each peer's own after-every-cell refresh, without its transport. No peer's code is here.

A peer is a function that does its set-up in a shell and returns its refresh.
"""

import ast
import json
import re
import types
from collections.abc import Callable, Mapping
from importlib import metadata

from IPython.core.interactiveshell import InteractiveShell

Refresh = Callable[[], object]

_SPYDER_DEFAULTS = {
    **dict.fromkeys(("exclude_private", "exclude_callables_and_modules"), True),
    **dict.fromkeys(("show_callable_attributes", "filter_on"), True),
    **dict.fromkeys(("check_all", "exclude_uppercase", "exclude_capitalized", "minmax"), False),
    **dict.fromkeys(("exclude_unsupported", "show_special_attributes"), False),
    "excluded_names": [],
}


def shell_with(namespace: Mapping[str, object]) -> InteractiveShell:
    """The process's shell, holding these variables and no others. Some peers write into it."""
    shell = InteractiveShell.instance()
    shell.reset(new_session=False)
    shell.user_ns.update(namespace)
    shell.kernel = types.SimpleNamespace(shell=shell)
    return shell


def _script(distribution: str, opener: str, marker: str) -> str:
    """The Python that a peer's JavaScript bundle sends to the kernel."""
    pattern = re.compile(re.escape(opener) + r"('(?:[^'\\]|\\.)*')")
    bundles = (
        f.locate().read_text("utf-8")
        for f in metadata.files(distribution) or ()
        if f.suffix == ".js"
    )
    return next(
        ast.literal_eval(s) for text in bundles for s in pattern.findall(text) if marker in s
    )


def variableinspector(shell: InteractiveShell) -> Refresh:
    """Its script runs once, and one query after each cell."""
    exec(_script("lckr_jupyterlab_variableinspector", "py_script=", "_dict_list"), shell.user_ns)
    return lambda: eval("_jupyterlab_variableinspector_dict_list()", shell.user_ns)


def mljar(shell: InteractiveShell) -> Refresh:
    """Its whole script is sent for every refresh, and the last line is the query."""
    script = _script("variable_inspector", "code:", "__mljar_variable_inspector_dict_list")
    body, query = script.rstrip().rsplit("\n", 1)

    def refresh() -> str:
        exec(body, shell.user_ns)
        return json.dumps(eval(query, shell.user_ns).data, default=str)

    return refresh


def variable_explorer(shell: InteractiveShell) -> Refresh:
    """What its post_execute hook calls."""
    from variable_explorer.kernel import comm_handler

    return lambda: comm_handler._send_variable_list(types.SimpleNamespace(send=json.dumps))


def spyder(shell: InteractiveShell) -> Refresh:
    """What its kernel publishes after a cell. Its defaults hide models, which are callable."""
    from spyder_kernels.console.kernel import SpyderKernel

    methods = {
        name: method
        for name, method in vars(SpyderKernel).items()
        if isinstance(method, types.FunctionType) and not name.startswith("__")
    }
    kernel = type("Kernel", (), methods)()
    kernel.namespace_view_settings = _SPYDER_DEFAULTS
    kernel.shell = types.SimpleNamespace(_get_current_namespace=lambda **_: dict(shell.user_ns))
    return lambda: json.dumps(
        [kernel.get_namespace_view(), kernel.get_var_properties()], default=str
    )


def marimo(shell: InteractiveShell) -> Refresh:
    """Its previews of every variable. marimo itself previews only those that a cell defines."""
    from marimo._messaging.notification import VariableValuesNotification
    from marimo._messaging.serde import serialize_kernel_message
    from marimo._messaging.variables import create_variable_value

    def refresh() -> object:
        hidden = shell.user_ns_hidden
        shown = (
            item for item in shell.user_ns.items() if item[0][0] != "_" and item[0] not in hidden
        )
        previews = [create_variable_value(name, value) for name, value in shown]
        return serialize_kernel_message(VariableValuesNotification(variables=previews))

    return refresh


PEERS: dict[str, Callable[[InteractiveShell], Refresh]] = {
    "Spyder": spyder,
    "marimo": marimo,
    "variableinspector": variableinspector,
    "MLJAR": mljar,
    "variable-explorer": variable_explorer,
}
