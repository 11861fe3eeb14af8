"""ONNX Runtime's inference sessions, from the lists that each made when it loaded its graph."""

from typing import Any

import onnxruntime

from arraylens.core.descriptor import Descriptor
from arraylens.core.signature import Annotation, Hint, Signature
from arraylens.libraries.common.adapter import Adapter
from arraylens.libraries.common.introspect import class_attribute, instance_dict, type_name
from arraylens.libraries.common.tracing import Sessions
from arraylens.libraries.library import Library
from arraylens.libraries.onnx import hints

_RUN = class_attribute(onnxruntime.InferenceSession, "run")


def _annotation(argument: Any) -> Annotation:
    if not argument.type.startswith("tensor("):
        return (Hint("other", argument.type),)
    # A scalar and a tensor of any rank both have the shape [], and neither's is checked.
    return hints.tensor(argument.type, argument.shape or None)


def signature_of(session: object) -> Signature:
    """A session's inputs and outputs."""
    stored = instance_dict(session)
    inputs, defaults, outputs = (
        {argument.name: _annotation(argument) for argument in stored.get(name, ())}
        for name in ("_inputs_meta", "_overridable_initializers", "_outputs_meta")
    )
    optional = [name for name, (hint,) in inputs.items() if hint.text.startswith("optional(")]
    return Signature(inputs | defaults, outputs, frozenset((*optional, *defaults)))


def is_run(cls: type, method: str | None) -> bool:
    """Whether a method is the session's own `run`."""
    return class_attribute(cls, method or "") is _RUN


def bind(output_names: Any, input_feed: Any, run_options: Any = None) -> tuple[Any, Any]:
    """The first two arguments of `run`. Raises TypeError where it would."""
    return output_names, input_feed


def _describe(session: object, thorough: bool) -> Descriptor:
    facts = signature_of(session).facts() if thorough else ()
    return Descriptor("model", type_name(session), "onnxruntime", facts=facts)


ADAPTERS: dict[type | str, Adapter] = {
    onnxruntime.InferenceSession: Adapter("onnxruntime", _describe, id)
}


LIBRARY = Library(adapters=ADAPTERS, sessions=Sessions(signature_of, is_run, bind))
