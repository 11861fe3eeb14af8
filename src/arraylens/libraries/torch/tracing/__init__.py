"""Runs a private copy of a module on fake tensors, and records what each layer gives.

`modes` makes torch use the `fake_tensors`, `known` follows the values of some small ones,
`indices` checks them against what they index, and `failures` says what went wrong.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch.nn.modules import module as hooks
from torch.nn.parameter import is_lazy

from arraylens.libraries.common.introspect import MISSING, instance_dict, is_a, type_name
from arraylens.libraries.common.sandbox import Sandbox
from arraylens.libraries.common.sandbox.barriers import Barrier, Stopped
from arraylens.libraries.common.sandbox.containers import copy_attributes
from arraylens.libraries.common.standin import Term, UnpredictableError
from arraylens.libraries.common.tracing import Trace, Visit
from arraylens.libraries.torch.internals import mark_as_parameter
from arraylens.libraries.torch.models import children
from arraylens.libraries.torch.tensors import for_real
from arraylens.libraries.torch.tracing import failures, modes
from arraylens.libraries.torch.tracing.fake_tensors import FakeTensors

MAX_VISITS = 100_000

_BROADCAST_TARGET = "Using a target size"
"""How the warning begins that a loss gives when it broadcasts its input against its target."""


def is_model(value: object) -> bool:
    """Whether a value is a module."""
    return is_a(value, torch.nn.Module)


def trace(
    model: Term, method: str | None, arguments: list[Term], keywords: dict[str, Term]
) -> Trace:
    """Trace a call to a model, or to its method. The model itself is only read."""
    recorder = _Recorder()
    try:
        with modes.faking(recorder.fakes), contextlib.closing(recorder.fakes.sandbox):
            recorder.run(model, method, arguments, keywords)
        return recorder.trace
    finally:  # these lie in cycles, and hold the user's tensors
        vars(recorder.fakes).clear()
        vars(recorder).clear()


class _Recorder:
    """One trace. `open` holds the layers that have been entered and have not returned.

    `names` has what to call the copy of each module, weight and argument, by its id.
    """

    def __init__(self) -> None:
        self.sandbox = Sandbox({torch.Tensor: self._copy_tensor}, for_real)
        self.fakes, self.trace = FakeTensors(self.sandbox), Trace()
        self.names: dict[int, str] = {}
        self.open: list[tuple[torch.nn.Module, Any]] = []

    def run(
        self, model: Term, method: str | None, arguments: list[Term], keywords: dict[str, Term]
    ) -> None:
        """Call a copy of the model, and fill in the trace."""
        try:
            copy = self._copy_model(model.value, model.source)
            given = [self._value(term) for term in arguments]
            named = {keyword: self._value(term) for keyword, term in keywords.items()}
            # These register with the sandbox's own copy of torch's global hooks.
            self.sandbox.private(hooks.register_module_forward_pre_hook)(self._enter)
            self.sandbox.private(hooks.register_module_forward_hook)(self._leave)
        except Stopped as stopped:
            raise UnpredictableError(f"{model.source} cannot be traced. {stopped}") from None
        self._call(copy, method, given, named)
        said = dict.fromkeys(self.sandbox.warnings)
        self.trace.hazards += (("loss-broadcast", s) for s in said if _BROADCAST_TARGET in s)
        self.trace.assumes += self.fakes.assumes

    def _copy_tensor(self, sandbox: Sandbox, tensor: Any, _: Any) -> Iterator[Any]:
        try:
            made = self.fakes.lazy(tensor) if is_lazy(tensor) else self.fakes.of(tensor)
        except UnpredictableError as reason:  # it matters only if the model uses this tensor
            yield Barrier(sandbox, tensor, str(reason))
            return
        if is_a(tensor, torch.nn.Parameter):
            mark_as_parameter(made)
        yield made
        if type(tensor) in (torch.Tensor, torch.nn.Parameter):
            copy_attributes(sandbox, tensor, made)

    def _copy_model(self, model: torch.nn.Module, name: str) -> Any:
        copy = self.sandbox.private(model)
        self.names[id(copy)] = name
        modules: list[tuple[Any, Any]] = [(model, copy)]
        for module, made in modules:
            path = self.names[id(made)]
            if is_a(module, torch.jit.ScriptModule):
                raise UnpredictableError(f"{path} is TorchScript, which cannot be copied.")
            self.fakes.connect_lazy_weights(instance_dict(made))
            for step, part in children(module):
                if id(made := self.sandbox.private(part)) not in self.names:
                    self.names[id(made)] = step.code(path)
                    if is_a(part, torch.nn.Module):
                        modules.append((part, made))
        return copy

    def _call(
        self, model: Any, method: str | None, given: list[Any], named: dict[str, Any]
    ) -> None:
        visits = self.trace.visits
        try:
            output = (getattr(model, method) if method else model)(*given, **named)
            if self.sandbox.stopped:  # the model's code has caught it, and gone on
                raise self.sandbox.stopped
            # Our hook saw the model's output before its own hooks did, or for a method not at all.
            counted = visits.pop().fresh if self._has_returned(model) else 0
            visits.append(self._visit(model, output, counted))
        except (Exception, Stopped, SystemExit) as error:
            module, inputs = self.open[-1] if self.open else (model, (*given, *named.values()))
            layer = failures.OpenLayer(module, self._path(module), inputs)
            self.trace.stop = failures.stop_for(error, layer, self.fakes, self.names)

    def _has_returned(self, model: Any) -> bool:
        return bool(self.trace.visits) and self.trace.visits[-1].path == self._path(model)

    def _value(self, term: Term) -> Any:
        """The argument that the model is given for a term."""
        if term.items is not None and term.cls in (list, tuple):
            return term.cls(map(self._value, term.items))
        if term.value is not MISSING:
            value = self.sandbox.private(term.value)
        elif term.items is not None and term.cls is dict:
            return dict(zip(term.state, map(self._value, term.items), strict=True))
        elif term.library == "torch" and (descriptor := term.descriptor).lengths is not None:
            value = self.fakes.make(
                term.state, descriptor.shape, descriptor.element_strides, descriptor.device
            )
        else:
            raise UnpredictableError(
                f"A trace needs the value of {term.source}, which is not known."
            )
        self.names.setdefault(id(value), term.source)
        return value

    def _enter(self, module: torch.nn.Module, inputs: Any) -> None:
        if not self.sandbox.stopped:
            self.open.append((module, inputs))
            if len(self.trace.visits) > MAX_VISITS:
                self.sandbox.stop(f"It calls more than {MAX_VISITS:,} layers.")

    def _leave(self, module: torch.nn.Module, inputs: Any, output: Any) -> None:
        if not self.sandbox.stopped:
            while self.open.pop()[0] is not module:  # one that raised, and whose error was caught
                pass
            self.trace.visits.append(self._visit(module, output))

    def _path(self, module: torch.nn.Module) -> str:
        return self.names.get(id(module)) or f"{type_name(module)}()"

    def _visit(self, module: torch.nn.Module, output: Any, counted: int = 0) -> Visit:
        term, tensors = self.fakes.term_for(output)
        fresh = counted + sum(map(self.fakes.fresh_bytes, tensors))
        return Visit(self._path(module), type_name(module), term, fresh)
