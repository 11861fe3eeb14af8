"""A descriptor in a few words: what a row of the panel or of a table says."""

from arraylens.core.allocation import MAPPED, Held
from arraylens.core.descriptor import Descriptor, Total, count_dtypes
from arraylens.core.document import Fact
from arraylens.core.text import bytes_text, clip, count_text, tuple_text

_DTYPES_NAMED = 3
_MEMBERS = {"mapping": "item", "record": "field", "set": "item", "sequence": "item"}


def summary(value: Descriptor, *, in_frame: bool = False) -> str:
    """The dtype and shape, or what stands for them, such as `float32[64, 3]` or `dict of 3`."""
    match value.kind:
        case "error":
            return f"{value.type_name}: {value.error}"
        case "frame" if value.shape:
            lengths = (f"{n:,}" if isinstance(n, int) else n or "?" for n in value.shape)
            return f"{' × '.join(lengths)}  {_dtypes(value.totals)}".rstrip()
        case "series" if value.dtype and in_frame:
            return clip(str(value.dtype), 60)
        case "array" if value.dtype:
            return _typed_shape(value)
        case "series" | "index" if value.dtype:
            return f"{value.type_name} {_typed_shape(value)}"
        case "sequence" if _is_bundle(value):
            pass
        case "sequence" if value.shape and value.shape != (0,) and _is_numeric(value):
            return f"{value.type_name} {_typed_shape(value)}"
        case "sequence" if value.shape and len(value.shape) == 1 and (items := _one_class(value)):
            return f"{value.type_name} of {value.length:,} {items}"
        case "dtype" | "symbol" if value.dtype:
            return f"{value.kind} {value.dtype}"
        case "scalar" if value.length is not None:
            return f"{value.type_name} of {value.length:,}"
    parts = [value.type_name]
    if value.kind in _MEMBERS and value.length is not None:
        parts.append(count_text(value.length, _MEMBERS[value.kind]))
    if parameters := value.fact("parameters"):
        parts.append(f"{_rounded(parameters)} parameters")
    if value.totals:
        parts.append(_dtypes(value.totals, counted=value.kind != "model"))
    return "  ".join(parts)


def tags(value: Descriptor) -> tuple[str, ...]:
    """A row's tags: the unusual things about a value, in a word or two each."""
    found = (
        value.order not in (None, "C") and str(value.order).replace("_", " "),
        value.writeable is False and "read-only",
        value.requires_grad and "grad",
        *(flag for flag in value.flags if flag != "ragged" or not _is_bundle(value)),
        # Their rows say nothing that rests on a sample.
        value.sampled and value.kind not in ("mapping", "record") and "sampled",
    )
    return tuple(tag for tag in found if isinstance(tag, str))


def size(value: Descriptor) -> str:
    """The size of the elements, and what is held if that is far from it."""
    nbytes, held = value.nbytes, value.held_bytes
    if nbytes is None:
        return bytes_text(held) if held else ""
    if held is not None and any(flag.startswith("sparse") for flag in value.flags):
        return bytes_text(held)  # its dense size is only in its card
    if held is None or held / 2 <= nbytes + value.index_bytes <= held * 2:
        return bytes_text(nbytes)
    return f"{bytes_text(nbytes)}, holds {bytes_text(held)}"


def devices(held: Held) -> tuple[str, ...]:
    """The footer's text for each device, such as `cpu 95 MiB`."""
    places = held.nbytes | ({MAPPED: held.mapped} if held.mapped else {})
    return tuple(
        f"{place} {'≥ ' * (place in held.sampled)}{bytes_text(nbytes)}"
        for place, nbytes in places.items()
    )


def strides(value: Descriptor) -> tuple[tuple[int, ...], str] | None:
    """The strides in the unit that the value's library uses, and the name of that unit."""
    if value.library == "torch" and value.element_strides is not None:
        return value.element_strides, "elements"
    return None if value.strides is None else (value.strides, "bytes")


def _is_bundle(value: Descriptor) -> bool:
    """Whether its arrays were never meant to stack: inputs and labels, or a function's results."""
    if value.kind != "sequence" or not value.totals:
        return False
    results = value.shape is None and value.type_name not in ("list", "deque")
    return results or len({total.dtype.kind for total in value.totals}) > 1


def _is_numeric(value: Descriptor) -> bool:
    return value.dtype is not None and value.dtype.kind not in ("object", "string", "bytes")


def _one_class(value: Descriptor) -> object:
    return (fact := value.fact("items")) and fact.value


def _typed_shape(value: Descriptor) -> str:
    dtype = clip(str(value.dtype), 60)
    if value.shape is None:
        return dtype
    return f"{dtype}[{tuple_text(value.shape)[1:-1].removesuffix(',')}]"


def _rounded(count: Fact) -> str:
    """A count of a million or more as models are known, such as `22.7M`."""
    if not isinstance(number := count.value, int) or number < 10**6:
        return count.text
    scale, unit = (10**9, "B") if number >= 999_950_000 else (10**6, "M")
    return f"{number / scale:,.1f}".removesuffix(".0") + unit


def _dtypes(totals: tuple[Total, ...], counted: bool = True) -> str:
    counts = list(count_dtypes(totals).items())
    named = [
        clip(name, 30) + (f" ×{count:,}" if counted and count > 1 else "")
        for name, count in counts[:_DTYPES_NAMED]
    ]
    others = sum(count for _, count in counts[_DTYPES_NAMED:])
    return ", ".join(named + [f"+{others:,}"] * bool(others))
