"""Keeps torch's generators as they were while user code runs. Tensors have twins instead."""

import functools

import torch

from arraylens.libraries.common.keeping import Kept, Undo


def random_state() -> Undo:
    """How to put the global generators back, which `manual_seed` changes even in a trace."""
    devices = torch.cuda.default_generators if torch.cuda.is_initialized() else ()
    states = [
        (generator, generator.get_state()) for generator in (torch.default_generator, *devices)
    ]
    return lambda: [generator.set_state(state) for generator, state in states]


def _generator(generator: torch.Generator) -> Kept:
    return functools.partial(generator.set_state, generator.get_state()), ()


KEEPERS = {torch.Generator: _generator, torch.Tensor: lambda _: (None, ())}
