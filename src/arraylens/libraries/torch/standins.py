"""Stand-ins for dense tensors, with their autograd state."""

import functools
from typing import Any, Literal, NamedTuple

import torch

from arraylens.core.strides import span
from arraylens.libraries.common.introspect import instance_dict, package_of
from arraylens.libraries.common.standin import (
    Call,
    Predict,
    StandIns,
    Substitute,
    Term,
    UnpredictableError,
    WouldRaiseError,
    foreign,
)
from arraylens.libraries.torch import devices
from arraylens.libraries.torch.internals import (
    Base,
    base_of,
    count_function_modes,
    creation_meta,
    no_dispatch,
    no_torch_function,
    storage_id,
)

_CONSTANTS = (torch.dtype, torch.device, torch.memory_format, torch.layout, torch.Size)
_DRAWS = ("rand", "randn", "randint", "randperm", "rand_like", "randn_like")
_DENSE = ("C", "channels_last", "permuted")
_CASTS = {
    "float16": "half",
    "bfloat16": "bfloat16",
    "float32": "float",
    "float64": "double",
    "int16": "short",
    "int32": "int",
    "int64": "long",
    "bool": "bool",
}


class _State(NamedTuple):
    dtype: torch.dtype
    grad: Literal["leaf", "view of leaf", "inner"] | None
    inference: bool
    conj: bool
    guarded: bool
    """A view that autograd may refuse to write to: one of several, or one made without grad."""


def _state(tensor: Any) -> _State:
    cls = type(tensor)
    if cls is not torch.Tensor and cls is not torch.nn.Parameter and not _is_fake(tensor):
        raise foreign(tensor)
    with no_torch_function():
        if tensor.layout is not torch.strided or tensor.is_nested or tensor.is_quantized:
            raise UnpredictableError("Sparse, nested and quantized tensors have no stand-ins.")
        if tensor.is_neg():
            raise UnpredictableError("A lazily negated view has no stand-in.")
        grad: Any = None
        base = base_of(tensor)
        guarded = base is not None and creation_meta(tensor).name != "DEFAULT"
        if tensor.requires_grad:
            of_leaf = base is not None and base.is_leaf and base.requires_grad
            grad = "view of leaf" if of_leaf else "leaf" if tensor.is_leaf else "inner"
        return _State(tensor.dtype, grad, tensor.is_inference(), tensor.is_conj(), guarded)


def _is_fake(tensor: torch.Tensor) -> bool:
    return package_of(type(tensor)) == "torch" and "fake_mode" in instance_dict(tensor)


def _make(term: Term, shape: tuple[int, ...], strides: tuple[int, ...] | None) -> torch.Tensor:
    state, device = term.state, devices.for_stand_in(term.device)
    if state.inference or torch.is_inference_mode_enabled():
        with torch.inference_mode(state.inference):
            return _filled(state, device, term.fill, shape, strides)
    return _filled(state, device, term.fill, shape, strides)


def _filled(
    state: _State, device: str, fill: int, shape: tuple[int, ...], strides: tuple[int, ...] | None
) -> torch.Tensor:
    size = shape if strides is None else (span(shape, strides, 1)[1],)
    tensor = torch.full(size, fill, dtype=state.dtype, device=device)
    if strides is not None:
        tensor.as_strided_(shape, strides)
    if state.conj:
        tensor = tensor.conj().detach()
    if state.grad is None:
        return tensor
    with torch.enable_grad():
        if state.grad == "inner":
            # A view of a new result has a history, and keeps the strides.
            whole = tensor.as_strided((tensor.untyped_storage().nbytes() // tensor.itemsize,), (1,))
            whole = whole.detach().requires_grad_().clone()
            whole = whole.conj() if state.conj else whole
            return whole.as_strided(tensor.shape, tensor.stride())
        tensor.requires_grad_()
        return tensor if state.grad == "leaf" else tensor[...]


def _buffers(tensor: torch.Tensor) -> tuple[int]:
    return (storage_id(Base.untyped_storage(tensor)),)


class _Quiet:
    """Turns off the user's modes, and keeps warnings that come once for the real operation."""

    def __enter__(self) -> None:
        self._always = torch.is_warn_always_enabled()
        self._guards: Any = (no_torch_function(), no_dispatch())
        torch.set_warn_always(True)
        for guard in self._guards:
            guard.__enter__()

    def __exit__(self, *error: Any) -> None:
        for guard in reversed(self._guards):
            guard.__exit__(*error)
        torch.set_warn_always(self._always)


def _dropout(tensor: Any, p: float = 0.5, training: bool = True) -> torch.Tensor:
    """Dropping everything gives a tensor of the same kind, and draws no random number."""
    if not (isinstance(tensor, torch.Tensor) and tensor.is_floating_point()):
        raise UnpredictableError("dropout is predicted only on floats.")
    return torch.nn.functional.dropout(tensor, 1.0 if 0 < p < 1 else p, training)


def _substitute(value: Any, method: str | None) -> Substitute | None:
    """Random numbers are drawn from a generator of our own."""
    if value is torch.nn.functional.dropout and not method:
        return Substitute("dropout", "elementwise", _dropout)
    name = next((name for name in _DRAWS if vars(torch)[name] is value), None)
    if method or name is None:
        return None
    if not name.endswith("_like"):
        return Substitute(name, "create", functools.partial(value, generator=torch.Generator()))

    def like(*given: Any, **named: Any) -> torch.Tensor:
        made = torch.empty_like(*given, **named)
        draw = getattr(torch, name.removesuffix("_like"))  # to see whether it takes the dtype
        draw(min(made.numel(), 1), dtype=made.dtype, generator=torch.Generator())
        return made

    return Substitute(name, "cast", like)


def _around(call: Call, predict: Predict) -> Term:
    tensors = [term for term in call.operands if term.library == "torch"]
    if call.owner == "torch" and not tensors and count_function_modes():
        raise UnpredictableError("A torch mode, such as a default device, decides the result.")
    if call.name == "type" and [term.cls for term in call.arguments[1:]] != [torch.dtype]:
        raise UnpredictableError("type is predicted only with a dtype, since a name may move it.")
    if call.family == "index" and any(t.state.dtype is torch.uint8 and t.is_index for t in tensors):
        raise UnpredictableError("torch reads a uint8 index as a mask.")
    if call.target is None or call.target not in tensors:
        result = devices.predict_across(call, tensors, predict)
        if result.memory in ("view", "same") and result.library == "torch" and tensors:
            guarded = result.state.guarded or tensors[0].state.guarded
            result.state = result.state._replace(guarded=guarded)
        return result
    if call.target.state.guarded and any(term.state.grad for term in tensors):
        raise UnpredictableError(f"Autograd may refuse a write to the view {call.target.source}.")
    overlapping = next((t for t in tensors if _overlaps(call, call.target, t)), None)
    try:
        result = devices.predict_across(call, tensors, predict)
    except WouldRaiseError as refusal:
        if overlapping and refusal.type != "RuntimeError":
            raise UnpredictableError("It raises, but for either of two reasons.") from None
        raise
    if overlapping:
        raise WouldRaiseError(
            "RuntimeError",
            "some elements of the input tensor and the written-to tensor refer to a single "
            "memory location",
            f"{overlapping.source} overlaps {call.target.source}, which is being written to.",
        )
    if call.target.memory == "view" and result.state.grad and not call.target.state.grad:
        raise UnpredictableError("Writing through a view would bring its base into the graph.")
    return result


def _overlaps(call: Call, target: Term, other: Term) -> bool:
    """Whether a dense operand covers some of a dense target but is not it, which torch refuses."""
    ours, theirs = target.descriptor, other.descriptor
    if other is target or other.buffer != target.buffer or 0 in (ours.size, theirs.size):
        return False
    unsure = f"{other.source} shares memory with {target.source}."
    if call.family != "elementwise" or ours.offset is None or theirs.offset is None:
        raise UnpredictableError(unsure)
    if ours.order not in _DENSE or theirs.order not in _DENSE:
        return False
    ends = ours.offset + (ours.nbytes or 0), theirs.offset + (theirs.nbytes or 0)
    if (ours.offset, ends[0]) != (theirs.offset, ends[1]):
        return max(ours.offset, theirs.offset) < min(ends)
    # torch compares even the unused stride of an axis of length 1, which is not worked out.
    if 1 in (ours.shape or ()) and ours.ndim == theirs.ndim and (target.memory or other.memory):
        raise UnpredictableError(unsure)
    return ours.strides != theirs.strides


STANDINS: StandIns = StandIns(
    _state,
    _make,
    _buffers,
    (torch, torch.nn.functional, torch.special, torch.linalg),
    refused=("values", "equal", "isin"),
    substitute=_substitute,
    positions=lambda state: state._replace(dtype=torch.int64),
    copied=lambda state: state._replace(grad=state.grad and "inner", guarded=False),
    is_constant=lambda value: any(type(value) is cls for cls in _CONSTANTS),
    constructors=(torch.device, torch.finfo, torch.iinfo),
    builders=("eps", "max", "min", "tiny"),
    around=_around,
    quiet=_Quiet,
    imported=("torch", "torch"),
    spelling={
        **{f"cast {dtype}": f"{{0}}.{method}()" for dtype, method in _CASTS.items()},
        "cast": "{0}.to({module}.{dtype})",
        "contiguous": "{0}.contiguous()",
        "copy": "{0}.clone()",
        "detach": "{0}.detach()",
    },
)
