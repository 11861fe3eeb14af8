"""The fake tensors of one trace. Each has a real tensor's metadata, and is used in its place."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn, cast

import torch
from msgspec.structs import replace
from torch.nn.parameter import is_lazy

from arraylens.core.descriptor import Descriptor
from arraylens.libraries.builtins.standins import NUMBERS
from arraylens.libraries.common.introspect import is_a, stored_attributes, type_name
from arraylens.libraries.common.sandbox import Sandbox
from arraylens.libraries.common.standin import Term, UnpredictableError
from arraylens.libraries.common.tracing import Opaque
from arraylens.libraries.torch.devices import for_stand_in
from arraylens.libraries.torch.internals import (
    BUFFERS,
    PARAMETERS,
    FakeTensor,
    FakeTensorMode,
    no_dispatch,
    no_torch_function,
    storage_id,
)
from arraylens.libraries.torch.standins import STANDINS
from arraylens.libraries.torch.tensors import describe_tensor, for_real, missing_storage
from arraylens.libraries.torch.tracing.known import KnownValues

MAX_DEPTH = 8
"""The lists, tuples, dicts and dataclasses around a tensor in an output."""


def mapped(value: Any, change: Callable[[torch.Tensor], Any]) -> Any:
    """A value with each tensor changed, at any depth of plain lists, tuples and dicts."""
    if is_a(value, torch.Tensor):
        return change(value)
    if type(value) is list or type(value) is tuple:
        return type(value)([mapped(part, change) for part in value])
    if type(value) is dict:
        return {key: mapped(part, change) for key, part in value.items()}
    return value


def tensors_in(value: Any) -> list[torch.Tensor]:
    """The tensors that `mapped` would change."""
    tensors: list[torch.Tensor] = []
    mapped(value, tensors.append)
    return tensors


def leaves(terms: Iterable[Term]) -> list[Term]:
    """Some terms, each followed by all that it holds."""
    return [leaf for term in terms for leaf in (term, *leaves(term.items or ()))]


class FakeTensors:
    """One trace's fake tensors, and what was learnt while they were used.

    `failed` is the last of torch's functions that raised, with its error and its arguments.
    `refusal` is the last error over known values, with its cause.
    """

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.mode = FakeTensorMode(allow_fallback_kernels=False, allow_non_fake_inputs=True)
        self.known = KnownValues()
        self.pairs: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}
        self.devices = {"cpu", "meta"}
        self.assumes: dict[str, None] = {}
        self.failed: tuple[BaseException, Any, Any, Any] | None = None
        self.refusal: tuple[Exception | None, str | None] = None, None
        self._storages: dict[int, torch.UntypedStorage] = {}

    def of(self, tensor: Any) -> torch.Tensor:
        """A tensor's fake tensor, which for one of ours is itself."""
        if type(tensor) is FakeTensor and tensor.fake_mode is self.mode:
            return cast(torch.Tensor, tensor)
        if id(tensor) not in self.pairs:
            with no_torch_function():
                if is_lazy(tensor):
                    raise UnpredictableError("It uses a lazy weight that has not been made yet.")
                if reason := missing_storage(tensor):
                    raise UnpredictableError(f"It uses a tensor that {reason}.")
                state = STANDINS.state(tensor)
                fake = self.make(state, tensor.shape, tensor.stride(), str(tensor.device))
                self.known.meet(fake, tensor)
            self.pairs[id(tensor)] = tensor, fake
        return self.pairs[id(tensor)][1]

    def make(self, state: Any, shape: Any, strides: Any, device: Any) -> torch.Tensor:
        """A fake tensor with the state of a stand-in."""
        self.devices.add(torch.device(device).type)
        with torch.inference_mode(state.inference), torch.enable_grad(), self.safe_grad():
            with no_dispatch():
                meta = torch.empty(shape, dtype=state.dtype, device="meta")
                if strides is not None:
                    meta = torch.empty_strided(shape, strides, dtype=state.dtype, device="meta")
                meta.requires_grad_(bool(state.grad))
            fake: torch.Tensor = FakeTensor(self.mode, meta, torch.device(device))
            fake = fake.clone() if state.grad == "inner" else fake
        if for_stand_in(device) != device:
            self.assumes[f"{device} has the kernels that the CPU has."] = None
        self.fresh_bytes(fake)
        return fake

    def lazy(self, weight: Any) -> Any:
        """Another weight that has not been made yet."""
        with for_real():
            return type(weight)(weight.requires_grad, weight.device, weight.dtype)

    def connect_lazy_weights(self, attributes: dict[str, Any]) -> None:
        """Let a copied layer's first call replace its lazy weights with fake tensors."""
        stores: list[Any] = [attributes.get(PARAMETERS), attributes.get(BUFFERS)]
        for store in (store for store in stores if is_a(store, dict)):
            for name, weight in store.items():
                if is_a(weight, (torch.nn.UninitializedParameter, torch.nn.UninitializedBuffer)):
                    weight.materialize = functools.partial(self._materialize, store, name)

    def _materialize(
        self, store: dict[str, Any], name: str, shape: Any, device: Any = None, dtype: Any = None
    ) -> None:
        weight = store[name]
        with for_real():
            like = torch.empty(0, dtype=dtype or weight.dtype, requires_grad=weight.requires_grad)
            store[name] = self.make(STANDINS.state(like), shape, None, str(device or weight.device))
        self.pairs[id(weight)] = weight, store[name]

    def fresh_bytes(self, fake: torch.Tensor) -> int:
        """The size of a fake tensor's storage the first time that it is seen, and after that 0."""
        storage = fake.untyped_storage()
        seen = storage_id(storage) in self._storages
        self._storages[storage_id(storage)] = storage  # kept, so that no other takes its address
        return 0 if seen else storage.nbytes()

    def safe_grad(self) -> contextlib.AbstractContextManager[Any]:
        """Autograd aborts the process over a fake tensor on a device that this build lacks."""
        lacking = "cuda" in self.devices and not torch.backends.cuda.is_built()
        return torch.no_grad() if lacking else contextlib.nullcontext()

    def term_for(self, value: Any) -> tuple[Term, list[torch.Tensor]]:
        """A value as a term that holds no fake tensor, and in their order, those that it had."""
        tensors: list[torch.Tensor] = []
        with self.noting(), no_torch_function():
            return self._term(value, tensors, MAX_DEPTH), tensors

    def _term(self, value: Any, tensors: list[torch.Tensor], depth: int) -> Term:
        if is_a(value, torch.Tensor):
            tensors.append(fake := self.of(value))
            state, descriptor = STANDINS.state(fake), _as_real(fake)
            return Term("", torch.Tensor, descriptor=descriptor, library="torch", state=state)
        if value is None or type(value) in (*NUMBERS, str) or STANDINS.is_constant(value):
            return Term("", type(value), value)
        parts = stored_attributes(value) if dataclasses.is_dataclass(type(value)) else value
        parts = value if is_a(value, dict) else parts  # transformers' outputs are both
        if not (depth and is_a(parts, (list, tuple, dict))):
            return Term("", Opaque, descriptor=Descriptor("object", type_name(value)))
        names = tuple(parts) if isinstance(parts, dict) else getattr(parts, "_fields", None)
        members = parts.values() if isinstance(parts, dict) else parts
        items = [self._term(member, tensors, depth - 1) for member in members]
        return Term("", self.sandbox.original(type(value)), items=items, state=names)

    def give_up(self, reason: str) -> NoReturn:
        """End the trace as unknown."""
        self.sandbox.stop(reason, is_refusal=False)

    @contextlib.contextmanager
    def refusing(self, cause: str) -> Iterator[None]:
        """A context in which torch computes for real, and any error has this cause."""
        try:
            with for_real():
                yield
        except Exception as error:
            self.refusal = error, cause
            raise

    @contextlib.contextmanager
    def noting(self) -> Iterator[None]:
        """Stop the trace if the code inside finds that something cannot be predicted."""
        try:
            yield
        except UnpredictableError as reason:
            self.give_up(str(reason))


def _as_real(fake: torch.Tensor) -> Descriptor:
    """The descriptor of the tensor that a fake tensor stands for."""
    return replace(
        describe_tensor(fake),
        type_name="Tensor",
        device=str(fake.device),
        held_bytes=fake.untyped_storage().nbytes(),
        flags=(),
        facts=(),
    )
