"""What letting go of each holder would free, and the code that does it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from arraylens.analysis.memory.ledger import Account, Allocation, Ledger
from arraylens.model.memory import Holder, HolderGroup
from arraylens.model.path import is_name

Names = tuple[str, ...]
Sizes = dict[str, int]


def graph_name(variable: str) -> str:
    """The name of the holder that is a variable's autograd graphs."""
    return f"graph of {variable}"


def sizes_by_roots(allocations: Iterable[Allocation]) -> dict[Names, Sizes]:
    """The bytes on each device that exactly each set of roots holds."""
    shares: dict[Names, Sizes] = {}
    for allocation in allocations:
        sizes = shares.setdefault(allocation.roots, {})
        sizes[allocation.device] = sizes.get(allocation.device, 0) + allocation.nbytes
    return shares


def holders(ledger: Ledger, shares: Mapping[Names, Sizes], collect: str) -> list[Holder]:
    """Every holder, the one that holds most first. `collect` is code that frees cycles."""
    complete = not any(gap.code == "too-many" for gap in ledger.left_out)
    found = []
    for name, held, freed in _held_and_freed(shares):
        account = ledger.accounts[name]
        certain = (account.certain and complete) or not freed
        code = _code([name], ledger.accounts, collect)
        found.append(Holder(name, account.kind, held, freed, code, certain))
    saved = (a for a in ledger.allocations if all(entry.in_graph for entry in a.entries))
    for name, held, freed in _held_and_freed(sizes_by_roots(saved)):
        if detach := ledger.accounts[name].detach:
            found.append(Holder(graph_name(name), "graph", held, freed, detach, complete))
    return sorted(found, key=lambda holder: (-sum(holder.held.values()), holder.name))


def groups(ledger: Ledger, shares: Mapping[Names, Sizes], collect: str) -> list[HolderGroup]:
    """Every set of holders that share a buffer, the one that frees most first."""
    # Filing each set under its rarest name keeps the search for subsets short.
    popularity = Counter(name for names in shares for name in names)
    filed: dict[str, list[Names]] = {}
    for names in shares:
        filed.setdefault(min(names, key=popularity.__getitem__), []).append(names)
    found = []
    for names in (names for names in shares if len(names) > 1):
        inside = set(names).issuperset
        freed = _sum(shares[part] for name in names for part in filed.get(name, ()) if inside(part))
        found.append(HolderGroup(names, freed, _code(names, ledger.accounts, collect)))
    return sorted(found, key=lambda group: (-sum(group.freed.values()), group.names))


def _held_and_freed(shares: Mapping[Names, Sizes]) -> Iterator[tuple[str, Sizes, Sizes]]:
    held: dict[str, list[Sizes]] = {}
    for names, sizes in shares.items():
        for name in names:
            held.setdefault(name, []).append(sizes)
    for name, parts in held.items():
        yield name, _sum(parts), _sum([shares.get((name,), {})])


def _sum(parts: Iterable[Sizes]) -> Sizes:
    total: Sizes = {}
    for sizes in parts:
        for device, nbytes in sizes.items():
            total[device] = total.get(device, 0) + nbytes
    return total if len(total) < 2 else dict(sorted(total.items()))


def _code(names: Sequence[str], accounts: Mapping[str, Account], collect: str) -> str:
    variables = [
        name if is_name(name) else f"globals()[{name!r}]"
        for name in names
        if accounts[name].kind == "variable"
    ]
    lines = [f"del {', '.join(variables)}"] if variables else []
    lines += filter(None, (accounts[name].release for name in names))
    return "\n".join(lines if all(accounts[name].bare for name in names) else [*lines, collect])
