"""Runs a call to a model for real, and holds its trace to that."""

import warnings

import torch
from torch import nn

from arraylens import explain


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *given):
        return self.function(*given)


def arrays_in(value):
    leaves = torch.utils._pytree.tree_leaves(value)
    return [f"{str(t.dtype)[6:]}{list(t.shape)}" for t in leaves if isinstance(t, torch.Tensor)]


def shown(found):
    if found.kind == "array":
        return [f"{found.dtype}{list(found.shape)}"]
    return [fact.text for fact in found.facts]


def really(source, namespace):
    """The class and the output of each layer as it returns, and the result or the error."""
    visits = []

    def record(module, _, output):
        visits.append((type(module).__name__, arrays_in(output)))

    fast = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)  # it skips the inner layers
    with (
        nn.modules.module.register_module_forward_hook(record),
        warnings.catch_warnings(action="ignore"),
    ):
        try:
            return visits, eval(source, dict(namespace))
        except Exception as error:
            return visits, error
        finally:
            torch.backends.mha.set_fastpath_enabled(fast)


def check_trace(source, namespace):
    found = explain(source, namespace)
    visits, real = really(source, namespace)
    assert found.unknown is None
    assert [(x.type_name, shown(x.output)) for x in found.layers if x.output] == visits
    if isinstance(real, Exception):
        assert found.error, real
        assert found.error.type == type(real).__name__
        for fix in found.fixes:
            exec(fix.fix, dict(namespace))
    else:
        assert found.result, found.error
        assert shown(found.result) == arrays_in(real)
        if isinstance(real, torch.Tensor):
            assert found.result.requires_grad == real.requires_grad
    return found
