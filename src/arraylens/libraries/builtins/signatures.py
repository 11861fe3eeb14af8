"""Finds the Python function behind a callable, and reads its signature."""

import functools
import inspect
import sys
import types
from typing import Any, NamedTuple

from arraylens.core.signature import Annotation, Signature
from arraylens.libraries.builtins.annotations import AnnotationReader
from arraylens.libraries.common.introspect import MISSING, class_attribute, instance_dict, is_a

MAX_WRAPPERS = 20

_STARS: dict[int, str] = {
    inspect.Parameter.VAR_POSITIONAL: "*",
    inspect.Parameter.VAR_KEYWORD: "**",
}

# These copy the signature of a function, and then take or give other shapes than it does.
_TRANSFORMS = ("jax._src", "torch._functorch")


class Function(NamedTuple):
    """A function, and the arguments that a method or a partial has already given it."""

    parameters: inspect.Signature
    scope: dict[str, Any]
    arguments: tuple[object, ...]
    keywords: dict[str, object]

    def annotation(self, name: str | None) -> Annotation:
        """The annotation of a parameter, or with None, of the result."""
        found = self.parameters
        written = found.return_annotation if name is None else found.parameters[name].annotation
        return AnnotationReader(self.scope).read(written)

    def signature(self) -> Signature:
        """The parameters that are left to pass, and the results."""
        given, inputs, optional = len(self.arguments), {}, set()
        for at, (name, parameter) in enumerate(self.parameters.parameters.items()):
            if at >= given or parameter.kind > parameter.POSITIONAL_OR_KEYWORD:
                inputs[_STARS.get(parameter.kind, "") + name] = self.annotation(name)
            if parameter.default is not parameter.empty or name in self.keywords:
                optional.add(name)
        match result := self.annotation(None):
            case [hint] if hint.cls is tuple and hint.members and not hint.repeats:
                outputs = {str(at): member for at, member in enumerate(hint.members)}
            case _:
                outputs = {"": result}
        return Signature(inputs, outputs, frozenset(optional))


def function_of(value: Any, method: str | None = None) -> Function | None:
    """The Python function that calling a value, or its method, would run; None if there is none."""
    arguments: tuple[object, ...] = ()
    keywords: dict[str, object] = {}
    if method:
        value, arguments = _bound(value, method)
    for _ in range(MAX_WRAPPERS):
        plain = type(value) is types.FunctionType
        if plain and str(value.__globals__.get("__name__")).startswith(_TRANSFORMS):
            return None
        if type(value) is types.MethodType:
            value, arguments = value.__func__, (value.__self__, *arguments)
        elif type(value) is functools.partial:
            keywords = value.keywords | keywords
            value, arguments = value.func, (*value.args, *arguments)
        elif "__wrapped__" in instance_dict(value):
            value = instance_dict(value)["__wrapped__"]
        elif plain:
            waits = value.__code__.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
            if waits or "__signature__" in vars(value):
                return None
            return Function(_parameters(value), value.__globals__, arguments, keywords)
        elif is_a(value, type) or not callable(value):
            return None
        else:
            value, own = _bound(value, "__call__")
            arguments = own + arguments
    return None


def _bound(owner: object, method: str) -> tuple[object, tuple[object, ...]]:
    found = class_attribute(type(owner), method)
    if type(found) is staticmethod:
        return found.__func__, ()
    if type(found) is classmethod:
        return found.__func__, (type(owner),)
    return (found, (owner,)) if type(found) is types.FunctionType else (MISSING, ())


def _parameters(function: types.FunctionType) -> inspect.Signature:
    if sys.version_info >= (3, 14) and type(function.__annotate__) is types.FunctionType:
        from annotationlib import Format, call_annotate_function

        # Its annotations are lazy, and even asking for their text evaluates them if it can.
        texts = call_annotate_function(_cut_off(function.__annotate__), Format.STRING)
        function = _cut_off(function)
        function.__annotations__ = texts
    return inspect.signature(function)


def _cut_off(function: types.FunctionType) -> types.FunctionType:
    """A copy in which no name has a value."""
    cells = tuple(types.CellType() for _ in function.__closure__ or ())
    copy = types.FunctionType(
        function.__code__, {"__builtins__": {}}, None, function.__defaults__, cells
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy
