"""Runs a module's `forward` on fake tensors, and records what each layer gives."""

import io
import threading
from contextlib import redirect_stdout
from typing import Any

import torch
from msgspec.structs import replace
from torch.nn.modules import module as hooks

from arraylens.libraries.builtins.standins import NUMBERS
from arraylens.libraries.common import keeping
from arraylens.libraries.common.standin import Term, UnpredictableError, WouldRaiseError
from arraylens.libraries.common.tracing import Operation, Stop, Trace, Visit
from arraylens.libraries.introspect import MISSING, instance_dict, is_a, type_name
from arraylens.libraries.registry import loaded
from arraylens.libraries.torch.models import children
from arraylens.libraries.torch.standins import STANDINS
from arraylens.libraries.torch.tensors import describe_tensor, unobserved
from arraylens.libraries.torch.twins import Twins, mapped, tensors_in
from arraylens.model.collector import collector_paused
from arraylens.model.errors import first_line

MAX_VISITS = 100_000

_SIZES = (
    *("in_features", "in_channels", "num_features", "num_channels", "input_size"),
    *("normalized_shape", "embed_dim", "d_model"),
)


def is_model(value: object) -> bool:
    """Whether a value is a module."""
    return is_a(value, torch.nn.Module)


def trace(
    model: Any, name: str, method: str | None, arguments: list[Term], keywords: dict[str, Term]
) -> Trace:
    """Trace a call to the model known as `name`, or to its method, and leave all as it was."""
    recorder = _Recorder(model, name)
    if any(is_a(module, torch.jit.ScriptModule) for module in recorder.modules):
        raise UnpredictableError("TorchScript runs outside Python, where it cannot be traced.")
    given = [term.value for term in _leaves([*arguments, *keywords.values()])]
    found, made = recorder.trace, recorder.twins.made
    with collector_paused():
        try:
            with keeping.kept([*recorder.modules, *given]), redirect_stdout(io.StringIO()):
                recorder.run(getattr(model, method) if method else model, arguments, keywords)
        finally:
            vars(recorder.twins).clear()
            vars(recorder).clear()
            found.strays = keeping.take_back(made)
    return found


def _leaves(terms: list[Term]) -> list[Term]:
    return [leaf for term in terms for leaf in (term, *_leaves(term.items or []))]


class _Recorder:
    """One trace. `open` holds the layers that have been entered and have not returned."""

    def __init__(self, model: torch.nn.Module, name: str) -> None:
        self.twins, self.trace, self.thread = Twins(), Trace(), threading.get_ident()
        self.names, self.modules = {id(model): name}, [model]
        for module in self.modules:
            for step, part in children(module):
                if id(part) not in self.names:
                    self.names[id(part)] = step.code(self.names[id(module)])
                    self.modules += [part] * is_model(part)  # type: ignore[list-item]
        self.open: list[tuple[torch.nn.Module, Any]] = []

    def run(self, function: Any, arguments: list[Term], keywords: dict[str, Term]) -> None:
        """Call the model, and fill in the trace."""
        model, error = self.modules[0], None
        with (
            hooks.register_module_forward_pre_hook(self._enter),
            hooks.register_module_forward_hook(self._leave),
            self.twins.active(),
        ):
            given = [self._value(term) for term in arguments]
            named = {keyword: self._value(term) for keyword, term in keywords.items()}
            inputs = (*given, *named.values())
            try:
                output = function(*given, **named)
                if not self.twins.unknown:
                    # The hook saw the model's output before its own hooks did, or not at all.
                    seen = function is model and self.trace.visits.pop().fresh
                    self.trace.visits.append(self._visit(model, output, seen))
            except Exception as raised:
                error = raised.with_traceback(None)
            if error or self.twins.unknown:
                self.trace.stop = self._stop(error, *(self.open[-1:] or [(model, inputs)])[0])
        self.trace.assumes += self.twins.assumes

    def _value(self, term: Term) -> Any:
        """What the model is given for a term."""
        if term.items is not None and (term.value is MISSING or term.cls in (list, tuple)):
            parts = [self._value(item) for item in term.items]
            if term.cls in (list, tuple, dict):
                return (
                    dict(zip(term.state, parts, strict=True))
                    if term.cls is dict
                    else term.cls(parts)
                )
        elif term.value is not MISSING:
            arrays = loaded("numpy", "keeping")
            value = mapped(arrays.shielded(term.value) if arrays else term.value, self.twins.of)
            self.names.setdefault(id(value), term.source)
            return value
        elif term.library == "torch" and (found := term.found).lengths is not None:
            twin = self.twins.make(
                term.state, found.shape, found.element_strides, found.device or ""
            )
            self.twins.pairs[id(twin)] = twin, twin
            self.names[id(twin)] = term.source
            return twin
        raise UnpredictableError(f"A trace needs the value of {term.source}, which is not known.")

    def _enter(self, module: torch.nn.Module, inputs: Any) -> None:
        if threading.get_ident() == self.thread and not self.twins.unknown:
            self.open.append((module, inputs))
            if len(self.trace.visits) > MAX_VISITS:
                self.twins.give_up(f"It calls more than {MAX_VISITS:,} layers.")

    def _leave(self, module: torch.nn.Module, inputs: Any, output: Any) -> None:
        if threading.get_ident() == self.thread and not self.twins.unknown:
            while self.open.pop()[0] is not module:  # one that raised, and whose error was caught
                pass
            self.trace.visits.append(self._visit(module, output))

    def _path(self, module: torch.nn.Module) -> str:
        return self.names.get(id(module)) or f"{type_name(module)}()"

    def _visit(self, module: torch.nn.Module, output: Any, fresh: int = 0) -> Visit:
        tensors: list[torch.Tensor] = []
        with unobserved():
            term = self._term(output, tensors)
            fresh += sum(map(self.twins.fresh_bytes, tensors))
        return Visit(self._path(module), type_name(module), term, fresh)

    def _term(self, value: Any, tensors: list[torch.Tensor], depth: int = 0) -> Term:
        """A value as a term that holds no fake tensor. Those that it had are added to `tensors`."""
        if isinstance(value, torch.Tensor):
            tensors.append(twin := self.twins.of(value))
            with self.twins.noting():
                state = STANDINS.state(twin)
            held = twin.untyped_storage().nbytes()
            found = replace(
                describe_tensor(twin), type_name="Tensor", device=str(twin.device), held_bytes=held
            )
            found = replace(found, flags=(), facts=())
            return Term("", torch.Tensor, found=found, library="torch", state=state)
        if isinstance(value, list | tuple | dict) and depth < 8:
            names = tuple(value) if isinstance(value, dict) else getattr(value, "_fields", None)
            parts = value.values() if isinstance(value, dict) else value
            items = [self._term(part, tensors, depth + 1) for part in parts]
            return Term("", type(value), items=items, state=names)
        plain = value is None or type(value) in (*NUMBERS, str) or STANDINS.is_constant(value)
        return Term("", type(value), value if plain else MISSING)

    def _stop(self, error: Exception | None, module: torch.nn.Module, inputs: Any) -> Stop:
        path, given = self._path(module), tensors_in(inputs)
        stored = instance_dict(module)
        sizes = {name: stored[name] for name in _SIZES if name in stored}
        if error is None or self.twins.unknown or "read-only" in str(error):
            reason = self.twins.unknown or "It writes into a NumPy array that it is given."
            return Stop(path, type_name(module), reason, [], [], {})
        for real, twin in self.twins.pairs.values():
            name = self.names.get(id(real), "")
            self.names.setdefault(id(twin), name.replace(f"{path}.", "its ", 1))
        for at, tensor in enumerate(given):
            key = id(self.twins.of(tensor))
            self.names[key] = self.names.get(key) or (
                f"input {at + 1}" if given[1:] else "the input"
            )
        operation = None
        weights = list(module.parameters(recurse=False))[:1]
        operands = [*given, *(w for w in weights if given and w.dtype != given[0].dtype)]
        if self.twins.failed and self.twins.failed[0] is error:
            _, function, arguments, keywords = self.twins.failed
            operands, name = tensors_in((arguments, keywords)), getattr(function, "__name__", "")
            is_method = getattr(torch.Tensor, name, None) is function or name[:2] == "__"
            operation = Operation(
                function,
                (name.strip("_") if name[:2] == "__" else name) if is_method else None,
                self._named(arguments),
                dict(zip(keywords, self._named(keywords.values()), strict=True)),
            )
        why = WouldRaiseError(type(error).__name__, first_line(error))
        return Stop(
            path,
            type_name(module),
            why,
            self._named(given),
            self._named(operands),
            sizes,
            operation,
        )

    def _named(self, values: Any) -> list[Term]:
        """Terms for some values, whose tensors have the names that a sentence calls them."""
        tensors: list[torch.Tensor] = []
        with unobserved():
            terms = [self._term(value, tensors) for value in values]
        arrays = (term for term in _leaves(terms) if term.library)
        for term, tensor in zip(arrays, tensors, strict=True):
            term.source = self.names.get(id(tensor)) or "a tensor made inside"
        return terms
