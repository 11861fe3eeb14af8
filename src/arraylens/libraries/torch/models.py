"""Models and optimisers, read from the dictionaries in which torch keeps their parts."""

import itertools
from collections.abc import Callable
from typing import Any

import torch

from arraylens.core.descriptor import Descriptor
from arraylens.core.document import Fact
from arraylens.core.path import Step
from arraylens.libraries.common.adapter import Adapter, Tree, listed_tree
from arraylens.libraries.common.introspect import instance_dict, is_a
from arraylens.libraries.common.sample_members import MAX_MEMBERS, sample_members
from arraylens.libraries.common.totals import describe_container
from arraylens.libraries.registry import adapter_for
from arraylens.libraries.torch.internals import (
    BUFFERS,
    MODULES,
    PARAMETERS,
    Base,
    no_torch_function,
)

_REGISTRIES = (PARAMETERS, BUFFERS, MODULES)
_BY_POSITION = (torch.nn.Sequential, torch.nn.ModuleList, torch.nn.ParameterList)
_BY_KEY = (torch.nn.ModuleDict, torch.nn.ParameterDict)
_NOTHING: dict[str, Any] = {}

_state_of: Callable[[object], dict[str, Any]] = vars(torch.nn.Module)["__dict__"].__get__


def _registered(module: torch.nn.Module) -> list[tuple[str, Any]]:
    """A module's parameters, buffers and modules, with None for an absent bias."""
    state = _state_of(module)
    # items(), since a scripted module keeps its parts in wrappers that have no values view.
    return [entry for registry in _REGISTRIES for entry in state.get(registry, _NOTHING).items()]


def _parts(module: torch.nn.Module) -> list[tuple[str, Any]]:
    return [(name, part) for name, part in _registered(module) if part is not None]


def _tensors(model: torch.nn.Module, limit: int) -> tuple[list[Any], bool]:
    """The parameters and buffers at every depth. A model is known to hold arrays, so a first
    look reads as far as a full one."""
    most = max(limit, MAX_MEMBERS)
    modules, seen, tensors = [model], {id(model), id(None)}, []
    for module in modules:
        state = _state_of(module)
        tensors += state.get(PARAMETERS, _NOTHING).values()
        if buffers := state.get(BUFFERS):
            tensors += buffers.values()
        if inner := state.get(MODULES):
            for child in itertools.islice(inner.values(), most):
                if id(child) not in seen:
                    seen.add(id(child))
                    modules.append(child)
        if len(tensors) > most or len(modules) > most:
            return tensors[:most], False
    return tensors, True


def _describe_model(model: torch.nn.Module, thorough: bool) -> Descriptor:
    members = sample_members(model, adapter_for(type(model)), thorough)
    parameters = [t for _, t in members.arrays() if is_a(t, torch.nn.Parameter)]
    facts: tuple[Fact, ...] = ()
    if members.complete and not any(is_a(p, torch.nn.UninitializedParameter) for p in parameters):
        with no_torch_function():
            count = sum(map(Base.numel, parameters))
            frozen = sum(Base.numel(p) for p in parameters if not Base.requires_grad.__get__(p))
        facts = (Fact("parameters", f"{count:,}", count),) if count else ()
        facts += (Fact("frozen", f"{frozen:,}"),) if frozen else ()
    flags = ("eval",) if _training(model) is False else ()
    length = len(_parts(model))
    return describe_container(model, thorough, "model", length=length, facts=facts, flags=flags)


def _training(model: torch.nn.Module) -> object:
    return _state_of(model).get("training")


def children(module: torch.nn.Module) -> list[tuple[Step, object]]:
    """A module's own parameters, buffers and modules, each with the step that leads to it."""
    parts = _parts(module)
    if is_a(module, _BY_POSITION) and all(name.isdecimal() for name, _ in parts):
        return [(Step("item", index), part) for index, (_, part) in enumerate(parts)]
    keyed = is_a(module, _BY_KEY)
    return [(Step("item" if keyed else "attribute", name), part) for name, part in parts]


def _model_child(module: torch.nn.Module, step: Step) -> object:
    if step.kind == "attribute":
        return {**dict(_registered(module)), **_state_of(module)}[str(step.key)]
    if step.kind == "item" and type(step.key) is int and is_a(module, _BY_POSITION):
        return _parts(module)[step.key][1]
    return dict(children(module))[step]


def _optimizer_children(optimizer: object) -> list[tuple[Step, object]]:
    state = instance_dict(optimizer)
    return [
        (Step("attribute", name), state[name])
        for name in ("param_groups", "state")
        if name in state
    ]


def _optimizer_state(optimizer: object, limit: int) -> tuple[list[Any], bool]:
    """An optimiser's state. Its parameters are counted with their model."""
    state = instance_dict(optimizer).get("state")
    return ([] if state is None else [state]), True


def _describe_optimizer(optimizer: object, thorough: bool) -> Descriptor:
    return describe_container(optimizer, thorough, "optimizer")


_LISTED = listed_tree(children)
MODEL = Adapter(
    "torch",
    _describe_model,
    lambda model: (_training(model), len(_state_of(model).get(MODULES, ()))),
    members=_tensors,
    tree=Tree(_LISTED.count, _LISTED.children, _model_child),
)
OPTIMIZER = Adapter(
    "torch", _describe_optimizer, members=_optimizer_state, tree=listed_tree(_optimizer_children)
)
