"""Which tensors keep an autograd graph, and code that keeps their values without it."""

from typing import Any

import torch

from arraylens.libraries.introspect import is_a
from arraylens.libraries.torch.tensors import Base, unobserved

DETACHED = "{}.detach()"


def node_of(tensor: torch.Tensor) -> object:
    """A tensor's `grad_fn`. A chunk of a tensor that was since written to refuses to give one."""
    try:
        with unobserved():
            return Base.grad_fn.__get__(tensor)
    except RuntimeError:
        return None


def has_graph(value: Any) -> bool:
    """Whether this is a tensor with a `grad_fn`."""
    return is_a(value, torch.Tensor) and node_of(value) is not None
