"""`%describe -v x` and `%describe --nan`. What they run needs NumPy, so it is imported on use."""

from arraylens.core.document import Block, Document
from arraylens.core.errors import InputError
from arraylens.features.values.records import NanSearch
from arraylens.shell import paths
from arraylens.shell.namespace import variables_in
from arraylens.shell.options import MagicCall, Mode, Option
from arraylens.shell.privacy.names import Names
from arraylens.shell.progress import run_showing_progress

VALUES = Option(("-v", "--values"), "Read the values: range, mean, NaNs and a histogram.")
NAN = Option(("--nan",), "Find NaNs and infs, in the given values or in every variable.")


def statistics(call: MagicCall) -> Document:
    """A card of statistics for each target."""
    from arraylens.features.values.containers import scanning_within
    from arraylens.features.values.layout import card

    if not call.targets:
        raise InputError("-v takes the name of a value, as in %describe -v x.")
    blocks: list[Block] = []
    for target, value in _targets(call).items():
        job = scanning_within(value, target)
        blocks += card(run_showing_progress(job, f"Scanning {target}"), target)
    return Document(tuple(blocks))


def find_nans(call: MagicCall) -> NanSearch:
    """Find the NaNs and infinities in the targets, or in every variable."""
    from arraylens.features.values.find_nans import finding_nans

    variables = _targets(call) or variables_in(call.namespace)
    return run_showing_progress(finding_nans(variables, Names(*call.targets)), "Searching")


def _targets(call: MagicCall) -> dict[str, object]:
    return {target: paths.resolve(target, call.namespace) for target in call.targets}


MODES = (Mode((VALUES,), statistics), Mode((NAN,), find_nans))
