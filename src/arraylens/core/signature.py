"""What a function or a graph declares that it takes and gives."""

from collections.abc import Iterator
from types import NoneType
from typing import Literal, NamedTuple

from msgspec.structs import replace

from arraylens.core.descriptor import Descriptor
from arraylens.core.document import Fact
from arraylens.core.dtype import DType
from arraylens.core.text import clip

MAX_LISTED = 100
"""The inputs, and the outputs, that a descriptor lists."""


class Axis(NamedTuple):
    """A fixed length, a name that stands for one, a formula over names, or None for any length.

    With `many` it stands for any number of axes, and if it `broadcasts` it may be 1 instead.
    """

    length: int | str | None = None
    many: bool = False
    broadcasts: bool = False
    is_formula: bool = False

    def __str__(self) -> str:
        if self.length is None:
            return "..." if self.many else "?"
        return f"{'*' * self.many}{'#' * self.broadcasts}{clip(str(self.length))}"


class Hint(NamedTuple):
    """One type that a value may have.

    An `array` is one of `library`, whose dtype has a name or a kind among `dtypes`, which are
    `label` for short. An `instance` is one of `cls`, and a container's `members` apply by position,
    or one to all if it `repeats`. None allows anything, and so do the other kinds.
    """

    kind: Literal["array", "array-like", "instance", "other", "unread"]
    text: str
    cls: type | None = None
    library: str | None = None
    dtypes: tuple[str, ...] | None = None
    axes: tuple[Axis, ...] | None = None
    members: tuple["Annotation", ...] = ()
    repeats: bool = False
    label: str = ""

    def allows(self, dtype: DType) -> bool:
        """Whether an array may have this dtype."""
        return self.dtypes is None or dtype.name in self.dtypes or dtype.kind in self.dtypes


Annotation = tuple[Hint, ...]
"""The alternatives of a union. It is empty where nothing is declared."""


class Signature(NamedTuple):
    """The inputs and outputs by name. An `optional` input may be left out."""

    inputs: dict[str, Annotation]
    outputs: dict[str, Annotation]
    optional: frozenset[str] = frozenset()

    @property
    def has_arrays(self) -> bool:
        """Whether any input or output is declared as an array."""
        return any(map(_holds_arrays, (*self.inputs.values(), *self.outputs.values())))

    def facts(self) -> tuple[Fact, ...]:
        """A line for each input and output."""
        inputs = [(f"{self._role(name)} {name}", hints) for name, hints in self.inputs.items()]
        outputs = [(f"output {name}".rstrip(), hints) for name, hints in self.outputs.items()]
        return (*_listed(inputs, "inputs"), *_listed(outputs, "outputs"))

    def _role(self, name: str) -> str:
        annotation = self.inputs[name]
        if not _holds_arrays(annotation):
            is_read = annotation and all(hint.kind != "unread" for hint in annotation)
            return "attribute" if is_read else "parameter"
        optional = name in self.optional or any(hint.cls is NoneType for hint in annotation)
        return "optional tensor" if optional else "tensor"


def _listed(found: list[tuple[str, Annotation]], what: str) -> Iterator[Fact]:
    for label, annotation in found[:MAX_LISTED]:
        yield Fact(clip(label), text_of(annotation) or "not annotated")
    if len(found) > MAX_LISTED:
        yield Fact(f"more {what}", f"{len(found) - MAX_LISTED:,}")


def _holds_arrays(annotation: Annotation) -> bool:
    """Whether an annotation names an array, or a container of them."""
    return any(h.kind.startswith("array") or any(map(_holds_arrays, h.members)) for h in annotation)


def text_of(annotation: Annotation) -> str:
    """An annotation as text, such as `Tensor float32[batch, 3] | None`."""
    return clip(" | ".join(dict.fromkeys(hint.text for hint in annotation)), 300)


def narrowed(
    array: Hint, label: str, dtypes: tuple[str, ...] | None, axes: tuple[Axis, ...] | None
) -> Hint:
    """An array's hint with a shape, and with the dtypes that `label` stands for."""
    shape = "" if axes is None else f"[{', '.join(map(str, axes))}]"
    text = f"{array.text} {label}{shape}".strip()
    return array._replace(text=text, label=label, dtypes=dtypes, axes=axes)


def as_declared(descriptor: Descriptor) -> Descriptor:
    """An array whose annotation gave no one dtype, with what that did say in its place, to show."""
    if descriptor.kind != "array" or descriptor.dtype:
        return descriptor
    vague = fact.text if (fact := descriptor.fact("dtype")) else descriptor.type_name
    return replace(descriptor, dtype=DType(vague, "other", None))
