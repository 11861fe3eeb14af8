"""The dtype that NumPy and torch would give the innermost items of a nested sequence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from arraylens.core.descriptor import Descriptor, Inferred, Shape
from arraylens.core.document import Fact
from arraylens.core.dtype import (
    BOOL,
    COMPLEX64,
    COMPLEX128,
    FLOAT32,
    FLOAT64,
    INT64,
    OBJECT,
    UINT64,
    DType,
)
from arraylens.libraries.builtins.scalars import FIXED_DTYPES, int_dtype, text_dtype
from arraylens.libraries.common.introspect import class_name
from arraylens.libraries.registry import adapter_for, imported, library

_LADDER = (BOOL, INT64, UINT64, FLOAT64, COMPLEX128)
_TORCH_LADDER = (BOOL, INT64, FLOAT32, COMPLEX64)
_ARRAY_LIKE = ("array", "scalar", "series", "index", "frame", "sequence")
_CLASSES_NAMED = 4
_COMPUTED = Fact("grad_fn", "in every item")


@dataclass(frozen=True, slots=True)
class Elements:
    """The innermost items: Python scalars by dtype, and one of each sort of library value."""

    python: frozenset[DType] = frozenset()
    arrays: frozenset[Descriptor] = frozenset()
    names: frozenset[str] = field(default=frozenset())
    plain: bool = True
    thorough: bool = False

    @staticmethod
    def objects() -> "Elements":
        """Items that only an object array could hold."""
        return Elements(frozenset([OBJECT]), plain=False)

    def joined(self, other: "Elements") -> "Elements":
        """These items and others of the same shape. The others' own shapes are set aside."""
        shape = self.shape
        moved = {_essence(array, shape) for array in other.arrays}
        scalars = {Descriptor("scalar", "", "builtins", dtype, shape) for dtype in other.python}
        return replace(self, arrays=self.arrays | moved | scalars, plain=False)

    @property
    def _shapes(self) -> set[Shape | None]:
        return {array.shape for array in self.arrays} | ({()} if self.python else set())

    @property
    def shape(self) -> Shape | None:
        """The shape that the items share."""
        return None if self.ragged else next(iter(self._shapes), ())

    @property
    def ragged(self) -> str | None:
        """Why the items do not stack."""
        return "its items differ in shape" if len(self._shapes) > 1 else None

    @property
    def facts(self) -> tuple[Fact, ...]:
        """The items' classes, and whether every item is a tensor with an autograd graph."""
        names = sorted(self.names)
        listed = ", ".join(names[:_CLASSES_NAMED]) + (", …" if names[_CLASSES_NAMED:] else "")
        classes = (Fact("items", listed, None if names[1:] else listed),) if names else ()
        every = self.arrays and not self.python and all(array.facts for array in self.arrays)
        return (*classes, _COMPUTED) if every else classes

    @property
    def dtype(self) -> DType | None:
        """torch's answer for a sequence of tensors, and otherwise NumPy's."""
        tensors = {array.library for array in self.arrays} == {"torch"} and not self.python
        return (self._torch() if tensors else self._numpy()).dtype

    def inferred(self, ragged: str | None) -> tuple[Inferred, ...]:
        """The dtype that NumPy and that torch would infer."""
        if ragged:
            return Inferred("numpy", reason=ragged), Inferred("torch", reason=ragged)
        return self._numpy(), self._torch()

    def _numpy(self) -> Inferred:
        dtypes = self.python | {array.dtype or OBJECT for array in self.arrays}
        for array in self.arrays:
            if array.requires_grad or array.device not in ("cpu", None):
                why = "requires grad" if array.requires_grad else f"is on {array.device}"
                return Inferred("numpy", reason=f"an item {why}")
        if OBJECT in dtypes:
            return Inferred("numpy", OBJECT)
        if dtypes <= {*_LADDER}:
            widest = max(dtypes, key=_LADDER.index, default=FLOAT64)
            return Inferred("numpy", FLOAT64 if widest == UINT64 and INT64 in dtypes else widest)
        if len(dtypes) == 1 and not self.arrays:
            return Inferred("numpy", next(iter(dtypes)))
        infer = (library if self.thorough else imported)("numpy").infer_dtype
        return infer((), dtypes) if infer else Inferred("numpy", reason="NumPy is not imported")

    def _torch(self) -> Inferred:
        python = self.python | {a.dtype for a in self.arrays if a.library == "builtins" and a.dtype}
        dtypes = {array.dtype or OBJECT for array in self.arrays if array.library != "builtins"}
        if others := {dtype.kind for dtype in python - {*_LADDER, OBJECT} | dtypes & {OBJECT}}:
            return Inferred("torch", reason=f"torch has no dtype for {min(others)} items")
        # Among Python's own numbers, only a huge integer is an object.
        if python & {UINT64, OBJECT}:
            if not any(dtype.is_inexact for dtype in python | dtypes):
                return Inferred("torch", reason="an integer is too large for int64")
            python = python - {UINT64, OBJECT} | {INT64}
        try:
            if infer := imported("torch").infer_dtype:
                return infer(python, dtypes)
        except ImportError as error:
            return Inferred("torch", reason=str(error))
        if dtypes:
            return Inferred("torch", reason="torch is not imported")
        # Until torch is imported nobody can have changed its default dtype.
        kinds = {dtype.kind for dtype in python} or {"float"}
        return Inferred("torch", [dtype for dtype in _TORCH_LADDER if dtype.kind in kinds][-1])


def read_elements(
    items: Callable[[], Iterator[Any]], classes: set[type], thorough: bool
) -> Elements:
    """Read the items, whose classes are known, in as few passes as their classes allow."""
    python: set[DType] = set()
    arrays: set[Descriptor] = set()
    plain = True
    for cls in classes:

        def those(cls: type = cls) -> Iterator[Any]:
            return items() if len(classes) == 1 else (i for i in items() if type(i) is cls)

        if cls in FIXED_DTYPES:
            python.add(FIXED_DTYPES[cls])
        elif cls is int:
            python |= _int_dtypes(those)
        elif cls is str or cls is bytes:
            python.add(text_dtype(cls, max(map(len, those()))))
        else:
            adapter = adapter_for(cls)
            plain &= not (adapter.allocations or adapter.members)
            arrays |= {Descriptor("mapping", "", shape=())} if adapter.members else _sorts(those())
    names = frozenset(map(class_name, classes))
    return Elements(frozenset(python), frozenset(arrays), names, plain, thorough)


def _int_dtypes(integers: Callable[[], Iterator[int]]) -> set[DType]:
    return {int_dtype(min(integers())), int_dtype(max(integers()))}


def _sorts(values: Iterator[Any]) -> set[Descriptor]:
    """The distinct shapes, dtypes and devices among values of one class."""
    sorts = set()
    for value in values:
        descriptor = adapter_for(type(value)).describe(value, False)
        if descriptor.kind not in _ARRAY_LIKE or not descriptor.dtype:
            return {Descriptor("object", "", shape=())}
        if (
            descriptor.library == "builtins"
            and descriptor.kind == "scalar"
            and descriptor.length is not None
        ):
            text = text_dtype(
                str if descriptor.dtype.kind == "string" else bytes, descriptor.length
            )
            descriptor = Descriptor("scalar", "", "builtins", text, ())
        sorts.add(_essence(descriptor, descriptor.shape))
        is_numpy_scalar = descriptor.kind == "scalar" and descriptor.library == "numpy"
        if is_numpy_scalar and descriptor.dtype and descriptor.dtype.is_number:
            break  # the class settles the dtype
    return sorts


def _essence(array: Descriptor, shape: Shape | None) -> Descriptor:
    return Descriptor(
        "array",
        "",
        array.library,
        array.dtype,
        shape,
        array.device,
        requires_grad=array.requires_grad,
        facts=tuple([_COMPUTED for fact in array.facts if fact.label == "grad_fn"]),
    )
