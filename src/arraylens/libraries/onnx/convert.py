"""The step to an ONNX tensor. This module does not import onnx."""

from collections.abc import Iterator

from arraylens.core.dtype import DType
from arraylens.core.dtype.spellings import SPELLERS
from arraylens.libraries.common.convert.state import TEXT, ValueState
from arraylens.libraries.common.convert.steps import ConversionStep, Converter, Goal


def _holds(dtype: DType) -> bool:
    return bool(SPELLERS["onnx"](dtype))


def _from_numpy(state: ValueState, goal: Goal) -> Iterator[ConversionStep]:
    if goal.takes(state) and not state.has("masked"):
        tensor = state.into("onnx").copied(None if state.numeric else TEXT, "C")
        why = "Writes the elements into a TensorProto."
        unsized = state.dtype and state.dtype.name.startswith("StringDType")
        array = "$x.astype(object)" if unsized else "$x"
        yield ConversionStep(f"$onnx.numpy_helper.from_array({array})", tensor, why, True)


CONVERTER: Converter = Converter(
    "onnx",
    "ONNX",
    {"onnx": "onnx"},
    _holds,
    {("numpy", "array"): (_from_numpy,)},
    refuses=("swapped", "missing"),
    mutable=False,
)
