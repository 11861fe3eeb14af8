"""A context in which torch works on fake tensors, and writes to no real tensor.

Its modes belong to one thread, so any other thread goes on computing for real.
"""

import contextlib
import functools
import logging
from collections.abc import Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from arraylens.core.quiet import is_quiet
from arraylens.libraries.common.sandbox.barriers import ReadOnly, not_known
from arraylens.libraries.torch.devices import for_stand_in
from arraylens.libraries.torch.internals import (
    DispatchKey,
    OpOverload,
    OpOverloadPacket,
    TorchDispatchMode,
    fake_tensor,
    has_kernel,
    is_under_functorch,
    no_current_modes,
    preserve_dispatch_keys,
    run_kernel,
    schema_of,
)
from arraylens.libraries.torch.tensors import for_real
from arraylens.libraries.torch.tracing import indices, kernels, packing, shortcuts
from arraylens.libraries.torch.tracing.fake_tensors import FakeTensors, mapped, tensors_in

_COMPOSITE = DispatchKey.CompositeImplicitAutograd
_PURE_NAMESPACES = ("aten", "prim", "prims", "profiler", "torchvision")
_IMPURE_OPERATORS = ("Print", "_print", "from_file", "manual_seed", "save")
_READS = frozenset(("numpy", "tolist", "__array__", "__dlpack__"))
_NO_VALUES = "It reads the values of a tensor, which a trace does not have."
_NOT_STARTED = "Only starting {} would show whether it works."
_UNSUPPORTED = "Only the real {} can show what it gives."


@contextlib.contextmanager
def faking(fakes: FakeTensors) -> Iterator[None]:
    """The context. torch's switches for this thread are as they were when it ends."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(preserve_dispatch_keys())
        stack.enter_context(torch.set_grad_enabled(torch.is_grad_enabled()))
        stack.enter_context(no_current_modes())
        stack.callback(torch.set_autocast_cache_enabled, torch.is_autocast_cache_enabled())
        torch.set_autocast_cache_enabled(False)
        for mode in (fakes.mode, _Operators(fakes), _Functions(fakes)):
            stack.enter_context(mode)
        yield


# A fake kernel logs each error with a traceback. In a trace, the error is the answer.
logging.getLogger(fake_tensor.__name__).addFilter(lambda _: not is_quiet())


class _Functions(TorchFunctionMode):
    """Swaps in fake tensors above autograd, which would otherwise count a write to a real one."""

    def __init__(self, fakes: FakeTensors) -> None:
        self.fakes = fakes

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        fakes, name = self.fakes, getattr(func, "__name__", "")
        if (known := shortcuts.answer(name)) is not None:
            return known
        if is_under_functorch():
            fakes.give_up("It uses a transform of torch.func, such as vmap.")
        if isinstance(func, OpOverload | OpOverloadPacket) and not _is_pure(func):
            fakes.give_up(not_known(str(func)))
        args = [fakes.sandbox.original(each) if type(each) is ReadOnly else each for each in args]
        with fakes.noting():
            args, kwargs = mapped((tuple(args), kwargs or {}), fakes.of)
        if name == "tolist" and (real := fakes.known.value_of(args[0])) is not None:
            with for_real():
                return real.tolist()
        if name in _READS or (name == "__format__" and args[1]):
            fakes.give_up(_NO_VALUES)
        if _would_start_cuda(name, [*args, kwargs.get("device")]):
            fakes.give_up(_NOT_STARTED.format("cuda"))
        try:
            with fakes.safe_grad():
                if packing.takes_lengths(name, args):
                    return packing.call(func, name, args, fakes)
                result = shortcuts.call(func, name, args, kwargs)
                if name == "one_hot":
                    indices.check_classes(tensors_in((args, kwargs))[0], result.shape[-1], fakes)
                return result
        except Exception as error:
            fakes.failed = error, func, args, kwargs
            raise


def _is_pure(operator: Any) -> bool:
    """A custom operator may run Python code of its own, and some of TorchScript's do I/O."""
    namespace, name = str(operator).split(".")[:2]
    return namespace in _PURE_NAMESPACES and name not in _IMPURE_OPERATORS


def _would_start_cuda(name: str, given: list[Any]) -> bool:
    """torch starts it as soon as it reads the arguments, before any operator is reached."""
    named = (str(each) for each in given if isinstance(each, str | torch.device))
    asks = name == "cuda" or any(each.startswith("cuda") for each in named)
    return asks and torch.backends.cuda.is_built() and not torch.cuda.is_initialized()


class _Operators(TorchDispatchMode):  # type: ignore[misc]
    """Sees each operator after autocast, and puts its dtypes to the real kernel."""

    def __init__(self, fakes: FakeTensors) -> None:
        super().__init__()
        self.fakes = fakes

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        fakes, kwargs = self.fakes, kwargs or {}
        if func.namespace == "prim":
            return func(*args, **kwargs)
        if _is_composite(func):  # in inference mode it is still whole
            with self:
                return run_kernel(func, _COMPOSITE, *args, **kwargs)
        if func in fakes.mode.lift_fns:  # it takes the real tensor that torch.tensor has made
            fakes.known.meet(result := func(*args), args[0])
        else:
            with fakes.noting():
                result = self._apply(func, *mapped((args, kwargs), fakes.of))
        return result

    def _apply(self, operator: Any, args: Any, kwargs: Any) -> Any:
        fakes, name = self.fakes, kernels.name_of(operator)
        tensors = tensors_in((args, kwargs))
        self._check_device(kwargs.get("device"))
        if name == "mkldnn_rnn_layer":
            dtype = str(args[0].dtype).removeprefix("torch.")
            with fakes.refusing(f"this CPU has no {dtype} kernel for an LSTM."):
                kernels.check_lstm(operator, args)
        real_dtype = kernels.check(operator, args, kwargs, tensors)
        try:
            result = operator(*args, **kwargs)
        except fake_tensor.DataDependentOutputException:
            if not fakes.known.knows(tensors):
                fakes.give_up(_NO_VALUES)
            return self._really(operator, args, kwargs)
        except fake_tensor.DynamicOutputShapeException:
            fakes.give_up(f"The shape that {name} gives depends on the values.")
        except (fake_tensor.UnsupportedOperatorException, NotImplementedError):
            fakes.give_up(_UNSUPPORTED.format(name))
        except (AssertionError, RuntimeError) as error:
            # A fake kernel may take fewer dtypes than the real one, but it knows its devices.
            if kernels.is_refusal(error) and (real_dtype or "device" not in str(error)):
                fakes.give_up(_UNSUPPORTED.format(name))
            raise RuntimeError(str(error)) from None  # a real kernel has only the plain one
        self._follow(operator, args, kwargs, tensors, tensors_in(result))
        return result

    def _follow(self, operator: Any, args: Any, kwargs: Any, tensors: Any, results: Any) -> None:
        """Keep the known values true, and check the indices among them."""
        fakes = self.fakes
        in_range = indices.check(operator, args, kwargs, fakes)
        if schema_of(operator).is_mutable:
            fakes.known.forget(results or tensors)
        elif fakes.known.can_follow(operator, kwargs, tensors, results):
            reals = tensors_in(self._really(operator, args, kwargs))
            for fake, real in zip(results, reals, strict=True):
                fakes.known.learn(fake, real)
            return
        if not in_range:
            fakes.assumes[indices.ASSUMED] = None

    def _really(self, operator: Any, args: Any, kwargs: Any) -> Any:
        args, kwargs = mapped((args, kwargs), self.fakes.known.value_of)
        with for_real():
            return operator(*args, **kwargs)

    def _check_device(self, device: torch.device | None) -> None:
        """Refuse to make a tensor on a kind of device that is not in use, which would start it."""
        if device is not None and device.type not in self.fakes.devices:
            name = f"{device.type}:{device.index or 0}"
            if for_stand_in(name) != name:
                self.fakes.give_up(_NOT_STARTED.format(device.type))


@functools.cache
def _is_composite(operator: Any) -> bool:
    """Whether C++ defines an operator in terms of others alone."""
    has = functools.partial(has_kernel, operator.name())
    return has(_COMPOSITE) and not has(DispatchKey.CPU)
