"""The steps that several libraries take alike, each with code of its own."""

from collections.abc import Iterator

from arraylens.core.text import phrase
from arraylens.libraries.common.convert.fallbacks import has_nan, is_number
from arraylens.libraries.common.convert.state import Form
from arraylens.libraries.common.convert.steps import Goal, Move, Step

COMPUTES = "Computes every chunk, and holds the whole result in this process's memory."
LOADS = "Loads all of it from its file."
INEXACT_DECIMALS = "A decimal such as 0.1 has no exact float."


def call(function: str, *arguments: str | None, **keywords: str | None) -> str:
    """The code of a call, without the arguments that are None."""
    named = (f"{key}={value}" for key, value in keywords.items() if value)
    return f"{function}({', '.join((*filter(None, arguments), *named))})"


def zero_filling(code: str, form: Form, goal: Goal) -> Iterator[Move]:
    """The step that puts zeros for what is missing, where the wanted dtype has no NaN."""
    wanted = goal.wanted(form)
    if not (form.has("missing") and form.numeric and goal.wants_array and wanted):
        return
    if not has_nan(wanted):
        why, loss = f"{wanted} has no way to mark a missing value.", "Missing values become 0."
        filled = form.copied().minus("missing", "masked").plus(*form.traits & {"scattered"})
        if form.has("unread"):
            yield Move(code, filled, why, None, may_lose=loss)
        else:
            yield Move(code, filled, why, True, loses=loss)


def padding(code: str, form: Form) -> Move:
    """The step that makes every row as long as the longest."""
    assert form.shape
    padded = form.but(shape=(form.shape[0], form.longest, *form.shape[2:]), longest=0)
    why = f"Pads every row to the longest, {form.longest:,}."
    return Move(
        code, padded.minus("ragged"), why, True, "The zeros that pad the rows are not data."
    )


def encoding(code: str, form: Form, loses: str) -> Move:
    """A step that puts numbers for what is not one."""
    return Move(code, form, "Encodes what is not a number.", True, loses)


def unzoning(code: str, naive: Form, zone: str) -> Move:
    """The step that gives times in UTC, without their zone."""
    lost = "no longer say so" if zone == "UTC" else f"{zone} is lost"
    return Move(
        code, naive, "NumPy's times have no zone.", None, f"The times are in UTC, and {lost}."
    )


def unpacking(code: str) -> Step:
    """The step from `objects` to a Python list of them."""

    def unpack(form: Form, goal: Goal) -> Iterator[Move]:
        if form.inner:
            yield Move(code, form.inner, "Takes the rows out as a list.", True)

    return unpack


def listing(code: str, form: Form, goal: Goal, may_lose: str = "") -> Iterator[Move]:
    """The step that ends in nested lists, if those are the target."""
    if goal.target.is_python:
        lists = form.into(goal.target.name, "list", *form.traits & {"ragged"}).copied()
        why = "Makes a Python object of each element."
        yield Move(code, lists.but(device="cpu"), why, True, may_lose=may_lose)


def selecting(code: str, form: Form, goal: Goal) -> Iterator[Move]:
    """The step that takes a frame's numeric columns alone. Each library counts decimals in."""
    if form.numbers and "decimal" not in form.kinds:
        width = sum(total.count for total in goal.found.totals if is_number(total.dtype))
        names = (repr(column.name) for column in goal.found.columns if not is_number(column.dtype))
        loss = f"It leaves out {phrase(names, (goal.found.length or 0) - width)}."
        numbers = form.some_columns(width).typed(*form.numbers).plus("selected")
        yield Move(code, numbers, "Takes the numeric columns.", None, loss)


def tabling(code: str, form: Form, goal: Goal) -> Iterator[Move]:
    """The step that makes a frame of a list of records."""
    if (table := form.table) and not goal.dtype:
        why = "Makes a column of each field."
        why += " Takes each number out of its array." * (table.rows != "$x")
        why += " The arrays stay as they are, in a column of objects." * table.frame.has("arrays")
        frame = table.frame.but(library=goal.target.name)
        yield Move(code.replace("$x", table.rows), frame, why, True)


def densifying(code: str, dense: Form) -> Move:
    """The step from a sparse array to a dense one."""
    return Move(code, dense, "Writes out the zeros too.", True)


def borrowing(code: str, form: Form, goal: Goal, *cured: str) -> Iterator[Move]:
    """The step that takes another library's array through DLPack, despite the `cured` traits."""
    offered = goal.source.dlpack and form.library == goal.source.name != goal.target.name
    if offered and goal.takes(form.minus("shared", *cured)) and not form.has("grad", "conj", "neg"):
        taken = form.into(goal.target.name).minus(*cured)
        why = "Takes over the buffer where it is, through DLPack."
        yield Move(code, taken.plus_those(borrowed=not goal.source.mutable), why)


EXAMPLE = "; the first is "
"""In a loss, it leads the first value that changes. The printed form leaves that value out."""
