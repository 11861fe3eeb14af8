"""The figures of torch's CUDA allocator, which it keeps on the host."""

from collections.abc import Iterator

import torch

from arraylens.model.extent import Pool

_TRIM = "import torch\ntorch.cuda.empty_cache()"


def pools() -> Iterator[Pool]:
    """One for each device on which memory is reserved. None before CUDA has started."""
    for index in range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0):
        stats = torch.cuda.memory_stats_as_nested_dict(index)
        allocated, reserved = (
            stats[name]["all"]["current"] for name in ("allocated_bytes", "reserved_bytes")
        )
        if reserved:
            # mem_get_info() would create a context on the device.
            total = torch.cuda.get_device_properties(index).total_memory
            yield Pool(f"cuda:{index}", allocated, reserved, total, _TRIM)
