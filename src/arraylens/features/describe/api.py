"""What a value is: its descriptor, with findings."""

from msgspec.structs import replace

from arraylens.core.descriptor import Descriptor
from arraylens.core.errors import one_line
from arraylens.features.describe.findings import findings_for
from arraylens.libraries.common.adapter import Adapter
from arraylens.libraries.common.introspect import type_name
from arraylens.libraries.registry import adapter_for, adapter_without_hooks


def describe(value: object, *, name: str = "x", hooks: bool = True) -> Descriptor:
    """Describe a value exactly. `name` is what the code in its findings calls it.

    An array costs the same at any size. A container is read to its last member. With `hooks`
    off, the value's own hooks and array protocols are not called.
    """
    adapter = (adapter_for if hooks else adapter_without_hooks)(type(value))
    return _describe(value, adapter, name, True)


def row_for(
    value: object, name: str, *, thorough: bool = False, preview: bool = False
) -> Descriptor:
    """The descriptor of one value among many: a failure becomes a descriptor that names it.

    Unless `thorough`, this is the automatic pass, whose cost is bounded.
    """
    try:
        adapter = adapter_for(type(value))
        descriptor = _describe(value, adapter, name, thorough)
        text = adapter.preview if preview else None
        return replace(descriptor, preview=text(value) or None) if text else descriptor
    except Exception as error:
        return Descriptor("error", type_name(value), error=one_line(error))


def _describe(value: object, adapter: Adapter, name: str, thorough: bool) -> Descriptor:
    descriptor = adapter.describe(value, thorough)
    findings = findings_for(descriptor, name, adapter.advice)
    if not findings or descriptor is value:  # a descriptor passes through
        return descriptor
    codes = {finding.code for finding in findings}
    own = tuple(finding for finding in descriptor.findings if finding.code not in codes)
    return replace(descriptor, findings=own + findings)
