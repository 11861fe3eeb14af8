"""The functions of packed sequences, whose second argument is lengths that torch reads in C++.

Each is applied to the real lengths and to as little data as shows the result.
"""

from typing import Any

import torch

from arraylens.libraries.torch.tensors import for_real
from arraylens.libraries.torch.tracing.fake_tensors import FakeTensors

_RECURRENT = ("gru", "lstm", "rnn_relu", "rnn_tanh")
_PACK, _PAD = "_pack_padded_sequence", "_pad_packed_sequence"


def takes_lengths(name: str, arguments: Any) -> bool:
    """Whether this is such a call. A recurrent function also has a form for a padded batch."""
    if name in _RECURRENT:
        return len(arguments) == 9 and not isinstance(arguments[3], bool)
    return name in (_PACK, _PAD) and len(arguments) > 2


def call(function: Any, name: str, arguments: Any, fakes: FakeTensors) -> Any:
    """Call a packing function on the known lengths."""
    data, lengths, *others = arguments
    if (lengths := fakes.known.value_of(lengths)) is None or not data.numel():
        fakes.give_up("The lengths of a packed sequence are not known.")
    if name in _RECURRENT:
        _check_steps(len(data), lengths, fakes)
        with for_real():  # torch picks its kernel by the first step and the last
            ends = lengths[:: max(len(lengths) - 1, 1)].contiguous()
            rows = int(ends.sum())
        output, *hidden = function(data[:rows], ends, *others)
        return output[:1].repeat(len(data), 1), *hidden
    axes = 2 if name == _PACK else 1  # those that are not the features
    with for_real():
        featureless = torch.zeros((), dtype=torch.float32, device="cpu").expand(data.shape[:axes])
        layout, sizes = function(featureless, lengths, *others)
    element = data[(0,) * axes]
    if name == _PAD and others[0]:  # batch_first transposes the result
        return _filled(element, layout.shape[::-1]).transpose(0, 1), fakes.of(sizes)
    return _filled(element, layout.shape), fakes.of(sizes)


def _check_steps(rows: int, sizes: torch.Tensor, fakes: FakeTensors) -> None:
    """Raise as a layer does if packing took a length that is longer than the rows."""
    with fakes.refusing("one of the lengths is more than the steps of the batch that was packed."):
        ends = sizes.cumsum(0)
        for step in (ends > rows).nonzero()[:1]:
            size = int(sizes[step])
            torch.empty(rows, 0, device="cpu").narrow(0, int(ends[step]) - size, size)


def _filled(element: torch.Tensor, shape: Any) -> torch.Tensor:
    return element.expand(*shape, *element.shape).clone(memory_format=torch.contiguous_format)
