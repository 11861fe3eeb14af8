"""CuPy's steps. This module does not import CuPy."""

from collections.abc import Iterator

from arraylens.core.dtype import DType
from arraylens.core.dtype.spellings import STANDARD
from arraylens.libraries.common.convert.shared_steps import borrowing, call, densifying
from arraylens.libraries.common.convert.state import ValueState
from arraylens.libraries.common.convert.steps import ConversionStep, Converter, Goal, KnownPitfall
from arraylens.libraries.numpy import convert as numpy


def _holds(dtype: DType) -> bool:
    return dtype.name in STANDARD


def _cast(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    order, keyword = numpy.order_keyword(state, goal)
    for dtype in goal.casts(state):
        if _holds(dtype) and not numpy.drops_imaginary(state, dtype):
            code = call("$x.astype", numpy.spell(dtype, "$cp"), order=keyword)
            yield ConversionStep(
                code, state.copied(dtype, order), goal.why_cast(state, dtype), True
            )


def _copy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    order, keyword = numpy.order_keyword(state, goal)
    why = goal.objections(state, "shared", "reversed", "odd-strides")
    if goal.device != "cpu" and (why or order):
        why = f"{why} Lays the elements out in {order} order.".strip() if order else why
        yield ConversionStep(
            call("$x.copy", order=keyword), state.copied(order=order or "C"), why, True
        )


def _to_numpy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if goal.target is not CONVERTER:
        fortran = goal.order == "Fortran"
        host = state.into("numpy").copied(order="Fortran" if fortran else "C").replace(device="cpu")
        yield ConversionStep(
            "$x.get(order='F')" if fortran else "$x.get()", host, "Copies it to the host.", True
        )


def _from_numpy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if goal.takes(state.minus("shared")) and not state.has("masked"):
        array = state.into("cupy").copied().replace(device="cuda")
        yield ConversionStep(
            "$cp.asarray($x)", array, "Copies it to the current CUDA device.", True
        )


def _from_dlpack(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if state.device.startswith("cuda") and not state.has("sharded"):
        yield from borrowing("$cp.from_dlpack($x)", state, goal)


def _densify(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if goal.target.name == "scipy":
        host = state.into("scipy", "sparse").copied().replace(device="cpu")
        yield ConversionStep("$x.get()", host, "Copies the stored entries to the host.", True)
    else:
        yield densifying("$x.toarray()", state.into("cupy").copied().replace(order=None))


def _stack(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if state.regular and state.dtype and state.depth == 1:
        array = state.copied(order="C").replace(holder="array")
        yield ConversionStep("$cp.stack($x)", array, "Joins the arrays on a new axis.", True)


def _pitfall(state: ValueState, goal: Goal) -> KnownPitfall | None:
    if state.library == "cupy" and state.holder == "array" and goal.target.name == "numpy":
        return KnownPitfall(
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
    pitfall=_pitfall,
    package="cupy-cuda12x",
    joins={"stack": "$cp.stack($x)", "concat": "$cp.concatenate($x)"},
)
