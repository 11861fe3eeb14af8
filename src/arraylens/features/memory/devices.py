"""Sets what the map found on each device against what its allocators say."""

from collections.abc import Iterator, Mapping

from arraylens.core.allocation import Pool
from arraylens.core.descriptor import Finding
from arraylens.core.errors import one_line
from arraylens.features.memory.ledger import Ledger
from arraylens.features.memory.records import DeviceMemory, DeviceShare
from arraylens.features.memory.release import Names, Sizes
from arraylens.libraries.registry import parts


def devices(ledger: Ledger, shares: Mapping[Names, Sizes]) -> Iterator[DeviceMemory]:
    """The memory of each device that holds or has reserved some, by the device's name."""
    pools = _pools(ledger)
    for device in sorted({device for sizes in shares.values() for device in sizes} | {*pools}):
        parts = sorted(
            (-sizes[device], names) for names, sizes in shares.items() if device in sizes
        )
        split = tuple([DeviceShare(names, -negated) for negated, names in parts])
        held = sum(share.nbytes for share in split)
        if device not in pools:
            yield DeviceMemory(device, held, split)
            continue
        own = pools[device]
        allocated = sum(pool.allocated for pool in own.values())
        # What a library without a known allocator holds is no part of `allocated`.
        pooled = sum(
            merged.nbytes
            for merged in ledger.merged_allocations
            if merged.device == device and any(e.library in own for e in merged.entries)
        )
        yield DeviceMemory(
            device,
            held,
            split,
            allocated,
            sum(pool.reserved for pool in own.values()),
            max(pool.total for pool in own.values()),
            max(allocated - pooled, 0),
            "\n".join(pool.trim for pool in own.values()),
        )


def _pools(ledger: Ledger) -> dict[str, dict[str, Pool]]:
    """The pools by device and library."""

    def leave_out(name: str, error: Exception) -> None:  # as after a device-side assert
        message = f"The allocator of {name} was left out: it gave {one_line(error)}."
        ledger.left_out.append(Finding("unreadable", message))

    found: dict[str, dict[str, Pool]] = {}
    for name, pools in parts(lambda one: one.pools and list(one.pools()), leave_out).items():
        for pool in pools:
            found.setdefault(pool.device, {})[name] = pool
    return found
