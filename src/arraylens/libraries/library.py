"""The record of all that a library may provide. Every part is optional."""

import importlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from arraylens.core.allocation import AllocationView, Pool, ReferentTable
from arraylens.core.descriptor import Descriptor, Inferred
from arraylens.core.dtype import DType
from arraylens.core.errors import one_line
from arraylens.core.path import Step
from arraylens.libraries.common.adapter import Adapter

if TYPE_CHECKING:  # these serve one feature each, and attaching must stay quick
    from arraylens.libraries.builtins.annotations import ReadAnnotation
    from arraylens.libraries.common.convert.steps import Converter
    from arraylens.libraries.common.promotion import PromotionRules
    from arraylens.libraries.common.reading import Source
    from arraylens.libraries.common.sandbox.allowlist import AllowList
    from arraylens.libraries.common.standin import StandIns
    from arraylens.libraries.common.tracing import Sessions, Tracer

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True, slots=True)
class Lazy(Generic[T_co]):
    """A part in a submodule of the library's folder, as in `Lazy(lambda: values.source)`.

    The folder's `__init__.py` imports `values` only under `TYPE_CHECKING`, so that mypy checks the
    part. It is really imported when the part is first used, which binds the lambda's name.
    """

    get: Callable[[], T_co]

    def load(self) -> T_co:
        """Import the submodule, and give the part. Any failure is an ImportError."""
        path = f"{self.get.__module__}.{self.get.__code__.co_names[0]}"
        try:
            importlib.import_module(path)
            return self.get()
        except ModuleNotFoundError:
            raise
        except Exception as error:
            raise ImportError(f"{path} cannot be loaded: {one_line(error)}") from None


class Part(Generic[T]):
    """A field of `Library`. It is given as itself or as a `Lazy`, and read as itself or None."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, library: object, given: T | Lazy[T] | None) -> None:
        vars(library)[self._name] = given

    def __get__(self, library: object, owner: type) -> T | None:
        part: T | Lazy[T] | None = None if library is None else vars(library)[self._name]
        if isinstance(part, Lazy):
            part = vars(library)[self._name] = part.load()
        return part


@dataclass(kw_only=True, eq=False, repr=False)
class Library:
    """One library's support. Reading a part that cannot be loaded raises ImportError."""

    # Describing. `adapters` alone gets a library listed, totalled, mapped and reported.

    adapters: Part[Mapping[type | str, Adapter]] = Part()
    """By class, or by `module:Name` for a class whose module may not be imported yet."""

    describe_columns: Part[Callable[[Any], list[tuple[Step, Descriptor]]]] = Part()
    """All of a frame's columns at once, where that is quicker than one child at a time."""

    has_text_dtype: Part[Callable[[], bool]] = Part()
    """Whether the installed release can keep text other than as objects. If unsaid, it can."""

    # Dtypes

    dtype_of_spelling: Part[Callable[[Any], DType | None]] = Part()
    """The library's own reading of a dtype's name."""

    dtype_of_class: Part[Callable[[Any], DType | None]] = Part()
    """The dtype that a class stands for, such as `np.float32`."""

    infer_dtype: Part[Callable[[Collection[DType], Collection[DType]], Inferred]] = Part()
    """The dtype of an array made from Python numbers and other items of the given dtypes."""

    # Values and conversions

    source: Part[Callable[[Any, Descriptor], "Source | None"]] = Part()
    """A value's elements, for `scan`, the grid, Find NaNs and the checks of conversions."""

    is_lazy: Part[Callable[[Any], bool]] = Part()
    """Whether reading a value would compute or load it."""

    converter: Part["Converter"] = Part()
    """The steps into, within and out of the library. Its module must not import the library."""

    # Memory

    referents: Part[ReferentTable] = Part()
    """By class, what a value keeps alive beyond its children, such as attributes and hooks."""

    buffer_views: Part[Callable[[Any], Iterable[AllocationView]]] = Part()
    """Where a value's elements lie, if that is more or quicker than its descriptor tells."""

    pools: Part[Callable[[], Iterable[Pool]]] = Part()
    """The figures of its device allocators."""

    detach: Part[Callable[[Any], str | None]] = Part()
    """For a value that keeps an autograd graph, the template of the code that drops it."""

    # Explaining

    standins: Part["StandIns"] = Part()
    """Small values on which its operations are tried."""

    promotion: Part["PromotionRules"] = Part()
    """Its line in `promote`."""

    read_annotation: Part["ReadAnnotation"] = Part()
    """Reads its array types in a function's signature."""

    tracer: Part["Tracer"] = Part()
    """Traces a call to one of its models."""

    sessions: Part["Sessions"] = Part()
    """Reads what its inference sessions take and give."""

    allow_list: Part["AllowList"] = Part()
    """What a traced model may call of it."""
