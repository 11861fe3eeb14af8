"""The values of small tensors on the CPU that hold ids, labels, masks, positions or lengths.

They decide shapes and errors, and cost little to compute, so a trace follows them for real: the
integer and boolean tensors that it is given, and what is made from those alone or from none.
"""

from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

from arraylens.libraries.torch.internals import storage_id
from arraylens.libraries.torch.tensors import for_real

MAX_ELEMENTS = 2**18

_INTEGERS = (torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)


def _storage(tensor: torch.Tensor) -> int:
    return int(storage_id(tensor.untyped_storage()))


def _is_small(fake: torch.Tensor) -> bool:
    is_plain = fake.device.type == "cpu" and fake.layout is torch.strided
    return is_plain and fake.numel() <= MAX_ELEMENTS


class KnownValues:
    """The real values of some fake tensors. None of the real tensors is written to."""

    def __init__(self) -> None:
        self._values = WeakIdKeyDictionary()

    def meet(self, fake: torch.Tensor, real: torch.Tensor) -> None:
        """Note a real tensor that comes into the trace, if it holds integers."""
        if fake.dtype in _INTEGERS and type(real) in (torch.Tensor, torch.nn.Parameter):
            self.learn(fake, real)

    def learn(self, fake: torch.Tensor, real: torch.Tensor) -> None:
        """Note a fake tensor's values."""
        self._values[fake] = _storage(fake), real

    def value_of(self, fake: torch.Tensor) -> torch.Tensor | None:
        """The real tensor, unless it is too large or the fake one has been given other `data`."""
        storage, real = self._values.get(fake, (None, None))
        is_current = real is not None and storage == _storage(fake)
        return real if is_current and _is_small(fake) else None

    def knows(self, fakes: list[torch.Tensor]) -> bool:
        """Whether the values of all these are known."""
        return all(self.value_of(fake) is not None for fake in fakes)

    def forget(self, written: list[torch.Tensor]) -> None:
        """Drop the values of some fake tensors, and of all that share memory with them."""
        storages = {_storage(fake) for fake in written if fake.layout is torch.strided}
        with for_real():
            reals = {
                _storage(real) for storage, real in self._values.values() if storage in storages
            }
            for fake, (storage, real) in list(self._values.items()):
                if storage in storages or _storage(real) in reals:
                    del self._values[fake]

    def can_follow(
        self, operator: Any, keywords: Any, given: list[torch.Tensor], results: list[torch.Tensor]
    ) -> bool:
        """Whether one of torch's own operators makes small results from known values alone."""
        if not (self.knows(given) and results and all(map(_is_small, results))):
            return False
        name, is_random = operator.name(), torch.Tag.nondeterministic_seeded in operator.tags
        starts_cuda = "pin_memory" in name or keywords.get("pin_memory")
        return name.startswith("aten::") and not (is_random or "empty" in name or starts_cuda)
