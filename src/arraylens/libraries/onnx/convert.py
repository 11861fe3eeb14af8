"""The step to an ONNX tensor. This module does not import onnx."""

from collections.abc import Iterator

from arraylens.core.dtype import DType
from arraylens.core.dtype.spellings import SPELLERS
from arraylens.libraries.common.convert.state import TEXT, Form
from arraylens.libraries.common.convert.steps import Converter, Goal, Move


def _holds(dtype: DType) -> bool:
    return bool(SPELLERS["onnx"](dtype))


def _from_numpy(form: Form, goal: Goal) -> Iterator[Move]:
    if goal.takes(form) and not form.has("masked"):
        tensor = form.into("onnx").copied(None if form.numeric else TEXT, "C")
        why = "Writes the elements into a TensorProto."
        unsized = form.dtype and form.dtype.name.startswith("StringDType")
        array = "$x.astype(object)" if unsized else "$x"
        yield Move(f"$onnx.numpy_helper.from_array({array})", tensor, why, True)


CONVERTER: Converter = Converter(
    "onnx",
    "ONNX",
    {"onnx": "onnx"},
    _holds,
    {("numpy", "array"): (_from_numpy,)},
    refuses=("swapped", "missing"),
    mutable=False,
)
