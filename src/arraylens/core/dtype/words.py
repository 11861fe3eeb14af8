"""A dtype in a few words."""

from arraylens.core.dtype.base import BaseDType
from arraylens.core.dtype.formats import COMPLEX_PARTS
from arraylens.core.text import count_text

_KINDS = {
    "bool": "true or false",
    "decimal": "decimal number with a fixed point",
    "categorical": "one of a set of categories, stored as its code",
    "list": "list of values",
    "object": "reference to any Python object",
}
_UNITS = {
    "Y": "years",
    "M": "months",
    "W": "weeks",
    "D": "days",
    "h": "hours",
    "m": "minutes",
    "s": "seconds",
    "ms": "milliseconds",
    "us": "microseconds",
    "ns": "nanoseconds",
}


def describe(dtype: BaseDType) -> str:
    """A dtype in words, such as `16-bit float with 8 exponent and 7 fraction bits`."""
    order = f", {dtype.byteorder}-endian" if dtype.byteorder else ""
    return _plain(dtype) + order + (", or missing" if dtype.nullable else "")


def _plain(dtype: BaseDType) -> str:
    form, size = dtype.format, dtype.itemsize
    packed = f", {dtype.name[-1]} to a byte" if dtype.name[-2:-1] == "x" else ""
    match dtype.kind:
        case "int" | "uint":
            return f"{dtype.bits}-bit {'signed' if dtype.kind == 'int' else 'unsigned'} integer"
        case "quantized":
            return f"{dtype.bits}-bit integer with a scale and a zero point{packed}"
        case "float" if form:
            parts = f"{form.exponent_bits} exponent and {form.precision - 1} fraction bits"
            return f"{form.bits}-bit float with {parts}{packed}"
        case "complex" if dtype.name in COMPLEX_PARTS:
            return f"complex number of two {COMPLEX_PARTS[dtype.name]} parts"
        case "string" if size and dtype.name[0] in "<>":
            return f"text of up to {count_text(size // 4, 'character')}"
        case "string":
            return "text of any length"
        case "bytes":
            return f"up to {count_text(size, 'byte')}" if size else "bytes of any length"
        case "datetime" | "timedelta":
            unit = f" in {_UNITS.get(dtype.unit, dtype.unit)}" if dtype.unit else ""
            zone = f", in the zone {dtype.zone}" if dtype.zone else ""
            return f"{'point in' if dtype.kind == 'datetime' else 'span of'} time{unit}{zone}"
        case "struct" if dtype.fields:
            return f"record of {count_text(len(dtype.fields), 'field')}"
    return _KINDS.get(dtype.kind) or (f"value of {count_text(size, 'byte')}" if size else "value")
