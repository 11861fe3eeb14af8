"""Says where a trace stopped, and names the tensors at fault."""

import traceback
from collections.abc import Iterable
from types import FrameType
from typing import Any, NamedTuple

import torch

from arraylens.core.errors import first_line
from arraylens.libraries.common.introspect import instance_dict, is_a, type_name
from arraylens.libraries.common.sandbox import sites
from arraylens.libraries.common.standin import Term, WouldRaiseError
from arraylens.libraries.common.tracing import LayerFailure, Operation, TraceStop
from arraylens.libraries.torch.internals import PARAMETERS
from arraylens.libraries.torch.tracing.fake_tensors import FakeTensors, leaves, tensors_in

_OF_LAST_AXES = ("in_features", "input_size", "normalized_shape", "embed_dim", "d_model")
_OF_CHANNELS = ("in_channels", "num_features", "num_channels")
_LAYER_CALL = "Module._call_impl"


class OpenLayer(NamedTuple):
    """A layer that was called with `inputs`, and has not returned."""

    module: torch.nn.Module
    path: str
    inputs: Any


def stop_for(
    error: BaseException, layer: OpenLayer, fakes: FakeTensors, names: dict[int, str]
) -> TraceStop:
    """The stop for an error in a layer. `names` has those of the modules, weights and arguments."""
    stopped = fakes.sandbox.stopped
    stack = stopped.stack if stopped else [*traceback.walk_tb(error.__traceback__)][::-1]
    site = sites.own_code(stack, _LAYER_CALL, "torch")
    why: LayerFailure | str
    if stopped or sites.may_be_the_sandboxs(error, stack):
        why = sites.reason(stopped or error, site)
    else:
        why = _failure(error, layer, _Naming(fakes, names, layer, site and site.frame))
    line = site.line if site and (stopped or not site.line.startswith("raise ")) else None
    return TraceStop(layer.path, type_name(layer.module), line, why)


class _Naming:
    """The name of each fake tensor in a sentence. The first name that it is given stays."""

    def __init__(
        self, fakes: FakeTensors, names: dict[int, str], layer: OpenLayer, frame: FrameType | None
    ) -> None:
        self.fakes = fakes
        self._names = {
            key: name.replace(f"{layer.path}.", "its ", 1) for key, name in names.items()
        }
        for lazy, fake in fakes.pairs.values():
            if name := self._names.get(id(lazy)):
                self._names.setdefault(id(fake), name)
        for name, value in frame.f_locals.items() if frame else ():
            if is_a(value, torch.Tensor):
                self._names.setdefault(id(value), name)
        given = tensors_in(layer.inputs)
        for at, tensor in enumerate(given, 1):
            self._names.setdefault(
                id(fakes.of(tensor)), f"input {at}" if given[1:] else "the input"
            )

    def terms(self, values: Iterable[Any]) -> list[Term]:
        """Terms for some values, with the names of their tensors."""
        whole, tensors = self.fakes.term_for(list(values))
        arrays = (term for term in leaves([whole]) if term.library)
        for term, tensor in zip(arrays, tensors, strict=True):
            term.source = self._names.get(id(tensor), "a tensor made inside")
        return whole.items or []


def _failure(error: BaseException, layer: OpenLayer, naming: _Naming) -> LayerFailure:
    fakes, given = naming.fakes, tensors_in(layer.inputs)
    if fakes.failed and fakes.failed[0] is error:
        _, function, arguments, keywords = fakes.failed
        operands = tensors_in((arguments, keywords))
        named = dict(zip(keywords, naming.terms(keywords.values()), strict=True))
        operation = Operation(
            fakes.sandbox.original(function), _method(function), naming.terms(arguments), named
        )
    else:  # the layer's own check, which may be of its first weight's dtype
        weights = tensors_in(instance_dict(layer.module).get(PARAMETERS))[:1]
        operands = [*given, *(w for w in weights if given and w.dtype != given[0].dtype)]
        operation = None
    refused, cause = fakes.refusal
    return LayerFailure(
        WouldRaiseError(type_name(error), first_line(error), cause if refused is error else None),
        naming.terms(given),
        naming.terms(operands),
        _unmet(layer.module, given[0]) if given else None,
        operation,
    )


def _method(function: Any) -> str | None:
    """The name of a tensor's method, which for an operator such as `__add__` is `add`."""
    name = getattr(function, "__name__", "")
    if name.startswith("__"):
        return name.strip("_")
    return name if getattr(torch.Tensor, name, None) is function else None


def _unmet(module: torch.nn.Module, given: torch.Tensor) -> str | None:
    """The setting that says what size of input a layer takes, if this one has another."""
    settings, shape = instance_dict(module), tuple(given.shape)
    kernel = settings.get("kernel_size")  # a convolution also takes one image, with no batch axis
    channels = len(shape) - len(kernel) - 1 if type(kernel) is tuple else 1
    for name in (*_OF_LAST_AXES, *_OF_CHANNELS):
        size = settings.get(name)
        wanted = size if type(size) is tuple else (size,)
        found = shape[channels : channels + 1] if name in _OF_CHANNELS else shape[-len(wanted) :]
        # A whole model may have such a setting too, and take ids.
        if size and given.dtype is not torch.int64 and found != wanted:
            return f"{name}={size}"
    return None
