"""Predictions against real results: none wrong, and at least 98% answered."""

import itertools
import random

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import torch

from arraylens.features.explain.operations import FAMILIES, functions_of
from tests.features.explain import generate, mixtures
from tests.features.explain.oracle import Tally
from tests.support.versions import since

COMMON = ["bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64"]
COMMON += ["float16", "float32", "float64", "complex64", "complex128"]
NUMPY = [*COMMON, "longdouble", ml_dtypes.bfloat16, "m8[s]", "M8[D]", ">f4"]
TORCH = [getattr(torch, name) for name in (*COMMON, "bfloat16", "float8_e4m3fn", "float8_e5m2")]
FORMS = ("x + y", "x / y", "x - y[0]", "x @ y", "x < y", "x & y", "x *= y")


@pytest.mark.parametrize(("module", "dtypes"), [(np, NUMPY), (torch, TORCH)], ids=["np", "torch"])
def test_every_pair_of_dtypes(module, dtypes):
    tally = Tally()
    for a, b in itertools.product(dtypes, repeat=2):
        for source in FORMS:
            tally.check(source, {"x": module.ones((4, 5), dtype=a), "y": module.ones(5, dtype=b)})
    for dtype, scalar, op in itertools.product(dtypes, generate.SCALARS, ("+", "//", "**")):
        tally.check(f"x {op} {scalar}", {"np": np, "x": module.ones(3, dtype=dtype)})
    # NumPy 1 promotes by the value of y[0], which is not read.
    tally.settle(answered=1 if module is torch or since("numpy", "2") else 0.98)


@pytest.mark.parametrize(
    ("alias", "module", "count"), [("np", np, 2000), ("torch", torch, 2000), ("jnp", jnp, 70)]
)
def test_random_expressions_shapes_and_layouts(alias, module, count):
    seeded, tally = random.Random(0), Tally()
    for _ in range(count):
        source, names = generate.case(seeded, alias, module)
        tally.check(source.replace("np.bool)", "np.bool_)"), names)  # NumPy 1 has only this name
    tally.settle()


@pytest.mark.parametrize("module", [np, torch], ids=["np", "torch"])
def test_every_allowed_function(module):
    tally = Tally()
    for name, function in functions_of(module.__name__).values():
        makes = FAMILIES[name] in ("create", "range")
        forms = ("7", "3, 7", "0, 9, 7", "(3, 7)") if makes else ("x", "x, y", "x, 1")
        for dtype, arguments in itertools.product(("int32", "float32"), forms):
            x = module.ones((6, 1, 4), dtype=getattr(module, dtype)).swapaxes(0, 2)
            tally.check(f"{name}({arguments})", {name: function, "x": x, "y": x[0, 0] + 1})
    tally.settle(answered=0.8)  # for many of them, these arguments make no sense


def test_frames_series_lists_and_mixtures():
    seeded, tally = random.Random(0), Tally()
    for _ in range(500):
        tally.check(*mixtures.case(seeded))
    tally.settle()


def test_a_large_temporary_that_numpy_reuses_has_no_predicted_strides():
    x, tally = np.ones((600, 600)), Tally()
    tally.check("x.T * 2 + x", {"x": x})
    tally.check("(x.T * 2 + x).reshape(-1)", {"x": x})
    tally.settle(answered=1)


@pytest.mark.parametrize(
    "context",
    [torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu", torch.bfloat16)],
    ids=["no_grad", "inference_mode", "autocast"],
)
def test_results_follow_torchs_modes(context):
    seeded, tally = random.Random(1), Tally()
    for _ in range(200):
        source, namespace = generate.case(seeded, "torch", torch)
        with context():
            tally.check(source, namespace)
    tally.settle(answered=0.95)


SLIDING = generate.forms("""
    F.conv2d(x, w, None, {n}, {m}) | F.conv2d(x, w, padding='same', dilation={n})
    F.conv2d(x, w[:, :2], stride=({n}, 1), groups=2) | F.conv_transpose2d(x, w[:4], None, {n}, {m})
    F.conv1d(x[0], w[..., 0], dilation={n}) | F.max_pool2d(x, {n})
    F.max_pool1d(x[0], 3, {n}, 1, 2) | F.pad(x, ({n}, -{m}))
    F.avg_pool2d(x, 3, {n}, {m}, ceil_mode=True) | F.interpolate(x, scale_factor={n} / 4)
    F.interpolate(x, size=({n}, 50), mode='bilinear') | F.pad(x, ({m}, {n}, 5, 0), mode='reflect')
    np.pad(x.numpy(), {m}) | np.diff(x.numpy(), {n}) | np.delete(x.numpy(), [{m}, -{n}], -1)
""")


def test_windows_that_slide_along_long_axes():
    seeded, tally = random.Random(0), Tally()
    for _ in range(120):
        x = torch.ones(seeded.choice((1, 4, 9)), 4, seeded.randint(1, 70), seeded.randint(1, 70))
        w = torch.ones(6, seeded.choice((4, 4, 4, 3)), seeded.randint(1, 5), seeded.randint(1, 5))
        source = seeded.choice(SLIDING).format(n=seeded.randint(1, 5), m=seeded.randint(0, 3))
        tally.check(source, {"np": np, "F": torch.nn.functional, "x": x, "w": w})
    tally.settle(answered=1)
