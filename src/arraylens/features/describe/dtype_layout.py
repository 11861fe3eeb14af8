"""A dtype's card: its limits, its names in each library, and what it casts to."""

from collections.abc import Iterable, Iterator

from arraylens.core.descriptor import Descriptor
from arraylens.core.document import Block, Fact, Facts, Heading, Table, Text
from arraylens.core.dtype import BOOL, DType, Limit
from arraylens.core.text import bytes_text, library_name
from arraylens.features.describe.layout import tables


def card(dtype: DType) -> Iterator[Block]:
    """Everything that is known about a dtype."""
    yield Heading(str(dtype), dtype.description)
    yield from sections(dtype, _conventions(dtype))
    yield from tables(Descriptor("dtype", "", dtype=dtype))


def sections(dtype: DType, more: Iterable[Fact] = ()) -> Iterator[Block]:
    """The limits, the equivalents and the casts, which is what an array's row shows of a card."""
    yield Facts((*_limits(dtype), *more))
    if found := dtype.equivalents:
        rows = tuple((library_name(name), code or "none") for name, code in found.items())
        yield Table(("in", "written"), rows)
    if dtype.casting_to(BOOL):
        yield from _casts(dtype)


def _limits(dtype: DType) -> Iterator[Fact]:
    if dtype.itemsize:
        narrow = dtype.bits != 8 * dtype.itemsize and dtype.kind != "bool"
        yield Fact("size", bytes_text(dtype.itemsize) + (f", {dtype.bits} bits used" * narrow))
    if dtype.min is not None and dtype.max is not None and dtype.kind != "bool":
        yield Fact("range", f"{_number(dtype.min)} to {_number(dtype.max)}")
    if dtype.format and dtype.eps and dtype.smallest_normal:
        yield Fact("epsilon", _number(dtype.eps))
        yield Fact("least normal", _number(dtype.smallest_normal))
        yield Fact("exact integers", f"up to {dtype.largest_exact_integer:,}")
        present = {"infinity": dtype.format.infinite, "NaN": dtype.format.nan}
        if absent := [name for name, has in present.items() if not has]:
            yield Fact("has no", " or ".join(absent))


def _conventions(dtype: DType) -> Iterator[Fact]:
    if dtype.fill_value is not None:
        yield Fact("fill value", repr(dtype.fill_value))
    if other := dtype.same_width:
        yield Fact("same width", f"{other} (a cast to it loses values)")
    if dtype.aliases:
        yield Fact("aliases", ", ".join(dtype.aliases))
    if dtype.torch_classes:
        first, *others = dtype.torch_classes
        homes = (name.rpartition(".")[0] for name in others)
        yield Fact("torch class", f"{first}, also in {', '.join(homes)}")


def _number(value: Limit) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.6g}"


def _casts(dtype: DType) -> Iterator[Block]:
    rows, before = [], set[str]()
    for mode, names in dtype.casts.items():
        added = ", ".join(name for name in names if name not in before)
        rows.append((mode, f"+ {added}" if before and added else added or "nothing more"))
        before.update(names)
    yield Table(("casting", "allows"), tuple(rows))
    if dtype.name in ("int64", "uint64"):
        yield Text("NumPy calls the cast to float64 safe, but it rounds past 2**53.", "muted")
