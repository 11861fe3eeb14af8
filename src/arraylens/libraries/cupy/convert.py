"""CuPy's steps. This module does not import CuPy."""

from collections.abc import Iterator

from arraylens.core.dtype import DType
from arraylens.core.dtype.spellings import STANDARD
from arraylens.libraries.common.convert.shared_steps import borrowing, call, densifying
from arraylens.libraries.common.convert.state import Form
from arraylens.libraries.common.convert.steps import Converter, Goal, Move, Trap
from arraylens.libraries.numpy import convert as numpy


def _holds(dtype: DType) -> bool:
    return dtype.name in STANDARD


def _cast(form: Form, goal: Goal) -> Iterator[Move]:
    order, keyword = numpy.order_keyword(form, goal)
    for dtype in goal.casts(form):
        if _holds(dtype) and not numpy.drops_imaginary(form, dtype):
            code = call("$x.astype", numpy.spell(dtype, "$cp"), order=keyword)
            yield Move(code, form.copied(dtype, order), goal.why_cast(form, dtype), True)


def _copy(form: Form, goal: Goal) -> Iterator[Move]:
    order, keyword = numpy.order_keyword(form, goal)
    why = goal.objections(form, "shared", "reversed", "odd-strides")
    if goal.device != "cpu" and (why or order):
        why = f"{why} Lays the elements out in {order} order.".strip() if order else why
        yield Move(call("$x.copy", order=keyword), form.copied(order=order or "C"), why, True)


def _to_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.target is not CONVERTER:
        fortran = goal.order == "Fortran"
        host = form.into("numpy").copied(order="Fortran" if fortran else "C").but(device="cpu")
        yield Move(
            "$x.get(order='F')" if fortran else "$x.get()", host, "Copies it to the host.", True
        )


def _from_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.takes(form.minus("shared")) and not form.has("masked"):
        array = form.into("cupy").copied().but(device="cuda")
        yield Move("$cp.asarray($x)", array, "Copies it to the current CUDA device.", True)


def _from_dlpack(form: Form, goal: Goal) -> Iterator[Move]:
    if form.device.startswith("cuda") and not form.has("sharded"):
        yield from borrowing("$cp.from_dlpack($x)", form, goal)


def _densify(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.target.name == "scipy":
        host = form.into("scipy", "sparse").copied().but(device="cpu")
        yield Move("$x.get()", host, "Copies the stored entries to the host.", True)
    else:
        yield densifying("$x.toarray()", form.into("cupy").copied().but(order=None))


def _stack(form: Form, goal: Goal) -> Iterator[Move]:
    if form.regular and form.dtype and form.depth == 1:
        array = form.copied(order="C").but(holder="array")
        yield Move("$cp.stack($x)", array, "Joins the arrays on a new axis.", True)


def _trap(form: Form, goal: Goal) -> Trap | None:
    if form.library == "cupy" and form.holder == "array" and goal.target.name == "numpy":
        return Trap(
            "$np.asarray($x)", "raises TypeError, since CuPy never copies to the host unasked"
        )
    return None


CONVERTER: Converter = Converter(
    "cupy",
    "CuPy",
    {"cp": "cupy"},
    _holds,
    {
        ("cupy", "array"): (numpy.real, _cast, _copy, _to_numpy, numpy.to_list),
        ("cupy", "sparse"): (_densify,),
        ("cupy", "stack"): (_stack,),
        ("numpy", "array"): (_from_numpy,),
        ("*", "array"): (_from_dlpack,),
    },
    holders=("array", "sparse"),
    synonyms=("cp",),
    refuses=("swapped", "missing"),
    devices=("cuda",),
    orders=("C", "Fortran"),
    dlpack=True,
    trap=_trap,
    package="cupy-cuda12x",
    joins={"stack": "$cp.stack($x)", "concat": "$cp.concatenate($x)"},
)
