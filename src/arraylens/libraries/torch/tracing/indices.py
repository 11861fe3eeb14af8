"""Checks the indices whose values are known, which fake kernels never read.

A table says which axis each operator indexes. An index outside it goes to the real kernel, with
next to no data, so the error is the real one.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch

from arraylens.libraries.torch.internals import schema_of
from arraylens.libraries.torch.tensors import for_real
from arraylens.libraries.torch.tracing import kernels
from arraylens.libraries.torch.tracing.fake_tensors import FakeTensors, mapped, tensors_in

ASSUMED = "Every index, such as a token id or a label, is in range."

_POSITIONS = re.compile(r"index|indices|offsets|targets?|lengths|pivots|repeats|sorter")
"""What the schemas of all operators, also of those not in the table, call such arguments."""

_MASKS = (torch.bool, torch.uint8)


class _Use(NamedTuple):
    """An operator's `argument` points into `table`, along its `dim` or else `axis`.

    With no axis, it counts all the elements. One that `wraps` also counts from the end.
    """

    argument: str = "index"
    table: str = "self"
    axis: int | None = 0
    wraps: bool = False


_USES = {
    **dict.fromkeys(("gather", "scatter", "scatter_add", "scatter_reduce"), _Use()),
    **dict.fromkeys(("index_add", "index_copy", "index_reduce", "index_select"), _Use()),
    **dict.fromkeys(("index", "index_put", "embedding_renorm"), _Use("indices", wraps=True)),
    **dict.fromkeys(("take", "put"), _Use(axis=None, wraps=True)),
    **dict.fromkeys(("nll_loss_forward", "multi_margin_loss"), _Use("target", axis=-1)),
    "nll_loss2d_forward": _Use("target", axis=1),
    "index_fill": _Use(wraps=True),
    "embedding": _Use("indices", "weight"),
}


def check(operator: Any, arguments: Any, keywords: Any, fakes: FakeTensors) -> bool:
    """Whether an operator's indices, if any, are known to be in range. Raises if one is not."""
    named = dict(zip((a.name for a in schema_of(operator).arguments), arguments, strict=False))
    given = tensors_in([value for key, value in named.items() if _POSITIONS.search(key)])
    if all(fake.dtype is torch.bool or fake.is_floating_point() for fake in given):
        return True
    name, named = kernels.name_of(operator), named | keywords
    if name in ("_embedding_bag", "_embedding_bag_forward_only"):
        return _check_bags(operator, named, fakes)
    if (use := _USES.get(name)) is None or named[use.table].is_meta:
        return False
    checked = [_check_axis(operator, named, use, *pair, fakes) for pair in _axes(named, use)]
    return all(checked)


def check_classes(labels: torch.Tensor, count: int, fakes: FakeTensors) -> None:
    """Check the labels of `one_hot`, which on fake tensors only compares them with each class."""
    if (real := fakes.known.value_of(labels)) is None:
        fakes.assumes[ASSUMED] = None
    elif (stray := _first_outside(real, 0, count)) is not None:
        with fakes.refusing(_cause("the labels", 0, count, stray)):
            torch.nn.functional.one_hot(torch.full((1,), stray, device="cpu"), count)


def _axes(named: dict[str, Any], use: _Use) -> Iterator[tuple[torch.Tensor, int | None]]:
    """Each tensor of indices, with its axis."""
    if isinstance(given := named[use.argument], torch.Tensor):
        yield given, named.get("dim", use.axis)
        return
    axis = 0
    for index in given:  # as in x[:, rows, mask], where None is a whole axis
        is_mask = index is not None and index.dtype in _MASKS
        if index is not None and not is_mask:
            yield index, axis
        axis += index.ndim if is_mask else 1


def _check_axis(
    operator: Any, named: Any, use: _Use, index: torch.Tensor, axis: int | None, fakes: FakeTensors
) -> bool:
    if (real := fakes.known.value_of(index)) is None:
        return False
    table = named[use.table]
    count = table.numel() if axis is None or not table.ndim else table.shape[axis]
    low = -count if use.wraps else 0
    if (stray := _first_outside(real, low, count, named.get("ignore_index"))) is None:
        return True
    what = "the labels" if use.argument == "target" else "its indices"
    with fakes.refusing(_cause(what, low, count, stray)):
        small = mapped(named, _shrunk)
        if "weight" in small:  # a loss has one for each class
            small["weight"] = None
        small[use.argument] = mapped(
            named[use.argument], lambda t: _shrunk(t, stray * (t is index))
        )
        small[use.table] = _lengthened(table, axis, count)
        operator(**small)
    return False


def _check_bags(operator: Any, named: dict[str, Any], fakes: FakeTensors) -> bool:
    """The real kernel checks the indices and the offsets together, with one feature to add up."""
    indices, offsets = (fakes.known.value_of(named[key]) for key in ("indices", "offsets"))
    if indices is None or offsets is None or named["weight"].is_meta:
        return False
    with for_real():
        count, length, starts = len(named["weight"]), indices.numel(), offsets.tolist()
    if starts and (starts[0] != 0 or starts[-1] > length):
        cause = f"its offsets must start at 0, and be at most {length:,}."
    elif starts != sorted(starts):  # the kernel would write out of bounds
        fakes.give_up("Its offsets decrease, for which torch defines no result.")
    elif (stray := _first_outside(indices, 0, count)) is not None:
        cause = _cause("its indices", 0, count, stray)
    else:
        return True
    with fakes.refusing(cause):
        small = {"weight": _lengthened(named["weight"], 0, count), "per_sample_weights": None}
        operator(**named | small | {"indices": indices, "offsets": offsets})
    return False


def _first_outside(real: torch.Tensor, low: int, count: int, skip: int | None = None) -> int | None:
    with for_real():
        values = real.long()
        outside: list[int] = values[(values < low) | (values >= count)].tolist()
    return next((value for value in outside if value != skip), None)


def _cause(what: str, low: int, count: int, stray: int) -> str:
    allowed = f"must be {low:,} to {count - 1:,}" if count else "point into an empty axis"
    return f"{what} {allowed}, but one is {stray:,}."


def _shrunk(fake: torch.Tensor, fill: int = 0) -> torch.Tensor:
    """A real tensor of one element at most, which for a mask selects it."""
    shape, fill = [min(n, 1) for n in fake.shape], fill or fake.dtype in _MASKS
    return torch.full(shape, fill, dtype=fake.dtype, device="cpu")


def _lengthened(table: torch.Tensor, axis: int | None, count: int) -> torch.Tensor:
    """A real tensor that is as long as a table on one axis alone."""
    shape = [min(n, 1) for n in table.shape]
    if shape:
        shape[axis or 0] = count
    return torch.empty(shape, dtype=table.dtype, device="cpu")
