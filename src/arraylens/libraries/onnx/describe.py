"""ONNX models and graphs, with their inputs and outputs."""

import onnx

from arraylens.core.descriptor import Descriptor
from arraylens.core.document import Fact
from arraylens.core.signature import Annotation, Hint, Signature, text_of
from arraylens.libraries.common.adapter import Adapter
from arraylens.libraries.common.introspect import type_name
from arraylens.libraries.onnx import hints


def _annotation(declared: onnx.TypeProto) -> Annotation:
    match kind := declared.WhichOneof("value"):
        case "tensor_type" | "sparse_tensor_type":
            tensor = getattr(declared, kind)
            lengths = [
                axis.dim_value if axis.HasField("dim_value") else axis.dim_param or None
                for axis in tensor.shape.dim
            ]
            return hints.tensor(tensor.elem_type, lengths if tensor.HasField("shape") else None)
        case "optional_type":
            return (
                *_annotation(declared.optional_type.elem_type),
                Hint("instance", "None", type(None)),
            )
        case "sequence_type":
            member = _annotation(declared.sequence_type.elem_type)
            return (Hint("other", f"list[{text_of(member)}]", members=(member,)),)
    return (Hint("other", kind.removesuffix("_type")),) if kind else ()


def _describe(value: onnx.ModelProto | onnx.GraphProto, thorough: bool) -> Descriptor:
    graph = value.graph if isinstance(value, onnx.ModelProto) else value
    facts = [Fact("nodes", f"{len(graph.node):,}")]
    if thorough:
        inputs, outputs = (
            {item.name: _annotation(item.type) for item in items}
            for items in (graph.input, graph.output)
        )
        stored = frozenset(tensor.name for tensor in graph.initializer)
        # Older models list every weight as an input too.
        inputs = dict(sorted(inputs.items(), key=lambda item: item[0] in stored))
        opsets = value.opset_import if isinstance(value, onnx.ModelProto) else ()
        facts += (Fact("opset", str(o.version)) for o in opsets if o.domain in ("", "ai.onnx"))
        facts += Signature(inputs, outputs, stored).facts()
    return Descriptor("model", type_name(value), "onnx", facts=tuple(facts))


ADAPTERS: dict[type | str, Adapter] = dict.fromkeys(
    (onnx.ModelProto, onnx.GraphProto), Adapter("onnx", _describe)
)
