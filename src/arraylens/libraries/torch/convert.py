"""torch's steps. This module does not import torch."""

import itertools
import sys
from collections.abc import Iterator
from typing import Any

from arraylens.core.dtype import COMPLEX64, COMPLEX128, FLOAT32, INT64, OBJECT, DType, numeric
from arraylens.core.dtype.spellings import STANDARD
from arraylens.libraries.common.convert.fallbacks import common_number
from arraylens.libraries.common.convert.shared_steps import (
    borrowing,
    call,
    densifying,
    padding,
    unpacking,
)
from arraylens.libraries.common.convert.state import ValueState
from arraylens.libraries.common.convert.steps import ConversionStep, Converter, Goal, KnownPitfall
from arraylens.libraries.numpy import convert as numpy

_EXTRA = {
    "bfloat16",
    *("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"),
}
_METHODS = {
    "float16": "half",
    "bfloat16": "bfloat16",
    "float32": "float",
    "float64": "double",
    "int32": "int",
    "int64": "long",
    "bool": "bool",
}
_FORMATS = {"C": "contiguous_format", "channels_last": "channels_last"}
_BARE = ("uint16", "uint32", "uint64")


def _holds(dtype: DType) -> bool:
    return dtype.name in STANDARD or dtype.name in _EXTRA


def _spell(dtype: DType | None) -> str | None:
    return f"$torch.{dtype.name}" if dtype else None


def _default(state: ValueState) -> DType:
    """The dtype that `torch.tensor` gives a list of Python numbers."""
    torch = sys.modules.get("torch")
    name = str(torch.get_default_dtype()).removeprefix("torch.") if torch else "float32"
    if "complex" in state.kinds:
        return COMPLEX128 if name == "float64" else COMPLEX64
    if "float" in state.kinds:
        return numeric(name, int(name[-2:]) // 8)
    return state.dtype if state.kinds == {"bool"} and state.dtype else INT64


def _leaving(goal: Goal) -> bool:
    return goal.target.name != "torch" and not goal.target.is_python


def stays_sparse(dtype: DType | None) -> bool:
    """Whether a sparse tensor of a dtype is of any use: torch cannot even make the others dense."""
    return dtype is None or not (dtype.name in _BARE or dtype.name.startswith("float8"))


def _detach(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if state.has("grad") and _leaving(goal):
        yield ConversionStep(
            "$x.detach()", state.minus("grad"), "Leaves autograd, which only torch follows."
        )


def _densify(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if goal.target.name != "torch" or goal.order or not stays_sparse(goal.dtype):
        dense = state.copied(order="C").replace(holder="array").minus("coo", "csr", "csc")
        yield densifying("$x.to_dense()", dense)


def _dequantize(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if state.kinds == {"quantized"} and not goal.keeps(state):
        why = "Gives the numbers that the integers stand for."
        yield ConversionStep("$x.dequantize()", state.copied(FLOAT32), why, True)


def _resolve(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    for bit, what in (("conj", "conjugation"), ("neg", "negation")):
        if state.has(bit) and _leaving(goal):
            why = f"Carries out the {what} that torch had only noted."
            yield ConversionStep(f"$x.resolve_{bit}()", state.copied(), why, True)


def _dtypes(state: ValueState, goal: Goal) -> Iterator[tuple[DType, str]]:
    """The dtypes to cast to, each with its reason."""
    unnamed = goal.dtype == OBJECT or (goal.target.name == "numpy" and not goal.dtype)
    if unnamed and state.dtype and state.dtype.name in _EXTRA:
        yield FLOAT32, f"NumPy has no {state.dtype} of its own, and float32 holds all its values."
    elif state.dtype and state.dtype.name == "complex32" and not goal.keeps(state):
        yield COMPLEX64, "Little else knows complex32, and complex64 holds all its values."
    for dtype in goal.casts(state):
        usable = _holds(dtype) and (state.holder != "sparse" or stays_sparse(dtype))
        if usable and not numpy.drops_imaginary(state, dtype):
            yield dtype, goal.why_cast(state, dtype)


def _to(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    """Change the device, the dtype and the memory format, in any mix, with one copy."""
    places: list[tuple[str | None, str]] = [(None, "")]
    if not goal.is_on(state.device) and (goal.target.name == "torch" or goal.device == "cpu"):
        places.append((goal.device, f"Moves it to {goal.device}."))
    elif state.device != "cpu" and _leaving(goal):
        places.append(("cpu", "Moves it to the host."))
    layouts: list[tuple[str | None, str]] = [(None, "")]
    if state.holder == "array" and (asked := goal.new_order(state)) in _FORMATS:
        layouts.append((asked, f"Lays the elements out in {asked} order.".replace("_", " ")))
    mixes = itertools.product(places, [(None, ""), *_dtypes(state, goal)], layouts)
    for (device, moving), (dtype, casting), (order, laying) in itertools.islice(mixes, 1, None):
        after = state.copied(dtype, order).replace(device=device or state.device)
        if dtype and not dtype.is_inexact:
            after = after.minus("grad")
        why = " ".join(filter(None, (moving, casting, laying)))
        copies = bool(device or dtype or state.order) or None
        yield ConversionStep(_to_code(state, device, dtype, order), after, why, copies)


def _to_code(state: ValueState, device: str | None, dtype: DType | None, order: str | None) -> str:
    deep = "_3d" if order == "channels_last" and state.ndim == 5 else ""
    layout = order and f"$torch.{_FORMATS[order]}{deep}"
    if not device and not dtype:
        return call("$x.contiguous", memory_format=None if order == "C" else layout)
    if device == "cpu" and not dtype and not order:
        return "$x.cpu()"
    if dtype and dtype.name in _METHODS and not device and not order:
        return f"$x.{_METHODS[dtype.name]}()"
    return call("$x.to", device and repr(device), _spell(dtype), memory_format=layout)


def _column_major(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if goal.target.name == "torch" and goal.new_order(state) == "Fortran":
        flip = ".T" if state.ndim == 2 else f".permute{tuple(range(state.ndim))[::-1]}"
        why = "Lays the elements out in Fortran order."
        yield ConversionStep(
            f"$x{flip}.contiguous(){flip}", state.copied(order="Fortran"), why, True
        )


def _clone(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if goal.target.name == "torch" and (why := goal.objections(state, "shared")):
        yield ConversionStep("$x.clone()", state.copied().minus("borrowed"), why, True)


def _bits(dtype: DType) -> DType:
    return numeric("int16", 2) if dtype.itemsize == 2 else numeric("uint8", 1)


def _to_numpy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    dtype = state.dtype
    if state.device != "cpu" or state.has("grad", "conj", "neg") or not dtype or not _leaving(goal):
        return
    if dtype.name in STANDARD:
        yield ConversionStep(
            "$x.numpy()", state.into("numpy"), "Views the tensor's memory as an array."
        )
    elif dtype.name in _EXTRA and (goal.dtype or goal.target.name != "numpy"):
        code = f"$x.view({_spell(_bits(dtype))}).numpy().view({numpy.spell(dtype)})"
        why = f"Hands over the bits, since .numpy() refuses {dtype}."
        if dtype == goal.wanted(state):
            yield ConversionStep(code, state.into("numpy"), why)


def _from_numpy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    dtype = state.dtype
    if not dtype or not _holds(dtype):
        return
    tensor = state.into("torch")
    if goal.takes(state):
        code, why = "$torch.from_numpy($x)", "Views the array's memory as a tensor."
        if state.has("long-long") and dtype.name == "uint64":
            code = "$torch.from_numpy($x.view($np.uint64))"
        elif dtype.name in _EXTRA:
            code = f"$torch.from_numpy($x.view({numpy.spell(_bits(dtype))})).view({_spell(dtype)})"
            why = f"Hands over the bits, since from_numpy refuses {dtype}."
        yield ConversionStep(code, tensor, why)
    elif goal.device != "cpu" and goal.takes(state.minus("read-only")) and dtype.name in STANDARD:
        for wanted in (d for d in goal.target_dtypes(state) if not numpy.drops_imaginary(state, d)):
            cast = wanted if wanted != dtype else None
            code = call("$torch.tensor", "$x", dtype=_spell(cast), device=repr(goal.device))
            why = f"Copies the read-only array straight to {goal.device}."
            yield ConversionStep(code, tensor.copied(cast).replace(device=goal.device), why, True)


def _from_list(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    wanted = goal.wanted(state)
    if not (wanted and state.numeric and state.regular) or state.has("missing", "arrays", "huge"):
        return
    default = _default(state)
    device = None if goal.device == "cpu" else repr(goal.device)
    for dtype in dict.fromkeys((goal.dtype or default, wanted)):
        refused = dtype in goal.overflows or (dtype.name == "uint64" and "float" in state.kinds)
        if not refused and not numpy.drops_imaginary(state, dtype):
            named = None if dtype == default and "uint" not in state.kinds else dtype
            why = "Builds a tensor" + (f", which by default would be {default}." if named else ".")
            tensor = state.into("torch").copied(dtype, "C").replace(device=goal.device)
            code = call("$torch.tensor", "$x", dtype=_spell(named), device=device)
            yield ConversionStep(code, tensor, why, True)


def _from_dlpack(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if goal.target is CONVERTER:
        yield from borrowing("$torch.from_dlpack($x)", state, goal, "read-only")


def _stack(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    dtype = common_number(state.dtypes) if state.numeric else None
    if not dtype:
        return
    items = "$x" if state.dtype else f"[t.to({_spell(dtype)}) for t in $x]"
    tensor = state.copied(dtype).replace(holder="array", order=None).minus("ragged")
    if state.regular and state.depth == 1:
        yield ConversionStep(
            f"$torch.stack({items})", tensor, "Joins the tensors on a new axis.", True
        )
    elif state.regular and state.depth == 2 and state.dtype:
        code = "$torch.stack([$torch.stack(row) for row in $x])"
        yield ConversionStep(code, tensor, "Joins the tensors on two new axes.", True)
    elif state.longest and state.depth == 1:
        code = f"$torch.nn.utils.rnn.pad_sequence({items}, batch_first=True)"
        yield padding(code, tensor)


def _inspect(tensor: Any, state: ValueState, goal: Goal, read: bool) -> ValueState:
    if state.has("nested", "jagged") and not goal.keeps(state):
        return state.replace(holder="objects", shape=(tensor.size(0),))
    if state.holder == "sparse" and tensor.dense_dim():
        return state.plus("hybrid")
    return state.replace(holder="sparse") if state.has("mkldnn") else state


def _caveat(state: ValueState) -> str:
    torch = sys.modules.get("torch")
    if state.device.startswith("cuda") and torch and not torch.backends.cuda.is_built():
        return "This build of torch has no CUDA support."
    if state.dtype and state.dtype.name in _BARE:
        return f"torch has few operations on {state.dtype}; to compute, ask for a signed dtype."
    return ""


_REFUSED_BY_NUMPY = {
    "grad": "raises RuntimeError, since the tensor requires grad",
    "conj": "raises RuntimeError, since the conjugate bit is set",
    "neg": "raises RuntimeError, since the negative bit is set",
}
_REFUSED_BY_TORCH = {
    "swapped": "raises ValueError, since the byte order is foreign",
    "reversed": "raises ValueError, since a stride is negative",
    "odd-strides": "raises ValueError, since a stride is not a whole number of elements",
    "missing": "drops the mask, so what lay under it turns into data",
    "read-only": "warns once, and gives a writable tensor over read-only memory",
}


def _pitfall(state: ValueState, goal: Goal) -> KnownPitfall | None:
    extra = numpy.is_extra(state.dtype) and f"raises TypeError on {state.dtype}"
    problem: object = None
    if state.holder != "array" and "uint" in state.kinds:
        return None
    match state.library, state.holder, goal.target.name:
        case "torch", "array", "numpy" if state.numeric:
            away = state.device != "cpu" and f"raises TypeError, since it is on {state.device}"
            problem = away or state.first_of(_REFUSED_BY_NUMPY) or extra
            return KnownPitfall("$x.numpy()", problem) if isinstance(problem, str) else None
        case "numpy", "array", "torch" if state.dtype and _holds(state.dtype):
            known = state if state.surely_missing else state.minus("missing")
            problem = extra or known.first_of(_REFUSED_BY_TORCH)
            return (
                KnownPitfall("$torch.from_numpy($x)", problem) if isinstance(problem, str) else None
            )
        case "torch", "stack", "torch" if state.regular and (state.size(1) or 0) > 1 == state.depth:
            return KnownPitfall("$torch.tensor($x)", "raises on a list of tensors")
        case "builtins", "list", "torch" if state.numeric and state.regular:
            if state.has("arrays") and state.ndim > 1:
                return KnownPitfall(
                    "$torch.tensor($x)", "warns, and reads the arrays an element at a time"
                )
            if "float" in state.kinds and not state.has("missing", "arrays"):
                return KnownPitfall("$torch.tensor($x)", through=_default(state))
            if state.kinds == {"int"} and not state.has("missing", "arrays", "huge", "range"):
                return KnownPitfall("$torch.Tensor($x)", through=_default(state.copied(FLOAT32)))
    return None


CONVERTER: Converter = Converter(
    "torch",
    "torch",
    {"torch": "torch"},
    _holds,
    {
        ("torch", "array"): (
            *(_detach, numpy.real, _dequantize, _to, _resolve, _column_major, _clone, _to_numpy),
            numpy.to_list,
        ),
        ("torch", "sparse"): (_detach, _to, _densify),
        ("torch", "stack"): (_stack,),
        ("torch", "objects"): (unpacking("$x.unbind()"),),
        ("numpy", "array"): (_from_numpy,),
        ("builtins", "list"): (_from_list,),
        ("*", "array"): (_from_dlpack,),
    },
    holders=("array", "sparse"),
    synonyms=("pytorch", "tensor"),
    refuses=("read-only", "reversed", "odd-strides", "swapped", "missing"),
    devices=("cpu", "cuda", "mps", "xpu", "meta"),
    orders=("C", "Fortran", "channels_last"),
    dlpack=True,
    inspect=_inspect,
    contents=lambda tensor, state: tensor.unbind() if state.holder == "objects" else tensor,
    pitfall=_pitfall,
    caveat=_caveat,
    joins={"stack": "$torch.stack($x)", "concat": "$torch.cat($x)"},
)
