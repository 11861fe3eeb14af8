"""JAX's steps. This module does not import JAX."""

import os
import sys
from collections.abc import Iterator

from arraylens.core.dtype import DType
from arraylens.core.dtype.spellings import SPELLERS
from arraylens.libraries.common.convert.fallbacks import common_number, nearest_number
from arraylens.libraries.common.convert.shared_steps import borrowing, call
from arraylens.libraries.common.convert.state import ValueState
from arraylens.libraries.common.convert.steps import ConversionStep, Converter, Goal, KnownPitfall
from arraylens.libraries.numpy import convert as numpy

_WIDE = ("int64", "uint64", "float64", "complex128")


def _has_x64() -> bool:
    if jax := sys.modules.get("jax"):
        return bool(jax.config.jax_enable_x64)
    return os.environ.get("JAX_ENABLE_X64", "").lower() in ("1", "true", "t", "yes", "y", "on")


def _holds(dtype: DType) -> bool:
    if dtype.name in _WIDE:
        return _has_x64()
    return bool(SPELLERS["jax"](dtype))


def _spell(dtype: DType) -> str:
    return "bool" if dtype.kind == "bool" else f"$jnp.{dtype.name}"


def _real(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    for step in numpy.real(state, goal):  # JAX has no views
        yield step._replace(state=step.state.copied(order="C"), copies=True)


def _cast(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    for dtype in goal.casts(state):
        if _holds(dtype) and not numpy.drops_imaginary(state, dtype):
            code = f"$x.astype({_spell(dtype)})"
            yield ConversionStep(code, state.copied(dtype), goal.why_cast(state, dtype), True)


def _place(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if goal.target is CONVERTER and not goal.is_on(state.device):
        platform, _, number = goal.device.partition(":")
        code = f"$jax.device_put($x, $jax.devices({platform!r})[{number or 0}])"
        moved = state.copied().replace(device=goal.device)
        yield ConversionStep(code, moved, f"Moves it to {goal.device}.", True)


def _to_numpy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if goal.target is CONVERTER or not state.numeric:
        return
    array = state.into("numpy").replace(device="cpu", order="C")
    if state.device == "cpu" and not state.has("sharded"):
        view = ConversionStep(
            "$np.asarray($x)", array.plus("read-only"), "Views the array's memory."
        )
    else:
        view = ConversionStep(
            "$np.asarray($x)", array.copied().plus("read-only"), "Fetches it.", True
        )
    yield view
    if why := goal.objections(view.state, "read-only", "shared"):
        yield ConversionStep("$np.array($x)", array.copied(), why, True)


def _from_numpy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if state.has("masked", "missing", "swapped"):
        return
    for dtype in goal.target_dtypes(state):
        array = state.into("jax").copied(dtype, "C").replace(device="default")
        if dtype == state.dtype:
            why = "Copies it, since a JAX array must never change."
            yield ConversionStep("$jnp.array($x)", array, why, True)
        elif numpy.casts_quietly(state, goal, dtype) and not numpy.is_extra(state.dtype):
            code = f"$jnp.array($x, dtype={_spell(dtype)})"
            yield ConversionStep(code, array, goal.why_cast(state, dtype), True)


def _from_dlpack(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if state.device != "cpu" and state.order == "C":
        for step in borrowing("$jnp.from_dlpack($x)", state, goal):
            yield step._replace(why=f"{step.why} Do not write to the source after.", copies=None)


def _stack(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if state.regular and state.numeric:
        dtype = nearest_number(common_number(state.dtypes), _holds)
        if dtype:
            code = call("$jnp.array", "$x", dtype=None if state.dtype else _spell(dtype))
            array = state.copied(dtype, "C").replace(holder="array")
            yield ConversionStep(code, array, "Joins the arrays.", True)


def _pitfall(state: ValueState, goal: Goal) -> KnownPitfall | None:
    plain = (state.library, state.holder) == ("numpy", "array") and not state.has(
        "swapped", "masked"
    )
    if plain and state.dtype and state.dtype.name in _WIDE and not _has_x64():
        return KnownPitfall("$jnp.asarray($x)", through=nearest_number(state.dtype, _holds))
    return None


CONVERTER: Converter = Converter(
    "jax",
    "JAX",
    {"jnp": "jax.numpy", "jax": "jax"},
    _holds,
    {
        ("jax", "array"): (_real, _cast, _place, _to_numpy, numpy.to_list),
        ("jax", "stack"): (_stack,),
        ("numpy", "array"): (_from_numpy,),
        ("*", "array"): (_from_dlpack,),
    },
    synonyms=("jnp", "jax.numpy"),
    refuses=("swapped", "missing"),
    devices=("default", "cpu", "cuda", "tpu"),
    mutable=False,
    dlpack=True,
    inspect=lambda array, state, goal, read: state.replace(order="C"),
    pitfall=_pitfall,
    lacking="JAX has 64-bit dtypes only after jax.config.update('jax_enable_x64', True).",
    joins={"stack": "$jnp.stack($x)", "concat": "$jnp.concatenate($x)"},
)
