"""Explaining one operator, sentences and hazards included, against a warm FakeTensorMode."""

import operator
import subprocess
import sys
from collections.abc import Callable, Iterator

import torch
from torch._subclasses import FakeTensorMode

from arraylens import explain
from benchmarks.timing import Ratio, seconds

CASES = {
    "x + y": (operator.add, (64, 128), (128,), torch.float32),
    "x / y": (operator.truediv, (32, 3, 224, 224), (3, 1, 1), torch.uint8),
    "x @ y": (operator.matmul, (16, 512, 768), (768, 768), torch.float32),
    "x < y": (operator.lt, (2**20, 2**18), (2**20, 2**18), torch.float32),
}

FIRST_CALL = """
import time, torch
x, y = torch.ones(64, 128), torch.ones(128)
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""
OURS = "import arraylens; arraylens.explain('x + y', globals())"
THEIRS = "with torch._subclasses.FakeTensorMode() as m: m.from_tensor(x) + m.from_tensor(y)"


def faked(function: Callable[..., object], *operands: torch.Tensor) -> Callable[[], object]:
    """The same question put to a mode that is already made, about the user's real tensors."""
    mode = FakeTensorMode()

    def ask() -> object:
        with mode:
            return function(*map(mode.from_tensor, operands))

    return ask


def alone(function: Callable[..., object], *operands: torch.Tensor) -> Callable[[], object]:
    """For scale: one dispatch on tensors made fake beforehand, with no source and no answer."""
    mode = FakeTensorMode()
    fakes = [mode.from_tensor(operand) for operand in operands]
    return lambda: function(*fakes)


def first_call(code: str) -> float:
    """The seconds for the first question in a new process that has imported torch."""
    command = [sys.executable, "-c", FIRST_CALL.format(code)]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


def measure() -> Iterator[Ratio]:
    """Each operator, and then the first call."""
    for source, (function, left, right, dtype) in CASES.items():
        # The last case is a terabyte, as a broadcast view.
        x, y = (
            torch.ones(shape[-1:], dtype=dtype).expand(shape)
            if shape[0] > 2**16
            else torch.ones(shape, dtype=dtype)
            for shape in (left, right)
        )
        ours = seconds(lambda source=source, x=x, y=y: explain(source, {"x": x, "y": y}))
        task = f"`{source}`, {left} with {right}"
        yield Ratio(task, "FakeTensorMode", ours, seconds(faked(function, x, y)), 2)
        yield Ratio(task, "its operator alone", ours, seconds(alone(function, x, y)))
    yield Ratio("first call", "FakeTensorMode", first_call(OURS), first_call(THEIRS), 2)
