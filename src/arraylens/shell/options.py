"""The options of `%describe`. A feature's `magic.py` lists its own in `MODES`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from arraylens.core.record import Record
from arraylens.shell.namespace import Namespace


class Option(NamedTuple):
    """A flag, under all its spellings. With a `metavar` it takes a value.

    `choices` are the values that Tab offers.
    """

    flags: tuple[str, ...]
    help: str
    metavar: str | None = None
    choices: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class MagicCall:
    """One use of the magic.

    `source` is the line without its options, and `targets` that source split into expressions.
    `options` maps each option given to its value, which is empty for a plain flag.
    """

    source: str
    targets: tuple[str, ...]
    options: Mapping[Option, str]
    namespace: Namespace


class Mode(NamedTuple):
    """Runs when any of `options` is given. `modifiers` may go with them. The result is shown."""

    options: tuple[Option, ...]
    run: Callable[[MagicCall], Record | None]
    modifiers: tuple[Option, ...] = ()
