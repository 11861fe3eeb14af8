"""Predictions that involve a device, made without ever starting one or making it assert.

Stand-ins lie on the CPU. A GPU has other kernels, so they go there for an operation that could show
it, but only for one that cannot assert, and only where the user already has memory. Otherwise
torch's rules for mixing devices are applied here, and the explanation says what it assumes.
"""

import contextlib
from typing import Any

import torch
from msgspec.structs import replace

from arraylens.libraries.common.standin import (
    COMBINING,
    COMPUTING,
    Call,
    Predict,
    Term,
    UnpredictableError,
    WouldRaiseError,
    pretending,
)
from arraylens.libraries.torch.internals import is_any_autocast_enabled

_HOST = ("cpu", "meta")
_MOVES = ("to", "cpu", "cuda", "type_as")

_ONE_DEVICE = ("lookup", "compute", "linalg", "filter", "layer")
"""Beside COMBINING, the families whose tensors must all be on one device, if they have axes."""

_CALCULATING = {*COMPUTING, "lookup"}

_BEFORE_DISPATCH = ("TypeError", "AttributeError", "ValueError")
"""The errors over a call's arguments, which torch raises before it compares their devices."""

_ASSERTS = "On {} this can be a device-side assert, after which the kernel must be restarted."

_FLOATS = {torch.float32, torch.float64}
_ARITHMETIC = {"elementwise": {*_FLOATS, torch.int64}, "reduce": _FLOATS, "matmul": _FLOATS}
"""For each family, the dtypes with which CUDA does whatever the CPU does."""

_COPIED = {
    *_FLOATS,
    torch.float16,
    torch.bfloat16,
    torch.int64,
    torch.int32,
    torch.uint8,
    torch.bool,
}


def for_stand_in(device: str | None) -> str:
    """The device on which to put the stand-in for a tensor on this one."""
    if device and device in _HOST:
        return device
    started = device and device.startswith("cuda") and torch.cuda.is_initialized()
    return device if device and started and torch.cuda.memory_reserved(device) else "cpu"


def predict_across(call: Call, tensors: list[Term], predict: Predict) -> Term:
    """Predict a call whose operands, or whose result, may be on a device."""
    remote = [term for term in tensors if term.device not in _HOST]
    # Where another library's array is indexed, a tensor is only converted.
    is_safe = call.is_device_safe or (call.family == "index" and call.arguments[0] not in tensors)
    away = [t for t in remote if not is_safe or for_stand_in(t.device) != t.device]
    source = tensors[0].device if tensors else "cpu"
    target = _destination(call, tensors)
    if target is None and away:
        return _without_device(call, tensors, away[0], predict)
    if target is None:
        if remote and _is_alike_everywhere(call, tensors):
            # The GPU may take what the CPU refuses, or refuse it in other words.
            with contextlib.suppress(WouldRaiseError):
                return _placed(_on_cpu(call, remote, predict), source)
        return predict(call)
    if not remote and (target in _HOST or _is_absent(target)):
        return predict(call)
    call = _staying(call, source, copy=target != source)
    if target != source and call.operands:
        call.note = f"It moves from {source} to {target}, which copies."
    return _placed(_on_cpu(call, remote, predict), target)


def _on_cpu(call: Call, tensors: list[Term], predict: Predict) -> Term:
    """The result with the stand-ins of these tensors on the CPU. No kernel is launched."""
    with pretending(
        {term: {"descriptor": replace(term.descriptor, device="cpu")} for term in tensors}
    ):
        return predict(call)


def _without_device(call: Call, tensors: list[Term], away: Term, predict: Predict) -> Term:
    """The result of a call that the device of the tensor `away` is not asked about."""
    _check_libraries(call, away)
    device = (call.arguments[0] if call.family == "index" else away).descriptor.device
    if call.family in _CALCULATING:
        if is_any_autocast_enabled():
            raise UnpredictableError(f"Only the real {device} can show what autocast does to this.")
        call.assumes.append(f"{device} has the kernels that the CPU has.")
    try:
        result = _on_cpu(call, [t for t in tensors if t.device not in _HOST], predict)
    except WouldRaiseError as refusal:
        if refusal.type not in _BEFORE_DISPATCH:
            _check_devices(call, tensors, away)
        if call.note and refusal.type == "IndexError" and _asserts(call, device):
            refusal.cause = f"{call.note} {_ASSERTS.format(device)}"
        raise
    _check_devices(call, tensors, away)
    return _placed(result, device)


def _asserts(call: Call, device: str | None) -> bool:
    """Whether the index that is out of range is in a list, which only a CUDA kernel checks."""
    is_listed = any(term.is_python and term.kind == "int" for term in _positions(call))
    return is_listed and str(device).startswith("cuda")


def _is_alike_everywhere(call: Call, tensors: list[Term]) -> bool:
    devices = {term.device for term in tensors}
    alone = len(devices) == 1 and call.owner in (None, "torch") and call.arrays == tensors
    if not alone or torch.is_autocast_enabled() or torch.is_autocast_enabled("cpu"):
        return False
    dtypes = {term.state.dtype for term in tensors}
    if call.family in _ARITHMETIC:
        return "dtype" not in call.keywords and dtypes <= _ARITHMETIC[call.family]
    return call.family in ("arrange", "reshape", "broadcast", "window") and dtypes <= _COPIED


def _placed(result: Term, device: str | None) -> Term:
    for part in result.items or [result]:
        if part.library == "torch":
            part.descriptor = replace(part.descriptor, device=device)
    return result


def _is_absent(target: str) -> bool:
    """Whether this build of torch has no such device, so that asking for it only raises."""
    return target.startswith("cuda") and not torch.backends.cuda.is_built()


def _names_device(term: Term) -> bool:
    return term.cls in (str, int, torch.device)


def _destination(call: Call, tensors: list[Term]) -> str | None:
    """The device that a call asks for."""
    asked: Any = None
    if call.name in _MOVES and call.arguments[0].library == "torch":
        if len(tensors) > 1:
            return tensors[1].device
        given = [term.value for term in call.arguments[1:2] if _names_device(term)]
        asked = given[0] if given else call.name if call.name in ("cpu", "cuda") else None
    if "device" in call.keywords and (call.owner or call.arguments[0].library) == "torch":
        asked = call.keywords["device"].value
    if asked is None:
        return None
    try:
        device = torch.device("cuda", asked) if type(asked) is int else torch.device(asked)
    except (RuntimeError, TypeError) as error:
        raise WouldRaiseError(type(error).__name__, str(error)) from None
    if device.type in _HOST:
        return device.type
    if device.type != "cuda":
        if not any(str(t.device).startswith(device.type) for t in tensors):
            raise UnpredictableError(f"Only starting {device.type} would show whether it works.")
        return f"{device.type}:{device.index or 0}"
    index = device.index
    if index is None:
        index = torch.cuda.current_device() if torch.cuda.is_initialized() else 0
    if torch.backends.cuda.is_built() and index >= torch.cuda.device_count():
        raise UnpredictableError(
            f"There is no cuda:{index}, and only starting CUDA gives the error."
        )
    return f"cuda:{index}"


def _staying(call: Call, source: str | None, copy: bool) -> Call:
    """The call without its move: the same cast, and a copy if the move would make one."""
    if source == "meta" and copy:
        raise UnpredictableError("A meta tensor has no elements to move.")
    function = call.function

    def stay(*given: Any, **keywords: Any) -> Any:
        keywords.pop("device", None)
        if call.name not in _MOVES:
            made = function(*given, **keywords)
            return made.clone() if copy and call.operands else made
        first, rest = given[0], given[1:]
        if rest and (isinstance(rest[0], torch.Tensor) or _names_device(call.arguments[1])):
            rest = (rest[0].dtype, *rest[1:]) if isinstance(rest[0], torch.Tensor) else rest[1:]
        return first.to(*rest, **(keywords | {"copy": True} if copy else keywords))

    call.function = stay
    return call


def _check_libraries(call: Call, away: Term) -> None:
    """Refuse to hand a tensor on a device to another library. Any host array may index it."""
    device = away.device
    others = [term for term in call.arrays if term.library != "torch"]
    if call.family == "index" and call.arguments[0] not in others:
        others = [term for term in others if term.device != "cpu"]
    if call.name == "numpy":
        message = f"can't convert {device} device type tensor to numpy"
        if "force" not in call.keywords:
            raise WouldRaiseError("TypeError", message, f"{away.source} is not on the CPU.")
    elif others or call.owner not in (None, "torch"):
        raise UnpredictableError(f"Only the real {device} can show how it mixes with other arrays.")


def _check_devices(call: Call, tensors: list[Term], away: Term) -> None:
    """Apply torch's rule that only a 0-d CPU tensor may go with tensors on another device."""
    if call.family == "index":
        _check_index_devices(call)
        return
    for term in tensors:
        free = term.device == "cpu" and not term.shape and call.family == "elementwise"
        if term.device != away.device and not (free and term is not call.target):
            is_sure = call.family in COMBINING or (call.family in _ONE_DEVICE and bool(term.shape))
            raise _mixture(away, term, is_sure)


def _positions(call: Call) -> list[Term]:
    """The parts of an index's key that a kernel reads. A single integer is read on the host."""
    return [term for term in call.operands if term.is_index and (term.shape or term.kind == "bool")]


def _check_index_devices(call: Call) -> None:
    """Check that an index's positions are on the CPU, or on the indexed tensor's device."""
    base, positions = call.arguments[0], _positions(call)
    for term in positions:
        if term.library == "torch" and term.device not in (
            "cpu",
            base.device,
        ):
            raise WouldRaiseError(
                "RuntimeError",
                "indices should be either on cpu or on the same device as the indexed tensor "
                f"({base.device})",
                _apart(base, term),
            )
    value = call.arguments[-1]
    # Assigning to a slice copies from any device.
    if call.target and positions and value.library == "torch":
        is_number = value.device == "cpu" and not value.shape
        if value.device != base.device and not is_number:
            raise _mixture(base, value, is_sure=value.descriptor.size != 1)


def _mixture(first: Term, second: Term, is_sure: bool) -> Exception:
    """The error for two tensors on different devices, if torch is sure to refuse them."""
    ours, theirs = first.device, second.device
    if not is_sure:
        return UnpredictableError(f"Only the real {ours} can show whether this mixes devices.")
    found = f"found at least two devices, {ours} and {theirs}!"
    message = f"Expected all tensors to be on the same device, but {found}"
    # The usual cause leaves positions out, since those in a key may be on the CPU.
    cause = _apart(first, second) if first.is_index or second.is_index else None
    return WouldRaiseError("RuntimeError", message, cause)


def _apart(first: Term, second: Term) -> str:
    ours, theirs = (f"{term.source} is on {term.device}" for term in (first, second))
    return f"{ours}, but {theirs}."
