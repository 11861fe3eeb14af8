"""The dtype that torch gives a sequence of mixed items."""

import functools
from collections.abc import Iterable

import torch

from arraylens.libraries.torch.dtypes import from_native, to_native
from arraylens.model.descriptor import Inferred
from arraylens.model.dtype import DType

_EXAMPLES = {"bool": True, "int": 1, "float": 1.0, "complex": 1j}


def stacked(python_kinds: Iterable[str], dtypes: Iterable[DType]) -> Inferred:
    """torch's own answer for Python numbers of these kinds beside items of these dtypes."""
    try:
        natives = [torch.result_type(_EXAMPLES[kind], False) for kind in python_kinds]
        natives += map(to_native, sorted(dtypes, key=str))
        common = functools.reduce(torch.promote_types, natives or [torch.get_default_dtype()])
    except (TypeError, RuntimeError) as error:
        return Inferred("torch", reason=str(error))
    return Inferred("torch", from_native(common))
