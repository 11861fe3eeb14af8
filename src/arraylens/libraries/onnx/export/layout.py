"""Casts, indexing and rearrangements in a graph. The result's shape is known, and says the most."""

import math
from collections.abc import Callable
from typing import Any

from arraylens.libraries.onnx.export.graph import UnsupportedError, working
from arraylens.libraries.onnx.export.translation import Translation, dtype_of, literal_of, shape_of

_SAME_VALUES = """array as_tensor asanyarray asarray ascontiguousarray asfortranarray astype
    bfloat16 bool byte char clone contiguous copy cpu cuda data detach double float from_numpy half
    int long numpy real short tensor to type type_as
    atleast_1d atleast_2d atleast_3d expand_dims flatten ravel reshape reshape_as squeeze unflatten
    unsqueeze view view_as"""
_FILLS = {"zeros": 0, "ones": 1, "full": None}
_SHAPES = ("shape", "newshape", "size", "axis", "dim", "start_dim", "end_dim", "other")
_BEFORE_ALL = -(2**63)


def _same_values(step: Translation) -> str:
    """The elements stay in row-major order, in the result's dtype and shape."""
    array = step.take()
    reshapes = step.name in ("reshape", "ravel", "flatten")
    orders = [a.literal for a in step.step.arguments if a.literal in ("'F'", "'A'", "'K'")]
    if reshapes and orders:
        raise UnsupportedError(f"{step.name} in the order {orders[0]}")
    if step.name == "view" and dtype_of(array) != step.dtype:
        raise UnsupportedError("view as another dtype")
    step.skip(*_SHAPES, "order")
    value = step.operand(array, step.dtype)
    return value if shape_of(array) == step.shape else step.graph.reshape(value, step.shape)


def _fill(step: Translation) -> str:
    step.take("shape", "size")
    fill = _FILLS[step.name.removesuffix("_like")]
    value = (
        step.graph.constant(fill)
        if fill is not None
        else step.operand(step.take("fill_value"), step.dtype)
    )
    step.skip("order")
    return _expanded(step, value)


def _broadcast(step: Translation) -> str:
    value = step.operand(step.take())
    step.skip(*_SHAPES)
    return _expanded(step, value)


def _expanded(step: Translation, value: str) -> str:
    graph = step.graph
    return graph.node("Expand", graph.cast(value, working(step.dtype)), graph.constant(step.shape))


def _axes(value: Any, ndim: int) -> list[int]:
    return [axis % max(ndim, 1) for axis in (value if isinstance(value, list) else [value])]


def _transpose(step: Translation) -> str:
    value, name, ndim = step.operand(step.take()), step.name, len(step.shape)
    order = list(range(ndim))
    if name in ("moveaxis", "movedim"):
        moved, places = (_axes(step.setting(key), ndim) for key in ("source", "destination"))
        order = [axis for axis in order if axis not in moved]
        for place, axis in sorted(zip(places, moved, strict=True)):
            order.insert(place, axis)
    elif name in ("mT", "matrix_transpose"):
        order[-2:] = order[:-3:-1]
    elif name in ("swapaxes", "swapdims") or (name, step.library) == ("transpose", "torch"):
        a, b = _axes([step.setting("axis1", "dim0"), step.setting("axis2", "dim1")], ndim)
        order = [{a: b, b: a}.get(axis, axis) for axis in order]
    else:
        given = [step.setting("axes", "dims"), *map(literal_of, step.rest())]
        order = order[::-1] if given == [None] else _axes(given if given[1:] else given[0], ndim)
    return step.graph.node("Transpose", value, perm=order) if ndim > 1 else value


def _sliced(step: Translation, value: str, chosen: dict[int, range]) -> str:
    """Slice a value to the chosen positions along some of its axes."""
    if not chosen:
        return value
    ranges = [each or range(0) for each in chosen.values()]
    stops = [each.stop if each.stop >= 0 else _BEFORE_ALL for each in ranges]
    parts = ([each.start for each in ranges], stops, list(chosen), [each.step for each in ranges])
    return step.graph.node("Slice", value, *map(step.graph.constant, parts))


def _flip(step: Translation) -> str:
    array, shape = step.take(), step.shape
    given = {"flipud": 0, "fliplr": 1}.get(step.name, step.setting("axis", "dims"))
    axes = range(len(shape)) if given is None or not shape else _axes(given, len(shape))
    return _sliced(step, step.operand(array), {axis: range(shape[axis])[::-1] for axis in axes})


def _index(step: Translation) -> str:
    array, *parts = step.rest()
    value, shape, graph = step.operand(array), shape_of(array), step.graph
    if 0 in step.shape:  # torch does not look at the positions then, and Gather does
        nothing = _sliced(step, graph.reshape(value, [math.prod(shape)]), {0: range(0)})
        return graph.reshape(nothing, step.shape)
    arrays = [
        part for part in parts if part.descriptor and (part.descriptor.shape or not part.literal)
    ]
    keys = [part if part in arrays else literal_of(part) for part in parts]
    spare = len(shape) - sum(key is not None and key is not Ellipsis for key in keys)
    axes, axis = [], 0
    for key in keys:
        axes.append(axis)
        axis += spare if key is Ellipsis else key is not None
    chosen = {}
    for axis, key in zip(axes, keys, strict=True):
        if isinstance(key, slice) and key != slice(None):
            chosen[axis] = range(shape[axis])[key]
        elif isinstance(key, int):
            chosen[axis] = range(key % shape[axis], key % shape[axis] + 1)
    value = _sliced(step, value, chosen)
    if arrays:
        # Beside an integer, NumPy may move the axes of an index array to the front.
        mixed = step.library == "numpy" and any(isinstance(key, int) for key in keys)
        if mixed or sum(key in arrays for key in keys) > 1 or dtype_of(arrays[0]) == "bool":
            raise UnsupportedError("an index with a mask, or with an array beside other positions")
        positions = step.operand(arrays[0], "int64")
        value = graph.node("Gather", value, positions, axis=axes[keys.index(arrays[0])])
    return graph.reshape(value, step.shape)


def _join(step: Translation) -> str:
    listed, ndim, graph = step.take(), len(step.shape), step.graph
    if listed is None or not listed.items:
        raise UnsupportedError(f"{step.name} of anything but arrays")
    fixed = {"vstack": 0, "hstack": int(ndim > 1), "column_stack": 1}
    given = step.take("axis", "dim")
    axis = literal_of(given) if given else fixed.get(step.name, 0)  # None flattens the arrays
    values = []
    for part in listed.items:
        value, shape = step.operand(part, step.dtype), list(shape_of(part))
        if axis is None or len(shape) != ndim:
            shape = list(step.shape)
            adds = step.name != "concatenate" and ndim > 1
            shape[axis or 0] = 1 if adds else math.prod(shape_of(part))
            value = graph.reshape(value, shape)
        values.append(value)
    return graph.node("Concat", *values, axis=axis or 0)


def _triangle(step: Translation) -> str:
    value = step.graph.cast(step.operand(step.take()), working(step.dtype))
    offset = step.graph.constant(step.setting("k", "diagonal", default=0))
    return step.graph.node("Trilu", _expanded(step, value), offset, upper=int(step.name == "triu"))


def _tile(step: Translation) -> str:
    array, graph = step.take(), step.graph
    if (step.name, step.library) == ("repeat", "numpy"):
        raise UnsupportedError("NumPy's repeat")
    step.skip()
    shape = (1,) * (len(step.shape) - len(shape_of(array))) + shape_of(array)
    value = graph.reshape(graph.cast(step.operand(array), working(step.dtype)), shape)
    counts = [new // (old or 1) for new, old in zip(step.shape, shape, strict=True)]
    return graph.node("Tile", value, graph.constant(counts)) if counts else value


_NAMES: dict[Callable[[Translation], str], str] = {
    _same_values: _SAME_VALUES,
    _fill: "zeros ones full zeros_like ones_like full_like",
    _broadcast: "broadcast_to expand expand_as",
    _transpose: """T mT t transpose permute permute_dims swapaxes swapdims moveaxis movedim
        matrix_transpose""",
    _flip: "flip flipud fliplr",
    _index: "index",
    _join: "concatenate stack vstack hstack column_stack",
    _triangle: "tril triu",
    _tile: "tile repeat",
}
TRANSLATORS = {name: translate for translate, names in _NAMES.items() for name in names.split()}
