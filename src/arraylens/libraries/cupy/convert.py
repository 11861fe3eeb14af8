"""CuPy's steps. This module does not import CuPy."""

from collections.abc import Iterator

from arraylens.libraries.common.forms import Form
from arraylens.libraries.common.moves import Goal, Library, Move, Trap, call
from arraylens.libraries.numpy import convert as numpy
from arraylens.model.dtype import DType
from arraylens.model.spellings import STANDARD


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
    if goal.target is not LIBRARY:
        fortran = goal.order == "Fortran"
        host = form.into("numpy").copied(order="Fortran" if fortran else "C")._replace(device="cpu")
        yield Move(
            "$x.get(order='F')" if fortran else "$x.get()", host, "Copies it to the host.", True
        )


def _from_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.takes(form.minus("shared")) and not form.has("masked"):
        array = form.into("cupy").copied()._replace(device="cuda")
        yield Move("$cp.asarray($x)", array, "Copies it to the current CUDA device.", True)


def _from_dlpack(form: Form, goal: Goal) -> Iterator[Move]:
    on_device = form.device.startswith("cuda") and goal.source.dlpack and form.library != "cupy"
    if (
        on_device
        and goal.takes(form.minus("shared"))
        and not form.has("grad", "conj", "neg", "sharded")
    ):
        array = form.into("cupy", "array", *["borrowed"] * (not goal.source.mutable))
        yield Move(
            "$cp.from_dlpack($x)", array, "Takes over the buffer where it is, through DLPack."
        )


def _densify(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.target.name == "scipy":
        host = form.into("scipy", "sparse").copied()._replace(device="cpu")
        yield Move("$x.get()", host, "Copies the stored entries to the host.", True)
    else:
        dense = form.into("cupy").copied()._replace(order=None)
        yield Move("$x.toarray()", dense, "Writes out the zeros too.", True)


def _stack(form: Form, goal: Goal) -> Iterator[Move]:
    if form.regular and form.dtype and form.depth == 1:
        array = form.copied(order="C")._replace(holder="array")
        yield Move("$cp.stack($x)", array, "Joins the arrays on a new axis.", True)


def _trap(form: Form, goal: Goal) -> Trap | None:
    if form.library == "cupy" and form.holder == "array" and goal.target.name == "numpy":
        return Trap(
            "$np.asarray($x)", "raises TypeError, since CuPy never copies to the host unasked"
        )
    return None


LIBRARY = Library(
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
    refuses={
        "swapped": "CuPy needs this machine's byte order.",
        "missing": "A CuPy array cannot mark missing values.",
    },
    devices=("cuda",),
    orders=("C", "Fortran"),
    dlpack=True,
    trap=_trap,
    package="cupy-cuda12x",
)
