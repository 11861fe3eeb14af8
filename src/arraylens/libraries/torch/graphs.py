"""Which tensors keep an autograd graph, and code that keeps their values without it."""

from typing import Any

import torch

from arraylens.libraries.introspect import is_a
from arraylens.libraries.torch.tensors import node_of, unobserved

DETACHED = "{}.detach()"


def has_graph(value: Any) -> bool:
    """Whether this is a tensor with a `grad_fn`."""
    with unobserved():
        return is_a(value, torch.Tensor) and node_of(value) is not None
