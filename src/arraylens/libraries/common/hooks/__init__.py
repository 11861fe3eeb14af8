"""The ways in which a class that no library package knows can opt in to being described.

The automatic pass follows `register` and `__descriptor__`. An array protocol runs the class's own
code, which may decode an image, compute a lazy array or move data to a GPU. So it waits for a
request, unless that code is known to be harmless.
"""

import contextlib
import contextvars
import ctypes
import dataclasses
import functools
import operator
import sys
import types
import weakref
from collections.abc import Callable, Iterator
from typing import Any, Literal

from msgspec.structs import replace

from arraylens.core.allocation import Allocation
from arraylens.core.descriptor import Descriptor
from arraylens.core.document import Fact
from arraylens.core.errors import InputError
from arraylens.libraries import registry
from arraylens.libraries.builtins import buffers, objects
from arraylens.libraries.common import sample_members
from arraylens.libraries.common.adapter import Adapter
from arraylens.libraries.common.hooks import declared, plugins, protocols
from arraylens.libraries.common.introspect import (
    MISSING,
    class_attribute,
    instance_dict,
    is_a,
    mro_of,
    package_of,
    type_name,
)

Hook = Callable[[Any], object]
"""Gives a Descriptor, a dict of its fields, or another value to describe in this one's place."""

MAX_DELEGATIONS = 8
"""The hooks in a row that may each give a value that has a hook of its own."""

_OPAQUE = objects.adapter_for(object)
_CUDA = "__cuda_array_interface__"
_BUFFER = "buffer"
_HINT = Fact("hint", "To see its dtype and shape, define __descriptor__ or use arraylens.register.")

# numba's property only reads fields. cuDF's, in contrast, brings spilled data back to the GPU.
_HARMLESS_CUDA = frozenset(("numba",))
# MLX's export computes the array. A C class that names no module passes for one of `builtins`.
_HARMLESS_BUFFERS = sys.stdlib_module_names - {"builtins"}

_Way = Hook | Literal["__cuda_array_interface__"] | None

# Keyed by id, as the registry is.
_registered: dict[int, _Way] = {}
_skipped = contextvars.ContextVar[set[str] | None]("skipped", default=None)

_slot_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_int)(
    ("PyType_GetSlot", ctypes.pythonapi)
)
_GET_BUFFER = 1


def register(cls: type, describe: _Way) -> None:
    """Teach arraylens a class and its subclasses. `None` turns off the hooks that it defines.

    `describe(value)` gives a dict of a Descriptor's fields, such as `dtype`, `shape` and `device`,
    or a Descriptor, or an array to describe in the value's place. It runs after every cell while
    a panel is open, so it should read metadata only. In its place, `"__cuda_array_interface__"`
    says that this property is harmless, and may be read as often.
    """
    if not is_a(cls, type):
        raise InputError(f"register takes a class first, and this is a {type_name(cls)}.")
    if cls is object:
        raise InputError("A hook for object would run on every value. Register a narrower class.")
    if not (
        describe is None or callable(describe) or (type(describe) is str and describe == _CUDA)
    ):
        raise InputError(f"register takes a function second, and this is a {type_name(describe)}.")
    _registered[id(cls)] = describe
    weakref.finalize(cls, _registered.pop, id(cls), None).atexit = False
    registry.forget()


@contextlib.contextmanager
def protocols_skipped() -> Iterator[set[str]]:
    """Within this, even a request calls no protocol that waits for one. Gives those passed over."""
    token = _skipped.set(names := set[str]())
    try:
        yield names
    finally:
        _skipped.reset(token)


def adapter_for(cls: type, known_base: type, known: Adapter) -> Adapter:
    """The adapter for `cls`, given its nearest base that a library package knows."""
    if failure := plugins.load_for(cls):
        return Adapter(None, functools.partial(_fail, failure), id)
    plain = objects.adapter_for(cls) if known_base is object else known
    exporter = _buffer_exporter(cls)
    for base in mro_of(cls):
        if id(base) in _registered:
            hook = _registered[id(base)]
            if isinstance(hook, str):
                return _cuda_adapter(_cuda_interface, plain)
            if hook is memoryview and exporter is not None:
                return buffers.BUFFER
            return _Asked(hook, "The registered hook").adapter(plain) if hook else plain
        if base is known_base:
            break
    if class_attribute(cls, "__descriptor__") is not MISSING:
        return _Asked(operator.methodcaller("__descriptor__"), "__descriptor__").adapter(plain)
    if known_base is not object:
        return known
    if cls is Descriptor:  # in a listing it is an object, or it would pass for the array itself
        return dataclasses.replace(plain, describe=functools.partial(_pass_through, plain))
    interface = class_attribute(cls, _CUDA)
    if interface is not MISSING and package_of(cls) in _HARMLESS_CUDA:
        return _cuda_adapter(_cuda_interface, plain)
    if type(interface) is dict or type(interface) is types.MemberDescriptorType:
        return _cuda_adapter(_stored_interface, plain)
    if exporter is not None and package_of(exporter) in _HARMLESS_BUFFERS:
        return buffers.BUFFER
    # An instance may still carry a protocol among its own attributes.
    return dataclasses.replace(
        plain,
        describe=_by_protocol(plain, _stored_interface),
        fingerprint=plain.fingerprint and _unknown_fingerprint,
        on_request=None if exporter is None else buffers.BUFFER,
    )


def without_hooks(cls: type, known_base: type, known: Adapter) -> Adapter:
    """The adapter that `cls` would have if it had not opted in."""
    plain = objects.adapter_for(cls) if known_base is object else known
    # A container is walked through its class's adapter, which a hook has taken the place of.
    return _OPAQUE if plain.members and not registry.adapter_for(cls).members else plain


def _buffer_exporter(cls: type) -> type | None:
    """The base whose C code exports the buffer of a class, if there is one."""
    slot = _buffer_slot(cls)
    if not slot or type(class_attribute(cls, "__buffer__")) is types.FunctionType:
        return None
    return next(base for base in reversed(mro_of(cls)) if _buffer_slot(base) == slot)


def _buffer_slot(cls: type) -> object:
    return _slot_of(ctypes.py_object(cls), _GET_BUFFER)


def _fail(message: str, value: object, thorough: bool) -> Descriptor:
    raise InputError(message)


def _pass_through(plain: Adapter, value: Descriptor, thorough: bool) -> Descriptor:
    return value if thorough else plain.describe(value, thorough)


def _as_own(value: object, descriptor: Descriptor) -> Descriptor:
    """A description under the name of the value for which it was given."""
    library = _OPAQUE.describe(value, False).library
    return replace(descriptor, type_name=type_name(value), library=library)


class _Asked:
    """Describes a value by what a hook gives for it."""

    def __init__(self, hook: Hook, source: str) -> None:
        self.hook, self.source = hook, source
        self._measuring: set[int] = set()

    def adapter(self, plain: Adapter) -> Adapter:
        """The adapter, which still opens a value as the `plain` one does."""
        return Adapter(None, self, self._fingerprint, self._allocations, tree=plain.tree)

    def __call__(self, value: object, thorough: bool) -> Descriptor:
        answer = self._answer(value)
        try:
            return _as_own(value, _described(answer, thorough))
        except InputError as error:
            raise declared.blaming(value, self.source, error) from None

    def _answer(self, value: object) -> object:
        """The hook's answer, followed through any values that have hooks of their own."""
        answer = self.hook(value)
        for _ in range(MAX_DELEGATIONS):
            following = registry.adapter_for(type(answer)).describe
            if not isinstance(following, _Asked):
                return answer
            answer = following.hook(answer)
        raise declared.blaming(value, self.source, InputError("Hooks hand it round in a circle."))

    def _fingerprint(self, value: object) -> object:
        answer = self._answer(value)
        if _is_fields(answer):
            return _described(answer, False)
        return sample_members.fingerprint(answer, registry.adapter_for(type(answer)))

    def _allocations(self, value: object) -> list[Allocation]:
        # An answer such as np.asarray(value) has the value as its owner, and asks it in turn.
        if id(value) in self._measuring or _is_fields(answer := self._answer(value)):
            return []
        self._measuring.add(id(value))
        try:
            return sample_members.allocations(answer, registry.adapter_for(type(answer)))
        finally:
            self._measuring.discard(id(value))


def _is_fields(answer: object) -> bool:
    return type(answer) is Descriptor or type(answer) is dict


def _described(answer: Any, thorough: bool) -> Descriptor:
    if type(answer) is Descriptor:
        return declared.checked(answer)
    if type(answer) is dict:
        return declared.from_fields(answer)
    descriptor = registry.adapter_for(type(answer)).describe(answer, thorough)
    text = descriptor.kind == "scalar" and descriptor.length is not None
    if text or not descriptor.is_data or descriptor.kind in ("none", "object"):
        raise InputError(f"It is a {type_name(answer)}, and not a Descriptor, a dict or an array.")
    return descriptor


def _offers(value: object, name: str) -> bool:
    """Whether the class or the instance has a protocol. `__getattr__` is not asked."""
    if name == _BUFFER:
        return _buffer_exporter(type(value)) is not None
    return class_attribute(type(value), name) is not MISSING or name in instance_dict(value)


def _unknown_fingerprint(value: object) -> object:
    return _from_cuda(_stored_interface(value), False) if _CUDA in instance_dict(value) else None


def _cuda_interface(value: object) -> Any:
    try:
        return object.__getattribute__(value, _CUDA)
    except (AttributeError, TypeError):  # how a wrapper says that its data is on the host
        return MISSING


def _stored_interface(value: object) -> Any:
    """A value's CUDA interface if it is stored as plain data, which can be read with no call."""
    on_class = class_attribute(type(value), _CUDA)
    in_slot = type(on_class) is types.MemberDescriptorType
    interface = _cuda_interface(value) if in_slot else instance_dict(value).get(_CUDA, on_class)
    if type(interface) is not dict:
        return MISSING
    plain = all(_is_plain(item) for key, item in interface.items() if key != "mask")
    return interface if plain else MISSING


def _is_plain(item: Any) -> bool:
    if type(item) is tuple or type(item) is list:
        return all(map(_is_plain, item))
    return package_of(type(item)) in ("builtins", "numpy")


def _from_cuda(interface: Any, thorough: bool) -> Descriptor | None:
    return None if interface is MISSING else protocols.from_interface(interface, "cuda", thorough)


def _cuda_adapter(interface_of: Callable[[object], Any], plain: Adapter) -> Adapter:
    """The adapter for a class whose CUDA interface may be read unasked, by `interface_of`."""

    def allocations(interface: Any) -> list[Allocation]:
        return [] if interface is MISSING else protocols.cuda_allocations(interface)

    def fingerprint(value: object) -> object:
        interface = interface_of(value)
        return _from_cuda(interface, False), allocations(interface)

    describe = _by_protocol(_OPAQUE, interface_of)
    return Adapter(
        None, describe, fingerprint, lambda v: allocations(interface_of(v)), tree=plain.tree
    )


def _from_attribute(value: object, thorough: bool) -> Descriptor | None:
    """The name is a common one, so only a descriptor, ours or DaCe's, counts as an answer."""
    answer = object.__getattribute__(value, "descriptor")
    from_dace = package_of(type(answer)) == "dace"
    return _described(answer, thorough) if type(answer) is Descriptor or from_dace else None


def _from_host(value: object, thorough: bool) -> Descriptor | None:
    interface = object.__getattribute__(value, "__array_interface__")
    return protocols.from_interface(interface, "cpu", thorough)


_ON_REQUEST: dict[str, Callable[[Any, bool], Descriptor | None]] = {
    _CUDA: lambda value, thorough: _from_cuda(_cuda_interface(value), thorough),
    _BUFFER: buffers.BUFFER.describe,
    "descriptor": _from_attribute,
    "__array_interface__": _from_host,
    "__dlpack__": lambda value, _: protocols.from_dlpack(value),
}


def _requested(value: object) -> list[str]:
    """The protocols that a request tries on a value."""
    names = [name for name in _ON_REQUEST if _offers(value, name)]
    if (skipped := _skipped.get()) is None:
        return names
    skipped.update(names)
    return []


def _by_protocol(
    plain: Adapter, interface_of: Callable[[object], Any]
) -> Callable[[Any, bool], Descriptor]:
    """Describes by the CUDA interface that `interface_of` gives, and on request by any protocol."""

    def describe(value: object, thorough: bool) -> Descriptor:
        try:
            if descriptor := _from_cuda(interface_of(value), thorough):
                return _as_own(value, descriptor)
        except InputError as error:
            raise declared.blaming(value, _CUDA, error) from None
        refusals: tuple[Fact, ...] = ()
        for name in _requested(value) if thorough else ():
            try:
                if descriptor := _ON_REQUEST[name](value, thorough):
                    return descriptor if name == _BUFFER else _as_own(value, descriptor)
            except InputError as error:
                raise declared.blaming(value, name, error) from None
            except Exception as error:
                # The class did not ask to be described, so its refusal is no error.
                refusals += (Fact(name, f"raises {type_name(error)}"),)
        descriptor = plain.describe(value, thorough)
        known = (
            descriptor.library in sys.stdlib_module_names
            or descriptor.library in registry.LIBRARIES
        )
        if thorough and descriptor.kind == "object" and not known:
            refusals += (_HINT,)
        return replace(descriptor, facts=descriptor.facts + refusals) if refusals else descriptor

    return describe
