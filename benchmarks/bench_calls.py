"""Tracing a ResNet-50 against `torchinfo.summary`, and the trace's cost as the batch grows."""

import time
from collections.abc import Iterator

import torch
import torchinfo
from transformers import ResNetConfig, ResNetModel

from arraylens import explain
from benchmarks.timing import Ratio, seconds


def measure() -> Iterator[Ratio]:
    """The peer at batch 256, and then the trace of one image as the yardstick for far more."""
    model = ResNetModel(ResNetConfig()).eval()
    one = torch.rand(1, 3, 224, 224)

    def traced(batch: torch.Tensor) -> float:
        namespace = {"model": model, "batch": batch}
        assert explain("model(batch)", namespace).result
        return seconds(lambda: explain("model(batch)", namespace), budget=2)

    batch = torch.rand(256, 3, 224, 224)
    torchinfo.summary(model, input_data=one, verbose=0)
    start = time.perf_counter()  # one real pass takes too long to repeat
    torchinfo.summary(model, input_data=batch, verbose=0)
    theirs = time.perf_counter() - start
    ours, least = traced(batch), traced(one)
    yield Ratio("trace ResNet-50, batch 256", "torchinfo.summary", ours, theirs, 10)
    yield Ratio("trace ResNet-50, batch 256", "itself at batch 1", ours, least, 0.8)
    huge = traced(one.expand(2**20, -1, -1, -1))
    yield Ratio("trace ResNet-50, batch 1,048,576", "itself at batch 1", huge, least, 0.8)
