"""Places in torch's own layers where a trace can know the shapes without doing as they do."""

import sys
from typing import Any

import torch

_ANSWERS: dict[tuple[str, str], object] = {
    ("_detect_is_causal_mask", "__bool__"): False,
    ("TransformerEncoder.forward", "_nested_tensor_from_mask_left_aligned"): False,
    ("_BatchNorm.forward", "__float__"): 1.0,
    ("Distribution.__init__", "__bool__"): True,
    ("Distribution._validate_sample", "__bool__"): True,
}
"""Reads of values, by reader, that only pick a faster kernel, set a momentum or validate."""

_ASKED = frozenset(name for _, name in _ANSWERS)
_RECURRENT = ("gru", "lstm", "rnn_relu", "rnn_tanh")


def answer(name: str) -> object:
    """The result that a function may give its caller in torch; None if only the values tell."""
    if name not in _ASKED:
        return None
    frame = sys._getframe(2)
    is_own = str(frame.f_globals.get("__name__")).startswith("torch.")
    return _ANSWERS.get((frame.f_code.co_qualname, name)) if is_own else None


def call(function: Any, name: str, arguments: Any, keywords: Any) -> Any:
    """Call a function. A recurrent one takes one step, since each further one is the same."""
    unpacked = name in _RECURRENT and len(arguments) == 9 and isinstance(arguments[3], bool)
    if not unpacked or not isinstance(arguments[0], torch.Tensor) or arguments[0].numel() == 0:
        return function(*arguments, **keywords)
    sequence, axis = arguments[0], int(arguments[8])  # the last argument is batch_first
    output, *hidden = function(sequence.narrow(axis, 0, 1), *arguments[1:])
    steps = output.transpose(0, axis).repeat(sequence.shape[axis], 1, 1)
    return steps.transpose(0, axis), *hidden
