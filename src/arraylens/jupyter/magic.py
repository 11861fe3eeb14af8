"""The `%describe` magic."""

import contextlib
from collections.abc import Iterator, Mapping

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import no_var_expand
from IPython.display import display

from arraylens.core.document import Block, Document
from arraylens.core.errors import InputError
from arraylens.features import FEATURES, modes_of
from arraylens.features.describe.magic import ALL, card_of, listing_of
from arraylens.jupyter.arguments import read_line
from arraylens.jupyter.completion import add_completion
from arraylens.shell import paths
from arraylens.shell.namespace import Namespace
from arraylens.shell.options import MagicCall, Mode, Option

_USAGE = """Describe variables: dtype, shape, strides, device and memory.

%describe                        a table of the namespace
%describe x y['k']               a card for each value
%describe (x - mean) / std @ w   what an expression would give, without running it

Options:
"""


def _describe(call: MagicCall) -> Document:
    """With no option: the namespace's table, or a card for each path and each expression."""
    namespace = call.namespace
    if not call.targets:
        return Document(tuple(listing_of(namespace, ALL in call.options)))
    return Document(tuple(b for target in call.targets for b in _card(target, namespace)))


def _card(target: str, namespace: Namespace) -> Iterator[Block]:
    with contextlib.suppress(paths.NotAPathError):
        return card_of(paths.resolve(target, namespace), target)
    # Imported late, since loading the extension must stay quick.
    from arraylens.features.explain import api, layout

    return layout.card(api.explain(target, namespace))


MODES: tuple[Mode, ...] = (
    Mode((), _describe, (ALL,)),
    *(mode for feature in FEATURES for mode in modes_of(feature)),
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
            result = _mode_for(options).run(MagicCall(source, targets, options, shell.user_ns))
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
