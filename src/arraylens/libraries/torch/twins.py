"""A context in which torch computes nothing and writes to no real tensor.

Each real tensor that an operation meets is replaced by its twin: a fake tensor with the same
metadata. The modes that do so belong to one thread, and the tensors themselves are never touched.
"""

import contextlib
import functools
import logging
import sys
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch._subclasses import fake_tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from arraylens.libraries.common.standin import UnpredictableError
from arraylens.libraries.torch import kernels, shortcuts
from arraylens.libraries.torch.devices import for_stand_in
from arraylens.libraries.torch.standins import STANDINS
from arraylens.libraries.torch.tensors import unobserved

_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_READS = frozenset(("numpy", "tolist", "__array__", "__dlpack__"))
_NO_VALUES = "It reads the values of a tensor, which a trace does not have."
_NOT_STARTED = "Only starting {} would show whether it works."
_UNSUPPORTED = "Only the real {} can show what it gives."
_UNKNOWNS: dict[type[Exception], str] = {
    fake_tensor.DataDependentOutputException: _NO_VALUES,
    fake_tensor.DynamicOutputShapeException: "The shape that {} gives depends on the values.",
    fake_tensor.UnsupportedOperatorException: _UNSUPPORTED,
    NotImplementedError: _UNSUPPORTED,
}


def mapped(value: Any, change: Callable[[torch.Tensor], Any]) -> Any:
    """A value with each tensor changed, at any depth of plain lists, tuples and dicts."""
    if isinstance(value, torch.Tensor):
        return change(value)
    if type(value) is list or type(value) is tuple:
        return type(value)([mapped(part, change) for part in value])
    if type(value) is dict:
        return {key: mapped(part, change) for key, part in value.items()}
    return value


def tensors_in(value: Any) -> list[torch.Tensor]:
    """The tensors that `mapped` would change."""
    found: list[torch.Tensor] = []
    mapped(value, found.append)
    return found


class Twins:
    """One trace's fake tensors, and what was learnt while they were used.

    `unknown` stays set even if the model's code catches the error. `failed` is the last of torch's
    functions that raised, with its error and its arguments.
    """

    def __init__(self) -> None:
        self.mode = fake_tensor.FakeTensorMode(
            allow_fallback_kernels=False, allow_non_fake_inputs=True
        )
        self.pairs: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}
        self.made: list[weakref.ref[torch.Tensor]] = []
        self._storages: dict[int, torch.UntypedStorage] = {}
        self.devices = {"cpu", "meta"}
        self.assumes: dict[str, None] = {}
        self.unknown: str | None = None
        self.failed: tuple[BaseException, Any, Any, Any] | None = None

    def of(self, tensor: torch.Tensor) -> torch.Tensor:
        """A tensor's twin, which for one of ours is itself."""
        if type(tensor) is fake_tensor.FakeTensor and tensor.fake_mode is self.mode:
            return tensor
        if id(tensor) not in self.pairs:
            with self.noting(), unobserved():
                if isinstance(
                    tensor, torch.nn.UninitializedParameter | torch.nn.UninitializedBuffer
                ):
                    raise UnpredictableError("Its lazy parameters are made by the first real call.")
                state = STANDINS.state(tensor)
                twin = self.make(state, tensor.shape, tensor.stride(), str(tensor.device))
            self.pairs[id(tensor)] = tensor, twin
        return self.pairs[id(tensor)][1]

    def make(self, state: Any, shape: Any, strides: Any, device: str) -> torch.Tensor:
        """A fake tensor with the state of a stand-in."""
        self.devices.add(torch.device(device).type)
        with torch.inference_mode(state.inference), torch.enable_grad(), self.safe_grad():
            with torch._C._DisableTorchDispatch():
                meta = torch.empty(shape, dtype=state.dtype, device="meta")
                if strides is not None:
                    meta = torch.empty_strided(shape, strides, dtype=state.dtype, device="meta")
                meta.requires_grad_(bool(state.grad))
            twin: torch.Tensor = fake_tensor.FakeTensor(self.mode, meta, torch.device(device))
            twin = twin.clone() if state.grad == "inner" else twin
        if for_stand_in(device) != device:
            self.assumes[f"{device} has the kernels that the CPU has."] = None
        self.made.append(weakref.ref(twin))
        self.fresh_bytes(twin)
        return twin

    def fresh_bytes(self, twin: torch.Tensor) -> int:
        """The size of a fake tensor's storage the first time that it is seen, and after that 0."""
        storage = twin.untyped_storage()
        seen = storage._cdata in self._storages
        self._storages[storage._cdata] = storage  # kept, so that no other takes its address
        return 0 if seen else storage.nbytes()

    def safe_grad(self) -> contextlib.AbstractContextManager[Any]:
        """Autograd aborts the process over a fake tensor on a device that this build lacks."""
        lacking = "cuda" in self.devices and not torch.backends.cuda.is_built()
        return torch.no_grad() if lacking else contextlib.nullcontext()

    def check_device(self, device: torch.device | None) -> None:
        """Refuse to make a tensor on a kind of device that is not in use, which would start it."""
        if device is None or device.type in self.devices:
            return
        name = f"{device.type}:{device.index or 0}"
        if for_stand_in(name) != name:
            self.give_up(_NOT_STARTED.format(device.type))

    def give_up(self, reason: str) -> None:
        """End the trace as unknown."""
        with self.noting():
            raise UnpredictableError(reason)

    @contextlib.contextmanager
    def noting(self) -> Iterator[None]:
        """Remember why the trace cannot be trusted, if the code inside finds a reason."""
        try:
            yield
        except UnpredictableError as reason:
            self.unknown = self.unknown or str(reason)
            raise

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        """The context. It also ends with the grad mode that it began with."""
        log = logging.getLogger(fake_tensor.__name__)  # it logs each error with a traceback
        with contextlib.ExitStack() as stack:
            stack.callback(setattr, log, "disabled", log.disabled)
            stack.callback(torch.set_autocast_cache_enabled, torch.is_autocast_cache_enabled())
            stack.callback(torch._C._set_warnAlways, torch._C._get_warnAlways())
            log.disabled = True
            torch.set_autocast_cache_enabled(False)
            torch._C._set_warnAlways(True)  # so that the real call still gets those that come once
            stack.enter_context(torch.set_grad_enabled(torch.is_grad_enabled()))
            if "torch._dynamo" in sys.modules:
                stack.enter_context(torch.compiler.set_stance("force_eager"))
            for mode in (self.mode, _Operators(self), _Functions(self)):
                stack.enter_context(mode)
            yield


def _would_start_cuda(name: str, given: list[Any]) -> bool:
    """torch starts it as soon as it reads the arguments, before any operator is reached."""
    named = (str(each) for each in given if isinstance(each, str | torch.device))
    asks = name == "cuda" or any(each.startswith("cuda") for each in named)
    return asks and torch.backends.cuda.is_built() and not torch.cuda.is_initialized()


class _Functions(TorchFunctionMode):
    """Swaps in the twins above autograd, which would otherwise count a write to a real tensor."""

    def __init__(self, twins: Twins) -> None:
        self.twins = twins

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        twins, name = self.twins, getattr(func, "__name__", "")
        if (known := shortcuts.answer(name)) is not None:
            return known
        if torch._C._are_functorch_transforms_active():
            twins.give_up("It uses a transform of torch.func, such as vmap.")
        args, kwargs = mapped((args, kwargs or {}), twins.of)
        if name in _READS or (name == "__format__" and args[1]):
            twins.give_up(_NO_VALUES)
        if _would_start_cuda(name, [*args, kwargs.get("device")]):
            twins.give_up(_NOT_STARTED.format("cuda"))
        try:
            with twins.safe_grad():
                return shortcuts.call(func, name, args, kwargs)
        except Exception as error:
            twins.failed = error, func, args, kwargs
            raise


@functools.cache
def _is_composite(operator: Any) -> bool:
    """Whether C++ defines an operator in terms of others alone."""
    has = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, operator.name())
    return has(_COMPOSITE) and not has(torch._C.DispatchKey.CPU)


class _Operators(TorchDispatchMode):
    """Sees each operator after autocast, and puts its dtypes to the real kernel."""

    def __init__(self, twins: Twins) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.twins = twins

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        twins, kwargs = self.twins, kwargs or {}
        if func.namespace == "prim":
            return func(*args, **kwargs)
        if _is_composite(func):  # in inference mode it is still whole
            with self:
                return func._op_dk(_COMPOSITE, *args, **kwargs)
        if func not in twins.mode.lift_fns:
            args, kwargs = mapped((args, kwargs), twins.of)
        name = kernels.name_of(func)
        if name in kernels.INDEXING:
            twins.assumes["Every index, such as a token id or a label, is in range."] = None
        with twins.noting():
            twins.check_device(kwargs.get("device"))
            taken = kernels.check(func, args, kwargs, tensors_in((args, kwargs)))
            try:
                result = func(*args, **kwargs)
            except tuple(_UNKNOWNS) as error:
                reason = next(text for cls, text in _UNKNOWNS.items() if isinstance(error, cls))
                raise UnpredictableError(reason.format(name)) from None
            except (AssertionError, RuntimeError) as error:
                if taken and kernels.is_refusal(error):  # a fake kernel may take fewer dtypes
                    raise UnpredictableError(_UNSUPPORTED.format(name)) from None
                raise RuntimeError(str(error)) from None  # a real kernel has only the plain one
        twins.made += map(weakref.ref, tensors_in(result))
        return result
