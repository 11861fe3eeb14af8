"""A value's dtype and shape, written as code for another tool."""

from arraylens.model.record import Record


class Declaration(Record, frozen=True):
    """`code` is an expression or a statement in one `form`, and `imports` are what it needs."""

    form: str
    code: str
    imports: tuple[str, ...] = ()
