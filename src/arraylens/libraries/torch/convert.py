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
from arraylens.libraries.common.convert.state import Form
from arraylens.libraries.common.convert.steps import Converter, Goal, Move, Trap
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


def _default(form: Form) -> DType:
    """The dtype that `torch.tensor` gives a list of Python numbers."""
    torch = sys.modules.get("torch")
    name = str(torch.get_default_dtype()).removeprefix("torch.") if torch else "float32"
    if "complex" in form.kinds:
        return COMPLEX128 if name == "float64" else COMPLEX64
    if "float" in form.kinds:
        return numeric(name, int(name[-2:]) // 8)
    return form.dtype if form.kinds == {"bool"} and form.dtype else INT64


def _leaving(goal: Goal) -> bool:
    return goal.target.name != "torch" and not goal.target.is_python


def stays_sparse(dtype: DType | None) -> bool:
    """Whether a sparse tensor of a dtype is of any use: torch cannot even make the others dense."""
    return dtype is None or not (dtype.name in _BARE or dtype.name.startswith("float8"))


def _detach(form: Form, goal: Goal) -> Iterator[Move]:
    if form.has("grad") and _leaving(goal):
        yield Move("$x.detach()", form.minus("grad"), "Leaves autograd, which only torch follows.")


def _densify(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.target.name != "torch" or goal.order or not stays_sparse(goal.dtype):
        dense = form.copied(order="C").but(holder="array").minus("coo", "csr", "csc")
        yield densifying("$x.to_dense()", dense)


def _dequantize(form: Form, goal: Goal) -> Iterator[Move]:
    if form.kinds == {"quantized"} and not goal.keeps(form):
        why = "Gives the numbers that the integers stand for."
        yield Move("$x.dequantize()", form.copied(FLOAT32), why, True)


def _resolve(form: Form, goal: Goal) -> Iterator[Move]:
    for bit, what in (("conj", "conjugation"), ("neg", "negation")):
        if form.has(bit) and _leaving(goal):
            why = f"Carries out the {what} that torch had only noted."
            yield Move(f"$x.resolve_{bit}()", form.copied(), why, True)


def _dtypes(form: Form, goal: Goal) -> Iterator[tuple[DType, str]]:
    """The dtypes to cast to, each with its reason."""
    unnamed = goal.dtype == OBJECT or (goal.target.name == "numpy" and not goal.dtype)
    if unnamed and form.dtype and form.dtype.name in _EXTRA:
        yield FLOAT32, f"NumPy has no {form.dtype} of its own, and float32 holds all its values."
    elif form.dtype and form.dtype.name == "complex32" and not goal.keeps(form):
        yield COMPLEX64, "Little else knows complex32, and complex64 holds all its values."
    for dtype in goal.casts(form):
        usable = _holds(dtype) and (form.holder != "sparse" or stays_sparse(dtype))
        if usable and not numpy.drops_imaginary(form, dtype):
            yield dtype, goal.why_cast(form, dtype)


def _to(form: Form, goal: Goal) -> Iterator[Move]:
    """Change the device, the dtype and the memory format, in any mix, with one copy."""
    places: list[tuple[str | None, str]] = [(None, "")]
    if not goal.is_on(form.device) and (goal.target.name == "torch" or goal.device == "cpu"):
        places.append((goal.device, f"Moves it to {goal.device}."))
    elif form.device != "cpu" and _leaving(goal):
        places.append(("cpu", "Moves it to the host."))
    layouts: list[tuple[str | None, str]] = [(None, "")]
    if form.holder == "array" and (asked := goal.new_order(form)) in _FORMATS:
        layouts.append((asked, f"Lays the elements out in {asked} order.".replace("_", " ")))
    mixes = itertools.product(places, [(None, ""), *_dtypes(form, goal)], layouts)
    for (device, moving), (dtype, casting), (order, laying) in itertools.islice(mixes, 1, None):
        after = form.copied(dtype, order).but(device=device or form.device)
        if dtype and not dtype.is_inexact:
            after = after.minus("grad")
        why = " ".join(filter(None, (moving, casting, laying)))
        copies = bool(device or dtype or form.order) or None
        yield Move(_to_code(form, device, dtype, order), after, why, copies)


def _to_code(form: Form, device: str | None, dtype: DType | None, order: str | None) -> str:
    deep = "_3d" if order == "channels_last" and form.ndim == 5 else ""
    layout = order and f"$torch.{_FORMATS[order]}{deep}"
    if not device and not dtype:
        return call("$x.contiguous", memory_format=None if order == "C" else layout)
    if device == "cpu" and not dtype and not order:
        return "$x.cpu()"
    if dtype and dtype.name in _METHODS and not device and not order:
        return f"$x.{_METHODS[dtype.name]}()"
    return call("$x.to", device and repr(device), _spell(dtype), memory_format=layout)


def _column_major(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.target.name == "torch" and goal.new_order(form) == "Fortran":
        flip = ".T" if form.ndim == 2 else f".permute{tuple(range(form.ndim))[::-1]}"
        why = "Lays the elements out in Fortran order."
        yield Move(f"$x{flip}.contiguous(){flip}", form.copied(order="Fortran"), why, True)


def _clone(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.target.name == "torch" and (why := goal.objections(form, "shared")):
        yield Move("$x.clone()", form.copied().minus("borrowed"), why, True)


def _bits(dtype: DType) -> DType:
    return numeric("int16", 2) if dtype.itemsize == 2 else numeric("uint8", 1)


def _to_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    dtype = form.dtype
    if form.device != "cpu" or form.has("grad", "conj", "neg") or not dtype or not _leaving(goal):
        return
    if dtype.name in STANDARD:
        yield Move("$x.numpy()", form.into("numpy"), "Views the tensor's memory as an array.")
    elif dtype.name in _EXTRA and (goal.dtype or goal.target.name != "numpy"):
        code = f"$x.view({_spell(_bits(dtype))}).numpy().view({numpy.spell(dtype)})"
        why = f"Hands over the bits, since .numpy() refuses {dtype}."
        if dtype == goal.wanted(form):
            yield Move(code, form.into("numpy"), why)


def _from_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    dtype = form.dtype
    if not dtype or not _holds(dtype):
        return
    tensor = form.into("torch")
    if goal.takes(form):
        code, why = "$torch.from_numpy($x)", "Views the array's memory as a tensor."
        if form.has("long-long") and dtype.name == "uint64":
            code = "$torch.from_numpy($x.view($np.uint64))"
        elif dtype.name in _EXTRA:
            code = f"$torch.from_numpy($x.view({numpy.spell(_bits(dtype))})).view({_spell(dtype)})"
            why = f"Hands over the bits, since from_numpy refuses {dtype}."
        yield Move(code, tensor, why)
    elif goal.device != "cpu" and goal.takes(form.minus("read-only")) and dtype.name in STANDARD:
        for wanted in (d for d in goal.endings(form) if not numpy.drops_imaginary(form, d)):
            cast = wanted if wanted != dtype else None
            code = call("$torch.tensor", "$x", dtype=_spell(cast), device=repr(goal.device))
            why = f"Copies the read-only array straight to {goal.device}."
            yield Move(code, tensor.copied(cast).but(device=goal.device), why, True)


def _from_list(form: Form, goal: Goal) -> Iterator[Move]:
    wanted = goal.wanted(form)
    if not (wanted and form.numeric and form.regular) or form.has("missing", "arrays", "huge"):
        return
    default = _default(form)
    device = None if goal.device == "cpu" else repr(goal.device)
    for dtype in dict.fromkeys((goal.dtype or default, wanted)):
        refused = dtype in goal.overflows or (dtype.name == "uint64" and "float" in form.kinds)
        if not refused and not numpy.drops_imaginary(form, dtype):
            named = None if dtype == default and "uint" not in form.kinds else dtype
            why = "Builds a tensor" + (f", which by default would be {default}." if named else ".")
            tensor = form.into("torch").copied(dtype, "C").but(device=goal.device)
            code = call("$torch.tensor", "$x", dtype=_spell(named), device=device)
            yield Move(code, tensor, why, True)


def _from_dlpack(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.target is CONVERTER:
        yield from borrowing("$torch.from_dlpack($x)", form, goal, "read-only")


def _stack(form: Form, goal: Goal) -> Iterator[Move]:
    dtype = common_number(form.dtypes) if form.numeric else None
    if not dtype:
        return
    items = "$x" if form.dtype else f"[t.to({_spell(dtype)}) for t in $x]"
    tensor = form.copied(dtype).but(holder="array", order=None).minus("ragged")
    if form.regular and form.depth == 1:
        yield Move(f"$torch.stack({items})", tensor, "Joins the tensors on a new axis.", True)
    elif form.regular and form.depth == 2 and form.dtype:
        code = "$torch.stack([$torch.stack(row) for row in $x])"
        yield Move(code, tensor, "Joins the tensors on two new axes.", True)
    elif form.longest and form.depth == 1:
        code = f"$torch.nn.utils.rnn.pad_sequence({items}, batch_first=True)"
        yield padding(code, tensor)


def _inspect(tensor: Any, form: Form, goal: Goal, read: bool) -> Form:
    if form.has("nested", "jagged") and not goal.keeps(form):
        return form.but(holder="objects", shape=(tensor.size(0),))
    if form.holder == "sparse" and tensor.dense_dim():
        return form.plus("hybrid")
    return form.but(holder="sparse") if form.has("mkldnn") else form


def _caveat(form: Form) -> str:
    torch = sys.modules.get("torch")
    if form.device.startswith("cuda") and torch and not torch.backends.cuda.is_built():
        return "This build of torch has no CUDA support."
    if form.dtype and form.dtype.name in _BARE:
        return f"torch has few operations on {form.dtype}; to compute, ask for a signed dtype."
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


def _trap(form: Form, goal: Goal) -> Trap | None:
    extra = numpy.is_extra(form.dtype) and f"raises TypeError on {form.dtype}"
    problem: object = None
    if form.holder != "array" and "uint" in form.kinds:
        return None
    match form.library, form.holder, goal.target.name:
        case "torch", "array", "numpy" if form.numeric:
            away = form.device != "cpu" and f"raises TypeError, since it is on {form.device}"
            problem = away or form.first_of(_REFUSED_BY_NUMPY) or extra
            return Trap("$x.numpy()", problem) if isinstance(problem, str) else None
        case "numpy", "array", "torch" if form.dtype and _holds(form.dtype):
            known = form if form.surely_missing else form.minus("missing")
            problem = extra or known.first_of(_REFUSED_BY_TORCH)
            return Trap("$torch.from_numpy($x)", problem) if isinstance(problem, str) else None
        case "torch", "stack", "torch" if form.regular and (form.size(1) or 0) > 1 == form.depth:
            return Trap("$torch.tensor($x)", "raises on a list of tensors")
        case "builtins", "list", "torch" if form.numeric and form.regular:
            if form.has("arrays") and form.ndim > 1:
                return Trap("$torch.tensor($x)", "warns, and reads the arrays an element at a time")
            if "float" in form.kinds and not form.has("missing", "arrays"):
                return Trap("$torch.tensor($x)", through=_default(form))
            if form.kinds == {"int"} and not form.has("missing", "arrays", "huge", "range"):
                return Trap("$torch.Tensor($x)", through=_default(form.copied(FLOAT32)))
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
    contents=lambda tensor, form: tensor.unbind() if form.holder == "objects" else tensor,
    trap=_trap,
    caveat=_caveat,
    joins={"stack": "$torch.stack($x)", "concat": "$torch.cat($x)"},
)
