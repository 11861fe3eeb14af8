"""JAX's steps. This module does not import JAX."""

import os
import sys
from collections.abc import Iterator

from arraylens.core.dtype import DType
from arraylens.core.dtype.spellings import SPELLERS
from arraylens.libraries.common.convert.fallbacks import common_number, nearest_number
from arraylens.libraries.common.convert.shared_steps import borrowing, call
from arraylens.libraries.common.convert.state import Form
from arraylens.libraries.common.convert.steps import Converter, Goal, Move, Trap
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


def _real(form: Form, goal: Goal) -> Iterator[Move]:
    for move in numpy.real(form, goal):  # JAX has no views
        yield move._replace(form=move.form.copied(order="C"), copies=True)


def _cast(form: Form, goal: Goal) -> Iterator[Move]:
    for dtype in goal.casts(form):
        if _holds(dtype) and not numpy.drops_imaginary(form, dtype):
            code = f"$x.astype({_spell(dtype)})"
            yield Move(code, form.copied(dtype), goal.why_cast(form, dtype), True)


def _place(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.target is CONVERTER and not goal.is_on(form.device):
        platform, _, number = goal.device.partition(":")
        code = f"$jax.device_put($x, $jax.devices({platform!r})[{number or 0}])"
        moved = form.copied().but(device=goal.device)
        yield Move(code, moved, f"Moves it to {goal.device}.", True)


def _to_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.target is CONVERTER or not form.numeric:
        return
    array = form.into("numpy").but(device="cpu", order="C")
    if form.device == "cpu" and not form.has("sharded"):
        view = Move("$np.asarray($x)", array.plus("read-only"), "Views the array's memory.")
    else:
        view = Move("$np.asarray($x)", array.copied().plus("read-only"), "Fetches it.", True)
    yield view
    if why := goal.objections(view.form, "read-only", "shared"):
        yield Move("$np.array($x)", array.copied(), why, True)


def _from_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    if form.has("masked", "missing", "swapped"):
        return
    for dtype in goal.endings(form):
        array = form.into("jax").copied(dtype, "C").but(device="default")
        if dtype == form.dtype:
            why = "Copies it, since a JAX array must never change."
            yield Move("$jnp.array($x)", array, why, True)
        elif numpy.casts_quietly(form, goal, dtype) and not numpy.is_extra(form.dtype):
            code = f"$jnp.array($x, dtype={_spell(dtype)})"
            yield Move(code, array, goal.why_cast(form, dtype), True)


def _from_dlpack(form: Form, goal: Goal) -> Iterator[Move]:
    if form.device != "cpu" and form.order == "C":
        for move in borrowing("$jnp.from_dlpack($x)", form, goal):
            yield move._replace(why=f"{move.why} Do not write to the source after.", copies=None)


def _stack(form: Form, goal: Goal) -> Iterator[Move]:
    if form.regular and form.numeric:
        dtype = nearest_number(common_number(form.dtypes), _holds)
        if dtype:
            code = call("$jnp.array", "$x", dtype=None if form.dtype else _spell(dtype))
            array = form.copied(dtype, "C").but(holder="array")
            yield Move(code, array, "Joins the arrays.", True)


def _trap(form: Form, goal: Goal) -> Trap | None:
    plain = (form.library, form.holder) == ("numpy", "array") and not form.has("swapped", "masked")
    if plain and form.dtype and form.dtype.name in _WIDE and not _has_x64():
        return Trap("$jnp.asarray($x)", through=nearest_number(form.dtype, _holds))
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
    inspect=lambda array, form, goal, read: form.but(order="C"),
    trap=_trap,
    lacking="JAX has 64-bit dtypes only after jax.config.update('jax_enable_x64', True).",
    joins={"stack": "$jnp.stack($x)", "concat": "$jnp.concatenate($x)"},
)
