"""Typed signatures in descriptors, and calls checked against them."""

# ruff: noqa: F722, F821 - the text in a jaxtyping annotation is not Python

import functools
import itertools
import sys
import typing
from typing import Annotated, Any, Literal, Optional

import jax
import jax.numpy as jnp
import jaxtyping
import numpy as np
import numpy.typing as npt
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from jaxtyping import Bool, Float, Float32, Int
from torch import Tensor

from arraylens import Watcher, describe, explain


def attend(
    x: Float32[Tensor, "batch seq d"],
    ids: Int[Tensor, "batch seq"],
    mask: Bool[Tensor, "batch seq"] | None = None,
    heads: int = 4,
) -> tuple[Float32[Tensor, "batch {heads} seq seq"], Float[Tensor, "batch 2*d"]]:
    raise AssertionError("it is never called")


def lines(function):
    return {fact.label: fact.text for fact in describe(function).facts}


def taking(annotation, returns=None):
    def f(x):
        raise AssertionError("it is never called")

    f.__annotations__ = {"x": annotation, "return": returns}
    return f


def test_a_descriptor_sorts_parameters_into_tensors_optional_tensors_and_attributes():
    assert lines(attend) == {
        "tensor x": "Tensor float32[batch, seq, d]",
        "tensor ids": "Tensor Int[batch, seq]",
        "optional tensor mask": "Tensor bool[batch, seq] | None",
        "attribute heads": "int",
        "output 0": "Tensor float32[batch, {heads}, seq, seq]",
        "output 1": "Tensor Float[batch, 2*d]",
    }


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Tensor", "Tensor"),
        ("torch.LongTensor", "Tensor int64"),
        ("np.ndarray", "ndarray"),
        ("npt.NDArray", "ndarray"),
        ("npt.NDArray[np.float32]", "ndarray float32"),
        ("npt.NDArray[np.floating[Any]]", "ndarray floating"),
        ("npt.NDArray[np.int8 | np.uint8]", "ndarray int8|uint8"),
        ("np.ndarray[tuple[int, Literal[3]], np.dtype[np.uint8]]", "ndarray uint8[?, 3]"),
        ("npt.ArrayLike", "ArrayLike"),
        ("npt.ArrayLike | None", "ArrayLike | None"),
        ("Optional[Tensor]", "Tensor | None"),
        ("Annotated[Tensor, 'a note']", "Tensor"),
        ("list[Tensor]", "list[Tensor]"),
        ("typing.Tuple[Tensor, ...]", "tuple[Tensor, ...]"),
        ("dict[str, Int[np.ndarray, 'n']]", "dict[str, ndarray Int[n]]"),
        ("Float[jax.Array, '*b #n _ rows=3']", "Array Float[*b, #n, ?, 3]"),
        ("jaxtyping.Shaped[Float32[Tensor, 'n'], '...']", "Tensor float32[..., n]"),
        ("jaxtyping.Int[np.ndarray | Tensor, '']", "ndarray Int[] | Tensor Int[]"),
    ],
)
def test_an_annotation_reads_alike_as_an_object_and_as_text(written, shown):
    assert all((Annotated, Any, Literal, Optional, typing, jaxtyping))  # the text names them
    for annotation in (eval(written), written):
        label, text = next(iter(lines(taking(annotation)).items()))
        assert (label.split()[-2:], text) == (["tensor", "x"], shown)


def test_no_annotation_runs_user_code():
    ran = []

    class Meta(type):
        def __getattr__(cls, name):
            ran.append(name)

        __getitem__ = __instancecheck__ = __subclasscheck__ = __eq__ = __or__ = __getattr__
        __hash__ = type.__hash__

    class Trap(metaclass=Meta):
        __getattr__ = __repr__ = __eq__ = Meta.__getattr__
        __class__ = property(lambda self: ran.append("__class__"))

    scope = {"Trap": Trap, "trap": Trap(), "Tensor": Tensor, "ran": ran, "loop": "list[loop]"}
    texts = ["Trap[1]", "trap.x", "ran.append(1)", "Trap | trap", "loop", "not ( python", "(" * 999]
    for annotation in (*texts, Trap, Trap(), list[Trap()]):
        exec("def f(x, y: Tensor = trap): ...", scope)
        scope["f"].__annotations__["x"] = annotation
        ran.clear()
        assert lines(scope["f"])["optional tensor y"] == "Tensor"
        assert explain("f(trap)", scope).result is None
        assert ran == []


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_lazy_annotations_and_aliases_are_not_evaluated():
    scope = {"ran": [], "Tensor": Tensor, "x": torch.ones(1)}
    exec(
        "type Lazy = ran.append(1)\ndef f(x: Lazy, y: ran.append(2), z: Tensor) -> int: ...", scope
    )
    assert lines(scope["f"])["tensor z"] == "Tensor"
    assert explain("f(x, x, x)", scope).assumes[0] == "x fits Lazy, which could not be checked."
    assert scope["ran"] == []


def test_the_automatic_pass_reads_no_signature():
    assert Watcher({"attend": attend}).refresh().added["attend"].facts == ()


def test_the_result_has_the_named_lengths_of_the_arguments():
    namespace = {"attend": attend, "x": torch.ones(2, 5, 8), "ids": torch.ones(2, 5).long()}
    assert explain("attend(x, ids)[0]", namespace).result.shape == (2, 4, 5, 5)
    scores = explain("attend(ids=ids, x=x * 2, mask=ids > 0, heads=3)[0]", namespace).result
    assert (scores.dtype.name, scores.shape, scores.nbytes) == ("float32", (2, 3, 5, 5), 600)
    vague = explain("attend(x, ids)[1]", namespace)
    assert (vague.result.dtype, vague.result.shape) == (None, (2, 16))
    assert "Float[2, 16]" in repr(vague)
    assert explain("attend(x, ids)[1].sum()", namespace).unknown


def test_a_declared_result_is_checked_as_the_next_calls_argument():
    namespace = {"attend": attend, "x": torch.ones(2, 5, 8), "ids": torch.ones(2, 5).long()}
    namespace |= {"f": taking(Float[Tensor, "n 8"]), "g": taking(Float[np.ndarray, "n 16"])}
    namespace["named"] = taking(Tensor, dict[str, Tensor])
    assert "axis 1 is 16, not 8" in explain("f(attend(x, ids)[1])", namespace).error.message
    assert explain("g(attend(x, ids)[1])", namespace).mismatches[0].code == "library"
    assert explain("named(x)['scores']", namespace).unknown


def test_each_mismatch_names_its_parameter_and_brings_its_conversion():
    namespace = {"attend": attend, "a": np.ones((2, 5, 8)), "b": torch.ones(2, 6)}
    found = explain("attend(a, b, heads='4')", namespace)
    assert found.error.type == "TypeCheckError"
    assert [(m.code, m.message.split()[0], m.fix) for m in found.mismatches] == [
        ("library", "x", "import torch\ntorch.from_numpy(a).float()"),
        ("dtype", "ids", "b.long()"),
        ("named-length", "ids", None),
        ("type", "heads", None),
    ]
    assert "seq is 5 in x, and 6 here" in found.error.message
    assert found.fixes == ()


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (Float32[Tensor, "n 3"], np.ones((2, 3))),
        (Float32[Tensor, "n 3"], pd.DataFrame(np.ones((2, 3)))),
        (Float32[Tensor, "n 3"], [[1, 2, 3]]),
        (Float32[Tensor, "n 3"], torch.ones(3).double()),
        (Float32[Tensor, "n 3"], torch.ones(3, 2)),
        (Float[np.ndarray, "n"], torch.ones(3, requires_grad=True)),
        (Float[np.ndarray, "n"], np.ones((3, 1), "uint8")),
        (Int[jax.Array, "n"], np.ones(3, "int16")),
        (Float32[np.ndarray, "n 3 h w"], np.ones((2, 8, 8, 3), "uint8")),
    ],
)
@pytest.mark.parametrize("source", ["f(v)", "f(x=v)", "f(*[v])", "f(*row)", "f(**named)"])
def test_a_fix_runs_and_satisfies_jaxtyping(annotation, value, source):
    namespace = {"f": taking(annotation), "v": value, "row": (value,), "named": {"x": value}}
    (fix,) = explain(source, namespace).fixes
    passed = []
    exec(fix.fix, namespace | {"f": lambda x: passed.append(x)})
    assert isinstance(passed[0], annotation)


AXES = st.lists(st.sampled_from(["a", "b", "#a", "#b", "2", "#3", "_"]), max_size=2)
SPECS = st.tuples(AXES, st.sampled_from(["", "", "...", "*v", "*#v"]), AXES).map(
    lambda parts: " ".join([*parts[0], parts[1], *parts[2]])
)


@settings(max_examples=300)
@given(st.lists(SPECS, min_size=1, max_size=3), st.data())
def test_shapes_are_judged_as_jaxtyping_judges_them(specs, data):
    arrays = []
    for spec in specs:
        ndim = len(spec.split()) + data.draw(st.sampled_from([0, 0, 0, 0, 1, -1]))
        arrays.append(np.ones([data.draw(st.sampled_from([1, 2, 2, 3])) for _ in range(ndim)]))
    annotations = [Float[np.ndarray, spec] for spec in specs]
    with jaxtyping.jaxtyped("context"):
        fits = all(map(isinstance, arrays, annotations))
    found = explain("f(arrays)", {"f": taking(tuple[*annotations]), "arrays": tuple(arrays)})
    assert (found.error is None) == fits


def test_dtypes_are_judged_as_jaxtyping_judges_them():
    groups = "Shaped Bool Num Inexact Float Complex Integer UInt Int Real UInt8 BFloat16 Float64"
    names = ("bool", "uint8", "int32", "float16", "bfloat16", "float32", "complex64")
    for group, name, module in itertools.product(groups.split(), names, (torch, jnp)):
        x = module.ones(2, dtype=getattr(module, name))
        annotation = getattr(jaxtyping, group)[Tensor if module is torch else jax.Array, "n"]
        found = explain("f(x)", {"f": taking(annotation), "x": x})
        assert (found.error is None) == isinstance(x, annotation), (group, name)


def test_methods_partials_wrappers_and_callable_objects_are_followed():
    class Scaler:
        def __call__(self, x: Float[np.ndarray, "n"], k: int = 1) -> Float32[np.ndarray, "n*{k}"]:
            raise AssertionError

        static = staticmethod(taking(Float[np.ndarray, "n"], Float32[np.ndarray, "n"]))

    scaler = Scaler()
    namespace = {"x": np.ones(3), "scaler": scaler, "bound": scaler.__call__}
    namespace |= {"twice": functools.partial(scaler, k=2), "jitted": jax.jit(scaler.static)}
    for source in ("scaler(x, 1)", "scaler.static(x)", "bound(x)", "twice(x)[::2]", "jitted(x)"):
        assert explain(source, namespace).result.shape == (3,), source
    assert list(lines(namespace["bound"])) == ["tensor x", "attribute k", "output"]


def test_a_transform_that_changes_shapes_is_not_held_to_the_signature_it_copied():
    f = taking(Float[jax.Array, "n"], Float[jax.Array, ""])
    for mapped in (jax.vmap(f), jax.jit(jax.vmap(f)), jax.grad(f), torch.vmap(f)):
        assert explain("g(x)", {"g": mapped, "x": jnp.ones((2, 3))}).unknown


@pytest.mark.parametrize("source", ["attend(x)", "attend(x, x, depth=1)", "attend(x, x, x=x)"])
def test_arguments_that_do_not_bind_raise_as_in_python(source):
    namespace = {"attend": attend, "x": torch.ones(1)}
    with pytest.raises(TypeError):
        eval(source, namespace)
    assert explain(source, namespace).error.type == "TypeError"


def test_without_a_return_annotation_the_arguments_are_still_checked_and_mended():
    def f(*rows: npt.NDArray[np.float32], scale: float = 1): ...

    namespace = {"f": f, "a": np.ones(2, "float32"), "b": np.ones(2), "np": np}
    assert "The arguments fit" in explain("f(a, a, scale=2)", namespace).unknown
    found = explain("f(a, b)", namespace)
    assert found.error.message == "rows[1] takes ndarray float32, but b is float64[2]."
    assert found.fixes[0].fix == "f(a, b.astype(np.float32))"


def test_what_could_not_be_checked_is_said():
    f = taking("tuple[Missing, Float[np.ndarray, '3']]", int)
    found = explain("f((1, x[x > 0]))", {"f": f, "x": np.ones(5)})
    assert found.assumes[:2] == (
        "1 fits Missing, which could not be checked.",
        "The lengths of x[x > 0] that are not known fit.",
    )
