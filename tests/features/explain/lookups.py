"""Lines that use elements as positions or check their values, for tests with and without a GPU."""

import numpy as np
import torch

from tests.features.explain.generate import forms

ASSERTING = forms("""
    x[[0, 9]] | x[[-9]] | x[:, [[0], [9]]] | x[(0, 9),] | x[listed] | x[listed] = 1 | x[listed] += 1
    x[far] | x[far_array] | x[far] = 0 | x[torch.Size([0, 99]),] | none[[0]] | none[ids]
    x.gather(0, far[:, None]) | none.gather(0, ids[:, None]) | x.index_select(0, far) | x.take(far)
    none.index_select(0, ids) | x.scatter(0, far[:, None], 1.0) | none.scatter_(0, ids[:, None], 1)
    x.scatter_add(0, far[:, None], x) | torch.take_along_dim(x, far[:, None], 0)
    x[:1].gather(0, index=far[:, None]) | x.index_add(0, far, x) | x.index_fill(0, far, 1)
    F.embedding(far, x) | F.embedding(ids, none) | F.one_hot(far, 3) | F.one_hot(ids, 1)
    F.cross_entropy(x, far) | F.nll_loss(x, far) | F.nll_loss(x[:, :0], ids)
    F.binary_cross_entropy(x, x) | torch.multinomial(x, 1) | x.repeat_interleave(far, 0)
    torch.bincount(far)
""")
"""Running one on a GPU could end its context."""

HARMLESS = forms("""
    x[ids] | x[[0, 3]] | x[host_ids] | x[array] | x[mask] | x[host_mask] | x[ids[0]] | x[9]
    x[ids, host_ids] | x[ids] = 0 | x[ids] = x | x[0] = host[0] | x[ids] = host[0, 0] | x[host]
    x[mask[1:]] | F.cross_entropy(x, ids) | F.cross_entropy(x, mask) | F.embedding(ids, x)
    F.one_hot(ids, 5) | x.gather(1, ids[:, None]) | x.repeat_interleave(2, 0) | x.topk(2).indices
""")

MIXED = {
    "host[ids]": "host.to('cuda:0')[ids]",
    "x[ids] = host": "x[ids] = host.to('cuda:0')",
    "F.cross_entropy(x, host_ids)": "F.cross_entropy(x, host_ids.to('cuda:0'))",
    "F.embedding(host_ids, x)": "F.embedding(host_ids.to('cuda:0'), x)",
    "x.index_select(0, host_ids)": "x.index_select(0, host_ids.to('cuda:0'))",
}
"""Lines that torch refuses over their devices, and the fix for each."""


def variables(move):
    """The names that the lines use. `move` puts a tensor on the device."""
    x, ids, far = torch.ones(4, 6) * 2, torch.arange(4), torch.tensor([0, 99, -99, 1])
    moved = {"x": x, "none": torch.ones(0, 6), "ids": ids, "far": far, "mask": ids > 1}
    return {name: move(tensor) for name, tensor in moved.items()} | {
        "torch": torch,
        "F": torch.nn.functional,
        "host": x,
        "host_ids": ids,
        "host_mask": ids > 1,
        "array": np.arange(4),
        "far_array": np.array([0, 99]),
        "listed": [0, 9],
    }
