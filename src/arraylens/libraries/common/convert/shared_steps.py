"""The steps that several libraries take alike, each with code of its own."""

from collections.abc import Iterator

from arraylens.core.text import phrase
from arraylens.libraries.common.convert.fallbacks import has_nan, is_number
from arraylens.libraries.common.convert.state import ValueState
from arraylens.libraries.common.convert.steps import ConversionStep, Goal, StepRule

COMPUTES = "Computes every chunk, and holds the whole result in this process's memory."
LOADS = "Loads all of it from its file."
INEXACT_DECIMALS = "A decimal such as 0.1 has no exact float."


def call(function: str, *arguments: str | None, **keywords: str | None) -> str:
    """The code of a call, without the arguments that are None."""
    named = (f"{key}={value}" for key, value in keywords.items() if value)
    return f"{function}({', '.join((*filter(None, arguments), *named))})"


def zero_filling(code: str, state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """The step that puts zeros for what is missing, where the wanted dtype has no NaN."""
    wanted = goal.wanted(state)
    if not (state.has("missing") and state.numeric and goal.wants_array and wanted):
        return
    if not has_nan(wanted):
        why, loss = f"{wanted} has no way to mark a missing value.", "Missing values become 0."
        filled = state.copied().minus("missing", "masked").plus(*state.traits & {"scattered"})
        if state.has("unread"):
            yield ConversionStep(code, filled, why, None, may_lose=loss)
        else:
            yield ConversionStep(code, filled, why, True, loses=loss)


def padding(code: str, state: ValueState) -> ConversionStep:
    """The step that makes every row as long as the longest."""
    assert state.shape
    padded = state.replace(shape=(state.shape[0], state.longest, *state.shape[2:]), longest=0)
    why = f"Pads every row to the longest, {state.longest:,}."
    return ConversionStep(
        code, padded.minus("ragged"), why, True, "The zeros that pad the rows are not data."
    )


def encoding(code: str, state: ValueState, loses: str) -> ConversionStep:
    """A step that puts numbers for what is not one."""
    return ConversionStep(code, state, "Encodes what is not a number.", True, loses)


def unzoning(code: str, naive: ValueState, zone: str) -> ConversionStep:
    """The step that gives times in UTC, without their zone."""
    lost = "no longer say so" if zone == "UTC" else f"{zone} is lost"
    return ConversionStep(
        code, naive, "NumPy's times have no zone.", None, f"The times are in UTC, and {lost}."
    )


def unpacking(code: str) -> StepRule:
    """The step from `objects` to a Python list of them."""

    def unpack(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
        if state.inner:
            yield ConversionStep(code, state.inner, "Takes the rows out as a list.", True)

    return unpack


def listing(
    code: str, state: ValueState, goal: Goal, may_lose: str = ""
) -> Iterator[ConversionStep]:
    """The step that ends in nested lists, if those are the target."""
    if goal.target.is_python:
        lists = state.into(goal.target.name, "list", *state.traits & {"ragged"}).copied()
        why = "Makes a Python object of each element."
        yield ConversionStep(code, lists.replace(device="cpu"), why, True, may_lose=may_lose)


def selecting(code: str, state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """The step that takes a frame's numeric columns alone. Each library counts decimals in."""
    if state.numbers and "decimal" not in state.kinds:
        width = sum(total.count for total in goal.descriptor.totals if is_number(total.dtype))
        names = (
            repr(column.name) for column in goal.descriptor.columns if not is_number(column.dtype)
        )
        loss = f"It leaves out {phrase(names, (goal.descriptor.length or 0) - width)}."
        numbers = state.some_columns(width).typed(*state.numbers).plus("selected")
        yield ConversionStep(code, numbers, "Takes the numeric columns.", None, loss)


def tabling(code: str, state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """The step that makes a frame of a list of records."""
    if (table := state.table) and not goal.dtype:
        why = "Makes a column of each field."
        why += " Takes each number out of its array." * (table.rows != "$x")
        why += " The arrays stay as they are, in a column of objects." * table.frame.has("arrays")
        frame = table.frame.replace(library=goal.target.name)
        yield ConversionStep(code.replace("$x", table.rows), frame, why, True)


def densifying(code: str, dense: ValueState) -> ConversionStep:
    """The step from a sparse array to a dense one."""
    return ConversionStep(code, dense, "Writes out the zeros too.", True)


def borrowing(code: str, state: ValueState, goal: Goal, *ignored: str) -> Iterator[ConversionStep]:
    """The step that takes another library's array through DLPack, despite the `ignored` traits."""
    offered = goal.source.dlpack and state.library == goal.source.name != goal.target.name
    if (
        offered
        and goal.takes(state.minus("shared", *ignored))
        and not state.has("grad", "conj", "neg")
    ):
        taken = state.into(goal.target.name).minus(*ignored)
        why = "Takes over the buffer where it is, through DLPack."
        yield ConversionStep(code, taken.plus_those(borrowed=not goal.source.mutable), why)


EXAMPLE = "; the first is "
"""In a loss, it leads the first value that changes. The printed state leaves that value out."""
