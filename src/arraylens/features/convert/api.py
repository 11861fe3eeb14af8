"""The public `conversions`."""

from types import ModuleType

from arraylens.core.errors import InputError
from arraylens.features.convert.goals import Request
from arraylens.features.convert.records import Conversions
from arraylens.features.convert.suggest import suggesting
from arraylens.features.describe import secrets
from arraylens.features.describe.api import describe
from arraylens.libraries.common.introspect import type_name
from arraylens.shell.namespace import Namespace, namespace_or_default, running_shell
from arraylens.shell.progress import run_showing_progress


def conversions(
    value: object,
    to: str | ModuleType | None = None,
    *,
    dtype: object = None,
    device: object = None,
    name: str = "x",
    order: str | None = None,
    like: object = None,
    check: bool = True,
    namespace: Namespace | None = None,
) -> Conversions:
    """Code that turns a value into another library's, dtype, device or memory order, best first.

    `like` is a value whose library, dtype and device fill in for those not given. The code calls
    the value `name`, and modules by their names in `namespace`. Where the dtypes cannot settle
    whether every value survives, the values are read in bounded memory, unless `check` is off.
    """
    if isinstance(to, ModuleType):
        to = to.__name__
    if not isinstance(to, str | None):
        raise InputError(f"`to` names a library. To match this {type_name(to)}, pass it as like=.")
    if namespace is None and running_shell() is None:
        namespace = {}
    place = None if device is None else str(device)
    request = Request(to, dtype, place, order, None if like is None else describe(like))
    job = suggesting(value, request, name, namespace_or_default(namespace), check)
    return secrets.redact_keys(run_showing_progress(job, "Checking the values"), value, name)
