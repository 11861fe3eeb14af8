"""What letting go of each holder would free, and the code that does it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from arraylens.core.path import is_name
from arraylens.features.memory.ledger import Ledger, MergedAllocation
from arraylens.features.memory.records import Holder, HolderGroup

Names = tuple[str, ...]
Sizes = dict[str, int]


def graph_name(variable: str) -> str:
    """The name of the holder that is a variable's autograd graphs."""
    return f"graph of {variable}"


class Releases:
    """Answers for one ledger. `shares` are the bytes that exactly each set of roots holds.

    Unless the ledger is `complete`, nothing is certain to be freed.
    """

    def __init__(self, ledger: Ledger, complete: bool) -> None:
        self._ledger, self._complete = ledger, complete
        self.shares = _sizes_by_roots(ledger.merged_allocations)
        self._borrowed = {a.roots for a in ledger.merged_allocations if not a.whole}

    def holders(self) -> list[Holder]:
        """Every holder, the one that holds most first."""
        ledger, holders = self._ledger, []
        for name, held, freed in _held_and_freed(self.shares):
            account = ledger.accounts[name]
            certain = not freed or (not account.referenced and self._is_certain([(name,)]))
            holders.append(Holder(name, account.kind, held, freed, self._code([name]), certain))
        saved = (a for a in ledger.merged_allocations if all(entry.in_graph for entry in a.entries))
        for name, held, freed in _held_and_freed(_sizes_by_roots(saved)):
            if code := ledger.accounts[name].detach:
                certain = not freed or self._is_certain([(name,)])
                holders.append(Holder(graph_name(name), "graph", held, freed, code, certain))
        return sorted(holders, key=lambda holder: (-sum(holder.held.values()), holder.name))

    def groups(self) -> list[HolderGroup]:
        """Every set of holders that share a buffer, the one that frees most first."""
        # Filing each set under its rarest name keeps the search for subsets short.
        popularity = Counter(name for names in self.shares for name in names)
        filed: dict[str, list[Names]] = {}
        for names in self.shares:
            filed.setdefault(min(names, key=popularity.__getitem__), []).append(names)
        holder_groups = []
        for names in (names for names in self.shares if len(names) > 1):
            inside = set(names).issuperset
            parts = [part for name in names for part in filed.get(name, ()) if inside(part)]
            freed = _sum(self.shares[part] for part in parts)
            accounts = (self._ledger.accounts[name] for name in names)
            referenced = any(account.referenced and not account.is_array for account in accounts)
            certain = not referenced and self._is_certain(parts)
            holder_groups.append(HolderGroup(names, freed, self._code(names), certain))
        return sorted(holder_groups, key=lambda group: (-sum(group.freed.values()), group.names))

    def _is_certain(self, parts: Iterable[Names]) -> bool:
        return self._complete and self._borrowed.isdisjoint(parts)

    def _code(self, names: Sequence[str]) -> str:
        accounts = [self._ledger.accounts[name] for name in names]
        variables = [
            name if is_name(name) else f"globals()[{name!r}]"
            for name, account in zip(names, accounts, strict=True)
            if account.kind == "variable"
        ]
        lines = [f"del {', '.join(variables)}"] if variables else []
        lines += [account.release for account in accounts if account.release]
        if any(account.needs_collecting for account in accounts):
            lines.append(self._ledger.collect)
        return "\n".join(lines)


def _sizes_by_roots(merged_allocations: Iterable[MergedAllocation]) -> dict[Names, Sizes]:
    shares: dict[Names, Sizes] = {}
    for merged in merged_allocations:
        sizes = shares.setdefault(merged.roots, {})
        sizes[merged.device] = sizes.get(merged.device, 0) + merged.nbytes
    return shares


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
