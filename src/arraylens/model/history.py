"""What happened to a variable, and in which cell."""

from arraylens.model.record import Record


class Cell(Record, frozen=True):
    """A cell that ran: its execution count, its id in the notebook, and whether it raised."""

    count: int | None = None
    id: str | None = None
    failed: bool = False


class Event(Record, frozen=True):
    """One thing that a cell did to a variable, such as `created` or `float32 → float64`."""

    text: str
    cell: Cell
