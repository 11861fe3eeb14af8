"""The `%describe` magic."""

import importlib
import pkgutil
from collections.abc import Mapping

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import no_var_expand
from IPython.display import display

from arraylens.kernel import modes
from arraylens.kernel.arguments import read_line
from arraylens.kernel.completion import add_completion
from arraylens.kernel.modes import Invocation, Mode, Option
from arraylens.model.errors import InputError

_USAGE = """Describe variables: dtype, shape, strides, device and memory.

%describe                        a table of the namespace
%describe x y['k']               a card for each value
%describe (x - mean) / std @ w   what an expression would give, without running it

Options:
"""

MODES: tuple[Mode, ...] = tuple(
    mode
    for module in pkgutil.iter_modules(modes.__path__, f"{modes.__name__}.")
    for mode in importlib.import_module(module.name).MODES
)
OPTIONS: tuple[Option, ...] = tuple(
    dict.fromkeys(option for mode in MODES for option in mode.options + mode.modifiers)
)


def register(shell: InteractiveShell) -> None:
    """Add the magic to a shell."""

    @no_var_expand
    def describe(line: str) -> None:
        try:
            source, targets, options = read_line(line, OPTIONS)
            result = _mode_for(options).run(Invocation(source, targets, options, shell.user_ns))
        except InputError as error:
            raise UsageError(str(error)) from None
        if result is not None:
            display({"text/plain": repr(result), "text/html": result._repr_html_()}, raw=True)

    describe.__doc__ = _USAGE + "\n".join(map(_help, OPTIONS))
    shell.register_magic_function(describe)
    add_completion(shell, OPTIONS)


def _mode_for(options: Mapping[Option, str]) -> Mode:
    named = (mode for mode in MODES if not options.keys().isdisjoint(mode.options))
    mode = next(named, None) or next(mode for mode in MODES if not mode.options)
    for stray in (option for option in options if option not in mode.options + mode.modifiers):
        partners = [m.options[0].flags[-1] for m in MODES if stray in m.modifiers and m.options]
        if partners:
            raise InputError(f"{stray.flags[-1]} goes with {' or '.join(partners)}.")
        given = next(option for option in options if option in mode.options)
        raise InputError(f"{stray.flags[-1]} does not go with {given.flags[-1]}.")
    return mode


def _help(option: Option) -> str:
    return f"  {', '.join(option.flags)} {option.metavar or ''}".ljust(31) + f"  {option.help}"
