"""Declarations, each under the name of its form."""

from collections.abc import Iterable, Iterator

from arraylens.model.declaration import Declaration
from arraylens.model.document import Block, Code, Text


def listing(declarations: Iterable[Declaration]) -> Iterator[Block]:
    """Each form's name, and its code."""
    for declaration in declarations:
        yield from (
            Text(declaration.form, "muted"),
            Code("\n".join((*declaration.imports, declaration.code))),
        )


LAYOUTS = {Declaration: lambda declaration: listing([declaration])}
