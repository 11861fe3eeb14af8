"""What a value is: its descriptor, with findings."""

from msgspec.structs import replace

from arraylens.analysis.findings import findings_for
from arraylens.libraries.introspect import type_name
from arraylens.libraries.registry import adapter_for
from arraylens.model.descriptor import Descriptor
from arraylens.model.errors import one_line


def describe(value: object, *, name: str = "x") -> Descriptor:
    """Describe a value exactly. `name` is what the code in its findings calls it.

    An array costs the same at any size. A container is read to its last member.
    """
    return _describe(value, name, True)


def row_for(
    value: object, name: str, *, thorough: bool = False, preview: bool = False
) -> Descriptor:
    """The descriptor of one value among many: a failure becomes a descriptor that names it.

    Unless `thorough`, this is the automatic pass, whose cost is bounded.
    """
    try:
        found = _describe(value, name, thorough)
        text = adapter_for(type(value)).preview if preview else None
        return replace(found, preview=text(value) or None) if text else found
    except Exception as error:
        return Descriptor("error", type_name(value), error=one_line(error))


def _describe(value: object, name: str, thorough: bool) -> Descriptor:
    adapter = adapter_for(type(value))
    found = adapter.describe(value, thorough)
    findings = findings_for(found, name, adapter.advice)
    return replace(found, findings=found.findings + findings) if findings else found
