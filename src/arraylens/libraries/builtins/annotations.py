"""Reads annotations, as objects or as text, without evaluating any."""

import ast
import builtins
import collections.abc
import inspect
import types
import typing
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from arraylens.core.signature import Annotation, Hint, text_of
from arraylens.core.text import clip
from arraylens.libraries.common.introspect import (
    class_name,
    instance_dict,
    is_a,
    package_of,
    type_name,
)
from arraylens.libraries.registry import parts

MAX_TEXT = 2000
MAX_PARTS = 100
"""The parts of one annotation that are read, which also ends an alias that refers to itself."""

_UNIONS = (typing.Union, types.UnionType)
_CONTAINERS = (list, tuple, dict, collections.abc.Sequence, collections.abc.Mapping)


ReadAnnotation = Callable[[Any, tuple[Any, ...], "AnnotationReader"], list[Hint] | None]
"""Gives the hints for `origin[arguments]`, or None if that is not one of its library's types."""


class _Subscripted(NamedTuple):
    origin: object
    arguments: tuple[object, ...]


class _Unresolved(NamedTuple):
    text: str


class AnnotationReader:
    """Reads one annotation, looking up the names in its text in `scope`."""

    def __init__(self, scope: Mapping[str, object]) -> None:
        self._scope, self._left = scope, MAX_PARTS
        self._libraries = parts(lambda library: library.read_annotation).values()

    def read(self, annotation: object) -> Annotation:
        """The alternatives that an annotation allows."""
        self._left -= 1
        if annotation is inspect.Signature.empty:
            return ()
        if self._left < 0:
            return (Hint("unread", "…"),)
        if type(annotation) is typing.ForwardRef:
            return self.read(annotation.__forward_arg__)
        if type(annotation) is str:
            return self.read(self._parsed(annotation))
        origin, arguments = self.split(annotation)
        for read in self._libraries:
            if hints := read(origin, arguments, self):
                return tuple(hints)
        plain, _ = self.split(origin)  # in text, an alias such as List is still there
        return self._standard(origin if plain is None else plain, arguments)

    def split(self, annotation: Any) -> tuple[Any, tuple[Any, ...]]:
        """`A[B, C]` as `A` and `(B, C)`."""
        if type(annotation) is _Subscripted:
            return annotation
        is_alias = package_of(type(annotation)) in ("typing", "types")
        if is_alias and (origin := typing.get_origin(annotation)) is not None:
            return origin, typing.get_args(annotation)
        return annotation, ()

    def _standard(self, origin: Any, arguments: tuple[Any, ...]) -> Annotation:
        if origin is typing.Optional:
            origin, arguments = typing.Union, (*arguments, None)
        if any(origin is union for union in _UNIONS):
            return tuple(hint for argument in arguments for hint in self.read(argument))
        if origin is typing.Annotated and arguments:
            return self.read(arguments[0])
        if origin is None or origin is types.NoneType:
            return (Hint("instance", "None", types.NoneType),)
        if type(origin) is _Unresolved:
            return (Hint("unread", origin.text),)
        if not is_a(origin, type):
            if package_of(type(origin)) != "typing":
                return (Hint("unread", "…"),)
            is_lazy = type_name(origin) == "TypeAliasType"  # reading its value would evaluate it
            return (Hint("unread" if is_lazy else "other", clip(origin.__name__)),)
        if any(origin is cls for cls in _CONTAINERS) and arguments:
            return (self._container(origin, arguments),)
        # A metaclass, as of a protocol or an abstract class, has its own idea of an instance.
        return (Hint("instance" if type(origin) is type else "other", class_name(origin), origin),)

    def _container(self, cls: type, arguments: tuple[Any, ...]) -> Hint:
        inner = [self.read(argument) for argument in arguments if argument is not Ellipsis]
        endless = arguments[-1] is Ellipsis
        text = f"{class_name(cls)}[{', '.join([*map(text_of, inner), *['...'] * endless])}]"
        repeats = endless or cls is not tuple
        members = tuple(inner[-1:] if repeats else inner)
        kind: Any = "instance" if type(cls) is type else "other"
        return Hint(kind, text, cls, members=members, repeats=repeats)

    def _parsed(self, text: str) -> object:
        try:
            if len(text) <= MAX_TEXT:
                return self._resolved(ast.parse(text.strip(), mode="eval").body)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            pass  # an annotation may be any text
        return _Unresolved(clip(text))

    def _resolved(self, node: ast.expr) -> object:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in self._scope or name in vars(builtins):
                return self._scope[name] if name in self._scope else vars(builtins)[name]
            case ast.Attribute(base, name):
                owner = self._resolved(base)
                if is_a(owner, types.ModuleType) and name in instance_dict(owner):
                    return instance_dict(owner)[name]
            case ast.BinOp(left, ast.BitOr(), right):
                return _Subscripted(typing.Union, (self._resolved(left), self._resolved(right)))
            case ast.Subscript(base, key):
                keys = key.elts if isinstance(key, ast.Tuple) else [key]
                if type(origin := self._resolved(base)) is not _Unresolved:
                    return _Subscripted(origin, tuple(map(self._resolved, keys)))
        return _Unresolved(clip(ast.unparse(node)))
