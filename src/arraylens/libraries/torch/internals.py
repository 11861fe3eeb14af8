"""Every private name of torch's that is used here. The tests hold each to the public answer.

A name is looked up when it is first imported from this module. So one that a release drops costs
only the parts that need it.
"""

import operator
import pkgutil
from typing import Any

_PATHS = {
    # Reading a tensor without running a subclass or a mode
    "Base": "torch._C:TensorBase",
    "no_torch_function": "torch._C:DisableTorchFunction",
    "no_dispatch": "torch._C:_DisableTorchDispatch",
    "has_storage": "torch._C:_has_storage",
    # data_ptr() would make a copy-on-write tensor copy itself, and warns on a fake one.
    "storage_address": "torch._C:_data_address",
    "version_of": "torch._C:TensorBase._version.__get__",
    "coo_indices": "torch._C:TensorBase._indices",
    "coo_values": "torch._C:TensorBase._values",
    "stored_entries": "torch._C:TensorBase._nnz",
    # What a tensor keeps alive
    "base_of": "torch._C:TensorBase._base.__get__",
    "hooks_of": "torch._C:TensorBase._backward_hooks.__get__",
    "is_copy_on_write": "torch._C:_is_cow_tensor",
    "builtin_nodes": "torch._C:_functions",
    "CustomNode": "torch._C:_FunctionBase",
    # Predicting
    "creation_meta": "torch._C._autograd:_get_creation_meta",
    "count_function_modes": "torch._C:_len_torch_function_stack",
    "is_any_autocast_enabled": "torch._C:_is_any_autocast_enabled",
    # Tracing
    "fake_tensor": "torch._subclasses.fake_tensor",
    "FakeTensor": "torch._subclasses:FakeTensor",
    "FakeTensorMode": "torch._subclasses:FakeTensorMode",
    "OpOverload": "torch._ops:OpOverload",
    "OpOverloadPacket": "torch._ops:OpOverloadPacket",
    "TorchDispatchMode": "torch.utils._python_dispatch:TorchDispatchMode",
    "no_current_modes": "torch.utils._python_dispatch:_disable_current_modes",
    "no_autocast": "torch._C:_DisableAutocast",
    "DispatchKey": "torch._C:DispatchKey",
    "preserve_dispatch_keys": "torch._C:_PreserveDispatchKeyGuard",
    "has_kernel": "torch._C:_dispatch_has_kernel_for_dispatch_key",
    "is_under_functorch": "torch._C:_are_functorch_transforms_active",
    "tree_map_only": "torch.utils._pytree:tree_map_only",
}

PARAMETERS, BUFFERS, MODULES = "_parameters", "_buffers", "_modules"
"""The keys under which a module's `__dict__` has its parts."""

LOCAL_SHARD, SHARDING_SPEC = "_local_tensor", "_spec"
"""The attributes of a DTensor."""

VERSION = "_version"
"""The attribute in which a tensor counts the writes to it."""

SAVED_PREFIX = "_raw_saved"
"""Begins the names of what an autograd node saved, as it was packed."""

storage_id = operator.attrgetter("_cdata")
schema_of = operator.attrgetter("_schema")


def run_kernel(overload: Any, key: Any, *arguments: Any, **keywords: Any) -> Any:
    """Call the kernel that an operator has for one dispatch key."""
    return overload._op_dk(key, *arguments, **keywords)


def mark_as_parameter(tensor: Any) -> None:
    """Make `isinstance(tensor, Parameter)` true of a subclass's instance."""
    tensor._is_param = True


def __getattr__(name: str) -> Any:
    if name not in _PATHS:
        raise AttributeError(name)
    try:
        value = globals()[name] = pkgutil.resolve_name(_PATHS[name])
    except AttributeError:
        raise ImportError(f"this release of torch has no {_PATHS[name]}") from None
    return value
