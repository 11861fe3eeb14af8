"""What code in a sandbox may use of torch: its operators, and the queries of its settings.

Layers and `torch.nn.functional` are Python, so they are copied like the user's own code.
"""

import contextlib
import types
from collections.abc import Callable, Iterator
from typing import Any

import torch

from arraylens.libraries.common.introspect import class_dict, instance_dict
from arraylens.libraries.common.sandbox import containers
from arraylens.libraries.common.sandbox.allowlist import AllowList
from arraylens.libraries.common.sandbox.barriers import read_only
from arraylens.libraries.torch.internals import OpOverload, OpOverloadPacket, tree_map_only

_QUERIES = """is_* get_* _is_* _has_* _are_* _get_*_enabled _get_*_allow_* _get_cudnn_* _len_*
    _get_deterministic_* _get_tracing_state _get_default_device _get_privateuse1_backend_name
    _get_float32_matmul_precision _get_fp32_precision_getter _get_dispatch_mode"""
_NO_RESULT = (
    "_C:_log_api_usage_once",
    "cuda:synchronize",
    "cuda.memory:empty_cache",
    "random:manual_seed",
)
"""Calls that can be left out, since no shape or dtype depends on them."""


def _patched_methods() -> frozenset[str]:
    """The methods that other code has added to `Tensor`. On a tensor they would run for real."""
    return frozenset(
        name
        for name, value in class_dict(torch.Tensor).items()
        if type(function := getattr(value, "fget", value)) is types.FunctionType
        and not str(function.__globals__.get("__name__")).startswith("torch.")
    )


def _generator(sandbox: Any, generator: torch.Generator, _: Any) -> Iterator[Any]:
    if generator.device.type == "cpu":
        with sandbox.outside():
            made = torch.Generator().set_state(generator.get_state())
        yield made


def _layer(sandbox: Any, layer: torch.nn.Module, cls: Any) -> Iterator[Any]:
    sandbox.renew_budget()
    yield from containers.copy_instance(sandbox, layer, cls)


def _uncompiled(sandbox: Any, function: Any, _: Any) -> Iterator[Any]:
    """The Python function behind a scripted one."""
    if (source := instance_dict(function).get("_torchdynamo_inline")) is not None:
        yield sandbox.copy(source)


def _compile(model: Any = None, *_: object, fn: Any = None, **__: object) -> Any:
    """Stands for `torch.compile` and `torch.compiler.disable`, also as decorators with options."""
    given = fn if model is None else model
    return (lambda function: function) if given is None else given


def _checkpoint(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    options = ("use_reentrant", "preserve_rng_state", "context_fn", "determinism_check", "debug")
    return function(*arguments, **{k: v for k, v in keywords.items() if k not in options})


def _parallel_forward(sandbox: Any) -> Callable[..., Any]:
    """A parallel wrapper gives what its module does, for inputs that are on its first device."""

    def forward(wrapper: Any, *arguments: Any, **keywords: Any) -> Any:
        if wrapper.device_ids:
            move = sandbox.private(tree_map_only)
            device = wrapper.device_ids[0]
            arguments, keywords = move(torch.Tensor, lambda t: t.to(device), (arguments, keywords))
        return wrapper.module(*arguments, **keywords)

    return forward


ALLOWED: AllowList = AllowList(
    pure={
        "torch": """Generator Size device dtype finfo iinfo layout memory_format get_default_device
            is_tensor sym_* typename ?*Tensor""",
        "torch._C": f"{_QUERIES} DisableTorchFunction* _FunctionBase",
        "torch._C:_VariableFunctionsClass": """[!_]* _[!_]*
            -from_file -_print -_cufft_* -_cudnn_init*""",
        **{f"torch._C.{name}": "[!_]* _[!_]*" for name in ("_fft", "_linalg", "_nn", "_special")},
        "torch.accelerator": "current_accelerator device_count is_available",
        "torch.amp.autocast_mode": "autocast is_autocast_available",
        "torch.autograd.function": "*Function FunctionCtx FunctionMeta",
        "torch.autograd.grad_mode": "enable_grad inference_mode no_grad set_grad_enabled",
        "torch.backends.mps": "is_available is_built",
        "torch.compiler": "is_*",
        "torch.cuda": "device_count is_available is_initialized",
        "torch.distributed": "get_rank get_world_size is_available is_initialized",
        "torch.nn.parameter": "is_lazy",
        "torch.overrides": "handle_torch_function is_tensor_like",
        "torch.return_types": "*",
    },
    read_only={
        "torch": "Tensor",
        "torch.nn.parameter": "Buffer Parameter Uninitialized*",
    },
    substitutes={
        "torch:compile": lambda _: _compile,
        "torch._dynamo.decorators:disable": lambda _: _compile,
        "torch.cuda.graphs:is_current_stream_capturing": lambda _: lambda: False,
        "torch.nn.attention:sdpa_kernel": lambda _: lambda *_, **__: contextlib.nullcontext(),
        "torch.nn.parallel.data_parallel:DataParallel.forward": _parallel_forward,
        "torch.nn.parallel.distributed:DistributedDataParallel.forward": _parallel_forward,
        "torch.utils.checkpoint:checkpoint": lambda _: _checkpoint,
        **dict.fromkeys((f"torch.{name}" for name in _NO_RESULT), lambda _: lambda *_, **__: None),
    },
    wrappers=("_torchdynamo_orig_callable",),
    copiers={
        torch.Generator: _generator,
        torch.nn.Module: _layer,
        torch.jit.ScriptFunction: _uncompiled,
        **dict.fromkeys(
            (
                type(torch._C._VariableFunctions),
                type(torch.ops),
                type(torch.ops.aten),
                OpOverloadPacket,
                OpOverload,
            ),
            read_only,
        ),
    },
    constants=(
        torch.Size,
        torch.device,
        torch.dtype,
        torch.finfo,
        torch.iinfo,
        torch.layout,
        torch.memory_format,
        torch._C._SDPBackend,
        torch._C._TorchDispatchModeKey,
    ),
    impure_methods=_patched_methods,
    lazy_packages=("torch", "einops"),
)
