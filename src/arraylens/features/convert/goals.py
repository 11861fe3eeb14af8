"""Reads what was asked for, and refuses what no library could give."""

import functools
import importlib.util
import re
import sys
from typing import NamedTuple

from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import OBJECT, DType, number
from arraylens.core.dtype.spellings import STANDARD
from arraylens.core.errors import InputError, did_you_mean
from arraylens.core.strides import order_of
from arraylens.core.text import clip
from arraylens.libraries.common import specs
from arraylens.libraries.common.convert.fallbacks import is_number
from arraylens.libraries.common.convert.state import CATEGORY, ValueState, plain, state_of
from arraylens.libraries.common.convert.steps import REFUSALS, Converter, Goal
from arraylens.libraries.registry import parts

_NUMBERS = (*STANDARD, "bfloat16", "float8_e4m3fn", "float8_e5m2")
_ORDERS = {"c": "C", "f": "Fortran", "fortran": "Fortran", "channels_last": "channels_last"}
_DEVICE = re.compile(r"([a-z]+)(?::\d{1,3})?")


class Request(NamedTuple):
    """A request for conversions. None leaves a thing as it is, or as `like` has it.

    Unless it `encodes`, text and times get no codes in their place.
    """

    to: str | None = None
    dtype: object = None
    device: str | None = None
    order: str | None = None
    like: Descriptor | None = None
    encodes: bool = True


@functools.cache
def libraries() -> dict[str, Converter]:
    """The libraries that conversions know, by package."""
    return parts(lambda library: library.converter, unimported=True)


def targets() -> list[Converter]:
    """The libraries that a value can be converted to."""
    return [library for library in libraries().values() if library.is_target]


def is_installed(package: str) -> bool:
    """Whether a package could be imported. This does not import it."""
    return sys.modules.get(package) is not None or importlib.util.find_spec(package) is not None


def require(library: Converter) -> None:
    """Refuse a library that is not installed, since no code for it could run."""
    if not is_installed(library.name):
        command = f"pip install {library.package or library.name}"
        raise InputError(f"{library.title} is not installed. Get it with: {command}")


def library_named(word: str) -> Converter:
    """The library that one of its names stands for."""
    names = {
        n: converter
        for converter in libraries().values()
        for n in (converter.name, *converter.synonyms)
    }
    if word.lower() not in names:
        nearest = did_you_mean(word.lower(), names)
        raise InputError(f"There is no target {clip(word)!r}.{nearest} {_choices()}")
    return names[word.lower()]


def _choices() -> str:
    return f"The targets are {', '.join(sorted(library.word for library in targets()))}."


def library_of(descriptor: Descriptor) -> Converter:
    """The library whose steps a value starts from."""
    library = libraries().get(descriptor.library or "")
    data = descriptor.kind in ("array", "series", "index", "frame", "sequence")
    if descriptor.kind == "model":
        raise InputError("A model converts in place, with its own .to(device, dtype).")
    if data and not library:
        raise InputError(
            f"No conversion starts from a {descriptor.type_name}. Make it NumPy's first."
        )
    if not library or not (data or (descriptor.kind == "scalar" and descriptor.length is None)):
        raise InputError(
            f"This {descriptor.type_name} is not an array, a frame or a list to convert."
        )
    return library


def dtypes_of(target: Converter) -> list[DType]:
    """The usual dtypes in which a conversion to a library can end."""
    dtypes = () if target.is_python else (*map(number, _NUMBERS), OBJECT, CATEGORY)
    return list(filter(target.holds, dtypes))


def start(descriptor: Descriptor, request: Request) -> tuple[ValueState, Goal]:
    """The state of a described value, and the goal of its routes."""
    source, state, like = library_of(descriptor), state_of(descriptor), request.like
    target = source if like is None else library_of(like)
    target = target if request.to is None else library_named(request.to)
    if target is not source and not target.is_target:
        raise InputError(f"No conversion ends in {target.title}. {_choices()}")
    dtype, device = request.dtype, request.device
    if like and dtype is None and not target.is_python:
        dtype = like.dtype if like.dtype and is_number(like.dtype) else None
    if like and device is None and _kind(like.device or "") in target.devices:
        device = like.device
    wanted = None if dtype is None else _dtype(dtype, target)
    order = None if request.order is None else _order(request.order, target, state)
    refuses = {trait: REFUSALS[trait].format(target.title) for trait in target.refuses}
    if wanted:
        refuses.setdefault("swapped", f"Casts to {wanted} in this machine's byte order.")
    if order and _lies_in(descriptor, order):
        state = state.replace(order=order)
    place = _device(device, target, state)
    return state, Goal(descriptor, source, target, wanted, place, order, refuses, request.encodes)


def _dtype(spec: object, target: Converter) -> DType:
    if target.is_python:
        raise InputError("A list has no dtype. Leave the dtype out, or name another target.")
    try:
        dtype = specs.dtype(spec)
    except InputError as error:
        raise InputError(f"{error} {_offer(target)}") from None
    dtype = CATEGORY if dtype.kind == "categorical" else dtype
    bare = plain(dtype)
    if dtype.byteorder or not (
        target.holds(bare) and (is_number(bare) or bare in dtypes_of(target))
    ):
        raise InputError(f"No conversion ends in {dtype}. {target.lacking or _offer(target)}")
    return bare


def _offer(target: Converter) -> str:
    return f"The dtypes for {target.title} are {', '.join(d.name for d in dtypes_of(target))}."


def _kind(device: str) -> str:
    return device.partition(":")[0]


def _device(device: str | None, target: Converter, state: ValueState) -> str:
    if device is None:
        stays = state.library == target.name or state.device != "cpu"
        return (
            state.device if stays and _kind(state.device) in target.devices else target.devices[0]
        )
    device = re.sub("^gpu", "cuda", device.lower())
    if not _DEVICE.fullmatch(device) or _kind(device) not in target.devices:
        choices = ", ".join(name for name in target.devices if name != "default")
        raise InputError(f"{target.title} has no device {clip(device)!r}. It has {choices}.")
    return "cpu" if _kind(device) == "cpu" else device


def _order(word: str, target: Converter, state: ValueState) -> str:
    order = _ORDERS.get(word.lower().replace(" ", "_"))
    if order not in target.orders:
        choices = f"It has {', '.join(target.orders)}." if target.orders else "It has just one."
        raise InputError(f"{target.title} has no memory order {clip(word)!r}. {choices}")
    if order == "channels_last" and state.ndim not in (4, 5):
        raise InputError("Channels last needs 4 or 5 axes.")
    return order


def _lies_in(descriptor: Descriptor, order: str) -> bool:
    """A layout with axes of length 1 may be in several orders at once."""
    shape, strides = descriptor.lengths, descriptor.strides
    if shape is None or strides is None or not descriptor.dtype:
        return False
    axes = list(range(len(shape)))
    axes = {"C": axes, "Fortran": axes[::-1]}.get(order) or [*axes[:1], *axes[2:], *axes[1:2]]
    moved = tuple(shape[axis] for axis in axes), tuple(strides[axis] for axis in axes)
    return order_of(*moved, descriptor.dtype.itemsize or 0) == "C"
